package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/views"
)

// Without bracketed paste, pasted text arrives as keys, and any long text has a d and a y in it. So a preview takes
// no key until it has been up for readingTime, and the keyboard has been still for stillTime.
const (
	readingTime = 400 * time.Millisecond
	stillTime   = 200 * time.Millisecond
)

// readable says that a preview's time is up, as of the given count of keys that it has ignored.
type readable struct {
	preview *views.Preview
	ignored int
}

func (m *model) awaitReading(preview *views.Preview, wait time.Duration) tea.Cmd {
	c, due := m.cloud, readable{preview, preview.Ignored()}
	return tea.Tick(wait, func(time.Time) tea.Msg { return news{c, due} })
}

func (m *model) readable(msg readable) tea.Cmd {
	switch {
	case m.dialog() != msg.preview:
		return nil
	case msg.preview.Ignored() != msg.ignored || m.tooSmall():
		return m.awaitReading(msg.preview, stillTime)
	}
	msg.preview.Listen()
	return nil
}
