package service

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Router is a router whose paths have been followed. Its lists stand in for those of its facts.
type Router struct {
	*cloud.Router
	Gateways    []*Gateway
	FloatingIPs []*FloatingIP
	// Faults lists what stops traffic on its paths.
	Faults Faults
	// Outages lists its floating IPs and ways out that lose connections.
	Outages []Outage
	// Uplinks is what its gateways carry between them, and Why the reason. It is down when no gateway with a default
	// route is left.
	Uplinks cloud.Health
	Why     string

	paths *routerPaths
}

// Gateway is a gateway with what it carries.
type Gateway struct {
	*cloud.Gateway
	Health  cloud.Health
	Summary string
}

// FloatingIP is a floating IP with what becomes of its connections.
type FloatingIP struct {
	*cloud.FloatingIP
	FloatingResult
}

// FloatingResult is what following a floating IP found.
type FloatingResult struct {
	// Balancer is set if it leads to a load balancer's VIP, which then answers for its health.
	Balancer api.ID
	Health   cloud.Health
	Summary  string
}

// Facts returns the router without its paths.
func (r *Router) Facts() *cloud.Router { return r.Router }

// Gateway returns the gateway with this port id, or nil.
func (r *Router) Gateway(id api.ID) *Gateway { return cloud.WithID(r.Gateways, id) }

// FloatingIP returns the floating IP with this id, or nil.
func (r *Router) FloatingIP(id api.ID) *FloatingIP { return cloud.WithID(r.FloatingIPs, id) }

// Down reports whether it has lost every uplink, or its own rows stop all its traffic.
func (r *Router) Down() bool {
	return r.Uplinks == cloud.Down || (len(r.Faults) > 0 && r.Faults.Worst().Health == cloud.Down) || r.Shut() != nil
}

// Shut returns the loss of its way out, if that is not meant and nothing else gets through either. Otherwise it is nil.
func (r *Router) Shut() *Outage {
	if i := slices.IndexFunc(r.Outages, func(o Outage) bool { return o.Object.ID == r.ID && o.Excuse == NoExcuse }); i >= 0 && r.paths.shut && !r.paths.open {
		return &r.Outages[i]
	}
	return nil
}

func newRouter(snapshot *cloud.Snapshot, facts *cloud.Router, paths *routerPaths) *Router {
	r := &Router{Router: facts, Faults: slices.Clone(paths.faults), paths: paths}
	for _, gateway := range facts.Gateways {
		r.Gateways = append(r.Gateways, FollowGateway(snapshot, gateway))
	}
	for i, ip := range facts.FloatingIPs {
		result := FloatingResult{Health: cloud.Unknown}
		if paths.floating != nil {
			result = paths.floating[i]
		}
		r.FloatingIPs = append(r.FloatingIPs, &FloatingIP{ip, result})
	}
	for _, outage := range paths.outages {
		if !disowned(facts, outage) {
			r.Outages = append(r.Outages, excused(facts, outage))
		}
	}
	// Without a gateway, its work is between its subnets.
	open := paths.open || (len(facts.Gateways) == 0 && len(facts.Interfaces) > 1)
	for i := range r.Faults {
		if r.Faults[i].Kind == RouterBroken && !open {
			r.Faults[i].Health = cloud.Down
		}
	}
	r.Uplinks, r.Why = r.sumGateways()
	return r
}

func (r *Router) sumGateways() (cloud.Health, string) {
	health, why, carries := cloud.Idle, "no gateway", false
	routed := slices.ContainsFunc(r.Gateways, func(gateway *Gateway) bool { return len(gateway.Routes) > 0 })
	for _, gateway := range r.Gateways {
		carries = carries || (gateway.Health != cloud.Down && (len(gateway.Routes) > 0 || !routed))
		if gateway.Health < health {
			health, why = gateway.Health, gateway.Summary
			if gateway.Health < cloud.Unknown {
				why = gateway.Name.String() + ": " + gateway.Summary
			}
		}
	}
	switch {
	case r.OtherDrivers():
		return cloud.Idle, "another driver's: left alone"
	case !r.Enabled():
		return cloud.Idle, "disabled"
	case health == cloud.Down && carries:
		return cloud.Degraded, why
	}
	return health, why
}

// FollowGateway says what one gateway carries.
func FollowGateway(snapshot *cloud.Snapshot, gateway *cloud.Gateway) *Gateway {
	health, summary := judgeGateway(&snapshot.Sources, gateway)
	return &Gateway{gateway, health, summary}
}

func judgeGateway(sources *cloud.Sources, gateway *cloud.Gateway) (cloud.Health, string) {
	worst, down := cloud.SessionUp, 0
	for _, session := range gateway.Sessions {
		if session.Used != cloud.No {
			worst = min(worst, session.State)
		}
		if session.Used != cloud.No && (session.Unheard || session.Withdrawn && session.Reported == cloud.SessionDown) {
			down++
		}
	}
	lost := slices.DeleteFunc(slices.Clone(gateway.Routes), func(route *cloud.Route) bool { return !route.PeerDown })
	switch {
	case sources.NB.State == row.Stale:
		return cloud.Unknown, "OVN's data is stale"
	case !sources.RoutersCurrent():
		return cloud.Unknown, "OVN not read"
	case gateway.Raw == nil:
		return cloud.Down, "not in OVN"
	case gateway.Peered == cloud.No:
		return cloud.Down, "left over in OVN"
	case gateway.Hosted == cloud.No && gateway.Active != "":
		return cloud.Down, "on " + gateway.Active.String() + ", which shows no sign of life"
	case gateway.Hosted == cloud.No:
		return cloud.Down, "no chassis hosts it"
	case gateway.Host.State == reach.HostDown:
		return cloud.Down, "on " + gateway.Active.String() + ", which forwards nothing"
	case gateway.Host.State == reach.HostIsolated:
		return cloud.Down, "on " + gateway.Active.String() + ", which lacks its physical network"
	case gateway.Host.State == reach.HostCutOff:
		return cloud.Down, "on " + gateway.Active.String() + ", whose uplink is down"
	case len(lost) > 0 && len(lost) == len(gateway.Routes):
		return cloud.Down, "peer " + lost[0].Via() + " is down"
	case down > 0 && down < len(gateway.Sessions):
		return cloud.Degraded, "BFD down"
	case down > 0:
		return cloud.Down, "BFD down"
	case len(lost) > 0:
		return cloud.Degraded, "peer " + lost[0].Via() + " is down"
	case gateway.Frozen && worst != cloud.SessionUp:
		return cloud.Degraded, "on " + gateway.Active.String() + ", on old flows; BFD has stopped"
	case gateway.Frozen:
		return cloud.Degraded, "on " + gateway.Active.String() + ", on old flows"
	case len(gateway.Flapping) > 0:
		return cloud.Degraded, "flaps between " + text.List(gateway.Flapping)
	case worst != cloud.SessionUp:
		return cloud.Unknown, "BFD " + worst.String()
	case gateway.Hosted == cloud.Unsure:
		return cloud.Unknown, "chassis unknown"
	}
	return cloud.Good, ""
}
