package reach

import (
	"slices"

	"ovnsight/backend/model/api"
)

// Junction is the rest of a path from a router at which several ways meet again.
type Junction struct {
	Router Ref
	Path
}

// arrival is all that decides what becomes of a packet from a router on. Ways that arrive alike are followed once.
type arrival struct {
	split  *Path
	router api.ID
	// port is empty where it makes no difference by which one the packet came in.
	port, table string
	tunnelled   bool
	header
	leg            Leg
	doubtful       bool
	balanced       *balancing
	client, server tracking
	rewrites       *rewrite
}

// candidate is a junction that so far only the path first leads to, unless it is shared.
type candidate struct {
	Junction
	first  *Path
	shared bool
}

// forwardOnce is chooseWays for a packet that another of several equal routes may bring to the same router.
func (w *walk) forwardOnce(f *flight, v visit, nat *NAT) {
	key := arrival{
		split: f.split, router: v.router.ID, table: v.in.RouteTable, tunnelled: v.from.Physnet == "", header: f.header, leg: f.leg,
		doubtful: f.doubt != nil, balanced: f.balanced, client: f.client, server: f.server, rewrites: f.rewrites,
	}
	if len(v.router.Policies) > 0 {
		key.port = v.in.Name
	}
	rest := w.arrivals[key]
	if rest != nil {
		rest.shared = true
	} else {
		rest = &candidate{Junction: Junction{Router: v.router.ref()}, first: f.path}
		onward := *f
		onward.path = &rest.Path
		w.chooseWays(&onward, v, nat)
		// It is noted only now, so that a packet that comes back to the router goes on, and is found to be in a loop.
		remember(&w.arrivals, key, rest)
		w.candidates = append(w.candidates, rest)
	}
	f.path.Then, f.path.Verdict = &rest.Junction, rest.Verdict
}

// listJunctions gives the path at which equal routes first split those candidates that several ways lead to. Each of the
// others becomes part of its one way. They come in the order in which they were finished: the farthest first.
func listJunctions(split *Path, candidates []*candidate) {
	for _, c := range candidates {
		if c.shared {
			split.Junctions = append(split.Junctions, &c.Junction)
		} else {
			c.Hops = slices.Concat(c.first.Hops, c.Hops)
			*c.first = c.Path
		}
	}
	slices.Reverse(split.Junctions)
}
