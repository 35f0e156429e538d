package timeline

import (
	"cmp"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// KindClock is the kind of event that says that the recorder's clock was set.
const KindClock cloud.EventKind = "clock"

// NotHeard is why a history has a gap although no connection was lost.
const NotHeard = "a database server was not heard from"

// noteUnheard begins a gap where a server was last heard, and reports whether one is still silent.
func (t *Tracker) noteUnheard(sources cloud.Sources) (silent bool) {
	if t.last == nil {
		return false
	}
	for _, links := range [][2]row.Link{{t.last.Sources.NB, sources.NB}, {t.last.Sources.SB, sources.SB}} {
		was, is := links[0].Unheard, links[1].Unheard
		if !is.Since.Equal(was.Since) {
			t.loseSight(is.Since, cmp.Or(links[1].Problem, NotHeard))
		}
		silent = silent || is.Ongoing
	}
	return silent
}

// loseSight begins a gap, unless one has begun.
func (t *Tracker) loseSight(at time.Time, reason string) {
	if t.last != nil && t.lostSince.IsZero() {
		t.Flush()
		t.lostSince = at
		t.ready = append(t.ready, gapEvent(at, true, "unknown from here: "+reason))
	}
}

// Sees reports whether the last observation was of databases that could be trusted.
func (t *Tracker) Sees() bool { return t.last != nil && t.lostSince.IsZero() }
