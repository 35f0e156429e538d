package cloud

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// Tunnels tells whether a chassis would keep a gateway when others stop. It is for one goroutine.
//
// A chassis that shares a list with another registered one checks that it is not itself cut off: it holds the gateway
// only while its tunnel is up to another chassis of the list, or to a host with a port behind the router. With two
// gateway chassis and no such host, stopping one makes the other release everything.
type Tunnels struct {
	cloud *Snapshot
	// behind holds, for each router asked about and all that are joined to it, the hosts with ports on their networks.
	behind map[api.ID][]text.Name
	// routersOn lists the routers on each network. It is made when first needed.
	routersOn map[api.ID][]*Router
}

// Tunnels returns the tunnels that OVN watches. Keep it for several questions: the first may walk the cloud.
func (s *Snapshot) Tunnels() *Tunnels { return &Tunnels{cloud: s, behind: map[api.ID][]text.Name{}} }

// Keeps says whether holder would keep what a list places, with some chassis stopped but still registered.
// partner is the chassis whose tunnel that rests on, if it rests on one. The answer is unsure if partner's controller
// is silent, since its switch may answer or not. router is nil for a list of external ports alone.
func (t *Tunnels) Keeps(router *Router, ranks []Rank, holder text.Name, lost ...text.Name) (keeps Answer, partner text.Name) {
	var others []text.Name
	for _, rank := range ranks {
		if host := t.cloud.HostNamed(rank.Chassis); rank.Chassis != holder && host != nil && host.Raw != nil {
			others = append(others, rank.Chassis)
		}
	}
	if len(others) == 0 {
		return Yes, ""
	}
	keeps = No
	answers := func(name text.Name) bool {
		switch host := t.cloud.HostNamed(name); {
		case host == nil || name == holder || slices.Contains(lost, name) || t.cloud.TunnelBlame(holder, name) != "":
		case host.Running():
			keeps, partner = Yes, name
		case host.State == ChassisSilent && keeps == No:
			keeps, partner = Unsure, name
		}
		return keeps == Yes
	}
	if !slices.ContainsFunc(others, answers) && router != nil {
		_ = slices.ContainsFunc(t.hostsBehind(router), answers)
	}
	return keeps, partner
}

// hostsBehind follows northd's ref_chassis, for which routers that share a network, even an external one, count as one.
func (t *Tunnels) hostsBehind(start *Router) []text.Name {
	if hosts, known := t.behind[start.ID]; known {
		return hosts
	}
	if t.routersOn == nil {
		t.routersOn = map[api.ID][]*Router{}
		for _, router := range t.cloud.Routers {
			for _, p := range router.Ports {
				t.routersOn[p.Network] = append(t.routersOn[p.Network], router)
			}
		}
	}
	var hosts []text.Name
	paths := t.cloud.View()
	routers, networks := []*Router{start}, map[api.ID]bool{}
	t.behind[start.ID] = nil
	for i := 0; i < len(routers); i++ {
		for _, p := range routers[i].Ports {
			network := t.cloud.Network(p.Network)
			if network == nil || networks[p.Network] {
				continue
			}
			networks[p.Network] = true
			for _, id := range network.Raw.Ports {
				if port := t.cloud.Topology.Ports.Get(id).Raw; port != nil {
					hosts = append(hosts, paths.Host(api.ID(port.Name)).Chassis)
				}
			}
			for _, router := range t.routersOn[p.Network] {
				if _, seen := t.behind[router.ID]; !seen {
					t.behind[router.ID], routers = nil, append(routers, router)
				}
			}
		}
	}
	slices.Sort(hosts)
	hosts = slices.Clone(slices.Compact(hosts))
	for _, router := range routers {
		t.behind[router.ID] = hosts
	}
	return hosts
}
