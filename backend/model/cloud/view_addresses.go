package cloud

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
)

// NetworksWith implements reach.Cloud. It notes no key: a trace is asked anew of each snapshot.
func (v *View) NetworksWith(address netip.Addr) []api.ID {
	var ids []api.ID
	for _, network := range v.cloud.Networks {
		if len(network.Wiring.Owners.Of(address))+len(network.Wiring.Indirect.Of(address)) > 0 {
			ids = append(ids, network.ID)
		}
	}
	for _, router := range v.cloud.RoutersAt(address) {
		for _, port := range router.Ports {
			ids = append(ids, port.Network)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// TenantAddresses implements reach.Cloud.
func (v *View) TenantAddresses() *netipx.IPSet {
	v.reads.Add(keyTenants)
	if v.tenants == nil {
		var builder netipx.IPSetBuilder
		for _, network := range v.cloud.Networks {
			for _, subnet := range network.tenantSubnets() {
				builder.AddPrefix(subnet)
			}
		}
		v.tenants, _ = builder.IPSet() // fails only for invalid input, and all was parsed
	}
	return v.tenants
}

// tenantSubnets goes by the ports' addresses on a network that has neither a router nor a metadata port to tell.
func (n *Network) tenantSubnets() []netip.Prefix {
	if n.LeadsOut() {
		return nil
	}
	subnets := slices.DeleteFunc(slices.Clone(n.Subnets()), func(subnet netip.Prefix) bool { return subnet.Bits() < reach.WidestTenantSubnet })
	if len(n.Subnets()) == 0 {
		for _, owner := range n.Wiring.Owners {
			subnets = append(subnets, reach.UsualSubnet(owner.Address))
		}
	}
	return slices.Compact(subnets)
}
