package service

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// Clients is who can reach a listener at one of its addresses. A client's own security groups are not considered.
type Clients struct {
	Listener *cloud.Listener
	VIP      cloud.VIP
	// Always holds the clients whom every member in service admits, and Sometimes those whom only some do.
	Always, Sometimes *netipx.IPSet
	// Everyone is whether no client that has a way to the address is refused. Unknown is whether, for some, that is not known.
	Everyone, Unknown bool
}

// ClientsOf works out who can reach each listener of a load balancer, in the order of its listeners and then its VIPs.
// It follows every path again, so a screen keeps the answer while the load balancer's pointer stays.
func ClientsOf(snapshot *cloud.Snapshot, lb *cloud.Balancer) []Clients {
	var list []Clients
	view := snapshot.View()
	for _, s := range OfBalancer(view, lb.ID, lb.VIPs) {
		if listener := s.Listener(lb); listener != nil && s.Target.Network != "" {
			list = append(list, clientsAt(view, s, listener, s.VIP(lb.VIPs)))
		}
	}
	slices.SortStableFunc(list, func(a, b Clients) int {
		return cmp.Or(slices.Index(lb.Listeners, a.Listener)-slices.Index(lb.Listeners, b.Listener), slices.Index(lb.VIPs, a.VIP)-slices.Index(lb.VIPs, b.VIP))
	})
	return list
}

func clientsAt(view reach.Cloud, s Service, listener *cloud.Listener, vip cloud.VIP) Clients {
	var all reach.Shares
	for _, backend := range s.InService() {
		all = append(all, slices.DeleteFunc(s.FollowBackend(view, backend, reach.AllClients), func(share reach.Share) bool {
			return !expected(share, vip) && share.Verdict != reach.Delivered
		})...)
	}
	admitted, refused := all.Admitted(), all.Addresses(reach.Dropped)
	clients := Clients{
		Listener: listener, VIP: vip, Always: Except(admitted, refused), Sometimes: Both(admitted, refused),
		Unknown: causeOf(all, reach.Unknown) != nil,
	}
	clients.Everyone = !clients.Unknown && !Empty(admitted) && Empty(refused)
	return clients
}

// Address is where the clients connect to.
func (c Clients) Address() netip.AddrPort { return netip.AddrPortFrom(c.VIP.Address, c.Listener.Port) }

// Reachable is whether anyone gets through.
func (c Clients) Reachable() cloud.Answer {
	if some := !Empty(c.Always) || !Empty(c.Sometimes); some || !c.Unknown {
		return cloud.AnswerOf(some)
	}
	return cloud.Unsure
}

func (c Clients) String() string {
	if c.Everyone && c.VIP.Role == cloud.FloatingVIP {
		return "everyone"
	}
	var parts []string
	if !Empty(c.Always) || c.Reachable() == cloud.No {
		parts = append(parts, reach.Describe(c.Always))
	}
	if !Empty(c.Sometimes) {
		parts = append(parts, reach.Describe(c.Sometimes)+", through some members only")
	}
	if c.Unknown {
		parts = append(parts, "not known for some clients")
	}
	return text.Clean(strings.Join(parts, "; "))
}
