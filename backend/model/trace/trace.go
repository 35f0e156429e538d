// Package trace turns an operator's words for the two ends of a connection into a question, and has it answered. It is pure.
package trace

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// Words are the ends of a trace as they were typed. Via may be empty.
type Words struct{ From, To, Via string }

// Trace is an answered question.
type Trace struct {
	*reach.Result
	// From and To are what the words named. An end that is only an address has the zero Ref.
	From, To cloud.Ref
	// Network is where it starts.
	Network cloud.Ref
	// Cloud is the snapshot that was asked.
	Cloud *cloud.Snapshot
	// Report is the verdict on that snapshot, which explains the path's ends. Whoever has one sets it.
	Report *check.Report
	// Unread is why some of its Records could not be read, so that the answer is OVN's alone.
	Unread error
	// OnHosts is what the hosts' flows do on each way, by the stretch in which its request ends. Compare sets it.
	OnHosts map[*reach.Path]*OnHosts

	differences differences
}

// Explain returns the finding that is to blame for one of the trace's causes, or nil.
func (t *Trace) Explain(cause *reach.Cause) *check.Explanation {
	if t.Report == nil || cause.Reason == reach.FlowsDiffer {
		return nil
	}
	return t.Report.Explain(cause)
}

// end is something that a word may name.
type end struct {
	cloud.Ref
	network   api.ID
	addresses []netip.Addr
	// hasGuest is false for a VIP or a router's port, and any server on its subnet stands in for it.
	hasGuest bool
	outside  bool
	// goal is where a packet for it should end.
	goal reach.Ref
}

type resolver struct {
	*cloud.Snapshot
	view        reach.Cloud
	differences differences
}

// Ask resolves the words, and traces the connection.
func Ask(snapshot *cloud.Snapshot, words Words) (*Trace, error) {
	r := resolver{Snapshot: snapshot, view: snapshot.View(), differences: differencesOf(snapshot)}
	target, err := ParseTarget(words.To)
	if target.Host != words.To && r.NamesLoaded() && len(r.PortsNamed(text.Name(words.To))) > 0 {
		target, err = Target{Host: words.To, Protocol: reach.ICMP}, nil // a name may hold a colon or a slash
	}
	if err != nil {
		return nil, err
	}
	from, err := r.origin(words)
	if err != nil {
		return nil, err
	}
	to, err := r.destination(target.Host, from)
	if err != nil {
		return nil, err
	}
	floatingIPs := r.floatingIPs(from, to)
	source, address, err := pickAddresses(from, to, floatingIPs)
	if err != nil {
		return nil, err
	}
	if home := r.Network(to.network); slices.Contains(floatingIPs, address) || (home != nil && home.LeadsOut() && len(r.RoutersOn(home.ID)) == 0) {
		to.goal = reach.Ref{} // the address is no other tenant's, and the way to it may lead outside
	}
	question := reach.Question{
		From: reach.Origin{Network: from.network, Outside: from.outside}, Source: source,
		To: netip.AddrPortFrom(address, target.Port), Protocol: target.Protocol, Goal: to.goal,
	}
	switch {
	case from.outside:
		question.From, err = r.outsideOrigin(from, to, address)
		if err != nil {
			return nil, err
		}
	case from.hasGuest:
		question.From.Port = from.ID
	}
	if from.hasGuest && source == address {
		return nil, fmt.Errorf("both ends are %s, and such a packet never leaves the server", address)
	}
	result := reach.TraceDoubting(r.view, question, func(hop reach.Hop) reach.Doubt { return r.doubtAt(hop, from) })
	trace := &Trace{Result: result, From: from.Ref, To: to.Ref, Cloud: snapshot, differences: r.differences}
	if network := r.Network(question.From.Network); network != nil {
		trace.Network = network.Ref
	}
	return trace, nil
}

// pickAddresses picks an address of each end, of one family. A floating IP comes before the fixed ones.
func pickAddresses(from, to end, floatingIPs []netip.Addr) (source, destination netip.Addr, err error) {
	for _, e := range []end{from, to} {
		if len(e.addresses) == 0 {
			return source, destination, fmt.Errorf("%s has no address that OVN knows; give an address instead", e)
		}
	}
	for _, destination := range slices.Concat(floatingIPs, to.addresses) {
		if i := slices.IndexFunc(from.addresses, func(a netip.Addr) bool { return a.Is6() == destination.Is6() }); i >= 0 {
			return from.addresses[i], destination, nil
		}
	}
	return source, destination, fmt.Errorf("the address families are mixed: %s is %s, and %s is %s; give two ends of one family",
		from, family(from.addresses[0]), to, family(to.addresses[0]))
}

