package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/timeline"
)

const (
	// eventsKept is how many of the latest events are kept whole, and earlierKept how many are kept of those before them.
	eventsKept, earlierKept = 200_000, 100_000
	// longestBreak is the most time between two events of a run, in microseconds.
	longestBreak = int64(2 * time.Minute / time.Microsecond)
)

// keeper bounds the memory that the events of a storm take, and does not let them push out what came before. Of the
// earlier events, what keeps repeating is kept only where it begins and where it ends.
type keeper struct {
	// latest is a ring, once it is full.
	latest  []occurrence
	earlier []occurrence
	count   int
	runs    map[runKey]*run
	// sweepAt is the number of runs at which those that are over are forgotten.
	sweepAt int
}

type runKey struct {
	object api.ID
	words  string
}

// run is one event that keeps repeating, or one trouble that keeps ending and coming back.
type run struct {
	seen int64
	// last is kept if the run ends with it.
	last occurrence
	over bool
}

func (k *keeper) add(o occurrence) {
	k.count++
	if len(k.latest) < eventsKept {
		k.latest = append(k.latest, o)
		return
	}
	oldest := &k.latest[(k.count-1)%eventsKept]
	k.thin(*oldest)
	*oldest = o
}

func (k *keeper) thin(o occurrence) {
	at, trouble := o.times[0], &o.shape.Trouble
	if o.shape.run == nil || o.shape.run.over {
		o.shape.run = k.runOf(o.shape, at)
	}
	r := o.shape.run
	repeats := at-r.seen <= longestBreak && o.shape.Kind != timeline.KindCoverage
	if !repeats {
		k.end(r)
	}
	r.seen, r.last = at, occurrence{}
	switch {
	case trouble.Over || repeats && trouble.Key == "":
		r.last = o
	case !repeats:
		k.keep(o)
	}
}

func (k *keeper) runOf(s *shape, now int64) *run {
	if len(k.runs) >= k.sweepAt {
		for key, r := range k.runs {
			if now-r.seen > longestBreak {
				k.end(r)
				r.over = true
				delete(k.runs, key)
			}
		}
		k.sweepAt = 2*len(k.runs) + 1000
	}
	words, _, _ := strings.Cut(s.Text, " within ")
	key := runKey{s.Object.ID, cmp.Or(s.Trouble.Key, words)}
	if k.runs[key] == nil {
		k.runs[key] = &run{}
	}
	return k.runs[key]
}

func (k *keeper) end(r *run) {
	if r.last.shape != nil {
		k.keep(r.last)
		r.last = occurrence{}
	}
}

// keep makes room by dropping the oldest of what is no trouble, and if that is not enough, of what is.
func (k *keeper) keep(o occurrence) {
	k.earlier = append(k.earlier, o)
	if len(k.earlier) < earlierKept {
		return
	}
	excess := earlierKept / 4
	k.earlier = slices.DeleteFunc(k.earlier, func(o occurrence) bool {
		drop := excess > 0 && !o.shape.Bad && o.shape.Trouble.Key == "" && o.shape.Kind != timeline.KindCoverage
		if drop {
			excess--
		}
		return drop
	})
	k.earlier = slices.Delete(k.earlier, 0, excess)
}

// events returns what is kept, in order, and how many are not.
func (k *keeper) events() (events []timeline.Event, dropped int) {
	for _, r := range k.runs {
		k.end(r)
	}
	oldest := 0
	if k.count > eventsKept {
		oldest = k.count % eventsKept
	}
	kept := slices.Concat(k.earlier, k.latest[oldest:], k.latest[:oldest])
	// Events are large, and so are slow to sort from far out of order.
	slices.SortStableFunc(kept, func(a, b occurrence) int { return cmp.Compare(a.times[0], b.times[0]) })
	events = make([]timeline.Event, len(kept))
	for i, o := range kept {
		events[i] = o.event()
	}
	timeline.Sort(events)
	return events, k.count - len(events)
}
