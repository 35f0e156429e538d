package host

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/drill"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/router"
	"ovnsight/backend/model/text"
)

// effectsShown is how many harmed services a verdict names.
const effectsShown = 20

var harms = map[drill.Outcome]string{drill.Dark: "takes down", drill.Unknown: "may take down", drill.Degraded: "degrades", drill.Moves: "interrupts"}

// forecast says what stopping the hosts would still do once the plan has run, and has that judged again afterwards.
func (m *maker) forecast() error {
	m.JudgeStop(func(state plan.State) *plan.StopVerdict {
		verdict, _ := m.judge(state.Cloud, drill.ChassisFailure(m.hosts...))
		return verdict
	})
	failure, moves, stays := drill.ChassisFailure(m.hosts...), false, false
	failure.TakenOut = m.members.TakesOut
	for gateway := range m.Cloud.Gateways() {
		if slices.Contains(m.hosts, gateway.Active) && router.Destination(m.Maker, gateway) == "" {
			stays = true
		}
		moves = moves || slices.ContainsFunc(gateway.Ranks, func(rank cloud.Rank) bool { return slices.Contains(m.hosts, rank.Chassis) })
	}
	if moves && !m.Plan.Empty() {
		failure.Moved = func(gateway *cloud.Gateway) text.Name { return router.Destination(m.Maker, gateway) }
	}
	if !stays && !m.Plan.Empty() && !slices.ContainsFunc(m.hosts, m.holdsMore) {
		m.Plan.Stop = m.newVerdict(m.Cloud) // and the drill, which follows every path of the cloud, is spared
		return nil
	}
	verdict, forecast := m.judge(m.Cloud, failure)
	m.Plan.Stop = verdict
	for _, outcome := range []drill.Outcome{drill.Dark, drill.Unknown, drill.Degraded} {
		if effects := forecast.With(outcome); len(effects) > 0 {
			m.Risk(plan.Risk{Name: plan.RiskStopHarms, Text: fmt.Sprintf("Even after this plan, stopping %s %s %s: %s.",
				failure.Name, harms[outcome], drill.Tally(effects), text.List(effects))})
		}
	}
	return nil
}

// holdsMore reports whether a host has what no list of chassis places.
func (m *maker) holdsMore(name text.Name) bool {
	host := m.Cloud.HostNamed(name)
	return host == nil || host.HasPorts || slices.ContainsFunc(m.Cloud.Routers, func(r *cloud.Router) bool { return r.Pinned == name })
}

func (m *maker) newVerdict(snapshot *cloud.Snapshot) *plan.StopVerdict {
	return &plan.StopVerdict{Hosts: m.hosts, Safe: plan.Safe, Reasons: []string{}, Servers: serversOn(snapshot, m.hosts)}
}

func (m *maker) judge(snapshot *cloud.Snapshot, failure drill.Failure) (*plan.StopVerdict, *drill.Forecast) {
	verdict := m.newVerdict(snapshot)
	outlook, err := drill.Run(snapshot, []drill.Failure{failure}, nil)
	if err != nil {
		verdict.Doubt(err.Error())
		return verdict, &drill.Forecast{}
	}
	forecast := outlook.Forecasts[0]
	effects := forecast.Effects
	if failure.Moved != nil { // the plan's own moves look like failovers
		effects = effects[:len(effects)-len(forecast.With(drill.Moves))]
	}
	for i, effect := range effects {
		reason := fmt.Sprintf("it %s %s %s: %s", harms[effect.Outcome], effect.Kind.Noun(), effect.Name, effect.Why)
		switch {
		case i >= effectsShown && effect.Outcome != drill.Unknown:
			verdict.Safe = plan.Unsafe
		case i >= effectsShown:
		case effect.Outcome == drill.Unknown:
			verdict.Doubt(reason)
		default:
			verdict.Harm(reason)
		}
	}
	if more := len(effects) - effectsShown; more > 0 {
		verdict.Doubt(fmt.Sprintf("and %d more, which ovnsight drill lists", more))
	}
	if forecast.Unplaced > 0 {
		verdict.Doubt("nothing tells which host runs a port of " + text.Count(forecast.Unplaced, "service"))
	}
	for _, foreign := range m.members.Foreign {
		verdict.Harm(foreign)
	}
	if m.members.Unsearched != "" {
		verdict.Doubt(m.members.Unsearched)
	}
	if len(m.members.Managers) > 0 {
		verdict.Reasons = append(verdict.Reasons, text.List(m.members.Managers)+" may put its members back at any time; run this again just before the stop")
	}
	return verdict, forecast
}
