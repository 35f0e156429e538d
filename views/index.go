package views

import (
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/find"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// Index is everything that can be gone to. Making one walks the whole cloud, so do that off the update loop.
type Index struct {
	places []place
	// words holds names and addresses in lower case, and ports those of the ports, which are the last places.
	words, ports, ids haystack
	// portsNamed is whether the ports have their names.
	portsNamed bool
	// names lists the distinct names that may match loosely, and named the places that have each.
	names []string
	named map[string][]int
	// Unread counts the pools whose members' names OpenStack has not been asked for.
	Unread int
}

type place struct {
	ref     cloud.Ref
	within  text.Name
	health  cloud.Health
	address string
}

// NewIndex indexes a snapshot, with the greater objects first, and among them the troubled ones.
func NewIndex(state *check.State) *Index {
	x := &Index{named: map[string][]int{}}
	balancers := slices.SortedFunc(slices.Values(state.Balancers), func(a, b *check.Balancer) int {
		return worstFirst(&a.Status, &b.Status)
	})
	routers := slices.SortedFunc(slices.Values(state.Routers), func(a, b *check.Router) int {
		return worstFirst(&a.Status, &b.Status)
	})
	for _, b := range balancers {
		ref := b.Ref()
		ref.Name = report.BalancerName(b)
		x.add(ref, b.ProjectName, b.Health, each(b.VIPs, func(vip cloud.VIP) string { return vip.Address.String() })...)
	}
	for _, r := range routers {
		x.add(r.Ref(), r.ProjectName, r.Health)
	}
	for _, c := range state.Hosts {
		health := map[look]cloud.Health{lookGood: cloud.Good, lookBad: cloud.Down, lookUnknown: cloud.Unknown}[chassisLooks[c.State]]
		x.add(c.Ref(), "", health, strings.ToLower(c.Hostname.String()))
	}
	for _, b := range balancers {
		x.addParts(b)
	}
	for _, r := range routers {
		for _, g := range r.Gateways {
			addresses := each(g.Addresses, func(prefix netip.Prefix) string { return prefix.Addr().String() })
			x.add(g.Ref, r.Name, g.Health, append(addresses, each(g.Sessions, func(s *cloud.Session) string { return s.Name.String() })...)...)
		}
		for _, ip := range r.FloatingIPs {
			x.add(ip.Ref, r.Name, state.FloatingIPHealth(ip), ip.Address.String())
		}
		for _, route := range r.Routes {
			if route.NextHop.IsValid() && route.Session == nil {
				hop := r.Ref()
				hop.Name = text.Name("next hop of " + route.Prefix.String())
				x.addAs(&x.words, hop, r.Name, r.Health, "", route.NextHop.String())
			}
		}
	}
	for _, network := range state.Networks {
		x.add(network.Ref, "", cloud.Idle, each(network.Subnets(), netip.Prefix.String)...)
	}
	x.ports.first, x.portsNamed = len(x.places), state.NamesLoaded()
	for _, network := range state.Networks {
		for _, port := range state.PortsOn(network) {
			x.addPort(port)
		}
	}
	return x
}

func (x *Index) addParts(b *check.Balancer) {
	name := report.BalancerName(b)
	for _, l := range b.Listeners {
		x.add(l.Ref, name, l.Health, each(b.VIPs, func(vip cloud.VIP) string { return netip.AddrPortFrom(vip.Address, l.Port).String() })...)
	}
	for _, pool := range b.Pools {
		x.add(pool.Ref, name, cloud.Idle)
		if pool.Asked != nil && len(pool.Asked.Members) > 0 && !b.Asked.Detailed {
			x.Unread++
		}
		within := name + " " + widget.Crumb + " " + pool.Name
		for _, m := range pool.Members {
			x.add(m.Ref, within, report.TrafficMark(m), m.Address.String(), m.Address.Addr().String())
		}
	}
}

func (x *Index) addPort(port *cloud.Port) {
	words := each(port.Addresses, netip.Addr.String)
	for _, pair := range port.Pairs {
		words = append(words, pair.Addr().String())
	}
	if port.MAC != (reach.MAC{}) {
		words = append(words, port.MAC.String())
	}
	if port.Device != "" {
		words = append(words, strings.ToLower(port.Device.String()))
	}
	health, _ := report.PortHost(port)
	x.addAs(&x.ports, port.Ref, port.Network.Name, health, port.Name, words...)
}

func (x *Index) add(ref cloud.Ref, within text.Name, health cloud.Health, addresses ...string) {
	x.addAs(&x.words, ref, within, health, ref.Name, addresses...)
}

func (x *Index) addAs(words *haystack, ref cloud.Ref, within text.Name, health cloud.Health, called text.Name, addresses ...string) {
	name, first := strings.ToLower(called.String()), ""
	if len(addresses) > 0 {
		first = addresses[0]
	}
	if widget.LooksLikeName(name) && (ref.Kind == cloud.KindChassis || !strings.HasPrefix(string(ref.ID), name)) {
		if x.named[name] == nil {
			x.names = append(x.names, name)
		}
		x.named[name] = append(x.named[name], len(x.places))
	}
	words.add(append(addresses, name)...)
	x.ids.add(strings.ToLower(ref.ID.String()))
	x.places = append(x.places, place{ref, within, health, first})
}

// similar yields the places whose names hold the query's letters in order, the likest first.
func (x *Index) similar(query string) iter.Seq[int] {
	// Scoring is the costly part. A query that leaves more names than this needs another letter anyway.
	const mostScored = 500
	return func(yield func(int) bool) {
		var candidates []string
		for _, name := range x.names {
			if len(candidates) < mostScored && widget.HasInOrder(name, query) {
				candidates = append(candidates, name)
			}
		}
		for _, match := range fuzzy.Find(query, candidates) {
			for _, place := range x.named[match.Str] {
				if !yield(place) {
					return
				}
			}
		}
	}
}

// owners leaves out the members and next hops, which use an address but do not own it.
func (x *Index) owners(places iter.Seq[int]) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := range places {
			if found := x.places[at].ref.Kind; found != cloud.KindMember && found != cloud.KindRouter && !yield(at) {
				return
			}
		}
	}
}

