package timeline

import (
	"cmp"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
)

// cause is why an outage began.
type cause struct {
	// edit is nil unless it is someone's change.
	edit   *Event
	words  string
	object cloud.Ref
	by     string
	code   check.Code
}

// changes lists each object's edits and the moves of its gateways, in order.
type changes map[api.ID][]*Event

func indexChanges(events []Event) changes {
	index := changes{}
	for i := range events {
		e := &events[i]
		if e.MayCause() {
			index[e.Object.ID] = append(index[e.Object.ID], e)
		}
	}
	return index
}

// around lists an object's edits within editReach of a time.
func (c changes) around(id api.ID, at time.Time) []*Event {
	place := func(at time.Time) int {
		i, _ := slices.BinarySearchFunc(c[id], at, func(e *Event, at time.Time) int { return e.At.Compare(at) })
		return i
	}
	return c[id][place(at.Add(-editReach)):place(at.Add(editReach))]
}

// settled is when a router's gateways came to rest after a chassis's return, which moves them once more.
func (c changes) settled(router api.ID, back Bound) Bound {
	for _, e := range c.around(router, back.At) {
		if e.Kind == cloud.EventMove && e.At.After(back.At) && back.After.IsZero() {
			back.At = e.At
		}
	}
	return back
}

// causeOf names the edit that closed an outage's first path. Without one, it names the widest of its findings.
// The first of the spells is the first that did harm.
func (c changes) causeOf(group []*spell) cause {
	first := group[0]
	found := cause{words: first.Trouble.Reason, object: first.Object, by: first.Who}
	var widest *spell
	for _, s := range group {
		explains := s.Kind == KindFinding || s.Kind == KindChassis
		if explains && (widest == nil || s.Object.Owner == "" && (widest.Object.Owner != "" || widest.Kind == KindChassis)) {
			widest = s
		}
	}
	if widest != nil {
		found.words, found.object, found.code, found.by = widest.Trouble.Reason, widest.Object, widest.Code, cmp.Or(found.by, widest.Who)
	}
	if first.start.Earlier || first.Trouble.Loss == LossBrief {
		return found
	}
	var mapping *Event
	best := 0
	for _, id := range []api.ID{first.Trouble.Culprit.ID, first.Object.ID, found.object.ID} {
		for _, e := range c.around(id, first.start.At) {
			switch fit := fitOf(e, first); {
			case fit > 0 && e.Kind == cloud.EventMapping && e.Bad:
				mapping = e
			case fit > best && e.Kind != cloud.EventMapping:
				found.edit, best = e, fit
			}
		}
	}
	found.edit = cmp.Or(found.edit, mapping)
	if e := found.edit; e != nil {
		found.words, found.object, found.by = e.Text, e.Object, cmp.Or(e.Who, first.Who, e.Via)
		if mapping != nil && mapping != e {
			found.words, found.by = e.Text+", and "+mapping.Text, cmp.Or(mapping.Who, found.by)
		}
	}
	return found
}

// fitOf says how likely an edit is to have caused a loss; zero is not at all. Paths follow the rows at once, so an edit
// at another time counts only as one step of several, which the provider takes seconds apart.
func fitOf(e *Event, lost *spell) (fit int) {
	culprit := lost.Trouble.Culprit
	atOnce := e.At.Sub(lost.start.At).Abs() <= instant
	about := e.Object.ID == culprit.ID && e.Object.ID != lost.Object.ID || e.Mentions(culprit.Word)
	switch {
	case e.Kind == cloud.EventMove && !e.Mentions("added") && !e.Mentions("removed"): // OVN's own work
		return 0
	case culprit.Why == whyProbe && (!about || !atOnce), culprit.Why == whyRules && e.Kind != KindGroup && !atOnce:
		return 0
	case culprit.Why == whyMapping && (about || e.Mentions("monitor")):
		// Only a removal takes a mapping with it, or a member's being switched off.
		if e.Kind != cloud.EventMapping && !atOnce && !e.Mentions("removed") && !e.Mentions("out") {
			return 0
		}
	case !atOnce || culprit.Why == whyMapping:
		return 0
	}
	for _, sign := range []bool{about, e.Bad, atOnce, true} { // the weightiest first
		fit *= 2
		if sign {
			fit++
		}
	}
	return fit
}
