package router

import (
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/drill"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

var harms = map[drill.Outcome]string{drill.Dark: "takes down", drill.Unknown: "may take down", drill.Degraded: "degrades"}

// forecastStop says what stopping the evacuated chassis would still take down. An evacuation moves no server.
func (m *maker) forecastStop(p *placing, stuck bool) {
	holdsMore := func(name text.Name) bool {
		return m.Cloud.ChassisNamed(name).HasPorts || slices.ContainsFunc(p.pinned, func(r *cloud.Router) bool { return r.Pinned == name })
	}
	if !stuck && !slices.ContainsFunc(p.evacuated, holdsMore) {
		return // and the drill, which follows every path of the cloud, is spared
	}
	failure := drill.ChassisFailure(p.evacuated...)
	failure.Moved = func(gateway *cloud.Gateway) text.Name {
		if list := p.byGateway[gateway.ID]; list != nil && !p.evacuates(m.destination(list)) {
			return m.destination(list)
		}
		return ""
	}
	outlook, err := drill.Run(m.Cloud, []drill.Failure{failure}, nil)
	if err != nil {
		return
	}
	forecast := outlook.Forecasts[0]
	for _, outcome := range []drill.Outcome{drill.Dark, drill.Unknown, drill.Degraded} {
		if effects := forecast.With(outcome); len(effects) > 0 {
			m.routerRisk(plan.RiskStopHarms, "Even so, stopping %s %s %s: %s.", failure.Name, harms[outcome], drill.Tally(effects), text.List(effects))
		}
	}
}
