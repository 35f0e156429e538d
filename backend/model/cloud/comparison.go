package cloud

import (
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

// The differences in networks, ports and security groups. Within one object, a cure may rest on those before it.
const (
	NetworkNotInOVN Drift = "network-only-in-api"
	SwitchTwice     Drift = "switch-twice"     // two switches have its name
	LocalnetDiffers Drift = "localnet-differs" // it is missing or unwanted, or has another physical network or VLAN

	PortNotInOVN  Drift = "port-only-in-api"
	PortNotInAPI  Drift = "port-only-in-ovn"
	PortDiffers   Drift = "port-differs" // its network, type, state, addresses, port security or router port
	NotVirtual    Drift = "not-virtual"  // another port may hold its address, and is not its virtual parent
	BindingFailed Drift = "binding-failed"
	HostUnknown   Drift = "host-unknown" // no chassis answers to its requested-chassis

	GroupNotInOVN  Drift = "group-only-in-api"
	RuleMissing    Drift = "rule-missing"
	MemberMissing  Drift = "member-missing"
	RuleUnwanted   Drift = "rule-unwanted"
	MemberUnwanted Drift = "member-unwanted"
	DropMissing    Drift = "drop-missing" // the default drop lacks its row, an ACL or a port

	// These two are among a router's differences.
	GatewayUnlinked   Drift = "gateway-unlinked"    // its switch port does not lead to its router port
	RouterPortDiffers Drift = "router-port-differs" // the same of an interface, or either of them is disabled

	// These blame a router, for a Row that is not as Neutron writes it.
	RouterTwice     Drift = "router-twice"            // two routers have its name; Holder is a network of either
	PortRowDiffers  Drift = "router-port-row-differs" // Holder is the port's network
	RouteRowDiffers Drift = "route-row-differs"       // Holder is the router whose port it names, if that is another
	NATRowDiffers   Drift = "nat-row-differs"         // there is no Row if it is a SNAT row that is lacking
)

// Comparison is how one network with its ports, or one security group, differs from what was asked. Its ID is the
// network's, or the port group's name. A difference may blame another object: see Difference.Object.
type Comparison struct {
	Common
	// Subject is the network or the security group.
	Subject Ref
	// Read is when the API last told of the subject.
	Read time.Time
	// Noted lists the ports on whose external_ids the comparison depends, or that it speaks of. Without
	// row.PartNames, the source fetches just these.
	Noted []row.UUID
}

// DifferencesAbout lists the differences that blame a network, a port or a security group, or that concern a port.
func (s *Snapshot) DifferencesAbout(id api.ID) (found []Difference) {
	add := func(owner *Common) {
		for _, d := range owner.Differences {
			if (d.Object.ID == id || d.Port == id) && owner.Counts(d) && !slices.Contains(found, d) {
				found = append(found, d)
			}
		}
	}
	for _, comparison := range s.Compared {
		add(&comparison.Common)
	}
	if router := s.Router(s.Topology.RouterOfPort.Get(row.RouterPortName(id))); router != nil {
		add(&router.Common)
	}
	return found
}
