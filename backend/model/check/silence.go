package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// Silence accepts the findings of one rule, on one object or on all.
type Silence struct {
	Code Code `json:"code"`
	// Object is the id of an object, or of the load balancer or router that it belongs to. One from the configuration
	// file may be a name. It is empty for every object.
	Object string `json:"object"`
	// Name is what the object was called when it was silenced.
	Name   text.Name `json:"name,omitempty"`
	Reason text.Name `json:"reason"`
	// Mild is whether it ends where a finding turns critical.
	Mild bool `json:"mild,omitempty"`
	// Until is zero for a silence without an end.
	Until time.Time `json:"until,omitzero"`
	// By is who made it, or the line of the configuration file.
	By text.Name `json:"by"`
	// Configured is whether it is from the configuration file.
	Configured bool `json:"-"`
	// Blank is whether its object is there but empty, as a template leaves it for a variable that is not set. It then covers nothing.
	Blank bool `json:"-"`
}

// Over reports whether the silence has ended.
func (s Silence) Over(now time.Time) bool { return !s.Until.IsZero() && !now.Before(s.Until) }

// Named reports whether its object may be a name, which only the whole cloud can show to be unique.
func (s Silence) Named() bool {
	return s.Configured && s.Object != "" && uuid.Validate(s.Object) != nil
}

// matches returns whether it is about a finding, and if that is by a name, the object that has it.
func (s Silence) matches(f *Finding, snapshot *cloud.Snapshot) (named cloud.Ref, ok bool) {
	id, name := api.ID(s.Object), text.Name(s.Object)
	switch {
	case s.Code != f.Code || s.Blank || s.Mild && f.Severity == Critical:
		return cloud.Ref{}, false
	case s.Object == "" || id == f.Object.ID || id == f.Object.Owner:
		return cloud.Ref{}, true
	case s.Name != "":
		return cloud.Ref{}, false
	case name == f.Object.Name:
		return f.Object, true
	}
	owner := snapshot.Owner(f.Object)
	return owner, name == owner.Name
}

// namesakes lists the objects that its name could mean: those whose findings it matches, and the others of their kinds.
func (s Silence) namesakes(findings []*Finding, snapshot *cloud.Snapshot) []api.ID {
	kinds, ids := map[cloud.Kind]bool{}, map[api.ID]bool{}
	for _, f := range findings {
		if named, ok := s.matches(f, snapshot); ok && named != (cloud.Ref{}) {
			kinds[named.Kind], ids[named.ID] = true, true
		}
	}
	if len(kinds) > 0 {
		eachObject(snapshot, func(object cloud.Ref) {
			if object.Name == text.Name(s.Object) && kinds[object.Kind] {
				ids[object.ID] = true
			}
		})
	}
	return slices.Sorted(maps.Keys(ids))
}

func eachObject(snapshot *cloud.Snapshot, visit func(cloud.Ref)) {
	for _, lb := range snapshot.Balancers {
		visit(lb.Ref())
		for _, listener := range lb.Listeners {
			visit(listener.Ref)
		}
		for _, pool := range lb.Pools {
			visit(pool.Ref)
			for _, member := range pool.Members {
				visit(member.Ref)
			}
		}
	}
	for _, router := range snapshot.Routers {
		visit(router.Ref())
		for _, gateway := range router.Gateways {
			visit(gateway.Ref)
		}
		for _, session := range router.Sessions {
			visit(session.Ref)
		}
	}
	for _, network := range snapshot.Networks {
		visit(network.Ref)
	}
}

// Unapplied says which of the configuration file's silences cover nothing, and why.
func (r *Report) Unapplied(snapshot *cloud.Snapshot, silences []Silence, now time.Time) (warnings []string) {
	for _, s := range silences {
		if !s.Configured || s.Over(now) {
			continue
		}
		matches := func(f *Finding) bool { _, ok := s.matches(f, snapshot); return ok }
		judged := !snapshot.Confined && !slices.ContainsFunc(r.NotRun, func(rule NotRun) bool { return rule.Code == s.Code })
		namesakes := s.namesakes(r.Findings, snapshot)
		var why string
		switch {
		case s.Blank:
			why = "its object is empty; name one, or leave the key out to cover every object"
		case len(namesakes) > 1:
			const shown = 3
			why = fmt.Sprintf("%d objects are called %s; give an id, such as %s", len(namesakes), text.Name(s.Object), text.List(namesakes[:min(shown, len(namesakes))]))
		case judged && !slices.ContainsFunc(r.Findings, matches) && !slices.ContainsFunc(r.Held, matches):
			why = fmt.Sprintf("there is no such finding on %s; correct it, or remove it", cmp.Or(text.Name(s.Object), "any object"))
		default:
			continue
		}
		warnings = append(warnings, fmt.Sprintf("%s: the silence of %s covers nothing: %s", s.By, s.Code, why))
	}
	return warnings
}

// Silenced is a finding that a silence accepts.
type Silenced struct {
	*Finding
	Silence Silence
}

// Sift takes out of a snapshot's findings those that are silenced. A name that several objects have silences none.
func Sift(findings []*Finding, snapshot *cloud.Snapshot, silences []Silence, now time.Time) (heard []*Finding, silenced []Silenced) {
	if len(silences) == 0 {
		return findings, nil
	}
	silences = slices.DeleteFunc(slices.Clone(silences), func(s Silence) bool { return s.Over(now) || len(s.namesakes(findings, snapshot)) > 1 })
	for _, finding := range findings {
		at := slices.IndexFunc(silences, func(s Silence) bool { _, ok := s.matches(finding, snapshot); return ok })
		if at >= 0 {
			silenced = append(silenced, Silenced{finding, silences[at]})
		} else {
			heard = append(heard, finding)
		}
	}
	return heard, silenced
}

// Sifted returns the report with its silenced findings set apart.
func (r *Report) Sifted(snapshot *cloud.Snapshot, silences []Silence, now time.Time) *Report {
	sifted := *r
	sifted.Findings, sifted.Silenced = Sift(r.Findings, snapshot, silences, now)
	if len(sifted.Silenced) == 0 {
		return r
	}
	return &sifted
}
