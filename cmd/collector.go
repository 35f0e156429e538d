package cmd

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Nearly all of the heap is the model, which stays. Go's default lets garbage double it, and a lower GOGC has whoever
// allocates wait for the collector, which holds up a key or a repair for a fifth of a second. So the lower one is
// for a load, and for a command that runs once. A command that stays then has Go's default as its limit, and collects
// well before that, in the background.
const (
	loadingGCPercent, defaultGCPercent = 40, 100
	// firstVerdict is how long the heap goes on growing after the last rows.
	firstVerdict = 3 * time.Second
	// leastWaste spares a small cloud many collections that would save next to nothing.
	leastWaste   = 16 << 20
	heapLookPace = 100 * time.Millisecond
)

// memoryWeight is how much a command prefers less memory to less CPU time. The guard runs beside the database for
// months, and has no keys to answer.
type memoryWeight int

const usualWeight, guardWeight memoryWeight = 1, 2

// heapUse is the memory that the heap has from the system, the collector's CPU time so far, and its setting.
type heapUse struct {
	live, waste uint64
	spent       time.Duration
	percent     int
}

func readHeapUse() heapUse {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
		{Name: "/cpu/classes/gc/total:cpu-seconds"}, {Name: "/gc/gogc:percent"},
	}
	metrics.Read(samples)
	live, held := samples[0].Value.Uint64(), samples[1].Value.Uint64()+samples[2].Value.Uint64()
	spent := time.Duration(samples[3].Value.Float64() * float64(time.Second))
	return heapUse{live: live, waste: max(held, live) - live, spent: spent, percent: int(samples[4].Value.Uint64())}
}

// worthCollecting takes what the last collection cost, and how long ago that began. At the usual weight, a tenth more
// memory counts like a tenth of a core, and less than an eighth more is left alone, since a collection slows keys a little.
func (h heapUse) worthCollecting(weight memoryWeight, cost, since time.Duration) bool {
	share := float64(weight) * float64(h.waste) / float64(max(h.live, 1))
	return h.waste >= leastWaste && share >= max(1.0/8, cost.Seconds()/since.Seconds())
}

// tuneCollector watches the heap until ctx ends.
func tuneCollector(ctx context.Context, weight memoryWeight, loading func() bool) {
	ticker := time.NewTicker(heapLookPace)
	defer ticker.Stop()
	var cost time.Duration
	loaded, collected := time.Now(), time.Time{}
	for ctx.Err() == nil {
		heap, now, wanted := readHeapUse(), time.Now(), defaultGCPercent
		if loading() {
			loaded = now
		}
		settled := now.Sub(loaded) >= firstVerdict
		switch {
		case !settled && heap.live > 2*leastWaste:
			wanted = loadingGCPercent / int(weight)
		case settled && heap.worthCollecting(weight, cost, now.Sub(collected)):
			debug.FreeOSMemory()
			collected, cost = now, readHeapUse().spent-heap.spent
		}
		if wanted != heap.percent {
			debug.SetGCPercent(wanted)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