func family(address netip.Addr) string {
	if address.Is6() {
		return "IPv6"
	}
	return "IPv4"
}

func (e end) String() string {
	if e.ID == "" {
		return e.addresses[0].String()
	}
	return reach.Ref{Kind: reach.Kind(e.Kind), ID: e.ID, Name: e.Name}.String()
}

// origin resolves FROM. An outside end has no network yet, unless Via names it.
func (r resolver) origin(words Words) (end, error) {
	var via *cloud.Network
	if words.Via != "" {
		var err error
		via, err = r.findNetwork(words.Via)
		if err != nil {
			return end{}, err
		}
	}
	address, isAddress := parseAddress(words.From)
	var ends []end
	switch {
	case isAddress && !usable(address):
		return end{}, fmt.Errorf("%s is not a unicast address that a router would forward", address)
	case isAddress:
		ends = r.endsAt(address)
	default:
		ends = r.endsNamed(words.From)
		if len(ends) == 0 {
			return end{}, &NotFoundError{words.From}
		}
	}
	if via != nil {
		ends = slices.DeleteFunc(ends, func(e end) bool { return e.network != via.ID })
	}
	switch {
	case len(ends) > 0:
		return r.single(words.From, ends, "give the id, or the network with --via")
	case !isAddress:
		return end{}, fmt.Errorf("%q is not on network %s; leave --via out", words.From, via.Name)
	case via != nil:
		return end{network: via.ID, addresses: []netip.Addr{address}, outside: via.LeadsOut()}, nil
	}
	if inside := r.networksWhere(func(n *cloud.Network) bool { return !n.LeadsOut() && hasSubnetFor(n, address) }); len(inside) > 0 {
		return end{}, fmt.Errorf("no port has %s, which is in a subnet of %s; to trace from it anyway, name its network with --via", address, names(inside))
	}
	return end{addresses: []netip.Addr{address}, outside: true}, nil
}

// destination resolves TO from the origin's place. An address is left to the walk.
func (r resolver) destination(word string, from end) (end, error) {
	if address, is := parseAddress(word); is {
		if !usable(address) {
			return end{}, fmt.Errorf("%s is not a unicast address that a router would forward", address)
		}
		return end{addresses: []netip.Addr{address}}, nil
	}
	ends := r.endsNamed(word)
	if len(ends) == 0 {
		return end{}, &NotFoundError{word}
	}
	near := slices.DeleteFunc(slices.Clone(ends), func(e end) bool { return !r.near(from, e) })
	if len(near) > 0 {
		ends = near
	}
	return r.single(word, ends, "give the id or the address")
}

// near reports whether two ends share a network or a router.
func (r resolver) near(from, to end) bool {
	if from.outside {
		return false
	}
	routers := r.RoutersOn(from.network)
	return from.network == to.network || slices.ContainsFunc(r.RoutersOn(to.network), func(router *cloud.Router) bool { return slices.Contains(routers, router) })
}

// floatingIPs returns the floating IPs of a named end, if the origin is too far away for its fixed ones.
func (r resolver) floatingIPs(from, to end) (addresses []netip.Addr) {
	if to.ID == "" || r.near(from, to) {
		return nil
	}
	if lb := r.Balancer(to.ID); lb != nil {
		for _, vip := range lb.VIPs {
			if vip.Role == cloud.FloatingVIP {
				addresses = append(addresses, vip.Address)
			}
		}
	}
	for _, router := range r.RoutersOn(to.network) {
		for _, ip := range router.FloatingIPs {
			if slices.Contains(to.addresses, ip.Fixed) {
				addresses = append(addresses, ip.Address)
			}
		}
		for _, nat := range router.Lacks {
			if nat.Type == reach.FloatingIP && slices.Contains(to.addresses, nat.Logical.Addr()) {
				addresses = append(addresses, nat.External)
			}
		}
	}
	return addresses
}

// single returns the one end, or an error that lists the candidates.
func (r resolver) single(word string, ends []end, cure string) (end, error) {
	if len(ends) == 1 {
		return ends[0], nil
	}
	const most = 10
	message := fmt.Sprintf("%q is ambiguous; %s:", word, cure)
	for _, e := range ends[:min(len(ends), most)] {
		network := text.Name(e.network)
		if found := r.Network(e.network); found != nil {
			network = cmp.Or(found.Name, network)
		}
		message += fmt.Sprintf("\n  %s  %s, %s on %s", text.Name(e.ID), e, text.List(e.addresses), network)
	}
	if len(ends) > most {
		message += fmt.Sprintf("\n  and %d more", len(ends)-most)
	}
	return end{}, errors.New(message)
}
