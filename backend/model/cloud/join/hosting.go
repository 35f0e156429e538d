package join

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// place finds a gateway's chassis list, and the chassis that runs it.
func (r *routerJoin) place(gateway *cloud.Gateway) {
	port := gateway.Raw
	if port == nil {
		return
	}
	members := port.GatewayChassis
	gateway.Group = store.Row(r.Store, r.North.ChassisGroups, port.ChassisGroup)
	if gateway.Group != nil {
		members = gateway.Group.Members // northd prefers the group where both are set
	}
	store.Rows(r.Store, r.North.Ranks, members)
	gateway.Ranks, gateway.Flapping = r.RanksOf(members), r.tracker.Moves.Flapping(port.Name)
	gateway.Active, gateway.Hosted = r.host(port)
	if gateway.Hosted == cloud.No && r.router.Pinned == "" {
		r.judgeStillForwarding(gateway)
	}
	r.judgeHost(gateway)
	gateway.Unbuilt = r.loaded.routers.hosts && r.router.Pinned == "" && len(gateway.Ranks) > 0 && r.South.BindingOf[port.Name] == nil
}

// host returns the chassis that claims a router port, and whether it is known to run it.
func (r *routerJoin) host(port *row.RouterPort) (text.Name, cloud.Answer) {
	r.Reads.Add(store.KeyHosting.Of(port.Name))
	active := r.router.Pinned
	if r.Sources.SB.State == row.Absent {
		claimed := text.Name(port.HostingChassis())
		switch {
		case active != "" || !r.loaded.routers.current:
			return cmp.Or(active, claimed), cloud.Unsure
		case claimed == "" && !r.Northd.ReportsHosting():
			return "", cloud.Unsure
		}
		return claimed, cloud.AnswerOf(claimed != "")
	}
	if binding := r.South.BindingOf[port.Name]; binding != nil && active == "" {
		if chassis := store.Row(r.Store, r.South.Chassis, binding.Chassis); chassis != nil {
			active = text.Name(chassis.Name)
		}
	}
	if !r.loaded.routers.hosts {
		return active, cloud.Unsure
	}
	return active, cloud.AnswerOf(active != "" && r.running(active))
}

// judgePeer counts a route without BFD as down when every other router's session to its next hop is.
func (r *routerJoin) judgePeer(route *cloud.Route) {
	if route.Session != nil || route.Gateway == nil || !route.NextHop.IsValid() {
		return
	}
	route.Witness, route.PeerDown = r.tracker.Peers.Down(cloud.Peer{Network: route.Gateway.Network, Address: route.NextHop})
}

// judgeHost says what a path finds at the gateway's chassis.
func (r *routerJoin) judgeHost(gateway *cloud.Gateway) {
	chassis := r.tracker.Chassis.Named(gateway.Active)
	gateway.Host = reach.Host{Chassis: gateway.Active, Doubt: chassis.PathDoubt(), Contested: chassis != nil && chassis.Contested}
	if len(gateway.Flapping) > 0 && gateway.Hosted == cloud.Yes {
		gateway.Host.Doubt = reach.DoubtTunnels
	}
	switch {
	case chassis.NotForwarding() != nil:
		gateway.Host.State = reach.HostDown
	case chassis.CutOffFrom(gateway):
		gateway.Host.State = reach.HostCutOff
	case gateway.Hosted == cloud.Unsure, gateway.Host.Doubt == reach.DoubtOldFlows:
	case gateway.Hosted == cloud.No && gateway.Active == "":
		gateway.Host.State = reach.HostNone
	case gateway.Hosted == cloud.No:
		gateway.Host.State = reach.HostDown
	case chassis != nil && chassis.Raw != nil && !chassis.Reaches(gateway):
		gateway.Host.State = reach.HostIsolated
	case r.tracker.Peers.CutOff(gateway.Network, gateway.Active):
		gateway.Host.State = reach.HostCutOff
	case gateway.Host.Doubt == reach.DoubtUnseen:
		gateway.Host.State = reach.HostUp
	}
}

// judgeStillForwarding judges a gateway whose chassis is in doubt. A standby takes over within seconds once the tunnel to it fails,
// so if a running standby has not, the chassis's switch still forwards. Without a standby, nothing shows that,
// and the gateway counts as lost unless other controllers have stopped too.
func (r *routerJoin) judgeStillForwarding(gateway *cloud.Gateway) {
	active := r.tracker.Chassis.Named(gateway.Active)
	switch {
	case active == nil:
	case slices.ContainsFunc(gateway.Ranks, func(rank cloud.Rank) bool { return r.running(rank.Chassis) }):
		gateway.Hosted, gateway.Frozen = cloud.Yes, active.State == cloud.ChassisSilent
	case active.NotAlone:
		gateway.Hosted, gateway.Frozen = cloud.Unsure, true
	}
}
