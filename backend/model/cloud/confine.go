package cloud

import (
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

// Confine leaves every load balancer and router but these out of the snapshots. It is for a builder that is given only
// their rows, which would otherwise take the API's other objects to be missing in OVN.
func (b *Builder) Confine(objects map[api.ID]bool) {
	was := b.confined
	b.confined, b.changed = objects, true
	for _, kind := range []Kind{KindBalancer, KindRouter} {
		for id, n := range b.nodes[kind] {
			if was == nil || was[id] != objects[id] {
				b.mark(n)
			}
		}
	}
}

func (b *Builder) leavesOut(n *node) bool {
	return b.confined != nil && n.kind != KindNetwork && !b.confined[n.id]
}

// RouterID is the id that a router goes by: Neutron's, or else its row's.
func RouterID(raw *row.Router) api.ID { return routerID(raw) }

// Mentions is what a load balancer's row refers to inside its strings.
type Mentions struct {
	// Owner is the id that the load balancer goes by: Octavia's, or else the row's.
	Owner                             api.ID
	Networks, Routers, Subnets, Ports []api.ID
	Addresses                         []netip.Addr
}

// MentionsOf parses a row.
func MentionsOf(raw *row.LoadBalancer) Mentions {
	parsed := parseRow(raw)
	mentions := Mentions{Owner: parsed.owner, Networks: parsed.networks, Routers: parsed.routers}
	for _, vip := range parsed.vips {
		mentions.Ports, mentions.Addresses = append(mentions.Ports, vip.Port), append(mentions.Addresses, vip.Address)
	}
	for _, pool := range parsed.pools {
		for _, member := range pool.members {
			mentions.Subnets, mentions.Addresses = append(mentions.Subnets, member.subnet), append(mentions.Addresses, member.address.Addr())
		}
	}
	for _, value := range raw.Mappings {
		target, _ := parseMappingValue(value)
		mentions.Ports = append(mentions.Ports, target.Port)
	}
	return mentions
}

// IsGatewayPort reports whether a router port is an external gateway.
func IsGatewayPort(port *row.RouterPort) bool { return isGatewayPort(port) }
