package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/views"
)

type (
	// finished is the part of a chore that belongs on the update loop, and what comes after it.
	finished struct {
		finish func()
		next   tea.Cmd
	}
	named struct {
		snapshot taken
		err      error
	}
)

// startChore does the screen's slow work, and then rests, so that it takes only a small share of a core.
func (m *model) startChore() tea.Cmd {
	const pace = 100 * time.Millisecond
	c, chore := m.cloud, m.browser.Chore()
	if chore == nil {
		return nil
	}
	return c.ask(func() tea.Msg {
		began := time.Now()
		finish := chore.Run()
		rest := time.Now().Add(max(pace, time.Duration(chore.Rest)*time.Since(began)))
		return finished{finish, c.ask(func() tea.Msg {
			c.await(turn{rest: rest})
			return finished{finish: chore.Rested}
		})}
	})
}

// fetchNames starts reading the ports' names when something first wants them. They are kept current from then on.
func (m *model) fetchNames() tea.Cmd {
	c := m.cloud
	dialog, _ := m.dialog().(*views.GoTo)
	if m.naming || (!m.browser.WantsNames() && (dialog == nil || !dialog.WantsNames())) {
		return nil
	}
	m.naming = true
	return c.ask(func() tea.Msg {
		err := c.LoadNames(c.ctx)
		return named{c.take(), err}
	})
}

func (m *model) named(msg named) tea.Cmd {
	if msg.err != nil {
		m.state.NamesProblem = msg.err.Error()
	}
	m.advance(msg.snapshot)
	if dialog, ok := m.dialog().(*views.GoTo); ok {
		return m.cloud.index(dialog, turn{}, true)
	}
	return nil
}
