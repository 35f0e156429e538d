// Package catalog lists every edit. The commands and the console's forms are both made from it.
package catalog

import (
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/balancer"
	"ovnsight/backend/model/plan/host"
	"ovnsight/backend/model/plan/router"
)

var all = slices.Concat(balancer.Edits(), router.Edits(), host.Edits())

// All lists every edit. The result is shared, and must not be changed.
func All() plan.Catalog { return all }

// Lookup returns the edit with this name, or nil.
func Lookup(name plan.Name) *plan.Edit { return all.Lookup(name) }

// Make plans one or more requests as a whole. API records read before fresh are not trusted: see plan.Unread.
func Make(snapshot *cloud.Snapshot, fresh time.Time, requests ...plan.Request) (*plan.Plan, error) {
	return all.Make(snapshot, fresh, requests...)
}

// Command spells a request as a shell command.
func Command(request plan.Request) string { return all.Command(request) }
