package tui

import (
	"context"
	"errors"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/live/apply"
	"ovnsight/backend/model/plan"
	"ovnsight/views"
)

// planned is the answer to the dialog that waits for it.
type planned struct {
	waiting *views.Waiting
	plan    *plan.Plan
	err     error
}

// prepare makes the plan that an intent asks for.
func (m *model) prepare(intent views.Intent) tea.Cmd {
	c := m.cloud
	ctx, cancel := context.WithCancel(c.ctx)
	waiting := &views.Waiting{Cancel: cancel}
	m.dialogs = append(m.dialogs, waiting)
	return c.ask(func() tea.Msg {
		defer cancel()
		answer := planned{waiting: waiting}
		switch intent := intent.(type) {
		case views.Prepare:
			answer.plan, answer.err = c.Plan(ctx, intent.Requests...)
		case views.Undo:
			answer.plan, answer.err = c.PlanUndo(ctx, intent.Record)
		case views.Resume:
			answer.plan, answer.err = c.PlanResume(ctx, intent.Record)
		}
		return answer
	})
}

func (m *model) planned(msg planned) tea.Cmd {
	if m.dialog() != msg.waiting {
		return nil // it was cancelled
	}
	m.closeDialog()
	form, fromForm := m.dialog().(*views.Form)
	switch {
	case msg.err == nil:
		m.dialogs = append(m.dialogs, views.NewPreview(msg.plan, m.cloud.name()))
		return m.awaitQuiet(QuietTime) // keys that were typed ahead must not confirm it
	case fromForm:
		form.Reject(msg.err)
	default:
		m.dialogs = append(m.dialogs, views.NewFailure("Nothing was changed", msg.err))
	}
	return nil
}

// apply starts a plan, and returns to the live screen, where its effect can be watched.
func (m *model) apply(intent views.Apply) {
	m.cloud.Apply(intent.Plan, apply.Consent{Accepted: intent.Accepted})
	m.dialogs, m.frozen = nil, time.Time{}
	m.browser.Unmark()
	m.show()
}

func (m *model) undoLast() views.Action {
	jobs := slices.Clone(m.cloud.jobs)
	slices.Reverse(jobs)
	if len(jobs) > 0 && jobs[0].Outcome == plan.Running {
		return m.state.UndoAction(views.KeyUndoLast, jobs[0])
	}
	record, err := plan.ToUndo(jobs)
	switch {
	case errors.Is(err, plan.ErrNoEdit):
		return views.Action{Key: views.KeyUndoLast, Unavailable: "this console has made no edit; screen 7 lists earlier ones"}
	case err != nil:
		return views.Action{Key: views.KeyUndoLast, Unavailable: "the latest edit was an undo; screen 7 lists earlier ones"}
	}
	return m.state.UndoAction(views.KeyUndoLast, record)
}
