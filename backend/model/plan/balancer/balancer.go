// Package balancer plans the edits of load balancers, and the repair of their mappings.
package balancer

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// Edits lists them.
func Edits() plan.Catalog {
	return slices.Concat(memberEdits(), poolEdits(), monitorEdits(), listenerEdits(), balancerEdits(), repairEdits())
}

// maker adds what the requests of one plan have decided so far about load balancers.
type maker struct {
	*plan.Maker
	drafts   []*draft
	repaired []api.ID
	// awaited lists the hosts that have to answer before members go back to them.
	awaited []text.Name
}

func build(add func(*maker, plan.Request) error) plan.Build {
	return func(m *plan.Maker, request plan.Request) error { return add(makerOf(m), request) }
}

func makerOf(m *plan.Maker) *maker { return plan.Shared(m, func() *maker { return &maker{Maker: m} }) }
