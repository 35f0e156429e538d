package timeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/ovn/row"
)

const (
	// Settle is how long a change must last to count. One step of the OVN provider takes about two seconds.
	Settle = 3 * time.Second
	// longestSettle is the most that a change waits, and how long a fault of an object being built must last.
	longestSettle = 30 * time.Second
	// building is how long after its last addition a new object still counts as being built. Its additions are no news.
	building = 2 * time.Minute
	// editReach is the most time between a change and what it causes.
	editReach = 10 * time.Second
)

// Tracker follows one cloud through its snapshots. It is for one goroutine.
type Tracker struct {
	// OnlyStarts spares the comparison of objects, for a caller that wants no events.
	OnlyStarts bool

	// last is the latest state that could be trusted.
	last *check.State
	// lostSince is since when the databases have not been current; it is zero while they are.
	lostSince time.Time
	// observed is the time of the latest observation.
	observed time.Time
	// skipped is since when changes have gone by unobserved.
	skipped  time.Time
	episodes map[api.ID]*episode
	// built is when each new object last had something added.
	built map[api.ID]time.Time
	// grown is when each object last gained a listener or a gateway, which carries nothing at first.
	grown map[api.ID]time.Time
	// placed is the latest change of the chassis lists of each router.
	placed    map[api.ID]observation
	findings  findings
	losses    losses
	explainer explainer
	ready     []Event
}

// NewTracker returns a tracker that has seen nothing.
func NewTracker() *Tracker {
	return &Tracker{episodes: map[api.ID]*episode{}, built: map[api.ID]time.Time{}, grown: map[api.ID]time.Time{}, placed: map[api.ID]observation{}}
}

// sighting is when a change was seen, and who made it. after is set if it happened unseen, some time after then.
type sighting struct {
	at, after time.Time
	who       string
}

// observation is a sighting, with what it takes to date and word one object's edits.
type observation struct {
	sighting
	// previous is the time of the observation before it.
	previous time.Time
	// moved is when the first of the object's gateways moved within it.
	moved time.Time
	// closes says which services a security group's change has closed.
	closes string
}

// of dates an edit by its rows, since one observation may cover several changes. removed is when a mapping was taken out.
func (s observation) of(object subject, kind cloud.EventKind, removed time.Time) observation {
	exact := cmp.Or(removed, object.changed)
	if kind == KindGroup { // a chassis list has no time of its own, and changes before its gateway moves
		exact = s.moved
	}
	if (madeByHand(kind) || kind == cloud.EventMove) && s.after.IsZero() && exact.After(s.previous) && exact.Before(s.at) {
		s.at = exact
	}
	return s
}

func (s sighting) date(e Event) Event {
	e.At, e.After = s.at, s.after
	if (madeByHand(e.Kind) || e.Kind == cloud.EventMove || e.Bad && e.Trouble.Key != "") && s.after.IsZero() {
		e.Who = s.who
	}
	return e
}

// Observe takes the cloud as it has been since a time, and who changed it, if that is known.
func (t *Tracker) Observe(state *check.State, at time.Time, who string) {
	t.settle(at)
	if t.noteUnheard(state.Sources) {
		return
	}
	if reason := whyNotCurrent(state.Sources); reason != "" {
		t.loseSight(at, reason)
		return
	}
	seen, notes := observation{sighting: sighting{at: at, after: cmp.Or(t.lostSince, t.skipped), who: who}, previous: t.observed}, newNotes(t.last, state)
	t.skipped, t.observed = time.Time{}, at
	if !t.lostSince.IsZero() {
		t.lostSince, notes = time.Time{}, slices.DeleteFunc(notes, func(note cloud.Event) bool { return note.Kind == cloud.EventMapping })
		t.ready = append(t.ready, gapEvent(at, false, "known again, after "+lasted(at.Sub(seen.after))))
	}
	// What the API's first answer changes was so before.
	watched := t.last != nil && t.last.Sources.API.State != row.Connecting && t.findings.inherited == nil
	if t.last != state && !t.OnlyStarts {
		t.compare(state, notes, seen, watched)
	}
	t.findings.observe(state.Snapshot, state.Report, seen.sighting, watched)
	t.last = state
}

// Skipped says that what the next observation finds happened at some time since then.
func (t *Tracker) Skipped(since time.Time) { t.skipped = since }

