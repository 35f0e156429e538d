package check

import (
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
)

// Scale makes a snapshot's health agree with a report. The model sees what stops traffic now; the rules also see what
// is left unprotected. The zero value is ready, and is for one goroutine.
type Scale struct {
	source, weighed *cloud.Snapshot
	report          *Report
	reasons         map[api.ID]string
	// balancers and routers hold the copies in weighed, by their originals.
	balancers map[*cloud.Balancer]*cloud.Balancer
	routers   map[*cloud.Router]*cloud.Router
}

// Weigh is Scale.Weigh for a single look, which waits for no edit to end.
func Weigh(snapshot *cloud.Snapshot, now time.Time) *cloud.Snapshot {
	return new(Scale).Weigh(snapshot, NewEngine().Conclude(snapshot, snapshot.Sources.Clock(now)))
}

// Weigh returns the snapshot with each load balancer and router that a warning or worse concerns as degraded at best.
// An object keeps its pointer for as long as it and its finding stay the same. The report may be nil.
func (s *Scale) Weigh(snapshot *cloud.Snapshot, report *Report) *cloud.Snapshot {
	if report == nil {
		return snapshot
	}
	if s.report != report {
		s.report, s.reasons, s.source = report, report.worstByOwner(), nil
	}
	if s.source == snapshot {
		return s.weighed
	}
	next := *snapshot
	next.Balancers, s.balancers = lowered(next.Balancers, s.reasons, s.balancers, next.Balancer, func(b *cloud.Balancer) *cloud.Standing { return &b.Standing })
	next.Routers, s.routers = lowered(next.Routers, s.reasons, s.routers, next.Router, func(r *cloud.Router) *cloud.Standing { return &r.Standing })
	if s.source, s.weighed = snapshot, &next; len(s.balancers)+len(s.routers) == 0 {
		s.weighed = snapshot
	}
	return s.weighed
}

// worstByOwner gives the summary of the worst finding, or symptom of one, on each load balancer and router.
func (r *Report) worstByOwner() map[api.ID]string {
	reasons := map[api.ID]string{}
	note := func(owner api.ID, severity Severity, summary string) {
		if owner != "" && severity.AtLeast(Warning) && reasons[owner] == "" {
			reasons[owner] = summary
		}
	}
	findings := slices.Clone(r.Findings)
	for _, silenced := range r.Silenced { // to accept a fault does not mend it
		findings = append(findings, silenced.Finding)
	}
	for _, f := range findings {
		note(f.Object.Owner, f.Severity, f.Summary)
		for _, s := range f.symptoms {
			note(s.owner, s.severity, f.Summary)
		}
	}
	return reasons
}

func lowered[T any](list []*T, reasons map[api.ID]string, earlier map[*T]*T, find func(api.ID) *T, standing func(*T) *cloud.Standing) ([]*T, map[*T]*T) {
	copies := map[*T]*T{}
	for id, reason := range reasons {
		object := find(id)
		if object == nil || standing(object).Health <= cloud.Degraded {
			continue
		}
		reason = strings.TrimPrefix(reason, standing(object).Name.String()+": ")
		if copies[object] = earlier[object]; copies[object] == nil || standing(copies[object]).Summary != reason {
			copies[object] = new(*object)
			standing(copies[object]).Health, standing(copies[object]).Summary = cloud.Degraded, reason
		}
	}
	if len(copies) == 0 {
		return list, nil
	}
	list = slices.Clone(list)
	for i, object := range list {
		if lower := copies[object]; lower != nil {
			list[i] = lower
		}
	}
	return list, copies
}
