package plan

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Unread is the error with which Make asks for objects to be read from the APIs, before it is called again.
type Unread struct {
	Objects []cloud.Ref
	// Ports lists the networks whose ports are needed.
	Ports []api.ID
}

func (*Unread) Error() string { return "the objects have not been read from OpenStack" }

func (u *Unread) empty() bool { return len(u.Objects)+len(u.Ports) == 0 }

func (u *Unread) add(more *Unread) {
	for _, object := range more.Objects {
		if !slices.Contains(u.Objects, object) {
			u.Objects = append(u.Objects, object)
		}
	}
	for _, network := range more.Ports {
		if !slices.Contains(u.Ports, network) {
			u.Ports = append(u.Ports, network)
		}
	}
}

// doneError refuses a request because its result already holds. A resumed request passes over it.
type doneError string

func (e doneError) Error() string { return string(e) }

// AlreadyDone refuses a request whose result already holds.
func AlreadyDone(format string, arguments ...any) error {
	return doneError(fmt.Sprintf(format, arguments...))
}

func isDone(err error) bool {
	var done doneError
	return errors.As(err, &done)
}

// Limits is what a plan must allow for, and a snapshot does not show.
type Limits struct {
	// Fresh is the time before which an API record is too old to plan on.
	Fresh time.Time
	// SouthReadOnly is whether the southbound database is known to refuse our writes.
	SouthReadOnly bool
}

// Maker gathers one plan from its requests. It is also how edits are composed: every subject keeps its drafts in
// Shared and judges them in Finally, so one request may hand the same Maker to several subjects.
type Maker struct {
	Catalog Catalog
	Cloud   *cloud.Snapshot
	Limits
	Plan   *Plan
	Titles []string
	// Resume holds what finishes the current request after an interruption: by default, the request itself.
	Resume []Request

	finishers []func() error
	shared    []any
}

// Shared returns the plan's one value of type T, in which a subject keeps its drafts from request to request.
func Shared[T any](m *Maker, start func() T) T {
	for _, value := range m.shared {
		if found, ok := value.(T); ok {
			return found
		}
	}
	started := start()
	m.shared = append(m.shared, started)
	return started
}

// Finally runs finish after the last request, to judge the requests' combined effect.
func (m *Maker) Finally(finish func() error) { m.finishers = append(m.finishers, finish) }

// Keep adds writes to make after every northbound update, for as long as the plan runs.
func (m *Maker) Keep(writes func(State) []row.Write) { m.Plan.keeps = append(m.Plan.keeps, writes) }

// Title names the current request in the imperative: "move pool shop-http to port 9090".
func (m *Maker) Title(format string, arguments ...any) {
	m.Titles = append(m.Titles, fmt.Sprintf(format, arguments...))
}

// Change adds a line of what will be different.
func (m *Maker) Change(op Op, format string, arguments ...any) {
	m.Plan.Changes = append(m.Plan.Changes, Change{Op: op, Text: fmt.Sprintf(format, arguments...)})
}

// Step adds a step.
func (m *Maker) Step(step Step) { m.Plan.Steps = append(m.Plan.Steps, step) }

// Risk adds a risk, once. An outage that is a side effect has to be accepted.
func (m *Maker) Risk(risk Risk) {
	risk.MustAccept = risk.MustAccept || (risk.Outage != "" && !risk.Requested)
	if !slices.Contains(m.Plan.Risks, risk) {
		m.Plan.Risks = append(m.Plan.Risks, risk)
	}
}

// Requests reports whether the operator's own command is this edit. An undo or a resume names only a record of the
// journal, so it requests no outage.
func (m *Maker) Requests(edit Name) bool {
	return slices.ContainsFunc(m.Plan.Requests, func(request Request) bool { return request.Edit == edit && !request.Resumed })
}

// Note adds a note, once.
func (m *Maker) Note(format string, arguments ...any) {
	if note := fmt.Sprintf(format, arguments...); !slices.Contains(m.Plan.Notes, note) {
		m.Plan.Notes = append(m.Plan.Notes, note)
	}
}

// Undo records the current request's inverse, to run before the inverses of earlier requests.
func (m *Maker) Undo(inverse ...Request) { m.Plan.Undo = slices.Concat(inverse, m.Plan.Undo) }

// Subject names an existing load balancer or router that the plan edits.
func (m *Maker) Subject(ref cloud.Ref) {
	if !slices.Contains(m.Plan.Subjects, ref) {
		m.Plan.Subjects = append(m.Plan.Subjects, ref)
	}
}

// Goal adds to the plan's end state. differences lists what does not hold yet.
func (m *Maker) Goal(differences func(State) []string) {
	m.Plan.goals = append(m.Plan.goals, differences)
}

// LeaveAlone names what a sweep passes over because it is not OpenStack's.
func (m *Maker) LeaveAlone(foreign []string) {
	if len(foreign) > 0 {
		m.Note("Left alone, as not OpenStack's: %s.", text.List(foreign))
	}
}
