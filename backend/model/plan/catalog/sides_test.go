package catalog_test

import (
	"slices"
	"testing"

	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/balancer"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/plan/host"
	"ovnsight/backend/model/plan/router"
)

// A command lists load balancers or routers by OnBalancers. Edits of a third kind need a scope of their own.
func TestEveryEditIsOnBalancersOrOnRouters(t *testing.T) {
	for _, edit := range catalog.All() {
		side := slices.Concat(router.Edits(), host.Edits()) // scopeOf adds the load balancers for a take-out
		if edit.OnBalancers() {
			side = balancer.Edits()
		}
		if !slices.ContainsFunc(side, func(other *plan.Edit) bool { return other.Name == edit.Name }) {
			t.Errorf("%s would load the wrong objects: see scopeOf in cmd/edit.go", edit.Name)
		}
	}
}
