package join

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// compareRouterPeer holds a router port against the record and the notes of its switch port. The router compares their link.
func (c *networkComparer) compareRouterPeer(p *comparedPort) {
	if id, named := row.RouterPortID(p.Raw.RouterPort()); !named || id != p.Raw.Name {
		return
	}
	port := c.North.RouterPortByName[p.Raw.RouterPort()]
	if port == nil {
		c.routerPortLost(p)
		return
	}
	id := c.North.RouterOfPort[port.UUID]
	owner := func() cloud.Ref {
		return cmp.Or(c.routerAt(id), &cloud.Router{Common: cloud.Common{ID: id, Name: text.Name(id.Short())}}).Ref()
	}
	if len(p.Groups) > 0 {
		c.compareTrusted(p, owner())
	}
	for _, twin := range c.North.Twins.Routers[id] {
		c.differ(cloud.Difference{
			Kind: cloud.RouterTwice, Object: owner(), Holder: c.Subject, Unclear: len(twin.Ports) > 0,
			Cure: nbctl("list", "Logical_Router", c.North.RouterByID[id].UUID.String(), twin.UUID.String()),
		}, "two routers have the name of router %s, and only the one with more ports is followed", owner().Name)
	}
	d := cloud.Difference{Kind: cloud.PortRowDiffers, Row: port.UUID, Port: api.ID(p.Raw.Name), Holder: c.Subject}
	if _, readable := reach.ParseMAC(port.MAC); readable && p.record != nil && p.record.MAC != "" && !strings.EqualFold(p.record.MAC, port.MAC) {
		d.Object, d.FromAPI, d.Cure = owner(), true, nbctl("set", "Logical_Router_Port", port.Name, "mac="+strconv.Quote(p.record.MAC))
		c.differ(d, "%s: its port on %s has the MAC %s in Neutron, and %s in OVN", d.Object.Name, c.Name, p.record.MAC, port.MAC)
	}
	if noted := c.lostNetworks(p, port); noted != nil {
		quoted := make([]string, len(noted))
		for i, prefix := range noted {
			quoted[i] = strconv.Quote(prefix.String())
		}
		d.Object, d.FromAPI, d.Blocks = owner(), false, true
		d.Cure = nbctl("set", "Logical_Router_Port", port.Name, "networks=["+strings.Join(quoted, ",")+"]")
		c.differ(d, "%s: its port on %s is %s by Neutron's notes, and %s in OVN", d.Object.Name, c.Name, text.List(noted), cmp.Or(strings.Join(port.Networks, " "), "nothing"))
	}
}

// lostNetworks returns the addresses that Neutron noted for a router port, if it lacks one of them.
func (c *networkComparer) lostNetworks(p *comparedPort, port *row.RouterPort) []netip.Prefix {
	if c.looksOdd(port) {
		p.notes = c.readNotes(p)
	}
	if p.notes.CIDRs == "" {
		return nil
	}
	noted, running := row.ParsePrefixes(strings.Fields(p.notes.CIDRs)), row.ParsePrefixes(port.Networks)
	// Neutron's routers tell of another address, but not of another length.
	if !slices.ContainsFunc(noted, func(prefix netip.Prefix) bool { return !slices.Contains(running, prefix) }) ||
		(c.loaded.compared.routers && !slices.Equal(cloud.AddressesOf(noted), cloud.AddressesOf(running))) {
		return nil
	}
	return noted
}

// routerPortLost is about a switch port whose router port is gone. With Neutron's routers, those tell.
func (c *networkComparer) routerPortLost(p *comparedPort) {
	// A neighbourhood lacks the other routers on an external network.
	if p.record != nil || c.loaded.compared.routers || c.Cloud.Confined {
		return
	}
	c.Reads.Add(store.KeyRouterPort.Of(p.Raw.RouterPort()))
	behind := func(ip *cloud.FloatingIP) bool {
		return slices.ContainsFunc(p.CIDRs(), func(subnet netip.Prefix) bool { return subnet.Contains(ip.Fixed) })
	}
	notes := c.readNotes(p)
	switch router := c.routerAt(api.ID(notes.Device)); {
	case router == nil && notes.Owner == "network:router_interface":
		d := c.about(p, cloud.PortDiffers, false, "")
		c.differ(d, "port %s of network %s leads to router %s, which OVN lacks", d.Object.Name, c.Name, api.ID(notes.Device).Short())
	// The paths of the floating IPs behind it show the same, on the router.
	case router != nil && !slices.ContainsFunc(router.FloatingIPs, behind):
		d := c.about(p, cloud.PortDiffers, true, "")
		d.Holder = router.Ref()
		c.differ(d, "port %s of network %s leads to router %s, which lacks its port there", d.Object.Name, c.Name, router.Name)
	}
}
