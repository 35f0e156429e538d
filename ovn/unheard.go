package ovn

import (
	"time"

	"ovnsight/ovn/row"
)

// A server that is slow to answer stays live for a while, since edits and repairs do better to wait for it. But what it
// sends meanwhile arrives late, so a history must know since when it was not heard.

const (
	// lateAnswer is how long an answer to an echo request may take before changes count as arriving late.
	lateAnswer = 1500 * time.Millisecond
	// recordingEcho is the time between echo requests for Config.Recorded.
	recordingEcho = 500 * time.Millisecond
)

// echoPause is the time between two echo requests.
func (s *Source) echoPause() time.Duration {
	if s.config.Recorded {
		return min(s.timing.Echo, recordingEcho)
	}
	return s.timing.Echo
}

// noteUnheard takes the link as it was before a report. The caller holds source.mu.
func (n *session) noteUnheard(link *row.Link) {
	if link.State != row.Live || !link.Loaded.Has(n.source.config.parts()) {
		n.conn.in.pauseBegan.Store(0) // nothing was taken to be current, and a server is silent while it composes a dump
	}
	since := n.conn.in.pausedSince()
	if since.IsZero() && n.behind {
		since = time.Now().Add(-n.source.timing.Silence)
	}
	switch {
	case since.IsZero():
		link.Unheard.Ongoing = false
	case link.State == row.Live && link.Loaded.Has(n.source.config.parts()) && !link.Unheard.Ongoing:
		link.Unheard = row.Unheard{Since: since, Ongoing: true}
	}
}

// noteLoss dates a lost connection by its last byte. The caller holds source.mu.
func (n *session) noteLoss(link *row.Link) {
	if link.State == row.Live && !link.Unheard.Ongoing {
		link.Unheard = row.Unheard{Since: time.Now().Add(-n.conn.in.quiet()), Ongoing: true}
	}
}

// noteBytes notes that bytes have come, and the pause before them if that was too long. A process that was stopped
// finds its pause so too.
func (f *readAhead) noteBytes() {
	now := int64(time.Since(f.opened))
	if last, longest := f.heard.Load(), f.longestPause.Load(); longest > 0 && now-last > longest {
		f.pauseBegan.CompareAndSwap(0, last)
	}
	f.heard.Store(now)
}

// pausedSince is the start of a pause that goes on, or that no prompt answer has followed yet. It is zero without one.
func (f *readAhead) pausedSince() time.Time {
	heard, longest := f.heard.Load(), f.longestPause.Load()
	if began := f.pauseBegan.Load(); began != 0 {
		return f.opened.Add(time.Duration(began))
	}
	if longest > 0 && int64(time.Since(f.opened))-heard > longest {
		return f.opened.Add(time.Duration(heard))
	}
	return time.Time{}
}
