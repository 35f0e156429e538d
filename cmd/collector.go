package cmd

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// Nearly all of the heap is the model, which stays, and Go's default would let garbage double it. A small margin costs
// little while few rows change, and would take a whole core during a load or a storm. So the margin follows the cost.
const (
	leastGCPercent, mostGCPercent = 8, 50
	// mostWhileGrowing is for a command that stays. What it loads is spread among the garbage of the time, and the gaps
	// that this leaves are never given back.
	mostWhileGrowing = 20
	// mostUnattended is for the guard at all times. It judges only twice a second, so even a storm leaves little garbage.
	mostUnattended = 15
	// gcShare is how much of one core the collector may use before it gets a wider margin.
	gcShare = 0.25
	// leastMargin spares a small cloud many collections that would save next to nothing.
	leastMargin = 16 << 20
)

// resident is set by a command that runs until it is stopped, and unattended by one that also has no screen to keep up.
var resident, unattended atomic.Bool

// nextGCPercent is the margin at which the collector would use gcShare, given the share that it used at the last one.
func nextGCPercent(last, most int, share float64, liveBytes uint64) int {
	const forSmallHeaps = 100
	wanted := min(max(int(float64(last)*share/gcShare), leastGCPercent), most)
	return max(wanted, int(min(100*leastMargin/max(liveBytes, 1), forSmallHeaps)))
}

// tuneCollector sets the margin anew after each collection, for the rest of the process.
var tuneCollector = sync.OnceFunc(func() {
	samples := []metrics.Sample{{Name: "/cpu/classes/gc/total:cpu-seconds"}, {Name: "/gc/heap/live:bytes"}}
	percent, spent, at := mostGCPercent, 0.0, time.Now()
	var largest uint64          // that the heap was allowed to be, since pages were last given back
	lately := make([]uint64, 8) // the live heap at the last collections
	var growing bool
	var adjust func(struct{})
	adjust = func(struct{}) {
		metrics.Read(samples)
		now, total, live, most := time.Now(), samples[0].Value.Float64(), samples[1].Value.Uint64(), mostGCPercent
		// A load ends with work that keeps the collector busy and adds little, and that leaves gaps too.
		growing = live > lately[0]+lately[0]/4 || (growing && percent >= mostWhileGrowing)
		if unattended.Load() {
			most = mostUnattended
		} else if resident.Load() && growing {
			most = mostWhileGrowing
		}
		lately = append(lately[1:], live)
		percent = nextGCPercent(percent, most, (total-spent)/max(now.Sub(at).Seconds(), 1e-3), live)
		debug.SetGCPercent(percent)
		allowed := live + live*uint64(percent)/100
		largest = max(largest, allowed)
		// Go keeps a tenth of the heap in free pages, and is slow to give back the rest. This costs one collection.
		if resident.Load() && percent < most && largest > allowed+max(allowed/10, leastMargin) {
			debug.FreeOSMemory()
			metrics.Read(samples)
			largest, total, now = allowed, samples[0].Value.Float64(), time.Now()
		}
		spent, at = total, now
		// Nothing refers to this object, so the next collection frees it.
		runtime.AddCleanup(new(*byte), adjust, struct{}{})
	}
	adjust(struct{}{})
})
