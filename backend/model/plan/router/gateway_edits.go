package router

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

func gatewayEdits() []*plan.Edit {
	removed := gatewayField()
	removed.Hint, removed.Help = "NETWORK", "the gateway's network; or its address or port id, where the network has several"
	return []*plan.Edit{{
		Name: plan.GatewayAdd, Summary: "Add a gateway to a router",
		Details: "The network may be one that the router already has a gateway on. " +
			"A gateway other than the first gets a default route only with ECMP.",
		Needs: plan.NeedsNeutron,
		Fields: append([]plan.FieldSpec{
			routerField(),
			{Name: plan.FieldNetwork, Label: "Network", Hint: "NETWORK", Help: "an external network's name or id",
				Positional: true, Required: true, Choices: externalNetworkChoices},
			{Name: plan.FieldSubnet, Label: "Subnet", Hint: "SUBNET", Help: "the subnet's name, CIDR or id; by default Neutron chooses",
				Choices: externalSubnetChoices},
			{Name: plan.FieldAddress, Label: "Address", Hint: "ADDRESS", Check: plan.CheckWith(parseAddress), Help: "the gateway's address; by default Neutron chooses"},
		}, routerSwitchFields()...),
		Build: build((*maker).addGateway),
	}, {
		Name: plan.GatewayRemove, Summary: "Remove a gateway from a router",
		Details: "The other gateways keep their addresses, and SNAT stays as it is, even when the first gateway goes.",
		Needs:   plan.NeedsNeutron,
		Fields:  []plan.FieldSpec{routerField(), removed},
		Build:   build((*maker).removeGateway),
	}, {
		Name: plan.GatewaySetAddress, Summary: "Change a gateway's address",
		Details: "An address of the other IP version stays.",
		Needs:   plan.NeedsNeutron | plan.NeedsAdmin,
		Fields: []plan.FieldSpec{routerField(), gatewayField(), {
			Name: plan.FieldAddress, Label: "Address", Hint: "ADDRESS", Check: plan.CheckWith(parseAddress), Help: "the new address, on any subnet of the gateway's network",
			Positional: true, Required: true,
			Current: func(snapshot *cloud.Snapshot, request plan.Request) []string {
				if _, gateway := formGateway(snapshot, request); gateway != nil && gateway.Address().IsValid() {
					return []string{gateway.Address().String()}
				}
				return nil
			},
		}},
		Build: build((*maker).setGatewayAddress),
	}, {
		Name: plan.GatewaySetFirst, Summary: "Make a gateway its router's first",
		Details: "Without ECMP, only the first gateway has a default route.",
		Needs:   plan.NeedsNeutron | plan.NeedsMultihoming | plan.NeedsAdmin,
		Fields:  []plan.FieldSpec{routerField(), gatewayField()},
		Build:   build((*maker).setFirstGateway),
	}, gatewaySetEdit()}
}

func (m *maker) addGateway(request plan.Request) error {
	draft, err := m.draftRouter(request)
	if err != nil {
		return err
	}
	added, err := m.newUplink(request.Value(plan.FieldNetwork))
	if err != nil {
		return err
	}
	ip, err := m.gatewayIP(added, request.Value(plan.FieldSubnet), request.Value(plan.FieldAddress))
	if err != nil {
		return err
	}
	if ip != (api.FixedIP{}) {
		added.ips = []api.FixedIP{ip}
	}
	if slices.ContainsFunc(draft.want.uplinks, func(u *uplink) bool { return u.network == added.network }) {
		m.Note("Router %s already has a gateway on %s. This adds another.", draft.router.Name, added.name)
	}
	draft.want.uplinks = append(draft.want.uplinks, added)
	m.Title("add gateway %s to router %s", added, draft.router.Name)
	return draft.readSwitches(request)
}

func (m *maker) removeGateway(request plan.Request) error {
	draft, place, err := m.draftGateway(request)
	if err != nil {
		return err
	}
	m.Title("remove gateway %s from router %s", draft.want.uplinks[place], draft.router.Name)
	draft.want.uplinks = slices.Delete(draft.want.uplinks, place, place+1)
	return nil
}

func (m *maker) setGatewayAddress(request plan.Request) error {
	draft, place, err := m.draftGateway(request)
	if err != nil {
		return err
	}
	old := draft.want.uplinks[place]
	ip, err := m.gatewayIP(old, "", request.Value(plan.FieldAddress))
	if err != nil {
		return err
	}
	m.Title("move gateway %s of router %s to %s", old, draft.router.Name, ip.Address)
	if old.holds(ip.Address) {
		return nil
	}
	changed := *old
	changed.origin, changed.ips = nil, slices.Clone(old.ips)
	// Of several addresses of one IP version, the one that named the gateway is replaced.
	named, _ := netip.ParseAddr(request.Value(plan.FieldGateway))
	replaced := slices.IndexFunc(old.ips, func(has api.FixedIP) bool { return has.Address == named })
	if replaced < 0 || named.Is4() != ip.Address.Is4() {
		replaced = slices.IndexFunc(old.ips, func(has api.FixedIP) bool { return has.Address.Is4() == ip.Address.Is4() })
	}
	if replaced >= 0 {
		changed.ips = slices.Delete(changed.ips, replaced, replaced+1)
	}
	changed.ips = sortedIPs(append(changed.ips, ip))
	draft.want.uplinks[place] = &changed
	return nil
}