func gapEvent(at time.Time, bad bool, words string) Event {
	return Event{Event: cloud.Event{At: at, Kind: KindCoverage, Object: cloud.Ref{Kind: cloud.KindCloud, Name: "cloud"}, Text: words, Bad: bad}}
}

// whyNotCurrent says why the databases cannot be trusted; it is empty if they can.
func whyNotCurrent(sources cloud.Sources) string {
	for _, database := range []struct {
		row.Link
		parts row.Part
	}{{sources.NB, row.PartsNorth}, {sources.SB, row.PartsSouth}} {
		if database.State != row.Absent && database.State != row.File && !database.Current(database.parts) {
			return cmp.Or(database.Problem, "a database is loading")
		}
	}
	return ""
}

// newNotes returns what the model has noted since an earlier snapshot. It notes changes as they arrive,
// so none is lost between two snapshots, or before the first.
func newNotes(earlier, state *check.State) []cloud.Event {
	if earlier == nil {
		return slices.Clone(state.Events)
	}
	first := len(state.Events)
	for first > 0 && (len(earlier.Events) == 0 || state.Events[first-1] != earlier.Events[len(earlier.Events)-1]) {
		first--
	}
	return slices.Clone(state.Events[first:])
}

func (t *Tracker) compare(state *check.State, notes []cloud.Event, seen observation, watched bool) {
	effects, removed, firstMove := map[api.ID]string{}, map[removal]time.Time{}, map[api.ID]time.Time{}
	for _, note := range notes {
		if note.Kind == cloud.EventMove {
			firstMove[note.Object.ID] = cmp.Or(firstMove[note.Object.ID], note.At)
		}
		if note.Kind == cloud.EventMapping {
			removed[removal{note.Object.ID, note.Text}] = note.At
		}
	}
	before := cmp.Or(t.last, state)
	moves := cloud.Regrouped(before.Snapshot, state.Snapshot)
	closed := closedByGroups(before, state, moves)
	t.noteGrowth(before, state, seen.at)
	t.losses.observe(t.last, state, seen.sighting, slices.Sorted(maps.Keys(closed)))
	if !watched {
		t.losses.relink(t.explainer.use(state.Report))
	}
	for was, is := range subjects(before, state) {
		effects[is.ref.ID] = effect(was.outline, is.outline)
		if !watched {
			was.facts = sameHealth(was, is)
		}
		own := seen
		own.closes, own.moved = closed.effect(is.ref.ID), firstMove[is.ref.ID]
		t.follow(was, is, own, removed)
	}
	for _, move := range moves {
		event := regrouping(state.Snapshot, move)
		if !move.Joined && len(closed[move.Group.ID]) > 0 {
			event.Bad, event.Effect = true, closed.effect(move.Group.ID)
		}
		t.ready = append(t.ready, seen.date(event))
	}
	for _, note := range notes {
		if note.Bad && note.Kind != cloud.EventMapping {
			delete(t.built, note.Object.ID)
		}
		if note.Kind == cloud.EventMapping || t.beingBuilt(note.Object.ID, note.At) {
			continue
		}
		event := Event{Event: note, After: seen.after, Effect: effects[note.Object.ID]}
		if note.Kind == cloud.EventMove {
			t.explainMove(&event, before)
		}
		t.ready = append(t.ready, event)
	}
}

// explainMove gives a gateway's move the author of the chassis list that led to it. Any other move is a failover.
func (t *Tracker) explainMove(e *Event, before *check.State) {
	router := before.Router(e.Object.ID)
	if router == nil {
		return
	}
	at := slices.IndexFunc(router.Gateways, func(gateway *service.Gateway) bool { return strings.Contains(e.Text, " "+gateway.Label()+" ") })
	if at < 0 {
		return
	}
	placed, planned := t.placed[e.Object.ID]
	switch from := router.Gateways[at].Active.String(); {
	case planned && e.At.Sub(placed.at) < editReach:
		e.Who, e.Gateway = placed.who, router.Gateways[at].ID
	case e.Mentions(from):
		e.Trouble = Trouble{Loss: LossBrief, Service: wayOut, Project: router.ProjectName, Culprit: Culprit{Why: whyChassis, Word: from}}
	}
}

