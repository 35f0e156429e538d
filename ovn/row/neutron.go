package row

import "strings"

// How Neutron and northd name rows.
const (
	neutronPrefix     = "neutron-" // a switch or a router, with its network's or its own id
	routerPortPrefix  = "lrp-"     // a router port, with its Neutron port's id
	redirectPrefix    = "cr-"      // the binding of a gateway, with its router port's name
	segmentPortPrefix = "provnet-" // a localnet port, with its segment's id
)

// NeutronName is the name of the switch of a network, or of the row of a router.
func NeutronName[ID ~string](id ID) string { return neutronPrefix + string(id) }

// NeutronID returns the id in the name of a switch or a router, and whether the name is of Neutron's form.
// Any other name is returned whole.
func NeutronID(name string) (string, bool) { return strings.CutPrefix(name, neutronPrefix) }

// RouterPortName is the name of the router port of a Neutron port.
func RouterPortName[ID ~string](port ID) string { return routerPortPrefix + string(port) }

// RouterPortID is NeutronID for the name of a router port.
func RouterPortID(name string) (string, bool) { return strings.CutPrefix(name, routerPortPrefix) }

// BindingName is the name of the binding that says which chassis runs a router port.
func BindingName(routerPort string) string { return redirectPrefix + routerPort }

// BoundRouterPort is the reverse of BindingName.
func BoundRouterPort(binding string) string { return strings.TrimPrefix(binding, redirectPrefix) }

// SegmentID returns the id of the segment that a localnet port joins.
func SegmentID(localnetPort string) string {
	return strings.TrimPrefix(localnetPort, segmentPortPrefix)
}

// SegmentPortName is the reverse of SegmentID.
func SegmentPortName[ID ~string](segment ID) string { return segmentPortPrefix + string(segment) }

// IsSegmentPort reports whether a switch port is named as Neutron's localnet ports are.
func IsSegmentPort(name string) bool { return strings.HasPrefix(name, segmentPortPrefix) }

// PortGroupName is the name of the port group of a security group.
func PortGroupName[ID ~string](group ID) string {
	return "pg_" + strings.ReplaceAll(string(group), "-", "_")
}

// IsGateway reports whether it is an external gateway. Neutron says so itself only since 2024.1, so for an older
// port the sign is that it lists chassis.
func (p *RouterPort) IsGateway() bool {
	if said := p.ExternalIDs.IsGateway; said != "" {
		return strings.EqualFold(said, "true")
	}
	return len(p.GatewayChassis) > 0 || !p.ChassisGroup.IsZero()
}

// NetworkID is the network that Neutron noted on the port; it is empty on another system's.
func (p *RouterPort) NetworkID() string {
	id, _ := NeutronID(p.ExternalIDs.Network)
	return id
}

// HostingChassis is northd's copy of which chassis runs the port. It came with OVN 23.09.
func (p *RouterPort) HostingChassis() string { return p.Status["hosting-chassis"] }
