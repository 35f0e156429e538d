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
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// Listener is one address and port of a load balancer, traced before and after.
type Listener struct {
	what *WhatIf
	// Label names it: "TCP 80 of shop", and the address if that is not the main VIP.
	Label         string
	service       service.Service
	before, after reach.Shares
	// served and serves list the backends that get connections, before and after.
	served, serves []netip.AddrPort
}

// Listeners traces every listener that a load balancer has, or would have.
func (w *WhatIf) Listeners(lb cloud.Ref, vips []cloud.VIP) []Listener {
	byTarget := map[reach.Service]*Listener{}
	listener := func(s service.Service) *Listener {
		if byTarget[s.Target] == nil {
			byTarget[s.Target] = &Listener{what: w, service: s, Label: label(lb.Name, vips, s.Target)}
		}
		return byTarget[s.Target]
	}
	for _, s := range service.OfBalancer(w.Now, lb.ID, vips) {
		if backends := s.InService(); len(backends) > 0 {
			listener(s).served, listener(s).before = backends, s.Follow(w.Now)
		}
	}
	for _, s := range service.OfBalancer(w, lb.ID, vips) {
		if backends := s.InService(); len(backends) > 0 {
			listener(s).serves, listener(s).after = backends, s.Follow(w)
		}
	}
	var listeners []Listener
	for _, target := range slices.SortedFunc(maps.Keys(byTarget), func(a, b reach.Service) int {
		return cmp.Or(cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Address.Port(), b.Address.Port()), a.Address.Compare(b.Address))
	}) {
		listeners = append(listeners, *byTarget[target])
	}
	return listeners
}

func label(balancer text.Name, vips []cloud.VIP, target reach.Service) string {
	words := fmt.Sprintf("%s of %s", target.Protocol.Title(target.Address.Port()), balancer)
	if address := target.Address.Addr(); address != vips[0].Address {
		words += " at " + address.String()
	}
	return words
}

// Paths says who loses or gains a path to the listener.
func (l Listener) Paths() []plan.Path {
	return l.what.toService(l.Label, l.service.Target, service.Compare(l.before, l.after))
}

// Misdirected is a set of clients that would be sent to a member that they cannot reach.
type Misdirected struct {
	Clients string
	Member  netip.AddrPort
	// Causes has one for each prefix of the clients, so that their cures let in no one else.
	Causes []*reach.Cause
	// Unlisted counts the prefixes past those, of a list that is too long to spell out.
	Unlisted int
}

// Misdirected lists the clients that are served today and would be sent to a member that they cannot reach. It passes over
// those that are sent to that server today and cannot reach it either, since they are no worse off.
func (l Listener) Misdirected() []Misdirected {
	cutOff := slices.ContainsFunc(service.Compare(l.before, l.after), func(c service.Change) bool { return c.Effect == service.Loses })
	var misdirected []Misdirected
	before, served := service.ByOrigin(l.before), map[reach.Origin]func(*netipx.IPSet) bool{}
	for from, shares := range before {
		served[from] = reach.Overlapping(service.Served(shares, from))
	}
	for _, member := range l.serves {
		if len(l.before) == 0 || (slices.Contains(l.served, member) && !cutOff) {
			continue
		}
		var today map[reach.Origin]reach.Shares
		var sent bool
		for _, share := range l.only(l.what, member) {
			from := share.From
			if (share.Verdict != reach.Dropped && share.Verdict != reach.Partial) || served[from] == nil || !served[from](share.Addresses) {
				continue
			}
			if today == nil {
				today, sent = l.toServer(member.Addr())
			}
			hurt := service.Both(share.Addresses, service.Served(before[from], from))
			switch {
			case sent && share.Verdict == reach.Dropped:
				hurt = service.Both(hurt, service.Served(today[from], from))
			case sent:
				hurt = service.Both(hurt, service.Open(today[from], from))
			case share.Verdict == reach.Partial:
				hurt = service.Both(hurt, service.Open(before[from], from))
			}
			if !service.Empty(hurt) {
				causes, unlisted := causesFor(share.Cause, hurt)
				misdirected = append(misdirected, Misdirected{l.what.clients(from, hurt), member, causes, unlisted})
			}
		}
	}
	return misdirected
}

func causesFor(cause *reach.Cause, clients *netipx.IPSet) (causes []*reach.Cause, unlisted int) {
	// The rule for everyone outside is one rule, although the cloud's own subnets make holes in it. An allow-list is never
	// widened, and of a long one only the start is spelled out.
	const mostPrefixes = 50
	prefixes := clients.Prefixes()
	if reach.Everyone(clients) {
		return []*reach.Cause{cause.For(clients)}, 0
	}
	for _, prefix := range prefixes[:min(len(prefixes), mostPrefixes)] {
		causes = append(causes, cause.For(service.SetOf(prefix)))
	}
	return causes, len(prefixes) - len(causes)
}

// toServer traces the backends that a server has today.
func (l Listener) toServer(server netip.Addr) (_ map[reach.Origin]reach.Shares, sent bool) {
	var shares reach.Shares
	for _, member := range l.served {
		if member.Addr() == server {
			shares, sent = append(shares, l.only(l.what.Now, member)...), true
		}
	}
	return service.ByOrigin(shares), sent
}

func (l Listener) only(c reach.Cloud, member netip.AddrPort) reach.Shares {
	return l.service.FollowBackend(c, member, reach.AllClients)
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
