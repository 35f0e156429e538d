package router

import (
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// refuseCalls finds what Neutron would object to only after it had deleted a gateway.
func (m *maker) refuseCalls(d *routerDraft, calls []gatewayCall) error {
	for _, refuse := range []func(*routerDraft, []gatewayCall) error{
		m.refuseUnsupported, m.refuseNonAdmin, refuseFloatingIPs, m.refuseLostNextHops, m.refuseOverlaps, m.refuseTakenAddresses,
		refuseOrphanedSessions,
	} {
		if err := refuse(d, calls); err != nil {
			return err
		}
	}
	return nil
}

func (m *maker) refuseUnsupported(d *routerDraft, _ []gatewayCall) error {
	const lacking = "this Neutron lacks the external-gateway-multihoming extension (2024.1 and later)"
	have, want, multihoming := d.have.uplinks, d.want.uplinks, m.Cloud.Sources.API.Identity.Multihoming
	switch {
	case !multihoming && len(want) > 1:
		return fmt.Errorf("%s, so router %s can have only one gateway; to replace it, use %s", lacking, d.router.Name, plan.GatewaySet)
	case !multihoming && (d.want.ecmp || d.want.bfd):
		return fmt.Errorf("%s, so its routers have neither ECMP nor BFD", lacking)
	case len(have) > 0 && len(want) > 0 && !d.have.headless && want[0].origin == nil &&
		want[0].network == have[0].network && len(want[0].addresses()) == 0:
		return fmt.Errorf("give the new first gateway on %s an address: otherwise Neutron keeps the old one, %s",
			want[0].name, have[0])
	}
	return nil
}

func (m *maker) refuseNonAdmin(d *routerDraft, calls []gatewayCall) error {
	identity := m.Cloud.Sources.API.Identity
	if identity.Admin() || identity.OnlyReads() { // a reader may preview, and is refused as a reader
		return nil
	}
	refuse := func(format string, arguments ...any) error {
		return fmt.Errorf("user %s lacks the admin role, which Neutron requires to %s",
			identity.User, fmt.Sprintf(format, arguments...))
	}
	for _, call := range calls {
		for _, u := range call.makes {
			switch {
			case u.origin != nil:
				return refuse("keep the address of gateway %s, which this edit has to remove and add back", u)
			case len(u.ips) > 0:
				return refuse("choose a gateway's subnet or address")
			case u == d.want.uplinks[0] && d.want.snat == cloud.No:
				return refuse("keep SNAT off on a new first gateway")
			}
		}
	}
	have := d.have
	if len(have.uplinks) == 0 {
		have.snat = d.want.snat // a first gateway gets it by default
	}
	if switched := d.want.switchedFrom(have); switched != "" {
		return refuse("switch %s", switched)
	}
	return nil
}

// after returns the ports that the call leaves. It reuses the slice.
func (c gatewayCall) after(present []*uplink) []*uplink {
	return append(slices.DeleteFunc(present, func(u *uplink) bool { return slices.Contains(c.drops, u) }), c.makes...)
}

func refuseFloatingIPs(d *routerDraft, calls []gatewayCall) error {
	present := slices.Clone(d.have.uplinks)
	for _, call := range calls {
		present = call.after(present)
		var blocking []netip.Addr
		for _, floating := range d.router.Asked.FloatingIPs {
			onNetwork := func(u *uplink) bool { return u.network == floating.Network }
			if call.deletesFirst || (slices.ContainsFunc(call.drops, onNetwork) && !slices.ContainsFunc(present, onNetwork)) {
				blocking = append(blocking, floating.Address)
			}
		}
		if len(blocking) > 0 {
			slices.SortFunc(blocking, netip.Addr.Compare)
			return fmt.Errorf("this edit has to delete the port of %s, which Neutron refuses while router %s has %s (%s); "+
				"disassociate them first", listGateways(call.drops), d.router.Name, text.Count(len(blocking),
				"floating IP"), text.List(blocking))
		}
	}
	return nil
}

// refuseLostNextHops guards the user's routes: Neutron rejects every gateway call while one has no way to its next hop.
func (m *maker) refuseLostNextHops(d *routerDraft, calls []gatewayCall) error {
	present := slices.Clone(d.have.uplinks)
	for _, call := range calls {
		present = call.after(present)
		for _, route := range d.router.Asked.Routes {
			reaches := func(u *uplink) bool {
				holds := func(subnet api.Subnet) bool { return subnet.CIDR.Contains(route.NextHop) }
				return slices.ContainsFunc(subnetsOn(m.Cloud, u.network), holds)
			}
			if slices.ContainsFunc(call.drops, reaches) && !slices.ContainsFunc(present, reaches) {
				return fmt.Errorf("router %s has a route to %s via %s, which needs %s; remove that route first",
					d.router.Name, route.Destination, route.NextHop, listGateways(call.drops))
			}
		}
	}
	return nil
}

// refuseOrphanedSessions keeps a BFD row from outliving its port, which can crash ovn-northd 25.03.
func refuseOrphanedSessions(d *routerDraft, calls []gatewayCall) error {
	for _, call := range calls {
		for _, u := range call.drops {
			if u.seen == nil || (len(call.makes) > 0 && !call.deletesFirst) { // a new address keeps the port
				continue
			}
			for _, session := range u.seen.Sessions {
				neutrons := func(route *cloud.Route) bool { return route.Managed && route.Session == session }
				if session.North != nil && !slices.ContainsFunc(d.router.Routes, neutrons) {
					return fmt.Errorf("%s is not Neutron's, and would outlive its port, which can crash ovn-northd; "+
						"remove any route or policy that uses it, then run %s", sessionLabel(session), plan.RouterClean)
				}
			}
		}
	}
	return nil
}

func (m *maker) refuseOverlaps(d *routerDraft, _ []gatewayCall) error {
	for _, u := range d.want.uplinks {
		if u.origin != nil {
			continue
		}
		for _, subnet := range subnetsOn(m.Cloud, u.network) {
			if other := m.overlapped(d, subnet); other != "" {
				return fmt.Errorf("subnet %s of %s overlaps %s, which router %s is also on; Neutron does not allow that",
					subnet.CIDR, u.name, other, d.router.Name)
			}
		}
	}
	return nil
}

// overlapped names the router's other network that has addresses of a subnet, if there is one.
func (m *maker) overlapped(d *routerDraft, subnet api.Subnet) text.Name {
	for _, port := range d.router.Interfaces {
		if slices.ContainsFunc(port.Addresses, subnet.CIDR.Overlaps) {
			return networkLabel(m.Cloud, port.Network)
		}
	}
	for _, u := range d.want.uplinks {
		overlaps := func(other api.Subnet) bool { return other.CIDR.Overlaps(subnet.CIDR) }
		if u.network != subnet.Network && slices.ContainsFunc(subnetsOn(m.Cloud, u.network), overlaps) {
			return u.name
		}
	}
	return ""
}

func (m *maker) refuseTakenAddresses(d *routerDraft, _ []gatewayCall) error {
	for _, u := range d.want.uplinks {
		if u.origin != nil {
			continue
		}
		for _, address := range u.addresses() {
			holds := func(other *uplink) bool {
				return other != u && other.network == u.network && other.holds(address)
			}
			if slices.ContainsFunc(d.want.uplinks, holds) {
				return fmt.Errorf("%s is in use by another gateway of router %s; choose another address", address, d.router.Name)
			}
			ports, read := m.Cloud.Directory.Ports[u.network]
			if !read || m.Cloud.Directory.PortsRead[u.network].Before(m.Fresh) {
				return &plan.Unread{Ports: []api.ID{u.network}}
			}
			for _, port := range ports {
				own := port.Device == d.router.ID && port.Owner == api.GatewayOwner
				if !own && slices.ContainsFunc(port.FixedIPs, func(ip api.FixedIP) bool { return ip.Address == address }) {
					return fmt.Errorf("%s is in use by %s; choose another address", address, m.addressHolder(port))
				}
			}
		}
	}
	return nil
}

func (m *maker) addressHolder(port api.Port) string {
	if router := m.Cloud.Router(port.Device); router != nil {
		return fmt.Sprintf("router %s", router.Name)
	}
	if port.Owner != "" {
		return fmt.Sprintf("port %s (%s)", port.ID, port.Owner)
	}
	return fmt.Sprintf("port %s", port.ID)
}
