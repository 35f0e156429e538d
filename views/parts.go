package views

import (
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

func partName(p part) widget.Line {
	arrow := widget.Muted(" " + widget.Arrow + " ")
	switch {
	case p.backend != nil:
		return widget.Plain("  " + p.backend.Address.String())
	case p.frontend != nil:
		return widget.Inf(themes.Heading, "%s %s", p.protocol, p.frontend.VIP)
	case p.member != nil && string(p.member.Name) == p.member.Address.String():
		return widget.Plain("  " + p.member.Address.String())
	case p.member != nil:
		// The address tells members apart, so a long name gives way to it.
		return widget.Concat(widget.Spaces(2), nameCell(p.member.Name).Clip(18), widget.Plain("  "+p.member.Address.String()))
	case p.listener == nil:
		return widget.Concat(widget.Muted(report.ListenerName(nil)), arrow, widget.In(themes.Heading, string(p.pool.Name)))
	}
	port := widget.In(themes.Heading, report.ListenerName(p.listener))
	if p.pool == nil {
		return widget.Concat(port, arrow, widget.Muted("no pool"))
	}
	return widget.Concat(port, arrow, widget.In(themes.Heading, string(p.pool.Name)))
}

func partOctavia(p part) widget.Line {
	switch {
	case p.member != nil && p.member.Asked != nil:
		return Toned(report.Octavia(&p.member.Asked.Common))
	case p.member != nil:
		return nil
	case p.pool != nil && p.pool.Asked != nil:
		return Toned(report.Octavia(&p.pool.Asked.Common))
	case p.listener != nil && p.listener.Asked != nil:
		return Toned(report.Octavia(&p.listener.Asked.Common))
	}
	return nil
}

func partProbe(p part) widget.Line {
	switch {
	case p.member != nil:
		return Toned(report.Probe(p.member))
	case p.pool != nil:
		return Toned(report.Monitor(p.pool))
	}
	return nil
}

func partTraffic(p part) widget.Line {
	switch {
	case p.member != nil:
		return healthLooks[report.TrafficMark(p.member)].say(report.Traffic(p.member))
	case p.listener != nil:
		return cell(report.Serving(p.listener.Serving, p.listener.Members, p.listener.Health))
	}
	return nil
}

func partMapping(p part) widget.Line {
	if p.member == nil {
		return nil
	}
	return cell(report.Mapping(p.member))
}

func partNotes(p part) widget.Line {
	if p.member != nil {
		return widget.Muted(strings.Join(report.MemberNotes(p.member), ", "))
	}
	return widget.Muted(strings.Join(report.PoolNotes(p.listener, p.pool), ", "))
}

// explain fills the pane of details for a row.
func (s *balancerScreen) explain(p part) []widget.Line {
	if p.member != nil {
		return append(s.explainMember(p.member), lines(partNotes(p))...)
	}
	var out []widget.Line
	if l := p.listener; l != nil {
		out = append(out, facts(fact("listener", string(l.Name)), healthCell(l.Health),
			widget.Plain(emptyIf(l.Health == cloud.Unknown, fmt.Sprintf("%d of %s get traffic", l.Serving, text.Count(l.Members, "member"))))))
	}
	if pool := p.pool; pool != nil {
		out = append(out, facts(fact("pool", string(pool.Name)), widget.Plain(text.Count(len(pool.Members), "member")), partNotes(p)))
		out = append(out, monitorLine(pool.Monitor))
	} else if p.listener != nil {
		out = append(out, widget.Plain("It has no pool, so it serves nothing. Press a to create one, or e to choose one."))
	}
	return out
}

func monitorLine(monitor *cloud.Monitor) widget.Line {
	if monitor == nil {
		return widget.Muted("No health monitor: a dead member keeps getting its share of the traffic.")
	}
	t := monitor.Timing
	return fact("monitor", fmt.Sprintf("every %ds, timeout %ds, up after %d, down after %d", t.Delay, t.Timeout, t.RetriesUp, t.RetriesDown))
}

func (s *balancerScreen) explainMember(m *service.Member) []widget.Line {
	explanation := report.Explain(m)
	looks := [...]look{cloud.Yes: {themes.Good, widget.Tick}, cloud.No: lookBad, cloud.Unsure: {themes.Muted, widget.Dash}}
	chain := each(explanation.Chain, func(reason report.Reason) widget.Line { return looks[reason.Holds].say(reason.Text) })
	cause := explanation.Cause
	if m.Mapping != nil && m.Mapping.Restorable() && s.state.Unavailable(plan.Repair) == "" {
		cause = strings.TrimSpace(cause + " Press r to restore it.")
	}
	if report.OnlyOctavia(s.balancer) && m.Asked != nil {
		explanation.Headline = fmt.Sprintf("Octavia says that %s is %s, which is %s.", m.Name, report.Octavia(&m.Asked.Common), report.Unconfirmed)
	}
	return lines(widget.In(themes.Heading, explanation.Headline), widget.Plain(cause), widget.Join("  ", chain...), sharing(m))
}

// sharing says who holds the references to a member's mapping.
func sharing(m *service.Member) widget.Line {
	if m.Mapping == nil || len(m.Mapping.Refs) == 0 {
		return nil
	}
	users := each(m.Mapping.Refs, func(user *cloud.Member) string { return fmt.Sprintf("%s:%d", user.Pool.Name, user.Address.Port()) })
	slices.Sort(users)
	return widget.Inf(themes.Muted, "The mapping of %s is needed by %s.", m.Address.Addr(), text.List(users))
}
