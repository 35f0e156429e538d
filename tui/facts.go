package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/model/cloud"
	"ovnsight/views"
)

// facts is the cloud ahead of its verdict. A session's state needs no verdict, and in a storm that is slow to come,
// so the list of sessions takes the facts as they change.
type facts struct {
	// snapshot is nil unless that list is on screen.
	snapshot *cloud.Snapshot
	// next is when to take them again, and taking whether a command is doing so.
	next   wakeup
	taking bool
}

func (m *model) followFacts() tea.Cmd {
	c := m.cloud
	if m.browser.Tab() != views.SessionsTab {
		c.facts.snapshot = nil
		m.show()
		return nil
	}
	if c.facts.taking {
		return nil
	}
	c.facts.taking = true
	due := c.facts.next
	return c.ask(func() tea.Msg {
		if !c.await(due) {
			return nil
		}
		// The rest after a slow snapshot leaves the source's lock to the repairs.
		const workPerRest = 4
		began, changed := time.Now(), c.Changed()
		snapshot := c.Snapshot()
		took := time.Since(began)
		return facts{snapshot: snapshot, next: wakeup{changed: changed, rest: began.Add(max(statePace, took+took/workPerRest))}}
	})
}