// search returns the best places: whole words, then beginnings, then parts, then similar names.
// exact is whether the first is a whole word.
func (x *Index) search(query string) (found []*place, exact bool) {
	const most, shortestID = 50, 4
	take := func(places iter.Seq[int]) {
		if len(found) == most {
			return
		}
		for at := range places {
			if !slices.Contains(found, &x.places[at]) {
				found = append(found, &x.places[at])
			}
			if len(found) == most {
				return
			}
		}
	}
	query = strings.ToLower(strings.TrimSpace(query))
	if endpoint := cloud.Endpoint(query); endpoint.Port() != 0 {
		query = endpoint.String()
	} else if endpoint.IsValid() && !strings.HasSuffix(query, ":") && strings.HasPrefix(query, "[") == strings.HasSuffix(query, "]") {
		query = endpoint.Addr().String()
	}
	if mac, is := find.MAC(query); is {
		query = mac.String()
	}
	holding, ports := x.words.narrowedTo(query), x.ports.narrowedTo(query)
	if whole := fence + query + fence; query != "" {
		// A server's address leads to its port, which lists the members that use it. Its name leads to the member.
		if _, err := netip.ParseAddr(query); err == nil {
			take(x.owners(holding(whole)))
			take(ports(whole))
		}
		take(holding(whole))
		take(ports(whole))
	}
	exact = len(found) > 0
	for _, needle := range []string{fence + query, query} {
		take(holding(needle))
		take(ports(needle))
	}
	if len(query) >= shortestID && !strings.ContainsAny(query, ".:") {
		take(x.ids.holding(query))
	}
	if widget.LooksLikeName(query) {
		take(x.similar(query))
	}
	return found, exact
}
