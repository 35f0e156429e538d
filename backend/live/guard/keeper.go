package guard

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// Parts is what the guard needs of the northbound database. Router ports tell which network a subnet is on.
const Parts = row.PartBalancers | row.PartBFD | row.PartSwitches

// After a write, or a failed one, a row is left alone for this long, unless its next version arrives first.
const (
	retryPause   = 100 * time.Millisecond
	failurePause = time.Second
)

// keeper decides what to write. It does no I/O, and is told the time.
type keeper struct {
	dryRun bool
	// last is the snapshot of the previous decision; it is empty after a break in the connection.
	last *cloud.Snapshot
	// watches holds the rows that have, or lately had, something wrong.
	watches map[row.UUID]*rowWatch
	// leftWrong counts, by the reason that was logged, the required mappings that the guard is leaving wrong.
	leftWrong map[action]int
}

// rowWatch is what is remembered of one row.
type rowWatch struct {
	balancer api.ID
	mappings map[netip.Addr]*mappingState
	// written is the version of the row that the last write was derived from. It is not written again before retryAt.
	written *row.LoadBalancer
	retryAt time.Time
	failure string
	// due is when the row needs a look although it has not changed; it is zero if never.
	due time.Time
}

// repair is one guarded write, with what it does to each mapping.
type repair struct {
	write  row.SetMappings
	events []event
}

// decision is what to do about one snapshot.
type decision struct {
	repairs []repair
	events  []event
	// wakeAt is when to decide again although nothing has changed; it is zero if there is no need.
	wakeAt time.Time
}

func newKeeper(dryRun bool) *keeper {
	return &keeper{dryRun: dryRun, last: &cloud.Snapshot{}, watches: map[row.UUID]*rowWatch{}, leftWrong: map[action]int{}}
}

// decide looks at the load balancers that have changed, and at the rows whose time has come.
func (k *keeper) decide(snapshot *cloud.Snapshot, now time.Time) decision {
	var d decision
	if !snapshot.Sources.NB.Current(Parts) {
		k.restartWaits()
		return d
	}
	looked, fromFile := map[api.ID]bool{}, snapshot.Sources.NB.State == row.File
	look := func(id api.ID) {
		if lb := snapshot.Balancer(id); !looked[id] && lb != nil && lb.Origin == cloud.OVNProvider {
			for _, r := range lb.Rows {
				k.decideRow(rowView{lb: lb, row: r, before: rowOf(k.last.Balancer(id), r.Raw.UUID), now: now, fromFile: fromFile}, &d)
			}
		}
		looked[id] = true
	}
	// After a lost connection, last is empty whatever there was, so any watched row may be gone.
	var maybeGone []row.UUID
	if len(k.last.Balancers) == 0 {
		maybeGone = slices.Collect(maps.Keys(k.watches))
	}
	// Comparing pointers also catches a load balancer whose own row is unchanged, but whose member's port has appeared.
	for was, is := range cloud.Changed(k.last.Balancers, snapshot.Balancers) {
		if is != nil {
			look(is.ID)
		}
		for _, r := range cmp.Or(was, &cloud.Balancer{}).Rows {
			maybeGone = append(maybeGone, r.Raw.UUID)
		}
	}
	for _, id := range maybeGone {
		if w := k.watches[id]; w != nil && rowOf(snapshot.Balancer(w.balancer), id) == nil {
			k.count(w, -1)
			delete(k.watches, id)
		}
	}
	for _, w := range k.watches {
		if !w.due.IsZero() && !now.Before(w.due) {
			look(w.balancer)
		}
		d.wakeAt = sooner(d.wakeAt, w.due)
	}
	k.last = snapshot
	return d
}

// rowOf returns nil unless the row exists and is Octavia's.
func rowOf(lb *cloud.Balancer, id row.UUID) *cloud.Row {
	if lb != nil && lb.Origin == cloud.OVNProvider {
		for _, r := range lb.Rows {
			if r.Raw.UUID == id {
				return r
			}
		}
	}
	return nil
}

// restartWaits starts every wait afresh, because the provider may be at any step when the rows come back.
func (k *keeper) restartWaits() {
	if len(k.last.Balancers) == 0 {
		return
	}
	k.last = &cloud.Snapshot{}
	for _, w := range k.watches {
		k.count(w, -1)
		w.written = nil
		for _, e := range w.mappings {
			e.wrongSince, e.urgent = time.Time{}, false
		}
		k.count(w, +1)
	}
}

