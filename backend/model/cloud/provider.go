package cloud

import (
	"ovnsight/backend/model/api"
)

// Generation is the age of ovn-octavia-provider, as far as the health checks that it wrote tell. Fixes are backported,
// so a release's name tells less. A row keeps its marks through an upgrade, until its monitors are made again.
type Generation int

// The generations, by the evidence for them: a later one outweighs an earlier one.
const (
	// UnknownProvider has written no health check.
	UnknownProvider Generation = iota
	// EarlyProvider does not list its monitors in the row, as in Zed. It probes from the metadata port, serves disabled
	// members, crashes on a listener made beside a health check, and clears every mapping when a monitor is deleted.
	EarlyProvider
	// MiddleProvider lists its monitors, and may have any of those faults.
	MiddleProvider
	// CurrentProvider notes a check's pool, which came after the fixes for them all.
	CurrentProvider
)

// Generation is the latest that the load balancer's rows show.
func (b *Balancer) Generation() Generation {
	generation := UnknownProvider
	for _, r := range b.Rows {
		for _, check := range r.Checks {
			switch {
			case check.Monitor == "":
			case check.Raw.ExternalIDs.Pool != "":
				return CurrentProvider
			case len(r.MonitorIDs) > 0:
				generation = MiddleProvider
			default:
				generation = max(generation, EarlyProvider)
			}
		}
	}
	return generation
}

// Generation is the latest that any load balancer shows: one provider serves them all.
func (s *Snapshot) Generation() Generation {
	generation := UnknownProvider
	for _, lb := range s.Balancers {
		generation = max(generation, lb.Generation())
		if generation == CurrentProvider {
			break
		}
	}
	return generation
}

// IgnoresDisabling reports whether a member is served because the provider does not act on a member's admin state.
// One that does takes the member out as it marks it OFFLINE.
func (g Generation) IgnoresDisabling(member *Member) bool {
	return member.Enabled == No && member.Backend != nil && (g == EarlyProvider || (g != CurrentProvider && member.Cached == api.Offline))
}
