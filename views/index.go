package views

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
	"ovnsight/views/widget"
)

// Index is everything that can be gone to. Making one walks the whole cloud, so do that off the update loop.
type Index struct {
	places []place
	// names lists the distinct names that may match loosely, and named the places that have each.
	names []string
	named map[string][]int32
	// Unread counts the pools whose members' names OpenStack has not been asked for.
	Unread int
}

type place struct {
	ref    cloud.Ref
	within text.Name
	health cloud.Health
	// name is in lower case. addresses has a space before and after each.
	name, addresses string
}

// NewIndex indexes a snapshot, with the greater objects first, and among them the troubled ones.
func NewIndex(snapshot *cloud.Snapshot) *Index {
	x := &Index{named: map[string][]int32{}}
	balancers := slices.SortedFunc(slices.Values(snapshot.Balancers), func(a, b *cloud.Balancer) int { return worstFirst(&a.Standing, &b.Standing) })
	routers := slices.SortedFunc(slices.Values(snapshot.Routers), func(a, b *cloud.Router) int { return worstFirst(&a.Standing, &b.Standing) })
	for _, b := range balancers {
		x.add(b.Ref(), b.ProjectName, b.Health, each(b.VIPs, func(vip cloud.VIP) string { return vip.Address.String() })...)
	}
	for _, r := range routers {
		x.add(r.Ref(), r.ProjectName, r.Health)
	}
	for _, c := range snapshot.Chassis {
		health := map[look]cloud.Health{lookGood: cloud.Good, lookBad: cloud.Down, lookUnknown: cloud.Unknown}[chassisLooks[c.State]]
		x.add(c.Ref(), "", health, strings.ToLower(string(c.Hostname)))
	}
	for _, b := range balancers {
		x.addParts(b)
	}
	for _, r := range routers {
		for _, g := range r.Gateways {
			addresses := each(g.Addresses, func(prefix netip.Prefix) string { return prefix.Addr().String() })
			x.add(g.Ref, r.Name, g.Health, append(addresses, each(g.Sessions, func(s *cloud.Session) string { return string(s.Name) })...)...)
		}
	}
	return x
}

func (x *Index) addParts(b *cloud.Balancer) {
	for _, l := range b.Listeners {
		x.add(l.Ref, b.Name, l.Health, each(b.VIPs, func(vip cloud.VIP) string { return netip.AddrPortFrom(vip.Address, l.Port).String() })...)
	}
	for _, pool := range b.Pools {
		x.add(pool.Ref, b.Name, cloud.Idle)
		if pool.Asked != nil && len(pool.Asked.Members) > 0 && !b.Asked.Detailed {
			x.Unread++
		}
		within := b.Name + " " + widget.Crumb + " " + pool.Name
		for _, m := range pool.Members {
			health := [...]cloud.Health{cloud.Unsure: cloud.Unknown, cloud.Yes: cloud.Good, cloud.No: cloud.Down}[m.Traffic]
			if !m.Wanted {
				health = cloud.Idle
			}
			x.add(m.Ref, within, health, m.Address.String(), m.Address.Addr().String())
		}
	}
}

func (x *Index) add(ref cloud.Ref, within text.Name, health cloud.Health, addresses ...string) {
	name := strings.ToLower(string(ref.Name))
	if widget.LooksLikeName(name) && (ref.Kind == cloud.KindChassis || !strings.HasPrefix(string(ref.ID), name)) {
		if x.named[name] == nil {
			x.names = append(x.names, name)
		}
		x.named[name] = append(x.named[name], int32(len(x.places)))
	}
	x.places = append(x.places, place{ref, within, health, name, " " + strings.Join(addresses, " ") + " "})
}

// search returns the best places: whole matches, then beginnings, then parts, then similar names.
func (x *Index) search(query string) []*place {
	const most, shortestID = 50, 4
	query = strings.ToLower(strings.TrimSpace(query))
	start, whole := " "+query, " "+query+" "
	mayBeID := len(query) >= shortestID && strings.Trim(query, "0123456789abcdef-") == ""
	var ranks [3][]*place
	for i := 0; i < len(x.places) && len(ranks[0]) < most; i++ {
		p := &x.places[i]
		if !strings.Contains(p.name, query) && !strings.Contains(p.addresses, query) && (!mayBeID || !strings.Contains(string(p.ref.ID), query)) {
			continue
		}
		rank := 2
		switch {
		case query == "" || p.name == query || strings.Contains(p.addresses, whole):
			rank = 0
		case strings.HasPrefix(p.name, query) || strings.Contains(p.addresses, start) || (mayBeID && strings.HasPrefix(string(p.ref.ID), query)):
			rank = 1
		}
		if len(ranks[rank]) < most {
			ranks[rank] = append(ranks[rank], p)
		}
	}
	found := slices.Concat(ranks[:]...)
	if len(found) >= most || !widget.LooksLikeName(query) {
		return found[:min(len(found), most)]
	}
	for _, match := range fuzzy.Find(query, x.names) {
		for _, at := range x.named[match.Str] {
			if len(found) == most {
				return found
			}
			if p := &x.places[at]; !slices.Contains(found, p) {
				found = append(found, p)
			}
		}
	}
	return found
}