// noteGrowth notes the new listeners and gateways, and forgets what is too old to matter.
func (t *Tracker) noteGrowth(before, after *check.State, now time.Time) {
	maps.DeleteFunc(t.grown, func(_ api.ID, came time.Time) bool { return now.Sub(came) > 2*longestSettle })
	maps.DeleteFunc(t.placed, func(_ api.ID, placed observation) bool { return now.Sub(placed.at) > 2*editReach })
	for was, is := range cloud.Changed(before.Balancers, after.Balancers) {
		if was == nil || is == nil {
			continue
		}
		for _, listener := range is.Listeners {
			if was.Listener(listener.ID) == nil {
				t.grown[is.ID] = now
			}
		}
	}
	for was, is := range cloud.Changed(before.Routers, after.Routers) {
		if was != nil && is != nil && len(is.Gateways) > len(was.Gateways) {
			t.grown[is.ID] = now
		}
	}
}

// faultWait is how long a finding or a worse health must last. An object that is being edited passes through
// many, and while it has lost no path, they are no news.
func (t *Tracker) faultWait(id api.ID, since time.Time) time.Duration {
	came, grown := t.grown[id]
	balancer := t.last.Balancer(id)
	_, placed := t.placed[id]
	edited := placed || grown && since.Sub(came) < longestSettle || balancer != nil && balancer.Pending
	for _, lost := range t.losses.present[id] {
		edited = edited && lost.found
	}
	if edited {
		return longestSettle
	}
	return t.wait(id, since)
}

func sameHealth(was, is subject) map[string]fact {
	if _, judged := was.facts[health]; judged && is.facts[health].kind == KindHealth {
		was.facts[health] = is.facts[health]
	}
	return was.facts
}

func (t *Tracker) beingBuilt(id api.ID, now time.Time) bool {
	added, found := t.built[id]
	if found && now.Sub(added) > building {
		delete(t.built, id)
		return false
	}
	return found
}

// wait is how long a change of an object must last.
func (t *Tracker) wait(id api.ID, since time.Time) time.Duration {
	if t.beingBuilt(id, since) {
		return longestSettle
	}
	return Settle
}

// settle tells the changes that have lasted until now, or with the zero time, all.
func (t *Tracker) settle(now time.Time) {
	for id, e := range t.episodes {
		t.conclude(e, now)
		if len(e.pending) == 0 {
			delete(t.episodes, id)
		}
	}
	if t.last == nil {
		return
	}
	explainer := t.explainer.use(t.last.Report)
	t.ready = t.losses.settle(t.ready, now, explainer)
	t.ready = t.findings.settle(t.ready, now, t.faultWait, sync.OnceValue(func() map[string]*loss { return t.losses.relink(explainer) }))
}

// Flush lets every change count, at the end of a history.
func (t *Tracker) Flush() { t.settle(time.Time{}) }

// Take returns the events that count by now, in order, and forgets them.
func (t *Tracker) Take(now time.Time) []Event {
	t.settle(now)
	events := t.ready
	t.ready = slices.Grow([]Event(nil), len(events)) // in a storm the next are as many, and events are large
	Sort(events)
	return events
}

// TakeInOrder is Take for a caller that cannot sort later. It keeps back what follows a change that may yet count.
func (t *Tracker) TakeInOrder(now time.Time) []Event {
	events := t.Take(now)
	if !t.Waiting() {
		return events
	}
	settled, _ := slices.BinarySearchFunc(events, now.Add(-Settle), func(e Event, at time.Time) int { return e.At.Compare(at) })
	t.ready = slices.Clone(events[settled:])
	return events[:settled]
}

// Inherit passes on when the findings began that a history ends with. What the history adds to the next snapshot,
// such as earlier flaps, is no news.
func (t *Tracker) Inherit(starts Starts) {
	t.findings.inherited = &starts
}

// Waiting reports whether a change has yet to last.
func (t *Tracker) Waiting() bool {
	return len(t.episodes)+len(t.findings.pending)+len(t.losses.pending) > 0
}

// Starts returns when each finding of the last report began.
func (t *Tracker) Starts() Starts { return t.findings.starts.View() }

// lasted writes a duration as exactly as it matters.
func lasted(d time.Duration) string {
	if d < time.Second {
		return max(d, time.Millisecond).Round(time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
