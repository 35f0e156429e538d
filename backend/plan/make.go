package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
)

// Unread is the error with which Make asks for objects to be read from the APIs, before it is called again.
type Unread struct {
	Objects []cloud.Ref
	// Ports lists the networks whose ports are needed.
	Ports []api.ID
}

func (*Unread) Error() string { return "the objects have not been read from OpenStack" }

// Make plans one or more requests as a whole. API records read before fresh are not trusted: see Unread.
func Make(snapshot *cloud.Snapshot, fresh time.Time, requests ...Request) (*Plan, error) {
	m := &maker{cloud: snapshot, fresh: fresh, plan: &Plan{Requests: requests}}
	for _, request := range requests {
		edit := Lookup(request.Edit)
		if edit == nil {
			return nil, fmt.Errorf("this ovnsight has no edit %q; a newer release may have recorded it", request.Edit)
		}
		if reason := edit.Unavailable(snapshot); reason != "" {
			return nil, fmt.Errorf("cannot plan %s: %s", edit.Name, reason)
		}
		if err := edit.validate(request); err != nil {
			return nil, err
		}
		m.resume = []Request{request}
		if err := edit.build(m, request); err != nil && (!request.Resumed || !isDone(err)) {
			return nil, err
		}
		m.plan.Resume = append(m.plan.Resume, m.resume...)
	}
	for _, finish := range m.finishers {
		if err := finish(); err != nil {
			return nil, err
		}
	}
	for i := range m.plan.Resume {
		m.plan.Resume[i].Resumed = true
	}
	m.plan.Title = text.List(m.titles)
	m.plan.Notes = slices.Concat(m.plan.Unmendable, m.plan.Notes)
	if m.plan.NoUndo != "" {
		m.plan.Undo = nil
	}
	return m.plan, nil
}

func (e *Edit) validate(request Request) error {
	for _, spec := range e.Fields {
		if spec.Required && strings.TrimSpace(request.Value(spec.Name)) == "" {
			return fmt.Errorf("%s needs a value for %s", e.Name, strings.ToLower(spec.Label))
		}
	}
	return nil
}

// doneError refuses a request because its result already holds. A resumed request passes over it.
type doneError string

func (e doneError) Error() string { return string(e) }

func alreadyDone(format string, arguments ...any) error {
	return doneError(fmt.Sprintf(format, arguments...))
}

func isDone(err error) bool {
	var done doneError
	return errors.As(err, &done)
}

// maker gathers one plan from its requests.
type maker struct {
	cloud  *cloud.Snapshot
	fresh  time.Time
	plan   *Plan
	titles []string
	// resume holds what finishes the current request after an interruption: by default, the request itself.
	resume []Request
	// finishers run after the last request, to judge the requests' combined effect.
	finishers []func() error

	drafts   []*draft
	repaired []api.ID
	routing  routing
}

// title names the current request in the imperative: "move pool shop-http to port 9090".
func (m *maker) title(format string, arguments ...any) {
	m.titles = append(m.titles, fmt.Sprintf(format, arguments...))
}

func (m *maker) change(op Op, format string, arguments ...any) {
	m.plan.Changes = append(m.plan.Changes, Change{Op: op, Text: fmt.Sprintf(format, arguments...)})
}

func (m *maker) step(step Step) { m.plan.Steps = append(m.plan.Steps, step) }

func (m *maker) risk(risk Risk) {
	if !slices.Contains(m.plan.Risks, risk) {
		m.plan.Risks = append(m.plan.Risks, risk)
	}
}

func (m *maker) note(format string, arguments ...any) {
	if note := fmt.Sprintf(format, arguments...); !slices.Contains(m.plan.Notes, note) {
		m.plan.Notes = append(m.plan.Notes, note)
	}
}

// undo records the current request's inverse, to run before the inverses of earlier requests.
func (m *maker) undo(inverse ...Request) { m.plan.Undo = slices.Concat(inverse, m.plan.Undo) }

func (m *maker) subject(ref cloud.Ref) {
	if !slices.Contains(m.plan.Subjects, ref) {
		m.plan.Subjects = append(m.plan.Subjects, ref)
	}
}

// goal adds to the plan's end state. differences lists what does not hold yet.
func (m *maker) goal(differences func(State) []string) {
	m.plan.goals = append(m.plan.goals, differences)
}
