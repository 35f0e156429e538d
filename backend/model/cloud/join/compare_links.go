package join

import (
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// compareLinks expects each of Neutron's router ports to be enabled, and led to by an enabled switch port of its network.
func (r *routerJoin) compareLinks() {
	if !r.loaded.routers.ports {
		return
	}
	for _, port := range r.router.Ports {
		if id, named := row.RouterPortID(port.Raw.Name); named && port.Raw.NetworkID() != "" && port.Raw.Peer == "" {
			r.compareLink(api.ID(id), port.Raw)
		}
	}
}

func (r *routerJoin) compareLink(id api.ID, port *row.RouterPort) {
	router, peer, network := r.router, r.SwitchPort(id), api.ID(port.NetworkID())
	gateway, record := router.Gateway(id), r.portRecord(id)
	switch {
	case record != nil && isOff(record.Enabled): // the tenant meant it
		return
	// These are leftovers, which have differences of their own.
	case gateway != nil && peer == nil, router.Asked != nil && record == nil && r.loaded.routers.admin:
		return
	}
	d := cloud.Difference{Kind: cloud.RouterPortDiffers, Object: router.Ref(), Port: id, Holder: cloud.Ref{Kind: cloud.KindNetwork, ID: network}, Blocks: true}
	if addresses := row.ParsePrefixes(port.Networks); len(addresses) > 0 {
		d.Address = addresses[0].Addr()
	}
	var fault string
	switch {
	case peer == nil:
		fault = "has no switch port"
		if r.portsOf(network) != nil {
			d.Cure = remake(network, string(id), nil, true)
		}
	case r.NetworkOfPort(peer.UUID) != network && r.portsOf(network) != nil:
		fault, d.Cure = "has its switch port on another network", remake(network, string(id), peer, true)
	case isOff(peer.Enabled):
		fault, d.Cure = "has its switch port disabled", rewrite(string(id), true)
	case len(peer.PortSecurity) > 0:
		fault, d.Cure = "has port security on its switch port, which drops what it routes", nbctl("lsp-set-port-security", peer.UUID.String())
	case isOff(port.Enabled):
		fault, d.Cure = "is disabled in OVN", nbctl("lrp-set-enabled", port.Name, "enabled")
	case peer.Type != string(reach.PortRouter) || peer.Options.RouterPort != port.Name || !slices.ContainsFunc(peer.Addresses, func(entry string) bool {
		return entry == "router" || (port.MAC != "" && strings.HasPrefix(entry, port.MAC))
	}):
		fault = fmt.Sprintf("is not linked: its switch port has type %q, router-port %q and addresses %q", peer.Type, peer.Options.RouterPort, peer.Addresses)
		d.Cure = nbctl("set", "Logical_Switch_Port", peer.UUID.String(), "type=router", "addresses=router", "options:router-port="+port.Name)
		if gateway != nil {
			d.Kind = cloud.GatewayUnlinked
		}
	default:
		return
	}
	name, _ := r.networkIdentity(network)
	d.Text = text.Clean(fmt.Sprintf("interface %s %s %s", name, text.List(cloud.AddressesOf(row.ParsePrefixes(port.Networks))), fault))
	if gateway != nil {
		d.Object, d.Text = gateway.Ref, text.Clean("gateway "+gateway.Label()+" "+fault)
	}
	differ(&router.Common, d)
}

// portRecord returns Neutron's record of one of the router's ports, or nil.
func (r *routerJoin) portRecord(id api.ID) *api.Port {
	if tree := r.router.Asked; tree != nil {
		for _, ports := range [][]api.Port{tree.GatewayPorts, tree.InterfacePorts} {
			if i := slices.IndexFunc(ports, func(port api.Port) bool { return port.ID == id }); i >= 0 {
				return &ports[i]
			}
		}
	}
	return nil
}
