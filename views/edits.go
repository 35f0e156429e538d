package views

import (
	"cmp"
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
)

func (a Action) named(label string) Action {
	a.Label = label
	return a
}

// edit binds a key to one edit of a subject.
func (s *State) edit(key Key, name plan.Name, of subject) Action {
	return Action{Key: key, Unavailable: cmp.Or(s.Unavailable(name), of.unavailable), Run: func() Intent { return s.begin(name, of) }}
}

// begin asks for what the selection does not settle, or goes straight to the plan.
func (s *State) begin(name plan.Name, of subject) Intent {
	edit := catalog.Lookup(name)
	requests := requestsFor(edit, of)
	if form := newForm(s, edit, of.String(), requests); len(form.fields) > 0 {
		return Show{form}
	}
	return Prepare{requests}
}

// requestsFor makes a request for each object, and joins those that differ only in a field that takes several values.
func requestsFor(edit *plan.Edit, of subject) []plan.Request {
	var requests []plan.Request
	joinable := map[string]int{}
	for i := range of.count {
		target, request := of.target(i), plan.Ask(edit.Name)
		var several plan.Field
		for _, spec := range edit.Fields {
			switch values := target[spec.Name]; {
			case len(values) == 0 || values[0] == "":
			case spec.Repeated && several == "":
				several = spec.Name
			default:
				request.Values[spec.Name] = values
			}
		}
		key := fmt.Sprint(request.Values)
		at, seen := joinable[key]
		if !seen {
			at, joinable[key], requests = len(requests), len(requests), append(requests, request)
		}
		if values := requests[at].Values; several != "" && !slices.Contains(values[several], target[several][0]) {
			values[several] = append(values[several], target[several]...)
		}
	}
	return requests
}

// editMenu offers every edit of the subjects that are there.
func (s *State) editMenu(subjects ...subject) Action {
	subjects = slices.DeleteFunc(slices.Clone(subjects), func(of subject) bool { return of.count == 0 })
	return Action{Key: keyEdit, Unavailable: emptyIf(len(subjects) > 0, nothingSelected), Run: func() Intent {
		var items []Item
		for _, of := range subjects {
			for _, name := range of.edits {
				items = append(items, Item{
					Group: of.String(), Name: string(name), About: catalog.Lookup(name).Summary,
					Unavailable: cmp.Or(s.Unavailable(name), of.unavailable),
					later:       func() Intent { return s.begin(name, of) },
				})
			}
		}
		return Show{NewMenu("Edit", items)}
	}}
}

func (s *State) anyUnavailable(requests []plan.Request) string {
	var asked []plan.Name
	for _, request := range requests {
		if slices.Contains(asked, request.Edit) {
			continue
		}
		if reason := s.Unavailable(request.Edit); reason != "" {
			return reason
		}
		asked = append(asked, request.Edit)
	}
	return ""
}

// fix repairs those of the findings that have a safe plan.
func (s *State) fix(key Key, findings []*check.Finding, otherwise string) Action {
	var requests []plan.Request
	for _, finding := range findings {
		requests = append(requests, finding.Fix...)
	}
	return Action{Key: key, Unavailable: cmp.Or(emptyIf(len(requests) > 0, otherwise), s.anyUnavailable(requests)), Run: func() Intent {
		// Several findings often share one cure.
		seen := map[string]bool{}
		return Prepare{slices.DeleteFunc(slices.Clone(requests), func(request plan.Request) bool {
			key := fmt.Sprint(request)
			repeated := seen[key]
			seen[key] = true
			return repeated
		})}
	}}
}

func (s *State) findingsOf(owners ...api.ID) []*check.Finding {
	if s.Cloud.Report == nil {
		return nil
	}
	wanted := make(map[api.ID]bool, len(owners))
	for _, owner := range owners {
		wanted[owner] = true
	}
	var found []*check.Finding
	for _, finding := range s.Cloud.Report.Findings {
		if wanted[finding.Object.Owner] {
			found = append(found, finding)
		}
	}
	return found
}

// repairBalancers puts mappings first: they can be restored even before a finding on them has settled.
func (s *State) repairBalancers(balancers []*check.Balancer) Action {
	if slices.ContainsFunc(balancers, hasRestorableMapping) {
		return s.edit(keyRepairBalancer, plan.Repair, balancerSubject(balancers...))
	}
	ids := each(balancers, func(b *check.Balancer) api.ID { return b.ID })
	return s.fix(keyRepairBalancer, s.findingsOf(ids...), nothingToRepair)
}

const nothingToRepair = "nothing is wrong here that a plan can repair"

func hasRestorableMapping(b *check.Balancer) bool {
	return slices.ContainsFunc(b.Rows, func(r *cloud.Row) bool { return slices.ContainsFunc(r.Mappings, (*cloud.Mapping).Restorable) })
}

func (s *State) repairRouters(routers []*check.Router) Action {
	if headless := slices.DeleteFunc(slices.Clone(routers), func(r *check.Router) bool { return !r.Headless }); len(headless) > 0 {
		return s.edit(keyRepairRouter, plan.RouterRecover, routerSubject(headless...)).named("recover")
	}
	ids := each(routers, func(r *check.Router) api.ID { return r.ID })
	return s.fix(keyRepairRouter, s.findingsOf(ids...), nothingToRepair)
}
