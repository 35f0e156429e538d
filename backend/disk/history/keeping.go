package history

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unique"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/timeline"
)

const (
	// eventsKept is how many of the latest events are kept whole, and earlierKept how many are kept of those before them.
	eventsKept, earlierKept = 200_000, 200_000
	// longestBreak is the most time between two events of a run, in microseconds.
	longestBreak = int64(2 * time.Minute / time.Microsecond)
	// fewRepeats is how many events of a run are no storm, and are all kept.
	fewRepeats = 6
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
	// troubled holds the objects whose edits may be the cause of an outage.
	troubled map[api.ID]bool
	// incomplete is whether something that an outage rests on had to go.
	incomplete bool
}

func newKeeper() *keeper { return &keeper{runs: map[runKey]*run{}, troubled: map[api.ID]bool{}} }

type runKey struct {
	object api.ID
	words  string
}

// role is what an event is to its run.
type role uint8

const (
	plain  role = iota
	alone       // it is never folded
	begins      // a trouble begins, or gets better or worse
	ends
)

func roleOf(e *timeline.Event) role {
	switch {
	case e.Trouble.Over:
		return ends
	case e.Kind == timeline.KindCoverage || e.Who != "" && e.Trouble.Key != "":
		return alone
	case e.Trouble.Key != "":
		return begins
	}
	return plain
}

// run is one event that keeps repeating, or one trouble that keeps ending and coming back at the same place.
type run struct {
	// last is its latest event, and worst the first that did the most harm.
	last, worst occurrence
	count       int
	// times counts the beginnings of a trouble, and open is whether the latest has yet to end.
	times      int
	open, over bool
	harm       uint8
	culprit    unique.Handle[timeline.Culprit]
	first      []occurrence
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
	s := o.shape
	if s.run == nil || s.run.over {
		s.run = k.runOf(s.event, o.times[0])
	}
	r := s.run
	if r.count > 0 && (o.times[0]-r.last.times[0] > longestBreak || s.role == alone || s.role == begins && s.culprit != r.culprit) {
		k.end(r)
	}
	if s.role == alone || s.role == ends && r.count == 0 {
		k.keep(o)
		return
	}
	if r.count == 0 || s.harm > r.harm {
		r.worst, r.harm = o, s.harm
	}
	if r.count < fewRepeats {
		r.first = append(r.first, o)
	}
	if s.role == begins && !r.open {
		r.times, r.culprit = r.times+1, s.culprit
	}
	r.last, r.count, r.open = o, r.count+1, s.role == begins
}

func (k *keeper) runOf(e *timeline.Event, now int64) *run {
	if len(k.runs) >= k.sweepAt {
		for key, r := range k.runs {
			if now-r.last.times[0] > longestBreak {
				k.end(r)
				r.over = true
				delete(k.runs, key)
			}
		}
		k.sweepAt = 2*len(k.runs) + 1000
	}
	words, _, _ := strings.Cut(e.Text, " within ")
	key := runKey{e.Object.ID, cmp.Or(e.Trouble.Key, words)}
	if k.runs[key] == nil {
		k.runs[key] = &run{}
	}
	if e.Trouble.Loss != "" {
		k.troubled[e.Object.ID], k.troubled[e.Trouble.Culprit.ID] = true, true
	}
	return k.runs[key]
}

// end keeps a short run whole. Of a long one it keeps both ends, and the first then tells how often a trouble came
// back, and the most that it cost.
func (k *keeper) end(r *run) {
	kept := r.first
	if r.count > fewRepeats {
		first := r.first[0]
		if r.times > 0 {
			e := *first.shape.event
			e.Trouble.Repeats, e.Trouble.Loss = r.times-1, r.worst.shape.event.Trouble.Loss
			first.shape = newShape(e)
		}
		kept = []occurrence{first}
		if !r.open {
			kept = append(kept, r.last)
		}
	}
	for _, o := range kept {
		k.keep(o)
	}
	*r = run{}
}

// worth says what goes last when there is no room: what an outage rests on, and before that, a change for the worse.
type worth int

const (
	worthLittle worth = iota
	worthWarning
	worthCause
	worthOutage
)

func (k *keeper) worthOf(s *shape) worth {
	switch {
	case s.role != plain || s.event.Trouble.Loss != "":
		return worthOutage
	case k.troubled[s.event.Object.ID] && s.event.MayCause():
		return worthCause
	case s.event.Bad:
		return worthWarning
	}
	return worthLittle
}

// keep makes room by dropping the oldest of what is worth the least.
func (k *keeper) keep(o occurrence) {
	k.earlier = append(k.earlier, o)
	if len(k.earlier) < earlierKept {
		return
	}
	for least, excess := worthLittle, earlierKept/4; excess > 0; least++ {
		k.earlier = slices.DeleteFunc(k.earlier, func(o occurrence) bool {
			drop := excess > 0 && k.worthOf(o.shape) == least
			if drop {
				excess, k.incomplete = excess-1, k.incomplete || least >= worthCause
			}
			return drop
		})
	}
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
