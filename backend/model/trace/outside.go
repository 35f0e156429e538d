package trace

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

func (r resolver) findNetwork(word string) (*cloud.Network, error) {
	candidates := make([]cloud.Candidate[*cloud.Network], len(r.Networks))
	for i, network := range r.Networks {
		candidates[i] = cloud.Candidate[*cloud.Network]{Value: network, ID: network.ID, Names: []text.Name{network.Name}}
	}
	return cloud.Pick("network", word, candidates)
}

func (r resolver) networksWhere(wanted func(*cloud.Network) bool) (networks []*cloud.Network) {
	for _, network := range r.Networks {
		if wanted(network) {
			networks = append(networks, network)
		}
	}
	return networks
}

func hasSubnetFor(network *cloud.Network, address netip.Addr) bool {
	return covers(network.Subnets(), address)
}

func covers(subnets []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(subnets, func(subnet netip.Prefix) bool { return subnet.Contains(address) })
}

func names(networks []*cloud.Network) string {
	list := make([]text.Name, len(networks))
	for i, network := range networks {
		list[i] = network.Name
	}
	slices.Sort(list)
	return text.List(list)
}

// outsideOrigin finds the network by which an outside client's packet comes in, and the router that it is routed to.
func (r resolver) outsideOrigin(from, to end, address netip.Addr) (reach.Origin, error) {
	networks := []*cloud.Network{r.Network(from.network)}
	if from.network == "" {
		networks = r.networksWhere((*cloud.Network).LeadsOut)
		// Each test narrows the choice, unless no network passes it.
		for _, fits := range []func(*cloud.Network) bool{
			func(n *cloud.Network) bool {
				return hasSubnetFor(n, address) || len(r.view.PortsAt(n.ID, address))+len(r.view.GatewaysAt(n.ID, address)) > 0
			},
			func(n *cloud.Network) bool { return len(r.routersTo(n.ID, to, address)) > 0 },
			func(n *cloud.Network) bool { return hasSubnetFor(n, from.addresses[0]) },
		} {
			if fitting := slices.DeleteFunc(slices.Clone(networks), func(n *cloud.Network) bool { return !fits(n) }); len(networks) > 1 && len(fitting) > 0 {
				networks = fitting
			}
		}
	}
	switch len(networks) {
	case 0:
		return reach.Origin{}, errors.New("no port has " + from.String() + ", and no network leads outside; name its network with --via")
	case 1:
	default:
		return reach.Origin{}, fmt.Errorf("no port has %s, and from outside it could come in by %s; name one with --via", from, names(networks))
	}
	origin := reach.Origin{Network: networks[0].ID, Outside: true}
	switch routers := r.routersTo(origin.Network, to, address); {
	case len(routers) == 1:
		origin.Router = routers[0].ID
	case len(routers) > 1 && !hasSubnetFor(networks[0], address):
		return origin, fmt.Errorf("%s on %s lead to %s; give the port's or load balancer's name or id, or its floating IP",
			text.Count(len(routers), "router"), networks[0].Name, address)
	}
	return origin, nil
}

// routersTo lists the routers that have a gateway on a network, and an interface on the destination's subnet.
func (r resolver) routersTo(network api.ID, to end, address netip.Addr) (found []*cloud.Router) {
	if hasSubnetFor(r.Network(network), address) {
		return nil
	}
	routers := r.Routers
	if to.network != "" {
		routers = r.RoutersOn(to.network)
	}
	for _, router := range routers {
		if slices.ContainsFunc(router.Interfaces, func(inside cloud.Interface) bool { return covers(inside.Addresses, address) }) &&
			slices.ContainsFunc(r.view.Router(router.ID).Ports, func(port *reach.RouterPort) bool { return port.Gateway && port.Network == network }) {
			found = append(found, router)
		}
	}
	return found
}
