package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/cloud"
	"ovnsight/views"
)

// survey is the search for single points of failure. It runs only while the overview shows, and one at a time.
type survey struct {
	of      *cloud.Snapshot
	running bool
	rest    time.Time
}

type surveyed struct {
	weaknesses *views.Weaknesses
	took       time.Duration
}

func (m *model) surveyIfDue() tea.Cmd {
	c, snapshot := m.cloud, m.state.Cloud
	if m.survey.running || m.survey.of == snapshot || m.browser.Tab() != views.OverviewTab || views.Loading(snapshot.Sources) {
		return nil
	}
	m.survey.running = true
	if rest := m.survey.rest; time.Now().Before(rest) {
		return c.ask(func() tea.Msg {
			c.await(turn{rest: rest})
			return surveyed{}
		})
	}
	m.survey.of = snapshot
	return c.ask(func() tea.Msg {
		began := time.Now()
		return surveyed{views.FindWeaknesses(snapshot), time.Since(began)}
	})
}

// surveyed takes a survey's result, and rests long enough to take only a small share of a core.
func (m *model) surveyed(msg surveyed) {
	const pace, restPerWork = time.Second, 30
	m.survey.running = false
	if msg.weaknesses != nil {
		m.state.Weaknesses, m.survey.rest = msg.weaknesses, time.Now().Add(max(pace, restPerWork*msg.took))
	}
}
