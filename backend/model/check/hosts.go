package check

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// These rules have no wait: the model has already asked the host a second time.

const lossVaries = "critical if a service is lost"

var (
	switchStopped = &Rule{
		Code: "switch-stopped", Severity: Warning, Varies: lossVaries, needs: north | south | hosts,
		Title:       "A chassis's ovs-vswitchd is not running",
		Explanation: "Its Open vSwitch database answers, and the daemon that forwards does not. No new connection passes there.",
		Cure:        "Start ovs-vswitchd on the host.",
	}
	flowsLost = &Rule{
		Code: "flows-lost", Severity: Warning, Varies: lossVaries, needs: north | south | hosts,
		Title: "A chassis has lost its flows",
		Explanation: "The integration bridge drops every packet, while its ports stay bound and its gateways stay claimed. " +
			"ovn-controller believes that the flows are installed, so a recompute does not bring them back.",
		Cure: "Restart ovn-controller on the host.",
	}
	tunnelDown = &Rule{
		Code: "tunnel-down", Severity: Warning, Varies: lossVaries, needs: north | south | hosts,
		Title: "Tunnels of a chassis are down",
		Explanation: "Open vSwitch's BFD on them has failed. What must cross them is lost, and gateways fail over by them. " +
			"Probes are sent from a member's own host, so the members stay online. Tunnels between compute hosts have no BFD: " +
			"they count as down only for a host that has lost all its others.",
		Cure: "Check the link between the hosts' tunnel addresses, and that their firewalls let UDP 6081 through.",
	}
	bondDegraded = &Rule{
		Code: "bond-degraded", Severity: Warning, needs: north | south | hosts,
		Title:       "A bond has lost a member",
		Explanation: "A NIC of an Open vSwitch bond has no carrier, or hears no LACP. The others carry the traffic. A kernel bond's members are not seen.",
		Cure:        "Check the NIC's cable and its switch port.",
	}
	mtuTooSmall = &Rule{
		Code: "mtu-too-small", Severity: Warning, needs: north | south | hosts,
		Title: "A network does not fit through a host's tunnels or its uplink",
		Explanation: "Small packets pass and full ones do not, so connections open and then hang. Geneve adds 58 bytes over IPv4, and 78 " +
			"over IPv6. Only the host's own device is seen, and not the switches beyond it.",
		Cure: "Raise the device's MTU, or lower the network's.",
	}
	tapDown = &Rule{
		Code: "tap-down", Severity: Warning, Varies: lossVaries + "; info for a vhost-user port, whose server may be shut off", needs: north | south | hosts,
		Title:       "A port's interface on its host is down or gone",
		Explanation: "The port stays bound, and OVN and Neutron call it up. Nothing gets to the server, or from it.",
		Cure:        "Set the interface up. If it is gone, hard-reboot the server.",
	}
	tapNotInstalled = &Rule{
		Code: "tap-not-installed", Severity: Warning, needs: north | south | hosts,
		Title:       "A port is bound, and its flows are not installed",
		Explanation: "ovn-controller claimed it over ten seconds ago, and has not set `ovn-installed`. Nova waits for that, and the port may pass nothing.",
		Cure:        "Read ovn-controller's log on the host, and have it recompute.",
	}
	tapLeftBehind = &Rule{
		Code: "tap-left-behind", Severity: Info, needs: north | south | hosts,
		Title:       "A host has interfaces that serve no port",
		Explanation: "Their ports have been deleted, or have another interface that works. They pass nothing.",
		Cure:        "Remove them with `ovs-vsctl del-port`.",
	}

	hostRules = []*Rule{switchStopped, flowsLost, tunnelDown, bondDegraded, mtuTooSmall, tapDown, tapNotInstalled, tapLeftBehind}
)

// NeedsHosts reports whether only a host can show the rule's fault.
func (r *Rule) NeedsHosts() bool { return r.needs&hosts != 0 }

// hosts comes before the rules that see the same faults in the databases.
func (j *judge) hosts() {
	for _, chassis := range j.cloud.Hosts {
		if len(chassis.Faults)+len(chassis.CutFrom) == 0 {
			continue
		}
		j.notForwarding(chassis)
		j.tunnels(chassis)
		for _, fault := range chassis.Faults {
			switch fault.Kind {
			case cloud.BridgeMissing, cloud.NoCarrier:
				j.sumUpDeadLink(chassis, fault)
			case cloud.PeerUnreached:
				j.sumUpUnreached(chassis, fault)
			case cloud.BondDegraded:
				j.suspect(bondDegraded, chassis.Ref(), "the uplink of %s to %s has lost a member of its bond", chassis.Name, fault.Subject).
					about("%s", fault.Device).because("%s", fault.Text).
					advise("Check the cable and the switch port. On %s: %s", chassis.Name, text.Command("ovs-appctl", "bond/show", string(fault.Device)))
			case cloud.TapDown:
				j.tapDown(chassis, fault)
			default:
			}
		}
		j.idleTaps(chassis)
	}
	j.misfits()
}

func (j *judge) notForwarding(chassis *cloud.Chassis) {
	fault := chassis.NotForwarding()
	if fault == nil {
		return
	}
	rule, step := flowsLost, "Restart ovn-controller on %s: systemctl restart ovn-controller, or restart its container."
	if fault.Kind == cloud.SwitchStopped {
		rule, step = switchStopped, "Start ovs-vswitchd on %s: systemctl start ovs-vswitchd, or start its container."
	}
	j.suspect(rule, chassis.Ref(), "chassis %s forwards nothing: %s", chassis.Name, fault.Text).
		because("its host says so, whatever the databases show").advise(step, chassis.Name).
		causing(chassisDown(chassis.Name), notForwarding(chassis.Name)).stopping(api.ID(chassis.Name), reach.ChassisDown, reach.TunnelDown)
}

