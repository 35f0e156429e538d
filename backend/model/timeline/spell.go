package timeline

import (
	"cmp"
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
)

// spell is one closed path, finding or failover, from its start to its end.
type spell struct {
	Event
	start, end Bound
	// harmful is whether it is a loss of traffic, and not only the explanation of one.
	harmful bool
	// joined leads to the spell that stands for its outage.
	joined *spell
}

func (s *spell) root() *spell {
	for s.joined != nil {
		if s.joined.joined != nil {
			s.joined = s.joined.joined
		}
		s = s.joined
	}
	return s
}

func (s *spell) join(other *spell) {
	if a, b := s.root(), other.root(); a != b {
		a.joined = b
	}
}

func (s *spell) beganNear(other *spell, within time.Duration) bool {
	return s.start.At.Sub(other.start.At).Abs() <= within || s.start.Earlier && other.start.Earlier
}

// spellsOf pairs beginnings with ends. byKey lists each key's spells in order.
func spellsOf(events, standing []Event) (spells []*spell, byKey map[string][]*spell) {
	byKey = map[string][]*spell{}
	begin := func(e Event, start Bound) *spell {
		s := &spell{Event: e, start: start, harmful: e.Trouble.Loss != ""}
		spells, byKey[e.Trouble.Key] = append(spells, s), append(byKey[e.Trouble.Key], s)
		return s
	}
	open := map[string]*spell{}
	for _, e := range events {
		t, at := e.Trouble, Bound{At: e.At, After: e.After}
		s := open[t.Key]
		switch {
		case t.Loss == LossBrief:
			begin(e, at).end = at
		case t.Key == "":
		case t.Over:
			if s == nil && (len(byKey[t.Key]) > 0 || t.Since.At.IsZero()) {
				continue
			}
			if s == nil {
				s = begin(e, Bound{At: t.Since.At, Earlier: !t.Since.Exact})
				s.Who = ""
			}
			s.end, s.Trouble.Link = at, cmp.Or(t.Link, s.Trouble.Link)
			if s.harmful && t.Loss == LossAll {
				s.Trouble.Loss = LossAll
			}
			// A service is deleted in several steps, and is dead between them.
			if t.Gone && s.Trouble.Loss == LossAll && t.Culprit.Why != whyProbe && t.Culprit.Why != whyPeer && e.At.Sub(s.start.At) < longestSettle {
				s.harmful = false
			}
			delete(open, t.Key)
		case s == nil && resumes(byKey[t.Key], e):
			s = byKey[t.Key][len(byKey[t.Key])-1]
			s.end, s.Trouble.Repeats, open[t.Key] = Bound{}, s.Trouble.Repeats+1+t.Repeats, s
		case s == nil:
			open[t.Key] = begin(e, at)
		case s.Trouble.Repeats > 0 && (s.harmful || t.Loss == ""):
			s.Trouble.Repeats += t.Repeats
		case s.harmful != (t.Loss != ""): // a finding has turned critical, or is so no longer
			s.end, open[t.Key] = at, begin(e, at)
		}
	}
	endUnseen(open, Gaps(events), standing)
	for _, e := range standing {
		t := e.Trouble
		switch s := open[t.Key]; {
		case t.Over:
		case s != nil:
			s.Trouble.Link = cmp.Or(t.Link, s.Trouble.Link)
			if s.harmful && t.Loss == LossAll {
				s.Trouble.Loss = LossAll
			}
		case len(byKey[t.Key]) == 0 && (!t.Since.Exact || len(events) == 0 || e.At.Before(events[0].At)):
			begin(e, Bound{At: e.At, Earlier: !t.Since.Exact})
		}
	}
	slices.SortStableFunc(spells, func(a, b *spell) int { return a.start.At.Compare(b.start.At) })
	return spells, byKey
}

// resumes reports whether an event carries on a spell that stands for a storm's repeats.
func resumes(earlier []*spell, e Event) bool {
	if len(earlier) == 0 {
		return false
	}
	s := earlier[len(earlier)-1]
	return s.Trouble.Repeats > 0 && e.Who == "" && e.Trouble.Culprit == s.Trouble.Culprit && e.At.Sub(s.end.At) <= recurring && (s.harmful || e.Trouble.Loss == "")
}

// endUnseen ends, in the latest gap, the spells that began before it and no longer stand. No one saw both sides of the
// gap between a recording and a console that opens later.
func endUnseen(open map[string]*spell, gaps []Gap, standing []Event) {
	if standing == nil || len(gaps) == 0 || gaps[len(gaps)-1].Until.IsZero() {
		return
	}
	gap, stands := gaps[len(gaps)-1], map[string]bool{}
	for _, e := range standing {
		stands[e.Trouble.Key] = !e.Trouble.Over
	}
	for key, s := range open {
		if is, listed := stands[key]; !is && (listed || s.Kind != KindChassis) && !s.start.At.After(gap.From) {
			s.end = Bound{At: gap.Until, After: gap.From}
		}
	}
}

// joinByFindings joins each path with the finding that explains it. A finding that comes much later only hides it.
func joinByFindings(spells []*spell, byKey map[string][]*spell) {
	for _, s := range spells {
		if s.Trouble.Link == "" {
			continue
		}
		linked := byKey[s.Trouble.Link]
		first, _ := slices.BinarySearchFunc(linked, s.start.At, func(other *spell, at time.Time) int {
			if !other.end.At.IsZero() && other.end.At.Before(at) {
				return -1
			}
			return +1
		})
		if first == len(linked) {
			continue
		}
		path, finding := s, linked[first]
		if s.Kind == KindFinding {
			path, finding = finding, path
		}
		if path.beganNear(finding, together) || finding.start.At.Before(path.start.At) {
			path.join(finding)
			finding.harmful = false // its paths say exactly what was lost
		}
	}
}

// joinByCulprits joins the paths that stop at the same place, and a chassis's loss with the gateways that left it.
func joinByCulprits(spells []*spell, changes changes) {
	latest, chassis := map[Culprit]*spell{}, map[string][]*spell{}
	for _, s := range spells {
		if s.Object.Kind == cloud.KindChassis {
			chassis[s.Object.Name.String()] = append(chassis[s.Object.Name.String()], s)
		}
	}
	for _, s := range spells {
		culprit := s.Trouble.Culprit
		if !slices.Contains([]string{whyMapping, whyPeer, whyProbe, whyChassis}, culprit.Why) {
			culprit.Word = "" // it is then the path's own address
		}
		switch other := latest[culprit]; {
		case s.Trouble.Loss == LossBrief:
			s.harmful = false
			for _, down := range chassis[culprit.Word] {
				if s.beganNear(down, together) && (down.end.At.IsZero() || s.At.Before(down.end.At.Add(-instant))) {
					s.harmful, s.end = true, changes.settled(s.Object.ID, down.end)
					s.join(down)
				}
			}
		case s.Kind != KindPath || culprit.Why == whyItself:
		case other != nil && s.beganNear(other, longestSettle) && (other.end.At.IsZero() || other.end.At.After(s.start.At)):
			s.join(other)
		default:
			latest[culprit] = s
		}
	}
}

// groupsOf lists the spells of each outage, in order of their first harm.
func groupsOf(spells []*spell) (groups [][]*spell) {
	places := map[*spell]int{}
	for _, harmful := range []bool{true, false} {
		for _, s := range spells {
			place, known := places[s.root()]
			switch {
			case s.harmful != harmful:
			case known:
				groups[place] = append(groups[place], s)
			case harmful:
				places[s.root()], groups = len(groups), append(groups, []*spell{s})
			}
		}
	}
	return groups
}
