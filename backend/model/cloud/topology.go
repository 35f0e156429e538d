package cloud

import (
	"iter"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Topology indexes the rows that a path crosses and that no listed object holds. Each snapshot keeps a view of it.
// Rows stay as they came, and are parsed when they are looked up: there are too many to hold twice.
type Topology struct {
	// Ports holds the switch ports of which any row says anything.
	Ports      deps.Map[row.UUID, PortRows]
	PortByName deps.Map[api.ID, *row.SwitchPort]
	// PortsByLabel lists the ports by Neutron's name. It is empty until row.PartNames has loaded.
	PortsByLabel deps.Map[string, []row.UUID]
	Bindings     deps.Map[api.ID, *row.PortBinding]
	ChassisNames deps.Map[row.UUID, text.Name]
	// Neighbours holds each router port's MAC bindings.
	Neighbours deps.Map[string, []Neighbour]

	Groups      deps.Map[string, *GroupRows]
	AddressSets deps.Map[string, *row.AddressSet]

	// RowsAt lists the load balancer rows by where they are attached and what they answer on.
	RowsAt        deps.Map[Place, []*row.LoadBalancer]
	RowsByVIPPort deps.Map[api.ID, []*row.LoadBalancer]
	// RoutersAt lists the routers by the addresses that they answer on outside.
	RoutersAt    deps.Map[netip.Addr, []api.ID]
	RouterOfPort deps.Map[string, api.ID]
	// RouterMACs counts the router ports by their MACs.
	RouterMACs deps.Map[reach.MAC, int32]
}

// View returns a copy that later changes leave as it is.
func (t *Topology) View() Topology {
	return Topology{
		t.Ports.View(), t.PortByName.View(), t.PortsByLabel.View(), t.Bindings.View(), t.ChassisNames.View(), t.Neighbours.View(),
		t.Groups.View(), t.AddressSets.View(), t.RowsAt.View(), t.RowsByVIPPort.View(), t.RoutersAt.View(), t.RouterOfPort.View(), t.RouterMACs.View(),
	}
}

// PortNamed returns the rows of the switch port with this name. Raw is nil if there is none.
func (t *Topology) PortNamed(name string) PortRows {
	if raw := t.PortByName.Get(api.ID(name)); raw != nil {
		return t.Ports.Get(raw.UUID)
	}
	return PortRows{}
}

// SetPort stores what is known of a port, which may be nothing.
func (t *Topology) SetPort(id row.UUID, port PortRows) {
	if port.same(PortRows{}) {
		t.Ports.Delete(id)
	} else {
		t.Ports.Set(id, port)
	}
}

// PortRows is what the rows say of one switch port. They arrive in any order, so any part may be missing.
type PortRows struct {
	Raw     *row.SwitchPort
	Detail  *row.PortDetail
	Label   *row.PortLabel
	Network api.ID
	Groups  []string
}

func (p PortRows) same(other PortRows) bool {
	return p.Raw == other.Raw && p.Detail == other.Detail && p.Label == other.Label && p.Network == other.Network && slices.Equal(p.Groups, other.Groups)
}

// ParseAddresses reads the columns addresses and port_security, whose entries are a MAC and any addresses.
func ParseAddresses(port *row.SwitchPort) (mac reach.MAC, addresses []netip.Addr, allowed []netip.Prefix) {
	each := func(entry string, visit func(word string)) {
		first, rest, _ := strings.Cut(entry, " ")
		if found, ok := reach.ParseMAC(first); ok && mac == (reach.MAC{}) {
			mac = found
		}
		for word := range strings.FieldsSeq(rest) {
			visit(strings.TrimSuffix(word, ","))
		}
	}
	answer := func(word string) {
		word, _, _ = strings.Cut(word, "/")
		if address, ok := row.ParseAddress(word); ok {
			addresses = append(addresses, address)
		}
	}
	for _, entry := range port.Addresses {
		each(entry, answer)
	}
	each(port.Dynamic, answer)
	for _, entry := range port.PortSecurity {
		each(entry, func(word string) {
			prefix, ok := row.ParsePrefix(word)
			if ok && prefix != prefix.Masked() { // with host bits, it stands for that one address
				prefix = netip.PrefixFrom(prefix.Addr(), prefix.Addr().BitLen())
			}
			if ok {
				allowed = append(allowed, prefix)
			}
		})
	}
	return mac, addresses, allowed
}

// Notes returns what Neutron has noted on the port, if that has been fetched.
func (p PortRows) Notes() row.PortIDs {
	if p.Label != nil {
		return p.Label.ExternalIDs
	}
	if p.Detail != nil {
		return p.Detail.ExternalIDs
	}
	return row.PortIDs{}
}

// CIDRs lists the addresses that Neutron has noted, with their subnets' lengths.
func (p PortRows) CIDRs() []netip.Prefix { return row.ParsePrefixes(strings.Fields(p.Notes().CIDRs)) }

// GroupRows is a port group with those of its ACLs that have arrived.
type GroupRows struct {
	Raw   *row.PortGroup
	Rules []RuleRows
	// SwitchWide lists the ACLs that can match other ports than the group's, and so are rules of its ports' whole switches.
	SwitchWide []RuleRows
}

// RuleRows is an ACL, with Neutron's note on it if that has been fetched.
type RuleRows struct {
	ACL   *row.ACL
	Label *row.ACLLabel
}

// Place is an address on a network, a router or a group of load balancers.
type Place struct {
	Holder  api.ID
	Address netip.Addr
}

// Neighbour is a MAC that a router port has learnt for an address.
type Neighbour struct {
	Address netip.Addr
	reach.Neighbour
}

// RowDifferences yields the rows that only one of two sets has, and whether that is the second.
func RowDifferences(before, after []row.UUID) iter.Seq2[row.UUID, bool] {
	sorted := func(ids []row.UUID) []row.UUID {
		if slices.IsSortedFunc(ids, row.UUID.Compare) { // as a database sends them
			return ids
		}
		return slices.SortedFunc(slices.Values(ids), row.UUID.Compare)
	}
	return deps.Differences(sorted(before), sorted(after), row.UUID.Compare)
}
