package paths

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// Listener is one address and port of a load balancer, traced before and after.
type Listener struct {
	what *WhatIf
	// Label names it: "TCP 80 of shop", and the address if that is not the main VIP.
	Label         string
	service       reach.Service
	before, after reach.Audience
	// served and serves list the backends that get connections, before and after.
	served, serves []netip.AddrPort
}

// Listeners traces every listener that a load balancer has, or would have.
func (w *WhatIf) Listeners(name text.Name, vips []cloud.VIP) []Listener {
	if len(vips) == 0 {
		return nil
	}
	served, serves := backends(w.Now, vips), backends(w, vips)
	services := slices.AppendSeq(slices.Collect(maps.Keys(served)), maps.Keys(serves))
	slices.SortFunc(services, func(a, b reach.Service) int {
		return cmp.Or(cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Address.Port(), b.Address.Port()), a.Address.Compare(b.Address))
	})
	var listeners []Listener
	for _, service := range slices.Compact(services) {
		l := Listener{what: w, service: service, served: served[service], serves: serves[service]}
		l.Label = label(name, vips, service)
		if len(l.served) > 0 {
			l.before = reach.Clients(w.Now, service)
		}
		if len(l.serves) > 0 {
			l.after = reach.Clients(w, service)
		}
		listeners = append(listeners, l)
	}
	return listeners
}

func label(balancer text.Name, vips []cloud.VIP, service reach.Service) string {
	words := fmt.Sprintf("%s of %s", service.Protocol.Title(service.Address.Port()), balancer)
	if address := service.Address.Addr(); address != vips[0].Address {
		words += " at " + address.String()
	}
	return words
}

// backends lists, for each service, the backends that northd would use.
func backends(c reach.Cloud, vips []cloud.VIP) map[reach.Service][]netip.AddrPort {
	used := map[reach.Service][]netip.AddrPort{}
	for _, balancer := range c.BalancersOf(vips[0].Port) {
		for _, frontend := range balancer.Frontends {
			at := slices.IndexFunc(vips, func(vip cloud.VIP) bool { return vip.Address == frontend.Address.Addr() })
			for _, backend := range frontend.Backends {
				leftOut := frontend.Monitored && slices.Contains([]reach.Probe{reach.ProbeOffline, reach.ProbeUnmapped}, c.Probe(balancer, backend))
				if at >= 0 && !leftOut {
					service := reach.Service{Network: vips[at].Network, Address: frontend.Address, Protocol: balancer.Protocol}
					used[service] = append(used[service], backend.Address)
				}
			}
		}
	}
	return used
}

// Paths says who loses or gains a path to the listener.
func (l Listener) Paths() []plan.Path { return l.what.toService(l.Label, compare(l.before, l.after)) }

// Stranded is a set of clients that would be sent to a member that they cannot reach.
type Stranded struct {
	Clients string
	Member  netip.AddrPort
	// Causes has one for each prefix of the clients, so that their cures let in no one else.
	Causes []*reach.Cause
}

// Stranded lists the clients that are served today and would be sent to a member that they cannot reach. It passes over
// those that are sent to that server today and cannot reach it either, since they are no worse off.
func (l Listener) Stranded() []Stranded {
	cutOff := slices.ContainsFunc(compare(l.before, l.after), func(s shift) bool { return s.effect == plan.Loses })
	var stranded []Stranded
	for _, member := range l.serves {
		if len(l.before) == 0 || (slices.Contains(l.served, member) && !cutOff) {
			continue
		}
		for _, share := range l.only(l.what, member) {
			if share.Verdict != reach.Dropped && share.Verdict != reach.Partial {
				continue
			}
			hurt := both(share.Addresses, having(l.before, share.From, notDropped...))
			if today, sent := l.toServer(member.Addr()); sent && share.Verdict == reach.Dropped {
				hurt = both(hurt, having(today, share.From, notDropped...))
			} else if sent {
				hurt = both(hurt, having(today, share.From, open...))
			} else if share.Verdict == reach.Partial {
				hurt = both(hurt, having(l.before, share.From, open...))
			}
			if !empty(hurt) {
				stranded = append(stranded, Stranded{l.what.clients(share.From, hurt), member, causesFor(share.Cause, hurt)})
			}
		}
	}
	return stranded
}

func causesFor(cause *reach.Cause, clients *netipx.IPSet) []*reach.Cause {
	// More than these come from a wide rule with holes, such as one for everyone outside.
	const mostPrefixes = 8
	prefixes := clients.Prefixes()
	if len(prefixes) > mostPrefixes {
		return []*reach.Cause{cause.For(clients)}
	}
	var causes []*reach.Cause
	for _, prefix := range prefixes {
		var builder netipx.IPSetBuilder
		builder.AddPrefix(prefix)
		causes = append(causes, cause.For(built(&builder)))
	}
	return causes
}

// toServer traces the backends that a server has today.
func (l Listener) toServer(server netip.Addr) (audience reach.Audience, sent bool) {
	for _, member := range l.served {
		if member.Addr() == server {
			audience, sent = append(audience, l.only(l.what.Now, member)...), true
		}
	}
	return audience, sent
}

func (l Listener) only(c reach.Cloud, member netip.AddrPort) reach.Audience {
	service := l.service
	service.Backend = member
	return reach.Clients(c, service)
}

// Closed returns why no client could use a listener that the edit opens, or nil.
func (l Listener) Closed() *reach.Cause {
	if len(l.served) == 0 && l.after.Open() == reach.Dropped {
		return l.after[0].Cause
	}
	return nil
}

// Unknown returns why nothing shows that clients can reach the members that the edit brings in, or nil.
func (l Listener) Unknown() *reach.Cause {
	if !slices.ContainsFunc(l.serves, func(member netip.AddrPort) bool { return !slices.Contains(l.served, member) }) {
		return nil
	}
	if i := slices.IndexFunc(l.after, func(share reach.Share) bool { return share.Verdict == reach.Unknown }); i >= 0 {
		return l.after[i].Cause
	}
	return nil
}
