package catalog_test

import (
	"slices"
	"testing"

	"ovnsight/backend/plan"
	"ovnsight/backend/plan/balancer"
	"ovnsight/backend/plan/catalog"
	"ovnsight/backend/plan/router"
)

// A command lists load balancers or routers by OnBalancers. Edits of a third kind need a scope of their own.
func TestEveryEditIsOnBalancersOrOnRouters(t *testing.T) {
	for _, edit := range catalog.All() {
		side := router.Edits()
		if edit.OnBalancers() {
			side = balancer.Edits()
		}
		if !slices.ContainsFunc(side, func(other *plan.Edit) bool { return other.Name == edit.Name }) {
			t.Errorf("%s would load the wrong objects: see scopeOf in cmd/edit.go", edit.Name)
		}
	}
}
