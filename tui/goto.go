package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/views"
)

// indexed is an index for a go-to dialog.
type indexed struct {
	dialog *views.GoTo
	state  taken
	index  *views.Index
	// next, if set, builds a more complete one.
	next tea.Cmd
}

func (m *model) goTo() tea.Cmd {
	dialog := views.NewGoTo(m.state)
	m.dialogs = append(m.dialogs, dialog)
	return m.cloud.index(dialog, wakeup{}, true)
}

// index indexes the cloud, and does so again while it is still loading or members' names can be had.
func (c *connection) index(dialog *views.GoTo, t wakeup, mayRead bool) tea.Cmd {
	// Octavia names members one pool at a time. In a large cloud they go by their addresses.
	const mostPools, pace = 200, 100 * time.Millisecond
	return c.ask(func() tea.Msg {
		if !c.await(t) {
			return nil
		}
		state := c.takeShown()
		for state.State == nil {
			if !c.await(state.next) {
				return nil
			}
			state = c.takeShown()
		}
		answer := indexed{dialog: dialog, state: state, index: views.NewIndex(state.State)}
		switch unread := answer.index.Unread; {
		case views.Loading(state.Sources):
			answer.next = c.index(dialog, wakeup{changed: state.next.changed, rest: time.Now().Add(pace)}, mayRead)
		case mayRead && unread > 0 && unread <= mostPools:
			answer.next = func() tea.Msg {
				_ = c.ReadMembers(c.ctx) // what could not be read stays Unread, and the dialog says so
				c.takeFresh()
				return c.index(dialog, wakeup{}, false)()
			}
		}
		return answer
	})
}

func (m *model) indexed(msg indexed) tea.Cmd {
	if m.dialog() != msg.dialog {
		return nil
	}
	m.advance(msg.state)
	return tea.Batch(m.carryOut(msg.dialog.Use(msg.index, msg.next == nil)), msg.next)
}
