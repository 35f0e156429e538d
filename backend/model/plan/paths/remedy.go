package paths

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/ovn/row"
)

// LostByDeleting says who would lose a path if a load balancer's rows were deleted.
func LostByDeleting(snapshot *cloud.Snapshot, lb *cloud.Balancer) []plan.Path {
	after := Suppose(snapshot)
	after.SetRows(lb.ID, nil)
	return after.lost(lb)
}

// LostByDetaching says who would lose a path if one of a load balancer's rows were taken off a network.
func LostByDetaching(snapshot *cloud.Snapshot, lb *cloud.Balancer, detached row.UUID, network api.ID) []plan.Path {
	after := Suppose(snapshot)
	rows := after.RowsOf(lb)
	for i := range rows {
		if rows[i].Row == detached {
			rows[i].Holders = slices.DeleteFunc(rows[i].Holders, func(holder api.ID) bool { return holder == network })
		}
	}
	after.SetRows(lb.ID, rows)
	return after.lost(lb)
}

func (w *WhatIf) lost(lb *cloud.Balancer) []plan.Path {
	var found []plan.Path
	for _, listener := range w.Listeners(lb.Ref(), lb.VIPs) {
		found = append(found, listener.Paths()...)
	}
	return slices.DeleteFunc(found, func(path plan.Path) bool { return !path.Lost() })
}
