package service

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
)

// Excuse says whether someone meant a service to be dead.
type Excuse uint8

// The excuses.
const (
	NoExcuse   Excuse = iota
	MayBeMeant        // a choice would look the same, and nothing shows that one was made
	Meant
)

// Outage is a floating IP or a way out that loses connections, for whatever cause.
type Outage struct {
	Object cloud.Ref
	// Text is a clause that says what is lost.
	Text string
	// Cause is nil where no path can be followed. Evidence then says why.
	Cause    *reach.Cause
	Evidence string
	// Partial is whether only a share of its connections is lost.
	Partial bool
	Excuse  Excuse
}

// addOutage notes a share that is not delivered. open is whether others of the service get through.
func (w routerWalk) addOutage(object cloud.Ref, words string, share reach.Share, open bool) {
	o := Outage{Object: object, Text: words, Cause: share.Cause, Partial: share.Verdict == reach.Partial}
	if o.Partial {
		o.Text += " at times"
	}
	switch cause := share.Cause; cause.Reason {
	case reach.IngressBlocked, reach.EgressBlocked, reach.PortDisabled:
		o.Excuse = Meant
	case reach.PortUnbound, reach.VirtualUnclaimed:
		o.Excuse = MayBeMeant
	case reach.PolicyDrop, reach.NoRoute:
		// Only an operator writes a policy or a discard route, and a subnet need not have a gateway.
		o.Excuse = MayBeMeant
		if open && !cause.Row.IsZero() {
			o.Excuse = Meant
		}
	default:
	}
	for _, known := range slices.Backward(w.outages) {
		if known.Object != object {
			break // one object's are added together
		}
		if a, b := known.Cause, o.Cause; known.Text == o.Text && a.Reason == b.Reason && a.Object == b.Object && a.Route == b.Route && a.Row == b.Row {
			return
		}
	}
	w.outages = append(w.outages, o)
}

func lost(share reach.Share) bool {
	return (share.Verdict == reach.Dropped || share.Verdict == reach.Partial) && share.Cause.Reason.Verdict() == reach.Dropped
}

// leadsOutside tells the addresses that a default route takes from those of an extra route, many of which no one has.
func leadsOutside(share reach.Share) bool {
	const bits = 7 // no extra route is wider than a /8
	for block := range byte(1 << bits) {
		for _, address := range []netip.Addr{netip.AddrFrom4([4]byte{block << 1}), netip.AddrFrom16([16]byte{block << 1})} {
			if share.Addresses.ContainsPrefix(netip.PrefixFrom(address, bits)) {
				return true
			}
		}
	}
	return false
}

// disowned reports whether Neutron no longer has the router or the floating IP, so that no one misses it.
func disowned(r *cloud.Router, o Outage) bool {
	return slices.ContainsFunc(r.Differences, func(d cloud.Difference) bool {
		return (d.Kind == cloud.OnlyInOVN && d.Object.ID == r.ID) || (d.Kind == cloud.FloatingIPNotInAPI && d.Address.String() == string(o.Object.Name))
	})
}

// excused adds what the router's record tells. A walk does not read that.
func excused(r *cloud.Router, o Outage) Outage {
	if r.Foreign {
		o.Excuse = Meant
	}
	if o.Cause != nil && o.Cause.Reason == reach.RouterDisabled && r.Asked != nil {
		adminDown := func(port api.Port) bool { return port.ID == o.Cause.Other.ID && port.Enabled != nil && !*port.Enabled }
		if slices.ContainsFunc(r.Asked.InterfacePorts, adminDown) || slices.ContainsFunc(r.Asked.GatewayPorts, adminDown) {
			o.Excuse = Meant
		}
	}
	if cause := o.Cause; cause != nil && cause.Reason == reach.NoRoute && cause.Route == nil && cause.Object.ID == r.ID {
		inFamily := func(subnet netip.Prefix) bool { return subnet.Addr().Is6() == cause.Address.Is6() }
		// With a record, a default route that should be there is a difference, which then takes the blame.
		if r.Asked != nil || !slices.ContainsFunc(r.OwnGateways(), func(g *cloud.Gateway) bool { return slices.ContainsFunc(g.Addresses, inFamily) }) {
			o.Excuse = Meant
		}
	}
	return o
}
