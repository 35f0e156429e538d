package apply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ovnsight/backend/cloud"
	"ovnsight/backend/plan"
	"ovnsight/backend/plan/catalog"
)

// Unavailable says why an edit cannot be applied; it is empty if it can.
func (e *Editor) Unavailable(snapshot *cloud.Snapshot, name plan.Name) string {
	edit := catalog.Lookup(name)
	switch {
	case edit == nil:
		return "this ovnsight has no such edit"
	case e.config.ReadOnly:
		return "ovnsight is read-only"
	}
	return cmp.Or(edit.Forbidden(snapshot), edit.Unavailable(snapshot))
}

// admit makes the plan again from fresh reads. It returns an error, with what changed, unless that is the confirmed plan.
func (j *Job) admit(earlier []*Job, accepted []plan.RiskName) ([]string, error) {
	e, confirmed := j.editor, j.plan
	for _, request := range confirmed.Requests {
		if reason := e.Unavailable(e.cloud.Snapshot(), request.Edit); reason != "" {
			return nil, errors.New(reason)
		}
	}
	if risks := confirmed.Unaccepted(accepted); len(risks) > 0 {
		return nil, fmt.Errorf("the risk %s was not accepted: %s", risks[0].Name, risks[0].Text)
	}
	for _, other := range earlier {
		record := other.Record()
		shared := slices.ContainsFunc(record.Subjects, func(subject cloud.Ref) bool { return slices.Contains(confirmed.Subjects, subject) })
		if shared && record.Outcome == plan.Running {
			return nil, fmt.Errorf("%q is still at work on the same object; try again when it has ended", record.Title)
		}
	}
	current, err := e.Plan(e.ctx, confirmed.Requests...)
	if err == nil && len(j.busy(j.state(), calledSubjects(current))) > 0 {
		if waiting := j.await(calledSubjects(current), e.config.Patience, nil, nil); len(waiting) > 0 {
			return waiting, errors.New("it cannot be edited now; if it stays pending, see the provider's log")
		}
		current, err = e.Plan(e.ctx, confirmed.Requests...)
	}
	if err != nil {
		return nil, fmt.Errorf("the plan no longer holds: %w", err)
	}
	if departures := current.Departs(confirmed); len(departures) > 0 {
		return departures, errors.New("the cloud has changed since the plan was made; plan it again")
	}
	current.Title, current.Recovers = confirmed.Title, confirmed.Recovers
	j.plan = current
	return nil, nil
}
