package check

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/service"
)

// healthKeeper makes the States. It works out an object's health again only when its paths or its warnings have changed.
type healthKeeper struct {
	services *service.Cloud
	last     *State
	// warnings lists, for each load balancer and router, the findings that are or hide a warning or worse about it.
	warnings map[api.ID][]*Finding
}

func (k *healthKeeper) state(services *service.Cloud, report *Report) *State {
	if k.last == nil {
		k.services, k.last, k.warnings = &service.Cloud{}, &State{Report: &Report{}}, map[api.ID][]*Finding{}
	}
	if services == k.services && report == k.last.Report {
		return k.last
	}
	stale := k.indexWarnings(k.last.Report, report)
	for was, is := range cloud.Changed(k.services.Balancers, services.Balancers) {
		stale[cmp.Or(is, was).ID] = true
	}
	for was, is := range cloud.Changed(k.services.Routers, services.Routers) {
		stale[cmp.Or(is, was).ID] = true
	}
	balancers, routers := map[api.ID]*Balancer{}, map[api.ID]*Router{}
	for id := range stale {
		var warning *Finding
		if len(k.warnings[id]) > 0 {
			warning = slices.MinFunc(k.warnings[id], worstFirst)
		}
		var balancer Balancer
		if b := services.Balancer(id); b != nil {
			balancer = Balancer{b, balancerStatus(b, &services.Sources, warning)}
		}
		noteChanged(balancers, id, k.last.Balancer(id), balancer)
		var router Router
		if r := services.Router(id); r != nil {
			router = Router{r, routerStatus(r, &services.Sources, warning)}
		}
		noteChanged(routers, id, k.last.Router(id), router)
	}
	k.services = services
	k.last = &State{Snapshot: services.Snapshot, Report: report, Balancers: cloud.Patch(k.last.Balancers, balancers), Routers: cloud.Patch(k.last.Routers, routers)}
	return k.last
}

// noteChanged adds an object to the changes unless it is as it was. The zero value is one that does not exist.
func noteChanged[T comparable](changes map[api.ID]*T, id api.ID, was *T, is T) {
	var none T
	switch {
	case was != nil && is == none:
		changes[id] = nil
	case is != none && (was == nil || *was != is):
		changes[id] = new(is)
	}
}

// indexWarnings moves on to the next report, and returns the owners whose warnings differ.
func (k *healthKeeper) indexWarnings(before, after *Report) map[api.ID]bool {
	owners := map[api.ID]bool{}
	if before == after {
		return owners
	}
	byPointer := func(a, b *Finding) int {
		if a == b {
			return 0
		}
		return cmp.Or(worstFirst(a, b), -1)
	}
	for finding, added := range deps.Differences(before.Findings, after.Findings, byPointer) {
		for _, s := range append([]symptom{{code: finding.Code, owner: finding.Object.Owner, severity: finding.Severity}}, finding.symptoms...) {
			if s.owner == "" || !s.severity.AtLeast(Warning) {
				continue
			}
			owners[s.owner] = true
			if added {
				k.warnings[s.owner] = append(k.warnings[s.owner], finding)
			} else {
				deps.Unlist(k.warnings, s.owner, finding)
			}
		}
	}
	return owners
}
