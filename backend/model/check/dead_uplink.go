package check

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

var chassisUplinkDown = &Rule{
	Code: "chassis-uplink-down", Severity: Warning, Varies: "critical if traffic is lost; info if only a host shows it, and nothing there needs the uplink", needs: north | south,
	Title: "A chassis does not reach an external network",
	Explanation: "A BFD peer is down from this chassis and not from the others, and the chassis hears no other peer on that " +
		"network. Routers with BFD have withdrawn their routes. Those without go on using the uplink, and lose that traffic. " +
		"A peer that runs BFD towards none of the gateways on this chassis looks the same. " +
		"With the hosts asked, it is also found on a standby and without BFD, if its NICs have no carrier, its bridge is missing, or " +
		"[the peer does not answer its probe](../hosts.md#probing-the-uplinks).",
	Cure: "Check the chassis's link to the network: its provider bridge, cable and switch port. Until then, `ovnsight chassis evacuate` " +
		"moves its gateways away.",
}

func uplinkKey(network api.ID, chassis text.Name) causeKey {
	return causeKeyOf("uplink of "+string(chassis), network)
}

// uplinkDown is the uplink that a gateway is on. The gateway may be nil.
func uplinkDown(gateway *cloud.Gateway) causeKey {
	if gateway == nil {
		return uplinkKey("", "")
	}
	return uplinkKey(gateway.Network, gateway.Active)
}

func hasBFD(gateway *cloud.Gateway) bool {
	return slices.ContainsFunc(gateway.Sessions, func(s *cloud.Session) bool { return s.Used != cloud.No })
}

// cutOff records what a dead uplink costs one router, unless its BFD sessions tell that. It is listed under the chassis's finding.
func (j *judge) cutOff(r *cloud.Router, gateway *cloud.Gateway) {
	dead := slices.ContainsFunc(gateway.Routes, func(route *cloud.Route) bool { return route.Uplink() == reach.UplinkDead })
	if hasBFD(gateway) && !dead {
		return
	}
	s := j.suspect(chassisUplinkDown, gateway.Ref, "%s loses what it sends by gateway %s on %s", r.Name, gateway.Label(), gateway.Active).
		following(uplinkDown(gateway))
	if dead {
		s.rated(Critical)
	}
	s.stopping(r.ID, reach.UplinkDown)
}

// sumUpUplinks makes one finding of the routers that a dead uplink cuts off.
func (j *judge) sumUpUplinks(counts *census) {
	for _, u := range j.cloud.DeadUplinks {
		link, name := uplinkKey(u.Network, u.Chassis), text.Name(u.Network.Short())
		if counts.cutOff[link] == 0 {
			continue // its gateways have just left
		}
		if network := j.cloud.Network(u.Network); network != nil {
			name = network.Name
		}
		s := j.suspect(chassisUplinkDown, j.cloud.HostNamed(u.Chassis).Ref(), "the uplink of %s to %s is down", u.Chassis, name).
			about("%s", u.Network).causing(link).stopping(api.ID(u.Chassis), reach.UplinkDown)
		if n := counts.unguarded[link]; n > 0 {
			s.Summary += ", with " + text.Count(n, "router") + " on it without BFD"
		}
		if len(u.HeardFrom) == 0 {
			s.because("BFD to %s is down from %s, and unproven from the other chassis, so the peer itself may be down", u.Peer, u.Chassis).
				advise("Check %s, and the link to it from %s.", u.Peer, u.Chassis)
			continue
		}
		s.because("BFD to %s is down from %s, and up from %s", u.Peer, u.Chassis, text.List(u.HeardFrom)).
			fixedBy(plan.Ask(plan.ChassisEvacuate).With(plan.FieldChassis, string(u.Chassis)))
	}
}

// sumUpUnreached is for an uplink that leads nowhere. One without carrier has its own finding.
func (j *judge) sumUpUnreached(chassis *cloud.Chassis, fault cloud.HostFault) {
	network := j.cloud.Network(api.ID(fault.Subject))
	if network == nil || chassis.UplinkFault(network.Physnets()...) != nil {
		return
	}
	s := j.suspect(chassisUplinkDown, chassis.Ref(), "the uplink of %s to %s leads nowhere: %s", chassis.Name, network.Name, fault.Text).
		about("%s", network.ID).rated(Info).because("its host says so, whatever the databases show").causing(uplinkKey(network.ID, chassis.Name)).
		advise("Check the cable, and the VLANs of its switch port. Then: ovnsight chassis probe")
	if slices.ContainsFunc(j.cloud.Upstreams(), func(u *cloud.Upstream) bool { return u.ID == network.ID && slices.Contains(u.Listed, chassis.Name) }) {
		evacuate := plan.Ask(plan.ChassisEvacuate).With(plan.FieldChassis, string(chassis.Name))
		s.rated(Warning).advise("Check the cable, and the VLANs of its switch port. Until then: %s", catalog.Command(evacuate))
	}
}
