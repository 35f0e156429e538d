package join

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// compareRows finds the values that Neutron does not write in a router's ports, default routes and NAT rows. It needs no
// record, and with one it leaves out what that tells better.
func (r *routerJoin) compareRows() {
	for _, port := range r.router.Ports {
		if neutronsPort(port.Raw) {
			r.comparePortRow(port.Raw)
		}
	}
	for _, route := range r.router.Routes {
		if route.Managed {
			r.compareRouteRow(route)
		}
	}
	r.compareNATRows()
}

func (r *routerJoin) differInRow(d cloud.Difference, cure, format string, arguments ...any) {
	d.Object, d.Cure, d.Text = r.router.Ref(), cure, text.Clean(fmt.Sprintf(format, arguments...))
	differ(&r.router.Common, d)
}

// rowDiffers reports whether a row has a difference of its own, which stands for all that follows from it.
func (r *routerJoin) rowDiffers(id row.UUID) bool {
	return slices.ContainsFunc(r.router.Differences, func(d cloud.Difference) bool { return d.Kind == cloud.RouteRowDiffers && d.Row == id })
}

func (r *routerJoin) comparePortRow(port *row.RouterPort) {
	id, _ := row.RouterPortID(port.Name)
	network := api.ID(port.NetworkID())
	report := func(blocks bool, cure, fault string) {
		name, _ := r.networkIdentity(network)
		r.differInRow(cloud.Difference{
			Kind: cloud.PortRowDiffers, Row: port.UUID, Port: api.ID(id), Holder: cloud.Ref{Kind: cloud.KindNetwork, ID: network, Name: name}, Blocks: blocks,
		}, cure, "its port on %s %s", name, fault)
	}
	_, readable := reach.ParseMAC(port.MAC)
	switch home := cloud.NeutronID(port.ExternalIDs.Router); {
	case !readable:
		asked := text.Command("openstack", "port", "show", "-f", "value", "-c", "mac_address", id)
		report(true, `mac=$(`+asked+`) && `+nbctl("set", "Logical_Router_Port", port.Name)+` mac="\"$mac\""`,
			"has the MAC "+strconv.Quote(port.MAC)+", so northd ignores it")
	case port.Options.RouteTable != "":
		report(false, nbctl("remove", "Logical_Router_Port", port.Name, "options", "route_table"),
			"has route_table "+port.Options.RouteTable+", so Neutron's routes do not apply to it")
	case r.router.Asked == nil && home != "" && home != r.router.ID && r.RouterRow(home) != nil && len(r.North.Twins.Routers[r.router.ID]) == 0:
		report(true, nbctl("remove", "Logical_Router", r.router.Raw.Name, "ports", port.UUID.String(), "--", "add", "Logical_Router", row.NeutronName(home), "ports", port.UUID.String()),
			"belongs to router "+cloud.RouterName(r.RouterRow(home)).String()+" by Neutron's notes")
	}
}

func (r *routerJoin) compareRouteRow(route *cloud.Route) {
	raw, d := route.Raw, cloud.Difference{Kind: cloud.RouteRowDiffers, Row: route.Raw.UUID}
	report := func(column, value, asked string) {
		r.differInRow(d, nbctl("set", "Logical_Router_Static_Route", raw.UUID.String(), column+"="+asked),
			"the default route via %s has %s %s, which Neutron does not write", route.Via(), column, value)
	}
	everything := netip.PrefixFrom(route.Prefix.Addr(), 0).Masked()
	switch {
	case route.Prefix != everything:
		report("ip_prefix", raw.Prefix, strconv.Quote(everything.String()))
	case raw.Table != "":
		report("route_table", raw.Table, `""`)
	case raw.Policy == "src-ip":
		report("policy", raw.Policy, "[]")
	case raw.OutputPort != "" && (route.Gateway == nil || !onLink(route.Gateway, route)):
		// A route whose port is gone, or that no gateway fits, is a leftover or has the wrong next hop.
		named, own := r.North.RouterPortByName[raw.OutputPort], r.router.GatewayOn(route.NextHop)
		if named == nil || own == nil || (route.Session != nil && route.Session.Peer != route.NextHop) {
			return
		}
		// northd adds the route to the router that has the port.
		if other := r.North.RouterOfPort[named.UUID]; other != r.router.ID {
			d.Holder = cloud.Ref{Kind: cloud.KindRouter, ID: other}
		}
		asked := "[]"
		if route.Session != nil {
			asked = own.Raw.Name
		}
		report("output_port", raw.OutputPort, asked)
	case r.router.Asked == nil && route.NextHop.IsValid() && route.NextHop.Is4() == everything.Addr().Is4():
		r.compareWithOtherRoutes(route)
	}
}

// compareWithOtherRoutes relies on Neutron giving all routers on a subnet that subnet's gateway as their next hop.
func (r *routerJoin) compareWithOtherRoutes(route *cloud.Route) {
	hops := r.North.SubnetHops[api.ID(route.Raw.ExternalIDs["neutron:subnet_id"])]
	if len(hops) > 1 && hops[route.Raw.NextHop] == 1 {
		r.differf(cloud.RouteWrong, r.router.Ref(), false, "the default route %s goes via %s, but another router on that subnet has another next hop", route.Prefix, route.Via())
	}
}

