package cloud

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Network is a logical switch, with what can be left behind on it.
type Network struct {
	Ref
	Raw *row.Switch
	// Physnet is set for a provider network: one with a localnet port.
	Physnet    text.Name
	ProbePorts []ProbePort
	// Unaddressed lists the ports whose addresses OVN does not know, and which it therefore cannot probe.
	Unaddressed []api.ID
	// MetadataPorts counts the ports whose owner is network:distributed, probe ports of older releases included.
	MetadataPorts int
	// OrphanQoS lists the routers' QoS rules whose gateway port is gone.
	OrphanQoS []*row.QoS

	Wiring Wiring
}

// NetworkID is Neutron's id for the network of a switch, or else the switch's name. One without a name has its row's UUID.
func NetworkID(raw *row.Switch) api.ID {
	if id := NeutronID(raw.Name); id != "" {
		return id
	}
	return api.ID(raw.UUID.String())
}

// ProbePort is the source port of a subnet's health checks.
type ProbePort struct {
	ID      api.ID
	Subnet  api.ID
	Address netip.Addr
	// Used is whether a row with a health check has a member on the subnet.
	Used bool
}

// LeadsOut reports whether it is joined to a physical network or to another cloud, or should be.
func (n *Network) LeadsOut() bool {
	return n.Physnet != "" || n.Wiring.Outline.Transit || n.Wiring.Outline.CutOff
}

// Subnets lists those that OVN's rows show.
func (n *Network) Subnets() []netip.Prefix { return n.Wiring.Outline.Subnets }

// Wiring is what a path sees of a network.
type Wiring struct {
	Outline reach.Switch // without its rules
	Rules   []SwitchRule
	// Filtered is whether it has ACLs, or a port in a group.
	Filtered bool
	// Owners lists its ports by address, and Indirect those of their addresses that only a router's port or Neutron's note tells.
	Owners, Indirect Owners
}

// SwitchRule is an ACL that applies to a whole switch. The group is empty for the switch's own.
type SwitchRule struct {
	RuleRows
	Group string
}

// Owner is an address of a port.
type Owner struct {
	Address netip.Addr
	Port    *row.SwitchPort
}

// Compare orders owners by address.
func (o Owner) Compare(other Owner) int {
	return cmp.Or(o.Address.Compare(other.Address), cmp.Compare(o.Port.Name, other.Port.Name))
}

// Owners is ordered by address.
type Owners []Owner

// Of returns those with an address.
func (all Owners) Of(address netip.Addr) Owners {
	first, _ := slices.BinarySearchFunc(all, address, func(o Owner, address netip.Addr) int { return o.Address.Compare(address) })
	end := first
	for end < len(all) && all[end].Address == address {
		end++
	}
	return all[first:end]
}
