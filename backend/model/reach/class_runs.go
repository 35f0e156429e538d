package reach

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

// appendShares asks the walk's question for each of some addresses, as the source or as the destination. It appends one share for each
// outcome, in the order of their lowest addresses.
func (w *walk) appendShares(shares Shares, addresses ranges, classSide side) Shares {
	var gathered []ranges // for each new share
	places := map[outcome]int{}
	start := len(shares)
	for w.class.ask(addresses); len(w.class.left) > 0; {
		share := w.runClass(classSide)
		taken := w.class.take()
		if len(shares) == start && len(w.class.left) == 0 {
			share.setAddresses(w.scratch.sets.of(taken))
			return append(shares, share)
		}
		key := outcome{share.Verdict, share.Cause.key(), share.Doubt.key()}
		i, known := places[key]
		if !known {
			i, places[key] = len(gathered), len(gathered)
			shares, gathered = append(shares, share), append(gathered, nil)
		}
		gathered[i] = append(gathered[i], taken...)
		shares[start+i].selective = shares[start+i].selective || share.selective
	}
	for i, addresses := range gathered {
		shares[start+i].setAddresses(w.scratch.sets.of(addresses))
	}
	return shares
}

// runClass walks for the lowest address that is left. The share has no addresses yet.
func (w *walk) runClass(classSide side) Share {
	first := w.class.start()
	if classSide == source {
		w.question.Source = first
	} else {
		w.question.To = netip.AddrPortFrom(first, w.question.To.Port())
	}
	path := w.run(classSide)
	if w.gaveUp != nil {
		w.class.start() // the answer holds for all that are left
	}
	share := Share{From: w.question.From, Verdict: path.Verdict, Cause: path.cause(), selective: w.selective}
	if share.Verdict == Partial && !w.arrived {
		share.Verdict = Unknown // a partial share counts as admitted, and this one may not be
	}
	if share.Verdict == Unknown {
		share.Doubt = w.doubt
	}
	return share
}

func (s *Share) setAddresses(addresses *netipx.IPSet) {
	s.Addresses = addresses
	for _, cause := range [...]*Cause{s.Cause, s.Doubt} {
		if cause != nil {
			cause.among = addresses
		}
	}
}

// outcome is equal for the runs that belong in one share.
type outcome struct {
	verdict      Verdict
	cause, doubt causeKey
}

// causeKey is a cause without the address that stands for its class.
type causeKey struct {
	reason        Reason
	leg           Leg
	object, other api.ID
	packet        Packet
	classSide     side
	address       netip.Addr
	row           row.UUID
	rule          *Rule
	route         *Route
	detail        string
}

func (c *Cause) key() causeKey {
	if c == nil {
		return causeKey{}
	}
	key := causeKey{c.Reason, c.Leg, c.Object.ID, c.Other.ID, c.Packet, c.classSide, c.Address, c.Row, c.Rule, c.Route, c.Detail}
	if h := (header{Packet: c.Packet}); c.classSide != neither {
		key.packet = h.with(c.classSide, netip.Addr{}).Packet
		if c.Address == h.address(c.classSide) {
			key.address = netip.Addr{}
		}
	}
	return key
}

// cause returns that of the first branch that is dropped, or else of the first that is unknown.
func (p *Path) cause() *Cause {
	if p.Then != nil {
		return p.Then.cause()
	}
	if i := slices.IndexFunc(p.Forks, func(fork *Path) bool { return fork.Verdict == Dropped || fork.Verdict == Partial }); i >= 0 {
		return p.Forks[i].cause()
	}
	if i := slices.IndexFunc(p.Forks, func(fork *Path) bool { return fork.Verdict == Unknown }); i >= 0 {
		return p.Forks[i].cause()
	}
	return p.Cause
}

// For returns a share's cause as it is for some of the share's addresses, so that its cure lets in no others.
func (c *Cause) For(addresses *netipx.IPSet) *Cause {
	ranges := addresses.Ranges()
	if c.among == nil || c.classSide == neither || len(ranges) == 0 {
		return c
	}
	narrowed, was := *c, header{Packet: c.Packet}
	narrowed.among, narrowed.Packet = addresses, was.with(c.classSide, ranges[0].From()).Packet
	if c.Address == was.address(c.classSide) {
		narrowed.Address = ranges[0].From()
	}
	return &narrowed
}
