package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// Plan reads what the requests touch, and plans them as one.
func (e *Editor) Plan(ctx context.Context, requests ...plan.Request) (*plan.Plan, error) {
	limits := plan.Limits{Fresh: time.Now()}
	// Each request can ask for its object, and then for ports.
	for range 3*len(requests) + 3 {
		e.cloud.Sync(ctx)
		snapshot := e.cloud.Snapshot()
		made, err := catalog.All().MakeWithin(limits, snapshot, requests...)
		if err == nil && made.WritesSouth() && errors.Is(e.cloud.RehearseSouth(ctx), ovn.ErrNoWrites) {
			limits.SouthReadOnly = true
			continue
		}
		var unread *plan.Unread
		if err == nil {
			return e.completed(ctx, snapshot, made)
		} else if !errors.As(err, &unread) {
			// An object may be unknown only because its source is.
			if problems := unreachable(snapshot.Sources, requests); len(problems) > 0 {
				return nil, fmt.Errorf("%s; %w", problems[0], err)
			}
			return nil, err
		}
		if err := errors.Join(e.cloud.Read(ctx, unread.Objects...), e.cloud.ReadPorts(ctx, unread.Ports)); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the objects keep changing while they are read; try again")
}

// completed adds to a plan what depends on this process and its connections.
func (e *Editor) completed(ctx context.Context, snapshot *cloud.Snapshot, p *plan.Plan) (*plan.Plan, error) {
	if err := e.refuseStuck(ctx, snapshot, p); err != nil {
		return nil, err
	}
	if err := e.addConnectionRisks(ctx, snapshot, p); err != nil {
		return nil, err
	}
	p.SortRisks()
	if e.journal == nil && !e.config.Disposable && !p.Empty() {
		p.Notes = append(p.Notes, "There is no home directory to keep a journal in. Set XDG_STATE_HOME to be able to undo this later.")
	}
	return p, nil
}

// PlanUndo plans the inverse of an applied plan. What that plan did not get to is passed over.
func (e *Editor) PlanUndo(ctx context.Context, record plan.Record) (*plan.Plan, error) {
	switch {
	case record.Outcome == plan.Running:
		return nil, fmt.Errorf("%q is still running; wait for it to end", record.Title)
	case record.Outcome == plan.Refused || (len(record.Undo) == 0 && record.NoUndo == ""):
		return nil, fmt.Errorf("%q changed nothing, so there is nothing to undo", record.Title)
	case record.NoUndo != "":
		return nil, fmt.Errorf("%q cannot be undone: %s", record.Title, record.NoUndo)
	}
	made, err := e.Plan(ctx, resumed(record.Undo)...)
	if err != nil {
		return nil, fmt.Errorf("cannot undo %q: %w", record.Title, err)
	}
	made.Title, made.Undoes = "undo: "+strings.TrimPrefix(record.Title, "finish: "), record.ID
	return made, nil
}

// PlanResume plans what is left of an interrupted or failed plan, and the repair of its mappings.
func (e *Editor) PlanResume(ctx context.Context, record plan.Record) (*plan.Plan, error) {
	if !record.Resumable() {
		return nil, fmt.Errorf("%q is %s, so there is nothing to resume", record.Title, record.Outcome)
	}
	requests := record.Resume
	for _, subject := range record.Subjects {
		if subject.Kind == cloud.KindBalancer && e.cloud.Snapshot().Sources.NB.Current(row.PartsNorth) {
			requests = append(slices.Clip(requests), plan.Ask(plan.Repair).With(plan.FieldBalancer, string(subject.ID)))
		}
	}
	made, err := e.Plan(ctx, resumed(requests)...)
	if err != nil {
		return nil, fmt.Errorf("cannot resume %q: %w", record.Title, err)
	}
	made.Title, made.Recovers = "finish: "+strings.TrimPrefix(record.Title, "finish: "), record.ID
	made.Undoes = record.Undoes
	if slices.ContainsFunc(record.Requests, sweeps) && len(record.Undo) > 0 {
		made.Inherited, made.NoUndo = record.Undo, ""
	}
	for _, subject := range record.Subjects { // what needs no further step is still to be verified
		if !slices.ContainsFunc(made.Subjects, func(other cloud.Ref) bool { return other.ID == subject.ID }) {
			made.Subjects = append(made.Subjects, subject)
		}
	}
	return made, nil
}

// sweeps reports whether a request finds its own objects. Resumed, it no longer finds those that it has dealt with.
func sweeps(request plan.Request) bool {
	return slices.Contains([]plan.Name{plan.MemberTakeOut, plan.ChassisTakeOut, plan.ChassisEvacuate}, request.Edit)
}

func resumed(requests []plan.Request) []plan.Request {
	requests = slices.Clone(requests)
	for i := range requests {
		requests[i].Resumed = true
	}
	return requests
}