func (m *maker) setFirstGateway(request plan.Request) error {
	draft, place, err := m.draftGateway(request)
	if err != nil {
		return err
	}
	first := draft.want.uplinks[place]
	draft.want.uplinks = slices.Insert(slices.Delete(draft.want.uplinks, place, place+1), 0, first)
	m.Title("make %s the first gateway of router %s", first, draft.router.Name)
	return nil
}

func (m *maker) draftGateway(request plan.Request) (*routerDraft, int, error) {
	draft, err := m.draftRouter(request)
	if err != nil {
		return nil, 0, err
	}
	word := request.Value(plan.FieldGateway)
	place, err := draft.find(m, word)
	if err != nil {
		if left, _ := draft.router.FindGateway(word); left != nil && left.Asked == nil && left.Peered == cloud.No {
			err = fmt.Errorf("gateway %s is already gone from Neutron; to remove what it left in OVN, run %s",
				left.Label(), m.Catalog.Command(plan.Ask(plan.RouterClean).With(plan.FieldRouter, request.Value(plan.FieldRouter))))
		}
	}
	return draft, place, err
}

func (m *maker) newUplink(word string) (*uplink, error) {
	network, err := m.FindNetwork(strings.TrimSpace(word))
	if err != nil {
		return nil, err
	}
	if !network.External {
		var external []text.Name
		for _, other := range m.Cloud.Directory.Networks {
			if other.External {
				external = append(external, networkLabel(m.Cloud, other.ID))
			}
		}
		if len(external) == 0 {
			return nil, fmt.Errorf("network %s is not external, and a gateway needs one that is; none was found", network.Name)
		}
		return nil, fmt.Errorf("network %s is not external, and a gateway needs one that is: %s", network.Name, text.List(external))
	}
	return &uplink{network: network.ID, name: networkLabel(m.Cloud, network.ID)}, nil
}

// gatewayIP resolves a subnet and an address on a gateway's network. Either word, or both, may be empty.
func (m *maker) gatewayIP(u *uplink, subnetWord, addressWord string) (api.FixedIP, error) {
	subnetWord, addressWord = strings.TrimSpace(subnetWord), strings.TrimSpace(addressWord)
	var ip api.FixedIP
	subnets := subnetsOn(m.Cloud, u.network)
	if subnetWord != "" {
		subnet, err := m.FindSubnet(subnetWord, u.network)
		if err != nil {
			return ip, fmt.Errorf("network %s: %w", u.name, err)
		}
		ip.Subnet, subnets = subnet.ID, []api.Subnet{subnet}
	}
	if addressWord == "" {
		return ip, nil
	}
	address, err := parseAddress(addressWord)
	if err != nil {
		return ip, err
	}
	ip.Address = address.Unmap()
	if len(subnets) == 0 && !m.Cloud.Sources.API.Identity.Admin() {
		return ip, nil // Neutron may hide an external network's subnets from a project member
	}
	var ranges []netip.Prefix
	for _, subnet := range subnets {
		switch {
		case !subnet.CIDR.Contains(ip.Address):
			ranges = append(ranges, subnet.CIDR)
		case ip.Address == subnet.Gateway:
			return ip, fmt.Errorf("%s is the next hop of subnet %s; choose another address", ip.Address, subnet.CIDR)
		case isSubnetEdge(subnet.CIDR, ip.Address):
			return ip, fmt.Errorf("%s is the network or broadcast address of %s; choose another", ip.Address, subnet.CIDR)
		default:
			ip.Subnet = subnet.ID
			return ip, nil
		}
	}
	if len(ranges) == 0 {
		return ip, fmt.Errorf("network %s has no subnet, so its gateway can have no address", u.name)
	}
	return ip, fmt.Errorf("%s is outside %s on network %s; choose an address inside", ip.Address, text.List(ranges), u.name)
}

func isSubnetEdge(cidr netip.Prefix, address netip.Addr) bool {
	const pointToPoint = 1 // host bits
	if address.BitLen()-cidr.Bits() <= pointToPoint {
		return false
	}
	return address == cidr.Masked().Addr() || (address.Is4() && !cidr.Contains(address.Next()))
}

func parseAddress(word string) (netip.Addr, error) {
	address, err := netip.ParseAddr(word)
	if err != nil || address.Zone() != "" {
		return address, fmt.Errorf("%q is not an IP address; write it as 192.0.2.10 or 2001:db8::10, with no prefix length", word)
	}
	return address, nil
}
