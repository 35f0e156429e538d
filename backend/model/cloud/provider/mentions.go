package provider

import (
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

// Mentions is what a load balancer's row refers to inside its strings.
type Mentions struct {
	// Owner is the id that the load balancer goes by: Octavia's, or else the row's.
	Owner                             api.ID
	Networks, Routers, Subnets, Ports []api.ID
	Addresses                         []netip.Addr
}

// MentionsOf parses a row.
func MentionsOf(raw *row.LoadBalancer) Mentions {
	parsed := Parse(raw)
	mentions := Mentions{Owner: parsed.Owner, Networks: parsed.Networks, Routers: parsed.Routers}
	for _, vip := range parsed.VIPs {
		mentions.Ports, mentions.Addresses = append(mentions.Ports, vip.Port), append(mentions.Addresses, vip.Address)
	}
	for _, pool := range parsed.Pools {
		for _, member := range pool.Members {
			mentions.Subnets, mentions.Addresses = append(mentions.Subnets, member.Subnet), append(mentions.Addresses, member.Address.Addr())
		}
	}
	for _, value := range raw.Mappings {
		target, _ := ParseMapping(value)
		mentions.Ports = append(mentions.Ports, target.Port)
	}
	return mentions
}
