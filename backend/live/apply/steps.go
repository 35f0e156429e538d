package apply

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

const (
	// shortPatience bounds the waits that may run out in the usual course, of which that for BFD is the longest.
	shortPatience = cloud.ProofWait
	retryInterval = 200 * time.Millisecond
	// freshFor is how old the read may be that a call relies on.
	freshFor = 100 * time.Millisecond
)

func (j *Job) mark(i int, state plan.StepState, detail string) {
	j.note(func(record *plan.Record) { record.Steps[i].State, record.Steps[i].Detail = state, detail })
}

// runSteps stops at the first step that fails, unless that has a fallback. Every step of a fallback is tried.
func (j *Job) runSteps() error {
	var failure error
	for i, end := 0, len(j.plan.Steps); i < end; i++ {
		fallback, err := j.runStep(i)
		if fallback != nil && fallback.Problem != "" {
			err = errors.Join(err, errors.New(fallback.Problem))
		}
		if err != nil && failure == nil {
			end = i + 1
		}
		failure = errors.Join(failure, err)
		if fallback != nil {
			j.insertSteps(i+1, fallback.Steps)
			end += len(fallback.Steps)
		}
	}
	return failure
}

func (j *Job) insertSteps(at int, steps []plan.Step) {
	j.plan.Steps = slices.Insert(j.plan.Steps, at, steps...)
	j.note(func(record *plan.Record) { record.Steps = slices.Insert(record.Steps, at, notRun(steps)...) })
	j.save()
}

func notRun(steps []plan.Step) []plan.StepRecord {
	var records []plan.StepRecord
	for _, step := range steps {
		records = append(records, plan.StepRecord{Text: step.Text, State: plan.StepWaiting})
	}
	return records
}

func (j *Job) runStep(i int) (fallback *plan.Fallback, err error) {
	step := j.plan.Steps[i]
	j.mark(i, plan.StepRunning, "")
	defer func(began time.Time) {
		j.editor.config.Log.Info("step", "edit", j.record.ID, "text", step.Text, "took", time.Since(began))
	}(time.Now())
	perform := j.perform
	if step.Cures != nil {
		perform = j.cure
	}
	state, err := perform(i, step)
	detail := ""
	if err != nil {
		detail = err.Error()
	} else if state == plan.StepDone {
		state, detail, err = j.awaitStep(i, step)
	}
	switch {
	case detail == "":
	case step.Fallback != nil:
		fallback = step.Fallback(j.state())
		if fallback != nil && fallback.Problem != "" && err == nil {
			state = plan.StepFailed
		}
	case err == nil:
		j.warn(detail)
	}
	j.mark(i, state, detail)
	return fallback, err
}

// awaitStep waits for what a step that has been sent is to bring about. detail is what has not come about.
func (j *Job) awaitStep(i int, step plan.Step) (state plan.StepState, detail string, err error) {
	patience, until := j.editor.config.Patience, step.Until
	switch {
	case step.Grace > 0: // however short the wait for a sign, the call itself must have been worked off first
		until = nil
	case step.GoOnAfterTimeout || step.ExpectedWait > 0:
		patience = step.ExpectedWait + min(patience, shortPatience)
	}
	detail = text.List(j.await(subjectOf(step), patience, until, j.progress(i)))
	switch {
	case detail == "" && step.Grace > 0:
		j.await(subjectOf(step), step.Grace, step.Until, nil)
	case detail == "" || (step.GoOnAfterTimeout && step.Grace == 0):
	case step.Call != nil:
		return plan.StepUnknown, detail, errors.New("gave up waiting: " + detail)
	default:
		return plan.StepFailed, detail, errors.New("gave up waiting: " + detail)
	}
	return plan.StepDone, detail, nil
}

func (j *Job) progress(i int) func([]string) {
	shown := ""
	return func(waiting []string) {
		if detail := text.List(waiting); detail != shown {
			shown = detail
			j.mark(i, plan.StepRunning, detail)
		}
	}
}

func subjectOf(step plan.Step) []cloud.Ref {
	if step.Subject.ID == "" {
		return nil
	}
	return []cloud.Ref{step.Subject}
}

