package cloud

import (
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// Clients is who can reach a listener at one of its addresses. A client's own security groups are not considered.
type Clients struct {
	Listener *Listener
	VIP      VIP
	// Always holds the clients whom every member in service admits, and Sometimes those whom only some do.
	Always, Sometimes *netipx.IPSet
	// Everyone is whether no client that has a way to the address is refused. Unknown is whether, for some, that is not known.
	Everyone, Unknown bool
}

// ClientsOf works out who can reach each listener of a load balancer that has a member in service.
// It follows every path again, so a screen keeps the answer while the load balancer's pointer stays.
func (s *Snapshot) ClientsOf(lb *Balancer) []Clients {
	var list []Clients
	paths := s.Reach()
	for _, listener := range lb.Listeners {
		for _, vip := range lb.VIPs {
			if listener.Row == nil || vip.Network == "" {
				continue
			}
			service := vip.Service(listener)
			if frontend := listener.Row.Frontend(service.Address); frontend != nil {
				list = append(list, clientsAt(paths, listener, vip, frontend))
			}
		}
	}
	return list
}

func clientsAt(paths reach.Cloud, listener *Listener, vip VIP, frontend *Frontend) Clients {
	clients, service := Clients{Listener: listener, VIP: vip}, vip.Service(listener)
	var admitted, refused netipx.IPSetBuilder
	for _, backend := range frontend.Backends {
		if service.Backend = backend.Address; backend.Traffic == No {
			continue
		}
		// Nothing says that the outside has a route to a tenant's IPv4 address.
		audience := slices.DeleteFunc(reach.Clients(paths, service), func(share reach.Share) bool {
			return share.From.Outside && share.From.Network != vip.Network && share.Verdict != reach.Delivered
		})
		admitted.AddSet(audience.Admitted())
		refused.AddSet(audience.Addresses(reach.Dropped))
		clients.Unknown = clients.Unknown || causeOf(audience, reach.Unknown) != nil
	}
	some, out := setOf(&admitted), setOf(&refused)
	admitted.RemoveSet(out)
	refused.Intersect(some)
	clients.Always, clients.Sometimes = setOf(&admitted), setOf(&refused)
	clients.Everyone = !clients.Unknown && len(some.Ranges()) > 0 && len(out.Ranges()) == 0
	return clients
}

// setOf ignores the builder's error, which only reports invalid input that it left out.
func setOf(builder *netipx.IPSetBuilder) *netipx.IPSet {
	set, _ := builder.IPSet()
	return set
}

// Address is where the clients connect to.
func (c Clients) Address() netip.AddrPort { return netip.AddrPortFrom(c.VIP.Address, c.Listener.Port) }

// Reachable is whether anyone gets through.
func (c Clients) Reachable() Answer {
	if some := len(c.Always.Ranges())+len(c.Sometimes.Ranges()) > 0; some || !c.Unknown {
		return AnswerOf(some)
	}
	return Unsure
}

func (c Clients) String() string {
	var parts []string
	if len(c.Always.Ranges()) > 0 || c.Reachable() == No {
		parts = append(parts, reach.Describe(c.Always))
	}
	if len(c.Sometimes.Ranges()) > 0 {
		parts = append(parts, reach.Describe(c.Sometimes)+" on some members only")
	}
	if c.Unknown {
		parts = append(parts, "not known for some clients")
	}
	if c.Everyone && c.VIP.Role == FloatingVIP {
		return "everyone"
	}
	return text.Clean(strings.Join(parts, "; "))
}
