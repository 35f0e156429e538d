package guard

import (
	"fmt"
	"strings"
	"time"

	"ovnsight/backend/model/cloud"
)

const (
	// briefWait covers the provider's pause between deleting a mapping and removing its member.
	briefWait = 2 * time.Second
	// longestWait ends the wait of a mapping whose neighbours keep vanishing.
	longestWait = 20 * time.Second

	// A mapping that was restored fightRounds times within fightWindow, with no change to its members, is fought over.
	fightRounds = 10
	fightWindow = 30 * time.Second
	// The pause in a fight doubles from firstPause up to longestPause.
	firstPause   = 5 * time.Second
	longestPause = 5 * time.Minute
)

// rowView is one row at one moment.
type rowView struct {
	lb  *cloud.Balancer
	row *cloud.Row
	// before is the row at the previous decision; it is nil if that did not see it.
	before *cloud.Row
	now    time.Time
	// fromFile is whether the rows come from a file, so that waiting would show nothing new.
	fromFile bool
}

// mappingState is what is remembered of one address in one row.
type mappingState struct {
	// wrongSince is zero while the mapping is right, or not required.
	wrongSince time.Time
	waitUntil  time.Time
	urgent     bool
	// reported is what has been reported of it since it went wrong.
	reported action

	// ours is the value that this guard wrote, and seenInRow whether the row has shown it since.
	ours      string
	seenInRow bool

	// members describes who used the address at the last look. restores holds the latest restores since that changed,
	// whoever made them: guards that each counted only their own would take turns, and never back off.
	members  string
	restores []time.Time
	pause    time.Duration
}

// observe notes the mapping's state, and reports whether it is still worth remembering.
func (e *mappingState) observe(m *cloud.Mapping, s rowView) bool {
	if e.ours != "" && m.Value == e.ours {
		e.seenInRow = true
	} else if e.seenInRow {
		e.ours, e.seenInRow = "", false
	}
	// The provider deletes a mapping for a reason, and the reason shows in the members. That is no fight.
	members := describeMembers(m)
	sameMembers := members == e.members
	if !sameMembers {
		e.members, e.restores, e.pause = members, nil, 0
	}
	if !m.Lost() {
		if sameMembers && !e.wrongSince.IsZero() {
			e.countRestore(s.now)
		}
		e.wrongSince, e.urgent, e.reported = time.Time{}, false, none
		return e.ours != "" || (len(e.restores) > 0 && s.now.Sub(e.lastRestore()) <= fightWindow)
	}
	if e.wrongSince.IsZero() {
		e.wrongSince, e.urgent = s.now, e.sharersBefore(m, s) >= 2
	}
	e.urgent = m.State == cloud.MappingMissing && (e.urgent || m.Sharers >= 2)
	return true
}

// sharersBefore counts the members at the address just before its mapping went. The provider can finish a removal
// before the guard sees it start, and the one member that is left is then not the one leaving.
func (e *mappingState) sharersBefore(m *cloud.Mapping, s rowView) int {
	if s.before == nil || s.before.Mapping(m.Address) == nil {
		return 0
	}
	before := s.before.Mapping(m.Address)
	if before.Lost() {
		return before.Sharers - 1 // that loss was restored, and was for a member that has gone since
	}
	return before.Sharers
}

func describeMembers(m *cloud.Mapping) string {
	var description strings.Builder
	fmt.Fprint(&description, m.Sharers)
	for _, member := range m.Refs {
		fmt.Fprint(&description, " ", member.ID, member.Backend != nil)
	}
	return description.String()
}

// next says what to do about the mapping now, and when to ask again if that will change by itself.
func (e *mappingState) next(m *cloud.Mapping, s rowView, dryRun bool) (action, time.Time) {
	atOnce := s.fromFile || (e.urgent && m.Restorable())
	switch {
	case m.Removable() && e.ours != "" && m.Value == e.ours:
		return takenBack, time.Time{}
	case !m.Lost():
		return none, time.Time{}
	case !atOnce && s.now.Before(e.waitUntil):
		return none, e.waitUntil
	case !m.Restorable():
		return cannotRestore, time.Time{}
	case dryRun:
		return wouldRestore, time.Time{}
	}
	if until := e.pausedUntil(); s.now.Before(until) {
		return backedOff, until
	}
	return restored, time.Time{}
}

func (e *mappingState) pausedUntil() time.Time {
	if e.pause == 0 || e.wrongSince.Sub(e.lastRestore()) > fightWindow {
		return time.Time{}
	}
	return e.wrongSince.Add(e.pause)
}

func (e *mappingState) lastRestore() time.Time { return e.restores[len(e.restores)-1] }

// wrote notes a restore of this guard's own.
func (e *mappingState) wrote(value string, now time.Time) {
	e.countRestore(now)
	e.ours, e.seenInRow = value, false
	e.wrongSince, e.urgent, e.reported = time.Time{}, false, none
}

// countRestore notes that the mapping is right again, and how long to leave it alone if that is undone as well.
func (e *mappingState) countRestore(now time.Time) {
	switch until := e.pausedUntil(); {
	case until.IsZero():
		e.pause = 0
	case until.Sub(now) < e.pause/2: // the pause has run out, here or in a guard whose clock is a little ahead
		e.pause = min(2*e.pause, longestPause)
	}
	e.restores = append(e.restores[max(0, len(e.restores)+1-fightRounds):], now)
	if e.pause == 0 && len(e.restores) == fightRounds && now.Sub(e.restores[0]) <= fightWindow {
		e.pause = firstPause
	}
}