func (r *routerJoin) compareNATRows() {
	router := r.router
	var translated []netip.Prefix
	for _, raw := range router.NATs {
		nat := router.ParseNAT(raw)
		if nat.Type == reach.SNAT {
			translated = append(translated, nat.Logical)
		}
		if nat.External.IsValid() && nat.Logical.IsValid() { // any other is listed as unreadable
			r.compareNATRow(raw, nat)
		}
	}
	if router.Asked != nil || len(translated) == 0 || len(router.Unreadable) > 0 || len(router.OwnGateways()) == 0 {
		return
	}
	// SNAT is on for all of a router's subnets, or for none.
	for _, inside := range router.Interfaces {
		for _, own := range inside.Addresses {
			covers := func(logical netip.Prefix) bool { return logical.Bits() <= own.Bits() && logical.Overlaps(own) }
			if own.Addr().Is4() && neutronsPort(inside.Raw) && !slices.ContainsFunc(translated, covers) {
				r.differInRow(cloud.Difference{Kind: cloud.NATRowDiffers, Address: own.Addr()}, r.snatCure(own.Masked()), "it has SNAT, but not for %s", own.Masked())
			}
		}
	}
}

// snatCure is empty for a router with several gateways, which needs a row for each.
func (r *routerJoin) snatCure(subnet netip.Prefix) string {
	if gateways := r.router.OwnGateways(); len(gateways) == 1 && gateways[0].Address().Is4() {
		return nbctl("lr-nat-add", r.router.Raw.Name, "snat", gateways[0].Address().String(), subnet.String())
	}
	return ""
}

// unsetNAT holds what Neutron leaves in the columns of a NAT row that work without a value.
var unsetNAT = map[string]string{"external_mac": "[]", "gateway_port": "[]", "external_port_range": `""`}

func (r *routerJoin) compareNATRow(raw *row.NAT, nat *reach.NAT) {
	report := func(change, format string, arguments ...any) {
		var cure string
		if change != "" {
			cure = nbctl("set", "NAT", raw.UUID.String(), change)
		}
		r.differInRow(cloud.Difference{Kind: cloud.NATRowDiffers, Row: raw.UUID, Blocks: true}, cure,
			"the NAT row of %s for %s %s", raw.ExternalIP, raw.LogicalIP, fmt.Sprintf(format, arguments...))
	}
	noted := raw.ExternalIDs.FloatingIP != ""
	switch unset := unsetNAT[nat.Malformed]; {
	case unset != "":
		report(nat.Malformed+"="+unset, "has a value in %s that OVN cannot use", nat.Malformed)
	case !raw.Allowed.IsZero() || !raw.Exempted.IsZero():
		r.differInRow(cloud.Difference{Kind: cloud.NATRowDiffers, Row: raw.UUID}, nbctl("clear", "NAT", raw.UUID.String(), "allowed_ext_ips", "exempted_ext_ips"),
			"the NAT row of %s for %s is limited to some outside addresses, which Neutron does not write", raw.ExternalIP, raw.LogicalIP)
	case r.router.Asked != nil:
	case nat.Malformed != "" && !noted && nat.Type != reach.SNAT:
		report("type=snat", "has the type %s, which OVN cannot use for a subnet", nat.Type)
	case nat.Malformed != "":
		report("", "has a value in %s that OVN cannot use", nat.Malformed)
	case !noted && nat.Type == reach.SNAT && r.isAnothersAddress(nat.External):
		// Either the row or the gateway may be wrong, and only Neutron knows which.
		r.differInRow(cloud.Difference{Kind: cloud.NATRowDiffers, Row: raw.UUID}, text.Command("ovnsight", "router", "resync", string(r.router.ID)),
			"it translates %s to %s, which is no gateway's address", raw.LogicalIP, raw.ExternalIP)
	case !noted:
	case nat.Type != reach.FloatingIP:
		report("type="+string(reach.FloatingIP), "is a floating IP's, but has the type %s", nat.Type)
	case r.sharesAddress(raw, nat.External):
		report("", "is a floating IP's, but the router has that address for something else too")
	default:
		if fixed := r.otherAddressOf(nat); fixed.IsValid() {
			report("logical_ip="+strconv.Quote(fixed.String()), "names a port that has %s instead", fixed)
		}
	}
}

// sharesAddress looks at the floating IPs beside the row's, which are in order.
func (r *routerJoin) sharesAddress(raw *row.NAT, address netip.Addr) bool {
	ips := r.router.FloatingIPs
	i, _ := slices.BinarySearchFunc(ips, address, func(ip *cloud.FloatingIP, address netip.Addr) int { return ip.Address.Compare(address) })
	return ips[i].Raw != raw || slices.ContainsFunc(r.router.Gateways, func(gateway *cloud.Gateway) bool { return gateway.Address() == address })
}

// otherAddressOf returns an address of a floating IP's port, if the port has some and none is the row's.
func (r *routerJoin) otherAddressOf(nat *reach.NAT) netip.Addr {
	port := r.SwitchPort(nat.Port)
	if port == nil || nat.Port == "" {
		return netip.Addr{}
	}
	_, addresses, allowed := cloud.ParseAddresses(port)
	// A VIP's port lists no address, and one that lists an address that it may not use has a difference of its own.
	trusted := len(addresses) > 0 && slices.ContainsFunc(allowed, func(prefix netip.Prefix) bool { return prefix.Contains(addresses[0]) })
	for _, prefix := range allowed {
		if prefix.IsSingleIP() && !trusted {
			addresses = append(addresses, prefix.Addr())
		}
	}
	if i := slices.IndexFunc(addresses, netip.Addr.Is4); i >= 0 && !slices.Contains(addresses, nat.Logical.Addr()) {
		return addresses[i]
	}
	return netip.Addr{}
}
