package check

import (
	"time"

	"ovnsight/backend/model/cloud"
)

const (
	// editWait outlasts one step of the OVN provider, which takes about two seconds.
	editWait = 2500 * time.Millisecond
	// recordWait outlasts the way of a port or a rule from a busy Neutron's database to OVN.
	recordWait = 5 * time.Second
	// restartWait outlasts the restart of a BFD session that Neutron has made anew.
	restartWait = 15 * time.Second
	// LongestWait is the most that a finding is held back, however busy its object is.
	LongestWait = 30 * time.Second
)

// hold decides when a suspect has lasted too long to be an edit in progress.
type hold struct {
	wait  time.Duration
	since time.Time
	// unconfirmed is whether it rests on an API record that has not been read since it appeared.
	unconfirmed bool
	// due is when it becomes a finding, unless it is unconfirmed.
	due time.Time
	// witnessed is whether it was seen to begin. midEdit is whether, besides, it rests on a record that Octavia is at work on.
	witnessed, midEdit bool
	// busy is when Octavia was last seen at work on its object.
	busy time.Time
}

func (h hold) over(now time.Time) bool { return !h.unconfirmed && !h.due.After(now) }

// moment is the time of a report. In a cloud that has stopped there, nothing is gained by waiting.
type moment struct {
	now     time.Time
	stopped bool
}

// ends reports whether a hold is over. An edit that is known to have only just begun is no fault in the past either.
func (m moment) ends(h hold) bool {
	if m.stopped && !h.midEdit {
		return h.over(m.now.Add(LongestWait))
	}
	return h.over(m.now)
}

// circumstances is what the wait of one object's suspects depends on.
type circumstances struct {
	sources cloud.Sources
	// owner is the zero value for an object that is neither a load balancer nor a router.
	owner *cloud.Common
	// read is when the API was last asked about the owner in full.
	read time.Time
	now  time.Time
}

// start sets a suspect's hold. earlier is its hold when its object was last judged, if it was a suspect then;
// watched is whether its rule was running then.
func (c circumstances) start(s *suspect, earlier *hold, watched bool) {
	h := &s.hold
	switch {
	case earlier != nil && earlier.over(c.now):
		*h = *earlier
		return
	case earlier != nil:
		h.since, h.witnessed, h.busy = earlier.since, earlier.witnessed, earlier.busy
	case watched:
		h.since, h.witnessed = c.now, true
	default:
		h.since = c.loaded(s.needs)
	}
	if !moving(c.sources, s.needs) {
		return
	}
	if c.owner.Pending && s.needs&octavia != 0 {
		h.busy = c.now
	}
	// Octavia shows a deleted member as ACTIVE for a moment, so a record that was read just after its work proves nothing.
	busy := !h.busy.IsZero() && (c.owner.Pending || c.read.Before(h.busy.Add(editWait)))
	h.midEdit = h.witnessed && busy
	compared := s.needs.compares()
	if compared && (earlier == nil || earlier.unconfirmed) {
		h.unconfirmed = !c.owner.Confirmed && !c.read.After(h.since)
	}
	switch {
	case h.wait == 0:
	case c.owner.Pending || busy || (compared && !c.owner.Confirmed):
		h.due = h.since.Add(LongestWait)
	case c.owner.Edited && c.owner.Changed.After(h.since):
		// An edit of many steps is still going on, so the wait starts again, up to the bound.
		h.due = h.since.Add(min(c.owner.Changed.Sub(h.since)+h.wait, LongestWait))
	default:
		h.due = h.since.Add(h.wait)
	}
}

// loaded is the time since which a state that was found at load is known to have lasted.
func (c circumstances) loaded(needs source) time.Time {
	var since time.Time
	switch {
	case needs&north == 0:
	case c.owner.ID == "": // nothing tells whether it has changed since the rows arrived
		since = c.sources.NB.Since
	case c.owner.Edited && c.owner.Changed.After(c.sources.Watched):
		since = c.owner.Changed
	default:
		since = c.sources.Watched
	}
	if needs&anySouth != 0 && c.sources.SB.Since.After(since) {
		since = c.sources.SB.Since
	}
	if needs&anyRecords != 0 && c.read.After(since) {
		since = c.read
	}
	if since.IsZero() || since.After(c.now) {
		return c.now
	}
	return since
}
