package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/cloud"
	"ovnsight/backend/plan"
	"ovnsight/ovn/row"
)

// Unavailable says why an edit cannot be applied; it is empty if it can.
func (b *Backend) Unavailable(snapshot *cloud.Snapshot, name plan.Name) string {
	edit := plan.Lookup(name)
	switch {
	case edit == nil:
		return "this ovnsight has no such edit"
	case b.ReadOnly():
		return ErrReadOnly.Error()
	}
	return cmp.Or(edit.Forbidden(snapshot), edit.Unavailable(snapshot))
}

// Plan reads what the requests touch, and plans them as one.
func (b *Backend) Plan(ctx context.Context, requests ...plan.Request) (*plan.Plan, error) {
	fresh := time.Now()
	// Each request can ask for its object, and then for ports.
	for range 3*len(requests) + 2 {
		b.sync(ctx)
		made, err := plan.Make(b.Snapshot(), fresh, requests...)
		var unread *plan.Unread
		if !errors.As(err, &unread) {
			if err == nil && b.journal == nil && !b.options.Demo && !made.Empty() {
				made.Notes = append(made.Notes, "There is no home directory to keep a journal in. Set XDG_STATE_HOME to be able to undo this later.")
			}
			return made, err
		}
		if err := errors.Join(b.Read(ctx, unread.Objects...), b.readPorts(ctx, unread.Ports)); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the objects keep changing while they are read; try again")
}

// PlanUndo plans the inverse of an applied plan. What that plan did not get to is passed over.
func (b *Backend) PlanUndo(ctx context.Context, record plan.Record) (*plan.Plan, error) {
	switch {
	case record.Outcome == plan.Running:
		return nil, fmt.Errorf("%q is still running; wait for it to end", record.Title)
	case record.Outcome == plan.Refused || (len(record.Undo) == 0 && record.NoUndo == ""):
		return nil, fmt.Errorf("%q changed nothing, so there is nothing to undo", record.Title)
	case record.NoUndo != "":
		return nil, fmt.Errorf("%q cannot be undone: %s", record.Title, record.NoUndo)
	}
	made, err := b.Plan(ctx, resumed(record.Undo)...)
	if err != nil {
		return nil, fmt.Errorf("cannot undo %q: %w", record.Title, err)
	}
	made.Title = "undo: " + strings.TrimPrefix(record.Title, "finish: ")
	return made, nil
}

// PlanResume plans what is left of an interrupted or failed plan, and the repair of its mappings.
func (b *Backend) PlanResume(ctx context.Context, record plan.Record) (*plan.Plan, error) {
	if !record.Resumable() {
		return nil, fmt.Errorf("%q is %s, so there is nothing to resume", record.Title, record.Outcome)
	}
	requests := record.Resume
	for _, subject := range record.Subjects {
		if subject.Kind == cloud.KindBalancer && b.sources().NB.Current(row.PartsNorth) {
			requests = append(slices.Clip(requests), plan.Ask(plan.Repair).With(plan.FieldBalancer, string(subject.ID)))
		}
	}
	made, err := b.Plan(ctx, resumed(requests)...)
	if err != nil {
		return nil, fmt.Errorf("cannot resume %q: %w", record.Title, err)
	}
	made.Title, made.Recovers = "finish: "+strings.TrimPrefix(record.Title, "finish: "), record.ID
	return made, nil
}

func resumed(requests []plan.Request) []plan.Request {
	requests = slices.Clone(requests)
	for i := range requests {
		requests[i].Resumed = true
	}
	return requests
}

func (b *Backend) cloudID() plan.CloudID {
	b.mu.Lock()
	defer b.mu.Unlock()
	settings := b.options.Settings
	id := plan.CloudID{Name: b.Name(), NB: b.builder.Identity()}
	if settings.Cloud != nil {
		id.AuthURL, id.Region = settings.Cloud.AuthURL, settings.Cloud.Region
	}
	id.Name = cmp.Or(id.Name, id.AuthURL, settings.NB.Source)
	return id
}

// Jobs returns the records of this process's edits, oldest first.
func (b *Backend) Jobs() []plan.Record {
	b.mu.Lock()
	jobs := b.jobs
	b.mu.Unlock()
	records := make([]plan.Record, len(jobs))
	for i, job := range jobs {
		records[i] = job.Record()
	}
	return records
}

// Journal returns this cloud's records, newest first. With an error, it still returns those that could be read.
func (b *Backend) Journal() ([]plan.Record, error) {
	if b.journal == nil {
		records := slices.DeleteFunc(b.Jobs(), func(record plan.Record) bool { return record.Outcome == plan.Refused })
		slices.Reverse(records)
		return records, nil
	}
	records, err := b.journal.Read()
	id := b.cloudID()
	return slices.DeleteFunc(records, func(record plan.Record) bool { return !record.Cloud.Same(id) }), err
}
