package check

import (
	"cmp"
	"iter"
	"maps"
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
	warnings map[api.ID][]warning
	// midEdit holds the load balancers of the last report's list of that name.
	midEdit map[api.ID]bool
}

// warning is what health needs of a finding. It stays equal while the finding only gains and loses symptoms.
type warning struct {
	severity Severity
	code     Code
	summary  string
}

func (w warning) compare(other warning) int {
	return cmp.Or(cmp.Compare(w.severity, other.severity), cmp.Compare(w.code, other.code), cmp.Compare(w.summary, other.summary))
}

func warningOf(f *Finding) warning { return warning{f.Severity, f.Code, f.Summary} }

// state takes whether the report has waited for no edit to end.
func (k *healthKeeper) state(services *service.Cloud, report *Report, concluded bool) *State {
	if k.last == nil {
		k.services, k.last, k.warnings = &service.Cloud{}, &State{Report: &Report{}}, map[api.ID][]warning{}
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
	midEdit := map[api.ID]bool{}
	for _, id := range report.midEdit {
		midEdit[id] = true
	}
	for id := range k.midEdit {
		stale[id] = stale[id] || !midEdit[id]
	}
	for id := range midEdit {
		stale[id] = stale[id] || !k.midEdit[id]
	}
	maps.DeleteFunc(stale, func(_ api.ID, is bool) bool { return !is })
	k.midEdit = midEdit
	balancers, routers := map[api.ID]*Balancer{}, map[api.ID]*Router{}
	for id := range stale {
		var worst string
		if len(k.warnings[id]) > 0 {
			worst = slices.MinFunc(k.warnings[id], warning.compare).summary
		}
		var balancer Balancer
		if b := services.Balancer(id); b != nil {
			b = withoutEdits(b, &services.Sources, midEdit[id])
			balancer = Balancer{b, balancerStatus(b, &services.Sources, worst, midEdit[id])}
			if concluded && atWork(b, &services.Sources) {
				balancer.Status = statusAtWork(b, &services.Sources)
			}
		}
		noteChanged(balancers, id, k.last.Balancer(id), balancer)
		var router Router
		if r := services.Router(id); r != nil {
			router = Router{r, routerStatus(r, &services.Sources, worst)}
			if concluded && onlyRestarting(r, &services.Sources, k.warnings[id]) {
				router.Status = routerStatus(r, &services.Sources, "")
			}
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
	index := func(w warning, owner api.ID, severity Severity, present bool) {
		if owner == "" || !severity.AtLeast(Warning) {
			return
		}
		owners[owner] = true
		if present {
			k.warnings[owner] = append(k.warnings[owner], w)
		} else {
			deps.Unlist(k.warnings, owner, w)
		}
	}
	// A symptom that both versions of a finding have counts out and in again, and so costs no more than that.
	type filed struct {
		under *warning
		*symptom
	}
	var under *warning
	counts := map[filed]int{}
	for finding, added := range changedFindings(before, after) {
		if under == nil || *under != warningOf(finding) {
			under = new(warningOf(finding))
		}
		index(*under, finding.Object.Owner, finding.Severity, added)
		delta := -1
		if added {
			delta = +1
		}
		for _, s := range finding.symptoms {
			counts[filed{under, s}] += delta
		}
	}
	for s, count := range counts {
		if count != 0 {
			index(*s.under, s.owner, s.severity, count > 0)
		}
	}
	return owners
}

// changedFindings yields the findings that only one of two reports has, and whether that is the second.
// One that has changed comes twice in a row, first as it was.
func changedFindings(before, after *Report) iter.Seq2[*Finding, bool] {
	return deps.Differences(before.Findings, after.Findings, func(a, b *Finding) int {
		if a == b {
			return 0
		}
		return cmp.Or(worstFirst(a, b), -1)
	})
}
