// Package router plans the edits of routers: their gateways, their BFD sessions, and the chassis that host them.
package router

import (
	"slices"

	"ovnsight/backend/model/plan"
)

// Edits lists them.
func Edits() plan.Catalog {
	return slices.Concat(gatewayEdits(), wholeRouterEdits(), []*plan.Edit{timersEdit(), proveEdit(), straySessionsEdit()}, placementEdits())
}

// maker adds what the requests of one plan have decided so far about routers and chassis.
type maker struct {
	*plan.Maker
	decided decisions
}

func build(add func(*maker, plan.Request) error) plan.Build {
	return func(m *plan.Maker, request plan.Request) error { return add(makerOf(m), request) }
}

func makerOf(m *plan.Maker) *maker { return plan.Shared(m, func() *maker { return &maker{Maker: m} }) }
