package cmd

import (
	"strings"
	"testing"

	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/balancer"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/plan/host"
	"ovnsight/backend/model/plan/router"
)

// A new subject of edits has to be given a scope and a summary, or its commands would load the wrong list.
func TestEveryEditHasAScopeAndAGroup(t *testing.T) {
	for _, edit := range catalog.All() {
		ofBalancers, ofRouters := balancer.Edits().Lookup(edit.Name) != nil, router.Edits().Lookup(edit.Name) != nil
		if host.Edits().Lookup(edit.Name) != nil {
			ofBalancers, ofRouters = edit.Name == plan.ChassisTakeOut, true
		}
		if scope := scopeOf(edit); scope.Balancers != ofBalancers || scope.Routers != ofRouters {
			t.Errorf("%s loads %+v", edit.Name, scope)
		}
		if group, _, grouped := strings.Cut(string(edit.Name), " "); grouped && groupSummaries[group] == "" {
			t.Errorf("the group %s has no summary", group)
		}
	}
}
