package timeline

import (
	"cmp"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
)

// episode holds the changes of one object that have not yet lasted long enough to become events.
type episode struct {
	// before is the object as the episode found it.
	before, now outline
	began       time.Time
	pending     map[string]*change
}

// change is a fact that differs from what was last told of it.
type change struct {
	was, is fact
	// began is when it first differed, and last when it last changed.
	began observation
	last  time.Time
}

// removal is the model's note that a load balancer's mapping was taken out.
type removal struct {
	balancer api.ID
	text     string
}

func (f fact) same(other fact) bool { return f.kind == other.kind && f.value == other.value }

// keysOf returns the keys of the facts of both.
func keysOf(was, is subject) []string {
	keys := make([]string, 0, len(is.facts))
	for key := range is.facts {
		keys = append(keys, key)
	}
	for key := range was.facts {
		if _, kept := is.facts[key]; !kept {
			keys = append(keys, key)
		}
	}
	return keys
}

// follow notes how an object has changed. removed says when mappings were taken out, which may be back already.
func (t *Tracker) follow(was, is subject, seen observation, removed map[removal]time.Time) {
	id := is.ref.ID
	e := t.episodes[id]
	if e == nil {
		e = &episode{before: was.outline, began: seen.at, pending: map[string]*change{}}
	}
	e.now = is.outline
	// A security group is made in one step, and each later rule is news.
	if !was.inOVN && is.whole && is.ref.Kind == cloud.KindSecurityGroup {
		t.built[id] = seen.at.Add(-building)
	} else if !was.inOVN && is.whole {
		t.built[id] = seen.at
	}
	for _, key := range keysOf(was, is) {
		old, next, c := was.facts[key], is.facts[key], e.pending[key]
		if c != nil {
			c.is = next
		}
		switch {
		case c != nil && c.was.same(next):
			delete(e.pending, key)
			if next.value == held && old.value == lost {
				t.noteRestoredMapping(is, next, c.began.at, seen)
			}
		case old.same(next):
			if taken := (removal{id, next.why}); c == nil && next.value == held && !removed[taken].IsZero() {
				t.noteRestoredMapping(is, next, removed[taken], seen)
				delete(removed, taken)
			}
		case t.buildsOn(is.ref, key, old, next, seen.at):
			delete(e.pending, key)
		case c == nil:
			began := seen.of(is, cmp.Or(next.kind, old.kind), removed[removal{id, next.why}])
			e.pending[key] = &change{was: old, is: next, began: began, last: seen.at}
			if next.gateway != "" {
				t.placed[id] = began
			}
		default:
			c.last = seen.at
		}
	}
	if len(e.pending) > 0 {
		t.episodes[id] = e
	}
}

// buildsOn reports whether a change is a harmless step in building a new object. A removal ends the building.
func (t *Tracker) buildsOn(object cloud.Ref, key string, old, next fact, now time.Time) bool {
	switch {
	case key == itself || key == health || next.bad || old.bad || !t.beingBuilt(object.ID, now):
		return false
	case next == fact{}:
		delete(t.built, object.ID)
		return false
	}
	if object.Kind != cloud.KindSecurityGroup {
		t.built[object.ID] = now
	}
	return true
}

// noteRestoredMapping adds one event for a mapping that was put back before its loss became an event.
func (t *Tracker) noteRestoredMapping(object subject, mapping fact, lost time.Time, seen observation) {
	if !t.beingBuilt(object.ref.ID, lost) {
		t.ready = append(t.ready, seen.date(Event{Event: cloud.Event{
			Kind: cloud.EventMapping, Object: object.ref, Text: mapping.noun + " lost its mapping, and got it back within " + lasted(seen.at.Sub(lost)),
		}}))
	}
}

// conclude tells the changes of an episode that have lasted until now, or with the zero time, all.
func (t *Tracker) conclude(e *episode, now time.Time) {
	if !now.IsZero() && now.Sub(e.began) < Settle {
		return
	}
	for key, c := range e.pending {
		next, wait := c.is, Settle
		if key != itself && !c.was.admits {
			wait = t.wait(e.now.ref.ID, c.began.at)
		}
		if key == health && next.bad {
			wait = t.faultWait(e.now.ref.ID, c.began.at)
		}
		if !now.IsZero() && now.Sub(c.last) < wait && now.Sub(c.began.at) < wait+longestSettle {
			continue
		}
		delete(e.pending, key)
		if wait == longestSettle && !next.bad && !c.was.bad {
			continue
		}
		if event, told := eventOf(key, c.was, next, e.before, e.now); told {
			if c.began.closes != "" && c.was.admits == (next == fact{}) {
				event.Bad, event.Effect = true, c.began.closes
			}
			event = c.began.date(event)
			if event.Gateway == "" {
				event.Via = via(t.last, event, c)
			}
			t.ready = append(t.ready, event)
		}
	}
}
