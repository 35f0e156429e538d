package reach

import (
	"slices"

	"go4.org/netipx"
)

// Share is a set of addresses whose connections all have the same verdict and cause.
type Share struct {
	From Origin
	// Addresses are the clients', or for [Exits] the destinations'.
	Addresses *netipx.IPSet
	Verdict   Verdict
	// Cause is that of the first branch that is not delivered.
	Cause *Cause
	// Doubt says why the verdict is Unknown. Cause may be another: a drop on one way, while the rest cannot be seen.
	Doubt *Cause

	selective bool
}

// Shares answer a question about sets of addresses.
type Shares []Share

// Addresses returns those of the shares with one of the verdicts.
func (s Shares) Addresses(verdicts ...Verdict) *netipx.IPSet {
	var union netipx.IPSetBuilder
	added := map[*netipx.IPSet]bool{} // a pool's members mostly have the same sets
	for _, share := range s {
		if slices.Contains(verdicts, share.Verdict) && !added[share.Addresses] {
			added[share.Addresses] = true
			union.AddSet(share.Addresses)
		}
	}
	return built(&union)
}

// Admitted returns the addresses whose connections get through, always or at times.
func (s Shares) Admitted() *netipx.IPSet { return s.Addresses(Delivered, Partial) }

// Open is Delivered if anyone gets through, Dropped if no one does, and otherwise Unknown. With no share it is Unused.
func (s Shares) Open() Verdict {
	open := Unused
	for _, share := range s {
		switch {
		case share.Verdict == Delivered || share.Verdict == Partial:
			return Delivered
		case open != Unknown:
			open = share.Verdict
		}
	}
	return open
}

// Unrestricted reports whether all get through, by rules that would admit any other address too.
func (s Shares) Unrestricted() bool {
	return !slices.ContainsFunc(s, func(share Share) bool { return share.Verdict != Delivered || share.selective })
}

// Fault returns the first cause that stops all of a share's connections and is not a security group rule or an ACL, or nil.
func (s Shares) Fault() *Cause {
	for _, share := range s {
		if cause := share.Cause; share.Verdict == Dropped && !cause.Reason.Filtered() {
			return cause
		}
	}
	return nil
}

// Doubt returns why the first unknown share is unknown, or nil.
func (s Shares) Doubt() *Cause {
	for _, share := range s {
		if share.Doubt != nil {
			return share.Doubt
		}
	}
	return nil
}

// TooLarge returns the first limit that has left a share unknown, or nil.
func (s Shares) TooLarge() *Cause {
	for _, share := range s {
		if share.Doubt != nil && share.Doubt.Reason == TooLarge {
			return share.Doubt
		}
	}
	return nil
}
