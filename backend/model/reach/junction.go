package reach

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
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
	uncertain      bool
	guessed        bool
	chassis        text.Name
	detour         *detour
	balanced       *balancing
	client, server tracking
	rewrites       *rewrite
}

// candidate is a place where ways may meet. first is the path that led to it, and shared says that another has since.
type candidate struct {
	Junction
	first  *Path
	shared bool
}

// forwardOnce is chooseWays for a packet that another of several equal routes may bring to the same router.
func (w *walk) forwardOnce(pkt *packetState, v visit, nat *NAT) {
	key := arrival{
		split: pkt.split, router: v.router.ID, table: v.in.RouteTable, tunnelled: v.from.Physnet == "", header: pkt.header, leg: pkt.leg,
		uncertain: pkt.doubt != nil, guessed: pkt.guessed, chassis: pkt.on.Chassis, detour: pkt.detour,
		balanced: pkt.balanced, client: pkt.client, server: pkt.server, rewrites: pkt.rewrites,
	}
	if len(v.router.Policies) > 0 {
		key.port = v.in.Name
	}
	rest := w.arrivals[key]
	if rest != nil {
		rest.shared = true
	} else {
		rest = &candidate{Junction: Junction{Router: v.router.ref()}, first: pkt.path}
		onward := *pkt
		onward.path = &rest.Path
		w.chooseWays(&onward, v, nat)
		// It is noted only now, so that a packet that comes back to the router goes on, and is found to be in a loop.
		remember(&w.arrivals, key, rest)
		w.candidates = append(w.candidates, rest)
	}
	pkt.path.Then, pkt.path.Verdict = &rest.Junction, rest.Verdict
}

// listJunctions lists the shared candidates under the path where the ways split, and appends each of the others to the
// one path that leads to it. The candidates come in the order in which they were finished: the farthest first.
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
