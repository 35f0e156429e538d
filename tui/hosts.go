package tui

import (
	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/model/trace"
	"ovnsight/views"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// probed is the state after a probe of the uplinks.
type probed struct{ state taken }

// offerHosts tells the screens what can be asked of the hosts.
func (c *connection) offerHosts(state *views.State) {
	if err := c.CannotProbe(); err != nil {
		state.CannotProbe = err.Error()
	}
	if !c.AsksHosts() {
		return
	}
	state.FollowOnHosts = func(t *trace.Trace) *trace.Flows {
		// The screen's hosts are watched from now on, and may not have answered yet.
		if missing := t.Unasked(); len(missing) > 0 {
			c.AskHosts(c.ctx, missing...)
			t.Cloud = c.Snapshot()
		}
		return c.FollowOnHosts(c.ctx, t)
	}
}

func (m *model) probe() tea.Cmd {
	c := m.cloud
	m.notice = widget.Muted("Probing the uplinks" + widget.Ellipsis)
	return c.ask(func() tea.Msg {
		c.AskHosts(c.ctx, c.Snapshot().GatewayChassis()...)
		c.ProbeUplinks(c.ctx)
		return probed{c.takeFresh()}
	})
}

func (m *model) probed(msg probed) {
	m.advance(msg.state)
	m.notice = views.Toned(report.ProbeVerdict(report.Probes(msg.state.Snapshot)))
}
