package service

import (
	"net/netip"

	"go4.org/netipx"
)

// Both returns the addresses that are in both sets.
func Both(a, b *netipx.IPSet) *netipx.IPSet { return combine(a, b, (*netipx.IPSetBuilder).Intersect) }

// Except returns the addresses of a that are not in b.
func Except(a, b *netipx.IPSet) *netipx.IPSet { return combine(a, b, (*netipx.IPSetBuilder).RemoveSet) }

func combine(a, b *netipx.IPSet, operation func(*netipx.IPSetBuilder, *netipx.IPSet)) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	builder.AddSet(a)
	operation(&builder, b)
	set, _ := builder.IPSet() // it fails only for invalid input
	return set
}

// Empty reports whether a set has no address.
func Empty(set *netipx.IPSet) bool { return len(set.Ranges()) == 0 }

// SetOf returns the addresses of some prefixes.
func SetOf(prefixes ...netip.Prefix) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	for _, prefix := range prefixes {
		builder.AddPrefix(prefix.Masked())
	}
	set, _ := builder.IPSet() // it fails only for invalid input
	return set
}
