package cloud

import (
	"iter"
	"net/netip"

	"ovnsight/backend/model/api"
)

// Forwarding is one port of a floating IP that leads to a server. OVN runs it as a load balancer.
type Forwarding struct {
	Protocol        api.Protocol
	Outside, Inside netip.AddrPort
	Balancer        *Balancer
}

// Forwardings yields a router's port forwardings.
func (s *Snapshot) Forwardings(router *Router) iter.Seq[Forwarding] {
	return func(yield func(Forwarding) bool) {
		for _, id := range router.Forwardings {
			lb := s.Balancer(id)
			if lb == nil {
				continue
			}
			for _, r := range lb.Rows {
				for _, frontend := range r.Frontends {
					for _, backend := range frontend.Backends {
						if !yield(Forwarding{r.Protocol, frontend.VIP, backend.Address, lb}) {
							return
						}
					}
				}
			}
		}
	}
}
