package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/views"
)

type (
	// choreDone is the part of a chore that belongs on the update loop, and what comes after it.
	choreDone struct {
		finish func()
		next   tea.Cmd
	}
	namesLoaded struct {
		state taken
		err   error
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
		began, waited := time.Now(), time.Duration(0)
		finish := chore.Run(func() { waited += c.giveWay(began) })
		if finish == nil {
			return choreDone{finish: chore.Abandoned}
		}
		rest := time.Now().Add(max(pace, chore.Pause, time.Duration(chore.Rest)*(time.Since(began)-waited)))
		return choreDone{finish, c.ask(func() tea.Msg {
			c.await(wakeup{rest: rest})
			return choreDone{finish: chore.Rested}
		})}
	})
}

// giveWay holds up a long chore until no key has come for a while, because collecting its garbage delays frames. It returns how long it waited.
func (c *connection) giveWay(began time.Time) time.Duration {
	const long, keysRest = 100 * time.Millisecond, 250 * time.Millisecond
	now := time.Now()
	for now.Sub(began) > long {
		quiet := time.Unix(0, c.pressed.Load()).Add(keysRest)
		if !quiet.After(time.Now()) || !c.await(wakeup{rest: quiet}) {
			break
		}
	}
	return time.Since(now)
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
		return namesLoaded{c.takeFresh(), err}
	})
}

func (m *model) namesLoaded(msg namesLoaded) tea.Cmd {
	if msg.err != nil {
		m.state.NamesProblem = msg.err.Error()
	}
	m.advance(msg.state)
	if dialog, ok := m.dialog().(*views.GoTo); ok {
		return m.cloud.index(dialog, wakeup{}, true)
	}
	return nil
}
