package views

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// journal is the list of edits: those that are running, and those of the past.
type journal struct {
	table[*plan.Record]
	journal *Journal
}

var outcomeLooks = map[plan.Outcome]look{
	plan.Running: {lookWarning.role, widget.Pointer}, plan.Done: {lookGood.role, widget.Tick}, plan.Unverified: lookUnknown,
	plan.Refused: lookIdle, plan.Recovered: lookIdle,
}

func outcomeLook(outcome plan.Outcome) look { return cmp.Or(outcomeLooks[outcome], lookBad) }

func newJournal(state *State) *journal {
	type entry = *plan.Record
	s := &journal{}
	s.state = state
	s.ID = func(r entry) string { return r.ID }
	s.Faulty = func(r entry) bool { return outcomeLook(r.Outcome) == lookBad }
	s.Describe = func(r entry) widget.Words {
		return widget.Words{Name: r.Title, Rest: fmt.Sprint(r.ID, " ", r.User, " ", r.APIUser, " ", r.Outcome, r.Subjects)}
	}
	s.Columns = []widget.Column[entry]{
		{Title: "STARTED", Cell: func(r entry) widget.Line { return widget.Muted(r.Started.Local().Format("Jan 02 15:04")) }},
		{Title: "OUTCOME", Cell: func(r entry) widget.Line { return outcomeLook(r.Outcome).say(string(r.Outcome)) }},
		{Title: "USER", Shrink: 8, Spare: 1, Cell: func(r entry) widget.Line { return widget.Plain(r.User) }},
		{Title: "EDIT", Shrink: 36, Cell: func(r entry) widget.Line { return widget.Plain(r.Title) }},
	}
	return s
}

func pointers[T any](items []T) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := range items {
			if !yield(&items[i]) {
				return
			}
		}
	}
}

func (s *journal) refresh() {
	if s.journal != s.state.Journal {
		s.journal = s.state.Journal
		s.Set(pointers(s.journal.Records))
		s.Rewind()
	}
}

func (s *journal) page() page {
	p := page{tab: JournalTab, title: crumbs(JournalTab, ""), detailShare: 2}
	switch {
	case s.journal == nil:
		p.empty = lines(widget.Muted("Reading the journal" + widget.Ellipsis))
	case s.journal.Problem != "":
		p.intro = lines(lookWarning.say(s.journal.Problem))
	default:
		p.empty = lines(widget.Plain("No edit of this cloud has been recorded."), widget.Muted("Each one will be listed here, with its undo."))
	}
	if r, ok := s.Selected(); ok {
		p.detail = each(report.Record(*r), Toned)
	}
	return p
}

func (s *journal) actions() []Action {
	undo, resume := Action{Key: keyUndo, Unavailable: nothingSelected}, Action{Key: keyResume, Unavailable: nothingSelected}
	if r, ok := s.Selected(); ok {
		undo, resume = s.state.UndoAction(keyUndo, *r), s.state.resumeAction(*r)
		if r.Undoes != "" { // after an undo, the selection is on it
			undo.Unavailable = "this is an undo; to make the edit again, open it with enter"
		}
	}
	return append([]Action{
		undo, resume,
		s.onSelected(keyOpen, func(r *plan.Record) Intent { return Show{NewAccount(s.state, *r)} }).named("read"),
	}, s.inspectActions(
		func(r *plan.Record) []record { return []record{jsonRecord("Journal record", r)} },
		recordValues,
	)...)
}

func recordValues(r *plan.Record) []value {
	values := []value{{"record id", r.ID}, {"command", strings.Join(each(r.Requests, catalog.Command), " && ")}}
	for i, step := range r.Steps {
		values = append(values, value{fmt.Sprintf("request id of step %d", i+1), step.RequestID})
	}
	return values
}

// UndoAction offers to undo a record.
func (s *State) UndoAction(key Key, r plan.Record) Action {
	action := Action{Key: key, Run: func() Intent { return Undo{r} }}
	switch {
	case r.Outcome == plan.Running:
		action.Unavailable = "the edit is still running"
	case r.Outcome == plan.Refused:
		action.Unavailable = "the edit changed nothing"
	case len(r.Undo) == 0 || r.NoUndo != "":
		action.Unavailable = cmp.Or(r.NoUndo, "the edit cannot be undone")
	default:
		action.Unavailable = s.anyUnavailable(r.Undo)
	}
	return action
}

func (s *State) resumeAction(r plan.Record) Action {
	return Action{
		Key: keyResume, Run: func() Intent { return Resume{r} },
		Unavailable: cmp.Or(emptyIf(r.Resumable(), "the edit was not interrupted"), s.anyUnavailable(r.Resume)),
	}
}

// NewAccount shows what a plan did and did not do, and offers what can follow.
func NewAccount(state *State, r plan.Record) Dialog {
	dialog := NewText("Journal", each(report.Record(r), Toned))
	if r.Outcome == plan.Unfinished {
		dialog.title = "An edit was left unfinished"
	}
	undo := state.UndoAction(keyUndo, r)
	if r.Undoes != "" {
		undo = undo.named("make the edit again")
	}
	dialog.actions = []Action{state.resumeAction(r).named("verify and repair"), undo}
	return dialog
}
