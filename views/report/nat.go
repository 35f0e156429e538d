package report

import (
	"fmt"
	"strings"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
)

// Translation is a floating IP, a port forwarding or an SNAT rule.
type Translation struct {
	What, Outside, Inside string
	// Health is Idle for an SNAT rule, which is not judged by itself.
	Health cloud.Health
	Note   string
	// Object is the floating IP or the forwarding, and Behind the port or load balancer that it leads to. Either may be zero.
	Object, Behind cloud.Ref
}

// Translations lists a router's NAT.
func Translations(s *check.State, r *check.Router) []Translation {
	var all []Translation
	for _, ip := range r.FloatingIPs {
		t := Translation{
			What: "floating IP", Outside: ip.Address.String(), Inside: ip.Fixed.String(), Health: s.FloatingIPHealth(ip), Note: ip.Summary, Object: ip.Ref,
		}
		if lb := s.Balancer(ip.Balancer); lb != nil {
			t.Behind, t.Note = lb.Ref(), strings.TrimSuffix(fmt.Sprintf("load balancer %s: %s", BalancerName(lb), lb.Summary), ": ")
		} else if port := s.Port(ip.Port); port != nil {
			t.Behind = port.Ref
		}
		if t.Note == "" && ip.Distributed {
			t.Note = "distributed"
		}
		all = append(all, t)
	}
	for f := range s.Forwardings(r.Facts()) {
		all = append(all, Translation{
			What: "port forwarding", Outside: fmt.Sprintf("%s/%s", f.Outside, strings.ToLower(string(f.Protocol))), Inside: f.Inside.String(),
			Health: s.Balancer(f.Balancer.ID).Health, Note: s.Balancer(f.Balancer.ID).Summary, Object: f.Balancer.Ref(), Behind: f.Balancer.Ref(),
		})
	}
	for _, snat := range r.SNATs() {
		all = append(all, Translation{What: "SNAT", Outside: snat.Address.String(), Inside: snat.Subnet.String(), Health: cloud.Idle})
	}
	return all
}