// perform sends a step. It is tried again only after an answer which shows that nothing was done, and a fresh read.
func (j *Job) perform(i int, step plan.Step) (plan.StepState, error) {
	deadline := time.Now().Add(j.editor.config.Patience)
	for {
		j.unread = j.unread || (step.Call != nil && time.Since(j.lastRead) > freshFor)
		if waiting := j.await(subjectOf(step), time.Until(deadline), nil, j.progress(i)); len(waiting) > 0 {
			return plan.StepWaiting, fmt.Errorf("gave up waiting: %s", text.List(waiting))
		}
		state := j.state()
		if membersUnread(state, step.Subject) && time.Now().Before(deadline) {
			continue
		}
		if step.OnlyIf != nil && !step.OnlyIf(state) {
			return plan.StepSkipped, nil
		}
		var err error
		changed := j.cloud.Changed()
		switch {
		case step.Writes != nil:
			err = j.write(step.Writes)
		case step.Call != nil:
			err = j.stillSafe(i, step.Subject)
			if err == nil {
				err = j.send(i, step)
			} else if !harmless(err) || time.Now().After(deadline) {
				return plan.StepWaiting, err
			}
		}
		switch {
		case err == nil:
			return plan.StepDone, nil
		case !harmless(err) || time.Now().After(deadline):
			return j.judge(step, err)
		case errors.Is(err, errLookAgain):
		case errors.Is(err, ovn.ErrChanged):
			waitFor(changed, retryInterval)
		default:
			j.mark(i, plan.StepRunning, err.Error())
			time.Sleep(retryInterval)
		}
	}
}

func waitFor(changed <-chan struct{}, atMost time.Duration) {
	select {
	case <-changed:
	case <-time.After(atMost):
	}
}

// harmless reports whether a step may be tried again. A database write always may: it is derived anew, and guarded.
func harmless(err error) bool {
	var refusal *api.Error
	if errors.As(err, &refusal) {
		busy := refusal.Service == api.Octavia && refusal.Status == http.StatusConflict && strings.Contains(refusal.Reason, "immutable")
		return busy || refusal.Status == http.StatusTooManyRequests
	}
	return (errors.Is(err, openstack.ErrNotSent) && !errors.Is(err, openstack.ErrReadOnly)) ||
		errors.Is(err, errLookAgain) || errors.Is(err, ovn.ErrChanged) || errors.Is(err, ovn.ErrNotConnected) || errors.Is(err, ovn.ErrUnknownOutcome)
}

// judge tells a step that surely did nothing from one that may have been carried out in part.
func (j *Job) judge(step plan.Step, err error) (plan.StepState, error) {
	var refusal *api.Error
	switch {
	case errors.Is(err, ovn.ErrUnknownOutcome):
		return plan.StepUnknown, err
	case step.Call == nil || errors.Is(err, openstack.ErrNotSent):
		return plan.StepFailed, err
	case !errors.As(err, &refusal) || refusal.Status >= http.StatusInternalServerError:
		return plan.StepUnknown, fmt.Errorf("%w; the call may have been carried out, and was not sent again", err)
	case refusal.Status == http.StatusForbidden:
		return plan.StepFailed, fmt.Errorf("%w; user %s lacks the role for this", err, j.cloud.Snapshot().Sources.API.Identity.User)
	case refusal.Status == http.StatusPreconditionFailed:
		return plan.StepFailed, fmt.Errorf("%w; someone else changed %s meanwhile", err, step.Subject.Name)
	}
	return plan.StepFailed, err
}

func (j *Job) write(derive func(plan.State) ([]row.Write, error)) error {
	writes, err := derive(j.state())
	if err != nil || len(writes) == 0 {
		return err
	}
	defer j.cloud.Sync(j.editor.ctx)
	return j.cloud.Write(j.editor.ctx, j.plan.Title, writes...)
}

// promiseUndo puts a step's undo in the journal before its call leaves, since the process may not live to see the answer.
// forget takes it out again.
func (j *Job) promiseUndo(step plan.Step) (forget func()) {
	if len(step.Undo) == 0 {
		return func() {}
	}
	var without []plan.Request
	j.note(func(record *plan.Record) { without, record.Undo = record.Undo, slices.Concat(record.Undo, step.Undo) })
	j.save()
	return func() { j.note(func(record *plan.Record) { record.Undo = without }) }
}

func (j *Job) send(i int, step plan.Step) error {
	state := j.state()
	call := step.Call.Referring(state.ID)
	if router := state.Cloud.Router(step.Subject.ID); call.Conditional() && router != nil && router.Asked != nil {
		call.IfRevision = &router.Asked.Revision
	}
	j.unread = true
	forget := j.promiseUndo(step)
	reply, err := j.cloud.Send(j.editor.ctx, call)
	if err != nil {
		if state, _ := j.judge(step, err); state == plan.StepFailed {
			forget()
		}
	}
	var refusal *api.Error
	if errors.As(err, &refusal) {
		reply.RequestID = refusal.RequestID
	}
	if err == nil && step.Creates.ID != "" {
		j.learn(step.Creates, reply.ID)
	}
	j.note(func(record *plan.Record) {
		record.Steps[i].RequestID = strings.TrimSpace(record.Steps[i].RequestID + " " + reply.RequestID)
	})
	if err == nil {
		if id := call.Deletes(); id != "" {
			j.deleted = append(j.deleted, id)
		}
		j.known.sent(call, reply)
		j.save()
	}
	return err
}
