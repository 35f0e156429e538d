package views

import (
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// Index is everything that can be gone to. Making one walks the whole cloud, so do that off the update loop.
type Index struct {
	places []place
	// words holds names and addresses, in lower case.
	words, ids haystack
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
func NewIndex(snapshot *cloud.Snapshot) *Index {
	x := &Index{named: map[string][]int{}}
	balancers := slices.SortedFunc(slices.Values(snapshot.Balancers), func(a, b *cloud.Balancer) int {
		return worstFirst(&a.Standing, &b.Standing)
	})
	routers := slices.SortedFunc(slices.Values(snapshot.Routers), func(a, b *cloud.Router) int {
		return worstFirst(&a.Standing, &b.Standing)
	})
	for _, b := range balancers {
		ref := b.Ref()
		ref.Name = report.BalancerName(b)
		x.add(ref, b.ProjectName, b.Health, each(b.VIPs, func(vip cloud.VIP) string { return vip.Address.String() })...)
	}
	for _, r := range routers {
		x.add(r.Ref(), r.ProjectName, r.Health)
	}
	for _, c := range snapshot.Chassis {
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
	}
	return x
}

func (x *Index) addParts(b *cloud.Balancer) {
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
			health := [...]cloud.Health{cloud.Unsure: cloud.Unknown, cloud.Yes: cloud.Good, cloud.No: cloud.Down}[m.Traffic]
			if !m.Wanted {
				health = cloud.Idle
			}
			x.add(m.Ref, within, health, m.Address.String(), m.Address.Addr().String())
		}
	}
}

func (x *Index) add(ref cloud.Ref, within text.Name, health cloud.Health, addresses ...string) {
	name, first := strings.ToLower(ref.Name.String()), ""
	if len(addresses) > 0 {
		first = addresses[0]
	}
	if widget.LooksLikeName(name) && (ref.Kind == cloud.KindChassis || !strings.HasPrefix(string(ref.ID), name)) {
		if x.named[name] == nil {
			x.names = append(x.names, name)
		}
		x.named[name] = append(x.named[name], len(x.places))
	}
	x.words.add(append(addresses, name)...)
	x.ids.add(strings.ToLower(ref.ID.String()))
	x.places = append(x.places, place{ref, within, health, first})
}

// haystack holds the words of every place in one string, which is many times faster to search than each by itself.
type haystack struct {
	text strings.Builder
	ends []int
}

// fence stands before and after each word. Cleaned text never holds it.
const fence = "\n"

func (h *haystack) add(words ...string) {
	h.text.WriteString(fence + strings.Join(words, fence) + fence)
	h.ends = append(h.ends, h.text.Len())
}

// holding yields the places whose words hold the needle.
func (h *haystack) holding(needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		all := h.text.String()
		for from := 0; from < len(all); {
			at := strings.Index(all[from:], needle)
			if at < 0 {
				return
			}
			place, _ := slices.BinarySearch(h.ends, from+at+1)
			if !yield(place) {
				return
			}
			from = h.ends[place]
		}
	}
}

// narrowedTo is holding, for needles that contain the query. A rare query costs one pass, however many needles follow.
func (h *haystack) narrowedTo(query string) func(needle string) iter.Seq[int] {
	const few = 1000
	var places []int
	for place := range h.holding(query) {
		if places = append(places, place); len(places) > few {
			return h.holding
		}
	}
	return func(needle string) iter.Seq[int] {
		return slices.Values(slices.DeleteFunc(slices.Clone(places), func(place int) bool { return !strings.Contains(h.words(place), needle) }))
	}
}

func (h *haystack) words(place int) string {
	from := 0
	if place > 0 {
		from = h.ends[place-1]
	}
	return h.text.String()[from:h.ends[place]]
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
	if address, err := netip.ParseAddr(query); err == nil && !strings.HasSuffix(query, ":") {
		query = address.String()
	}
	holding := x.words.narrowedTo(query)
	if query != "" {
		take(holding(fence + query + fence))
	}
	exact = len(found) > 0
	take(holding(fence + query))
	take(holding(query))
	if len(query) >= shortestID && !strings.ContainsAny(query, ".:") {
		take(x.ids.holding(query))
	}
	if widget.LooksLikeName(query) {
		take(x.similar(query))
	}
	return found, exact
}
