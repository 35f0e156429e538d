package check

import (
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/paths"
	"ovnsight/backend/model/text"
)

// cutting says, ahead of the remedy, whom a trace shows that it would cut off.
func (s *suspect) cutting(lost []plan.Path) {
	var from, to []string
	for _, path := range lost {
		if !slices.Contains(from, path.From) {
			from = append(from, path.From)
		}
		if !slices.Contains(to, path.To) {
			to = append(to, path.To)
		}
	}
	if len(lost) > 0 {
		s.advise("This remedy cuts off %s from %s. %s", text.List(from), text.List(to), s.Remedy)
	}
}

// detach advises taking a row off a provider network. A trace does not ask about the servers of an external one.
func (j *judge) detach(s *suspect, b *cloud.Balancer, d cloud.Difference) {
	s.advise("ovn-nbctl %s", text.Command(attachment(d, "del")...))
	if lost := paths.LostByDetaching(j.cloud, b, d.Row, d.Holder.ID); len(lost) > 0 {
		s.cutting(lost)
	} else if slices.ContainsFunc(b.VIPs, func(vip cloud.VIP) bool { return vip.Role != cloud.FloatingVIP && vip.Network == d.Holder.ID }) {
		s.advise("This remedy may cut off clients on %s, the VIP's own network. %s", d.Holder.Name, s.Remedy)
	}
}
