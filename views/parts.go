package views

import (
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/plan"
	"ovnsight/backend/text"
	"ovnsight/themes"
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
		return widget.Concat(widget.Muted("no listener"), arrow, widget.In(themes.Heading, string(p.pool.Name)))
	}
	port := widget.Inf(themes.Heading, "%s %d", p.listener.Protocol, p.listener.Port)
	if p.pool == nil {
		return widget.Concat(port, arrow, widget.Muted("no pool"))
	}
	return widget.Concat(port, arrow, widget.In(themes.Heading, string(p.pool.Name)))
}

func partOctavia(p part) widget.Line {
	switch {
	case p.member != nil && p.member.Asked != nil:
		return octaviaCell(&p.member.Asked.Common)
	case p.member != nil:
		return nil
	case p.pool != nil && p.pool.Asked != nil:
		return octaviaCell(&p.pool.Asked.Common)
	case p.listener != nil && p.listener.Asked != nil:
		return octaviaCell(&p.listener.Asked.Common)
	}
	return nil
}

// octaviaCell is never green: Octavia's word proves nothing about traffic.
func octaviaCell(asked *api.Common) widget.Line {
	switch {
	case asked.Provisioning == api.Errored:
		return widget.In(themes.Bad, "in ERROR")
	case asked.Provisioning.Pending():
		return widget.In(themes.Warning, string(asked.Provisioning))
	}
	return widget.Plain(string(asked.Operating))
}

func partProbe(p part) widget.Line {
	switch {
	case p.member != nil && p.member.Probe == cloud.Unmonitored:
		return widget.Muted(widget.Dash)
	case p.member != nil:
		roles := map[cloud.ProbeState]themes.Role{
			cloud.ProbeOnline: themes.Good, cloud.ProbeOffline: themes.Bad, cloud.ProbeError: themes.Bad,
			cloud.NoProbe: themes.Warning, cloud.ProbeUnknown: themes.Warning,
		}
		return widget.In(roles[p.member.Probe], string(p.member.Probe))
	case p.pool != nil && p.pool.Monitor != nil:
		return widget.Inf(themes.Text, "%s %ds", strings.ToLower(string(p.pool.Protocol)), p.pool.Monitor.Timing.Delay)
	case p.pool != nil:
		return widget.Muted("no monitor")
	}
	return nil
}

func partTraffic(p part) widget.Line {
	switch m := p.member; {
	case m == nil && p.listener != nil:
		return servingCell(p.listener.Serving, p.listener.Members, p.listener.Health)
	case m == nil:
		return nil
	case m.Traffic == cloud.Unsure:
		return lookUnknown.say("unknown")
	case m.Traffic == cloud.Yes && m.Wanted:
		return lookGood.say("yes")
	case m.Traffic == cloud.Yes:
		return lookWarning.say("yes")
	case m.Wanted:
		return lookBad.say("no")
	}
	return lookIdle.say("off")
}

func partMapping(p part) widget.Line {
	if p.member == nil {
		return nil
	}
	mapping := p.member.Mapping
	if mapping == nil {
		return widget.Muted(widget.Dash)
	}
	references := text.Count(len(mapping.Refs), "ref")
	switch {
	case mapping.Need == cloud.Surplus:
		return widget.Muted("surplus")
	case mapping.Lost():
		return widget.Inf(themes.Bad, "%s (%s)", strings.ToUpper(string(mapping.State)), references)
	case mapping.State.Faulty():
		return widget.Inf(themes.Warning, "%s (%s)", mapping.State, references)
	case mapping.State == cloud.MappingUnverified:
		return widget.Concat(widget.Plain(references), widget.Muted(", unverified"))
	}
	return widget.Plain(references)
}

func partNotes(p part) widget.Line {
	var notes []string
	note := func(holds bool, words string) {
		if holds {
			notes = append(notes, words)
		}
	}
	if m := p.member; m != nil {
		note(m.Enabled == cloud.No, "disabled")
		if m.Asked != nil {
			note(m.Asked.Weight != 1, fmt.Sprintf("weight %d (ignored)", m.Asked.Weight))
			note(m.Asked.Backup, "backup (ignored)")
		}
		return widget.Muted(strings.Join(notes, ", "))
	}
	note(p.listener != nil && !p.listener.Enabled, "listener disabled")
	note(p.pool != nil && !p.pool.Enabled, "pool disabled")
	if p.pool != nil && p.pool.Asked != nil {
		if persistence := p.pool.Asked.Persistence; persistence != nil {
			note(true, "persistence "+string(persistence.Type))
		}
		unread := len(p.pool.Asked.Members) - len(p.pool.Members)
		note(unread > 0, text.Count(unread, "member")+" not read yet")
	}
	return widget.Muted(strings.Join(notes, ", "))
}

// explain fills the pane of details for a row.
func (s *balancerScreen) explain(p part) []widget.Line {
	if p.member != nil {
		return append(s.explainMember(p.member), lines(partNotes(p))...)
	}
	var out []widget.Line
	if l := p.listener; l != nil {
		out = append(out, facts(fact("listener", string(l.Name)), healthCell(l.Health),
			widget.Plain(unless(l.Health == cloud.Unknown, fmt.Sprintf("%d of %s get traffic", l.Serving, text.Count(l.Members, "member"))))))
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

func (s *balancerScreen) explainMember(m *cloud.Member) []widget.Line {
	explanation := m.Explain()
	looks := [...]look{cloud.Yes: {themes.Good, widget.Tick}, cloud.No: lookBad, cloud.Unsure: {themes.Muted, widget.Dash}}
	chain := each(explanation.Chain, func(reason cloud.Reason) widget.Line { return looks[reason.Holds].say(reason.Text) })
	cause := explanation.Cause
	if m.Mapping != nil && m.Mapping.Restorable() && s.state.Unavailable(plan.Repair) == "" {
		cause = strings.TrimSpace(cause + " Press r to restore it.")
	}
	return lines(widget.In(themes.Heading, explanation.Headline), widget.Join("  ", chain...), widget.Plain(cause), sharing(m))
}

// sharing says who holds the references to a member's mapping.
func sharing(m *cloud.Member) widget.Line {
	if m.Mapping == nil || len(m.Mapping.Refs) == 0 {
		return nil
	}
	users := each(m.Mapping.Refs, func(user *cloud.Member) string { return fmt.Sprintf("%s:%d", user.Pool.Name, user.Address.Port()) })
	slices.Sort(users)
	return widget.Inf(themes.Muted, "The mapping of %s is needed by %s.", m.Address.Addr(), text.List(users))
}
