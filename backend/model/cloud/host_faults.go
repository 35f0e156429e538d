package cloud

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// HostFaultKind sorts what a host shows to be wrong with it.
type HostFaultKind string

// The kinds of fault. The comment says what HostFault.Subject is.
const (
	SwitchStopped          HostFaultKind = "switch-stopped"
	FlowsLost              HostFaultKind = "flows-lost"
	ControllerStopped      HostFaultKind = "controller-stopped"
	ControllerDisconnected HostFaultKind = "controller-disconnected"
	BridgeMissing          HostFaultKind = "bridge-missing"    // a physical network
	NoCarrier              HostFaultKind = "no-carrier"        // a physical network
	PeerUnreached          HostFaultKind = "peer-unreached"    // the id of an external network, on which a probe has failed
	BondDegraded           HostFaultKind = "bond-degraded"     // a physical network
	TunnelDown             HostFaultKind = "tunnel-down"       // the chassis at its other end
	TapDown                HostFaultKind = "tap-down"          // a port that is bound here
	TapNotInstalled        HostFaultKind = "tap-not-installed" // a port that is bound here
	TapLeftBehind          HostFaultKind = "tap-left-behind"   // the port that it claims
	PeerUnheard            HostFaultKind = "peer-unheard"      // a session's id. The session has it, and no chassis lists it
)

// HostFault is something that a host has shown for long enough not to be a restart, a boot or a move.
type HostFault struct {
	Kind    HostFaultKind
	Subject text.Name
	// Device is the bridge or interface at fault, if there is one.
	Device text.Name
	// Text is a clause that says what the host shows.
	Text string
}

// Fault returns the chassis's first fault that has a subject and one of some kinds, or nil. The chassis may be nil.
func (c *Chassis) Fault(subject text.Name, kinds ...HostFaultKind) *HostFault {
	if c == nil {
		return nil
	}
	for i := range c.Faults {
		if fault := &c.Faults[i]; fault.Subject == subject && slices.Contains(kinds, fault.Kind) {
			return fault
		}
	}
	return nil
}

// NotForwarding returns the fault that keeps its switch from passing any packet, or nil.
func (c *Chassis) NotForwarding() *HostFault { return c.Fault("", SwitchStopped, FlowsLost) }

// UplinkFault returns the fault that cuts it off from one of some physical networks, or nil.
func (c *Chassis) UplinkFault(physnets ...text.Name) *HostFault {
	for _, physnet := range physnets {
		if fault := c.Fault(physnet, BridgeMissing, NoCarrier); fault != nil {
			return fault
		}
	}
	return nil
}

// CutOffFrom reports whether its host shows that it does not reach a gateway's network.
func (c *Chassis) CutOffFrom(gateway *Gateway) bool {
	return c != nil && len(c.Faults) > 0 && (c.UplinkFault(gateway.physnets()...) != nil || c.Unreached(gateway.Network) != nil)
}

// Physnets lists the physical networks of all its segments.
func (n *Network) Physnets() []text.Name {
	if segments := n.Wiring.Outline.Segments; len(segments) > 0 || n.Physnet == "" {
		return segments
	}
	return []text.Name{n.Physnet}
}

// hostCutOff is CutOff as far as the hosts tell.
func (s *Snapshot) hostCutOff(id api.ID, name text.Name) *DeadUplink {
	chassis, network := s.HostNamed(name), s.Network(id)
	if chassis == nil || (len(chassis.Faults) == 0 && !chassis.Isolated) {
		return nil
	}
	if chassis.Isolated || chassis.NotForwarding() != nil || chassis.Unreached(id) != nil || (network != nil && chassis.UplinkFault(network.Physnets()...) != nil) {
		return &DeadUplink{Network: id, Chassis: name}
	}
	return nil
}

// TunnelBlame names the chassis that is to blame if the tunnel between two is known to be down. from may be empty, for
// a sender that may be anywhere.
func (s *Snapshot) TunnelBlame(from, to text.Name) text.Name {
	for _, ends := range [...][2]text.Name{{to, from}, {from, to}} {
		if end := s.HostNamed(ends[0]); end != nil && from != to && (end.Isolated || slices.Contains(end.CutFrom, ends[1])) {
			return end.Name
		}
	}
	return ""
}

// chassis returns a chassis or nil, and notes that it was read.
func (v *View) chassis(name text.Name) *Chassis {
	chassis := v.cloud.HostNamed(name)
	if chassis != nil && chassis.Raw != nil {
		v.reads.Add(keyChassis.Of(chassis.Raw.UUID))
	}
	return chassis
}

// UplinkDead implements reach.Cloud.
func (v *View) UplinkDead(name, physnet text.Name) bool {
	return v.chassis(name).UplinkFault(physnet) != nil
}

// TunnelBlame implements reach.Cloud.
func (v *View) TunnelBlame(from, to text.Name) text.Name {
	sender, receiver := v.chassis(from), v.chassis(to)
	if (sender == nil || len(sender.CutFrom) == 0) && (receiver == nil || len(receiver.CutFrom) == 0) {
		return ""
	}
	return v.cloud.TunnelBlame(from, to)
}
