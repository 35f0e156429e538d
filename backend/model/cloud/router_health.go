package cloud

import (
	"slices"

	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func (r *routing) judgeGateway(gateway *Gateway) (Health, string) {
	worst, down := SessionUp, 0
	for _, session := range gateway.Sessions {
		if session.Used != No {
			worst, down = min(worst, session.State), down+countIf(session.Withdrawn && session.Reported == SessionDown)
		}
	}
	lost := slices.DeleteFunc(slices.Clone(gateway.Routes), func(route *Route) bool { return !route.PeerDown })
	switch {
	case r.sources.NB.State == row.Stale:
		return Unknown, "OVN's data is stale"
	case !r.loaded.routers.current:
		return Unknown, "OVN not read"
	case gateway.Raw == nil:
		return Down, "not in OVN"
	case gateway.Peered == No:
		return Down, "left over in OVN"
	case gateway.Hosted == No && gateway.Active != "":
		return Down, "on " + gateway.Active.String() + ", which is not running"
	case gateway.Hosted == No:
		return Down, "no chassis hosts it"
	case gateway.Host.State == reach.HostIsolated:
		return Down, "on " + gateway.Active.String() + ", which lacks its physical network"
	case gateway.Host.State == reach.HostCutOff:
		return Down, "on " + gateway.Active.String() + ", whose uplink is down"
	case len(lost) > 0 && len(lost) == len(gateway.Routes):
		return Down, "peer " + lost[0].Via() + " is down"
	case down > 0 && down < len(gateway.Sessions):
		return Degraded, "BFD down"
	case down > 0:
		return Down, "BFD down"
	case len(lost) > 0:
		return Degraded, "peer " + lost[0].Via() + " is down"
	case gateway.Frozen && worst != SessionUp:
		return Degraded, "on " + gateway.Active.String() + ", on old flows; BFD has stopped"
	case gateway.Frozen:
		return Degraded, "on " + gateway.Active.String() + ", on old flows"
	case len(gateway.Flapping) > 0:
		return Degraded, "flaps between " + text.List(gateway.Flapping)
	case worst != SessionUp:
		return Unknown, "BFD " + worst.String()
	case gateway.Hosted == Unsure:
		return Unknown, "chassis unknown"
	}
	return Good, ""
}

// judge sums the router up. It is down when no gateway with a default route is left.
func (r *routing) judge() {
	router := r.router
	router.Health, router.Summary = Idle, "no gateway"
	routed := slices.ContainsFunc(router.Gateways, func(gateway *Gateway) bool { return len(gateway.Routes) > 0 })
	carries := false
	for _, gateway := range router.Gateways {
		gateway.Health, gateway.Summary = r.judgeGateway(gateway)
		carries = carries || (gateway.Health != Down && (len(gateway.Routes) > 0 || !routed))
		if gateway.Health < router.Health {
			router.Health, router.Summary = gateway.Health, gateway.Summary
			if gateway.Health < Unknown {
				router.Summary = gateway.Name.String() + ": " + gateway.Summary
			}
		}
	}
	switch {
	case router.Asked != nil && router.Asked.Flavor != "" && router.Raw == nil:
		router.Health, router.Summary = Idle, "another driver's: left alone"
		return
	case !router.enabled():
		router.Health, router.Summary = Idle, "disabled"
	case router.Health == Down && carries:
		router.Health = Degraded
	}
	if router.Headless {
		router.Health, router.Summary = min(router.Health, Degraded), "no first gateway"
	}
	if r.loaded.routers.current {
		router.weigh()
	}
}

func (r *Router) enabled() bool {
	if r.Asked != nil {
		return r.Asked.Enabled
	}
	return r.Running()
}