func (k *keeper) decideRow(s rowView, d *decision) {
	id := s.row.Raw.UUID
	w := k.watches[id]
	if w == nil {
		if !slices.ContainsFunc(s.row.Mappings, (*cloud.Mapping).Lost) {
			return
		}
		w = &rowWatch{mappings: map[netip.Addr]*mappingState{}}
		k.watches[id] = w
	}
	k.count(w, -1)
	defer k.count(w, +1)
	w.balancer, w.due = s.lb.ID, time.Time{}
	if w.written == s.row.Raw && s.now.Before(w.retryAt) {
		w.due = w.retryAt
		return
	}
	w.observe(s)
	var writes []event
	chosen := map[*cloud.Mapping]bool{}
	for _, mapping := range s.row.Mappings {
		e := w.mappings[mapping.Address]
		if e == nil {
			continue
		}
		next, due := e.next(mapping, s, k.dryRun)
		w.due = sooner(w.due, due)
		switch next {
		case restored, takenBack:
			writes, chosen[mapping] = append(writes, s.event(next, mapping, e)), true
		case e.reported, none:
		default:
			e.reported = next
			d.events = append(d.events, s.event(next, mapping, e))
		}
	}
	if write, needed := s.row.Mend(func(m *cloud.Mapping) bool { return chosen[m] }); needed {
		w.written, w.retryAt = s.row.Raw, s.now.Add(retryPause)
		w.due = sooner(w.due, w.retryAt)
		d.repairs = append(d.repairs, repair{write: write, events: writes})
	}
	if len(w.mappings) == 0 {
		delete(k.watches, id)
	}
}

// observe brings what is remembered up to date with the row.
func (w *rowWatch) observe(s rowView) {
	for _, mapping := range s.row.Mappings {
		if mapping.Lost() && w.mappings[mapping.Address] == nil {
			w.mappings[mapping.Address] = &mappingState{}
		}
	}
	maps.DeleteFunc(w.mappings, func(address netip.Addr, e *mappingState) bool {
		mapping := s.row.Mapping(address)
		return mapping == nil || !e.observe(mapping, s)
	})
	// Deleting a monitor takes its mappings one by one, and its check last. All wait for the latest to go.
	var latest time.Time
	for _, e := range w.mappings {
		if e.wrongSince.After(latest) {
			latest = e.wrongSince
		}
	}
	for _, e := range w.mappings {
		e.waitUntil = sooner(latest.Add(briefWait), e.wrongSince.Add(longestWait))
	}
}

// noteOutcome takes note of how a repair ended, and returns what to report.
func (k *keeper) noteOutcome(r repair, err error, now time.Time) []event {
	w := k.watches[r.write.Row.UUID]
	if errors.Is(err, backend.ErrChanged) || errors.Is(err, ovn.ErrNotConnected) {
		return nil // the update that explains it is on its way
	}
	k.count(w, -1)
	defer k.count(w, +1)
	for _, done := range r.events {
		e := w.mappings[done.mapping.Address]
		switch {
		case done.action == restored && (err == nil || errors.Is(err, ovn.ErrUnknownOutcome)):
			e.wrote(done.mapping.Want.Value(), now)
		case done.action == takenBack && err == nil:
			e.ours = ""
		}
	}
	if err == nil {
		w.failure = ""
		return r.events
	}
	repeated := w.failure == err.Error()
	w.failure, w.retryAt = err.Error(), now.Add(failurePause)
	events := slices.Clone(r.events)
	for i := range events {
		events[i].action, events[i].err, events[i].repeated = failed, err, repeated
	}
	return events
}

// count adds a row's mappings to leftWrong, or takes them off before they change.
func (k *keeper) count(w *rowWatch, delta int) {
	for _, e := range w.mappings {
		switch {
		case e.reported != none:
			k.leftWrong[e.reported] += delta
		case w.failure != "" && !e.wrongSince.IsZero():
			k.leftWrong[failed] += delta
		}
	}
}

// sooner returns the earlier of two times, of which a zero one means never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
