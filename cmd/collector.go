package cmd

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// Nearly all of the heap is the model, which stays, and Go's default would let garbage double it. A small margin costs
// little while few rows change, and would take a whole core during a load or a storm. So the margin follows the cost.
const (
	leastGCPercent, mostGCPercent = 12, 50
	// gcShare is how much of one core the collector may use before it gets a wider margin.
	gcShare = 0.25
	// leastMargin spares a small cloud many collections that would save next to nothing.
	leastMargin = 16 << 20
)

// nextGCPercent is the margin at which the collector would use gcShare, given the share that it used at the last one.
func nextGCPercent(last int, share float64, liveBytes uint64) int {
	const forSmallHeaps = 100
	wanted := min(max(int(float64(last)*share/gcShare), leastGCPercent), mostGCPercent)
	return max(wanted, int(min(100*leastMargin/max(liveBytes, 1), forSmallHeaps)))
}

// tuneCollector sets the margin anew after each collection, for the rest of the process.
var tuneCollector = sync.OnceFunc(func() {
	samples := []metrics.Sample{{Name: "/cpu/classes/gc/total:cpu-seconds"}, {Name: "/gc/heap/live:bytes"}}
	percent, spent, at := mostGCPercent, 0.0, time.Now()
	var adjust func(struct{})
	adjust = func(struct{}) {
		metrics.Read(samples)
		now, total := time.Now(), samples[0].Value.Float64()
		percent = nextGCPercent(percent, (total-spent)/max(now.Sub(at).Seconds(), 1e-3), samples[1].Value.Uint64())
		spent, at = total, now
		debug.SetGCPercent(percent)
		// Nothing refers to this object, so the next collection frees it.
		runtime.AddCleanup(new(*byte), adjust, struct{}{})
	}
	adjust(struct{}{})
})