func notForwarding(name text.Name) causeKey { return causeKeyOf("switch", name) }

// tunnels leaves a host that is down to the finding which says so.
func (j *judge) tunnels(chassis *cloud.Chassis) {
	report := j.cloud.HostReport(chassis.Name)
	if len(chassis.CutFrom) == 0 || chassis.NotForwarding() != nil || (chassis.Doubt != "" && !report.Answered()) {
		return
	}
	peers := text.List(chassis.CutFrom)
	s := j.suspect(tunnelDown, chassis.Ref(), "the tunnels of %s to %s are down", chassis.Name, peers).stopping(api.ID(chassis.Name), reach.TunnelDown)
	if chassis.Isolated {
		s.Summary = clean("chassis %s is cut off: its tunnels to %s are down, and none is up", chassis.Name, peers)
	} else if len(chassis.CutFrom) == 1 {
		s.Summary = clean("the tunnel between %s and %s is down", chassis.Name, peers)
	}
	j.tunnelEvidence(s, chassis)
	j.hostEvidence(s, chassis)
	s.advise("Check the link between the tunnel addresses of %s and %s, and that their firewalls let UDP 6081 through. On either: %s",
		chassis.Name, chassis.CutFrom[0], text.Command("ovs-appctl", "bfd/show"))
	for _, name := range append(slices.Clip(chassis.CutFrom), chassis.Name) {
		end := j.cloud.HostNamed(name)
		if end != nil && end.State == cloud.ChassisSuspect {
			s.causing(chassisDown(name))
		}
		// Gateway chassis that cannot reach each other fight over their gateways, or all let go of them.
		if name != chassis.Name && j.cloud.ChassisNamed(name) != nil && j.cloud.ChassisNamed(chassis.Name) != nil && !slices.Contains(s.causes, claimStorm) {
			s.causing(claimStorm, lastChassis)
		}
	}
}

func (j *judge) tunnelEvidence(s *suspect, chassis *cloud.Chassis) {
	for _, peer := range chassis.CutFrom[:min(len(chassis.CutFrom), symptomsShown)] {
		fault := chassis.Fault(peer, cloud.TunnelDown)
		if fault == nil {
			fault = j.cloud.HostNamed(peer).Fault(chassis.Name, cloud.TunnelDown)
		}
		if fault != nil {
			s.because("%s", fault.Text)
		}
	}
}

// hostEvidence tells why a chassis's host is unknown. A host under another id explains why its chassis is silent.
func (j *judge) hostEvidence(s *suspect, chassis *cloud.Chassis) {
	report := j.cloud.HostReport(chassis.Name)
	if report == nil || report.Answered() || report.Problem.Kind == host.Stale {
		return
	}
	s.because("asking its host gave no answer: %s", report.Unknown())
	if report.Problem.Kind == host.OtherChassis && chassis.State == cloud.ChassisSilent && j.cloud.HostNamed(report.SystemID) == nil {
		s.Summary += "; its host has another system-id"
		s.advise("If that host is %s, give it its id back, and restart ovn-controller: %s", chassis.Name,
			text.Command("ovs-vsctl", "set", "Open_vSwitch", ".", "external_ids:system-id="+string(chassis.Name)))
	}
}

// sumUpDeadLink makes one finding of all that a chassis loses by one physical network. Many hosts have a mapping that
// nothing uses, so it is a warning only where a gateway may need it.
func (j *judge) sumUpDeadLink(chassis *cloud.Chassis, fault cloud.HostFault) {
	s := j.suspect(chassisUplinkDown, chassis.Ref(), "the uplink of %s to %s is down: %s", chassis.Name, fault.Subject, fault.Text).
		about("%s", fault.Subject).rated(Info).because("its host says so, whatever the databases show")
	var names []text.Name
	for _, network := range j.cloud.Networks {
		if slices.Contains(network.Physnets(), fault.Subject) {
			names = append(names, network.Name)
			s.causing(uplinkKey(network.ID, chassis.Name)).blamed(blame{site: site{id: api.ID(chassis.Name)}, reasons: []reach.Reason{reach.LinkDown}, other: network.ID})
		}
	}
	if fault.Kind == cloud.BridgeMissing {
		s.advise("On %s, make the bridge and add its NIC, or correct ovn-bridge-mappings: %s", chassis.Name, text.Command("ovs-vsctl", "add-br", string(fault.Device)))
	} else {
		s.advise("Check the cable and the switch port. On %s: %s", chassis.Name, text.Command("ip", "link", "set", "dev", string(fault.Device), "up"))
	}
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	s.because("%s carries %s", fault.Subject, text.List(names))
	if j.cloud.ChassisNamed(chassis.Name) != nil {
		evacuate := plan.Ask(plan.ChassisEvacuate).With(plan.FieldChassis, string(chassis.Name))
		s.rated(Warning).advise("%s. Until then: %s", s.Remedy, catalog.Command(evacuate))
	} else if fault.Kind == cloud.NoCarrier && j.hasPortOn(chassis, fault.Subject) {
		s.rated(Warning)
	}
}

func (j *judge) hasPortOn(chassis *cloud.Chassis, physnet text.Name) bool {
	report := j.cloud.HostReport(chassis.Name)
	return report.Answered() && slices.ContainsFunc(report.Switch.Taps, func(tap host.Tap) bool {
		network := j.cloud.Network(j.cloud.Topology.PortNamed(string(tap.Port)).Network)
		return network != nil && slices.Contains(network.Physnets(), physnet)
	})
}
