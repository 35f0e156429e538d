package apply

import (
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/plan"
	"ovnsight/backend/text"
)

// Job is a plan being applied. Nothing cancels it: it ends when the cloud shows its end state, or a wait runs out.
type Job struct {
	editor *Editor
	cloud  Cloud
	done   chan struct{}

	// These belong to the job's own goroutine.
	plan    *plan.Plan
	consent Consent
	unlocks []func()
	// before is the cloud just before the first step, and oldFaults what was wrong with it.
	before    plan.State
	oldFaults []string
	known     *known
	// watched is whether the job began with OVN connected, and so must not go on without it.
	watched bool
	// errored holds the objects that were in ERROR before it began.
	errored map[api.ID]bool
	// unread is whether a call has been sent since its subject was last read.
	unread bool
	// salvaging is whether a step has failed, after which nothing ends a wait early.
	salvaging bool
	// lastRead is when the last read of the subjects ended.
	lastRead time.Time

	mu      sync.Mutex
	record  plan.Record
	created map[api.ID]api.ID // replaced, never changed in place
	// unkept is why mappings cannot be put back; it is nil while they can.
	unkept error
}

// Apply starts a confirmed plan. It reads the objects again first, and refuses the plan if they have changed.
func (e *Editor) Apply(confirmed *plan.Plan, consent Consent) *Job {
	job := &Job{editor: e, cloud: e.cloud, done: make(chan struct{}), plan: confirmed, consent: consent}
	job.record = plan.Record{
		ID: uuid.NewString()[:8], Started: time.Now(), User: e.config.User, APIUser: string(e.cloud.Snapshot().Sources.API.Identity.User), Cloud: e.config.CloudID(),
		Title: confirmed.Title, Requests: confirmed.Requests, Subjects: confirmed.Subjects, Outcome: plan.Running,
	}
	e.mu.Lock()
	earlier := e.jobs
	e.jobs = append(slices.Clip(earlier), job)
	e.mu.Unlock()
	e.cloud.Wake()
	go func() {
		defer e.cloud.Wake()
		defer close(job.done)
		defer job.unlock()
		var differences []string
		if err := job.survive(func() (err error) { differences, err = job.admit(earlier); return err }); err != nil {
			job.end(plan.Refused, err, differences)
		} else if err := job.survive(func() error { job.run(); return nil }); err != nil {
			job.end(plan.Failed, err, nil)
		}
	}()
	return job
}

// survive turns a panic into an error, since the end of the process would leave the mappings as the provider left them.
func (j *Job) survive(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("ovnsight has a bug (%v); please report it, with --debug's file", fault)
			j.editor.config.Log.Error("panic", "edit", j.record.ID, "fault", fault, "stack", string(debug.Stack()))
		}
	}()
	return work()
}

func (j *Job) unlock() {
	for _, unlock := range j.unlocks {
		unlock()
	}
}

// Done is closed when the job has ended.
func (j *Job) Done() <-chan struct{} { return j.done }

// Record is the job's account so far.
func (j *Job) Record() plan.Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	record := j.record
	// In JSON, these are lists even when empty.
	record.Steps = append([]plan.StepRecord{}, record.Steps...)
	if record.Before == nil {
		record.Before = []string{}
	}
	if record.After == nil {
		record.After = []string{}
	}
	record.Undo, record.Resume = withRealIDs(record.Undo, j.created), withRealIDs(record.Resume, j.created)
	return record
}

func withRealIDs(requests []plan.Request, created map[api.ID]api.ID) []plan.Request {
	if len(created) == 0 {
		return requests
	}
	requests = slices.Clone(requests)
	for i, request := range requests {
		for field, values := range request.Values {
			if len(values) == 1 && created[api.ID(values[0])] != "" {
				requests[i] = requests[i].With(field, string(created[api.ID(values[0])]))
			}
		}
	}
	return requests
}

func (j *Job) note(change func(*plan.Record)) {
	j.mu.Lock()
	change(&j.record)
	j.mu.Unlock()
	j.cloud.Wake()
}

func (j *Job) state() plan.State {
	snapshot := j.cloud.Snapshot()
	j.mu.Lock()
	defer j.mu.Unlock()
	return plan.State{Cloud: snapshot, Created: j.created}
}

func (j *Job) learn(placeholder, id api.ID) {
	j.mu.Lock()
	defer j.mu.Unlock()
	created := map[api.ID]api.ID{}
	maps.Copy(created, j.created)
	created[placeholder], j.created = id, created
}

// calledSubjects lists the objects that the plan changes through an API.
func calledSubjects(p *plan.Plan) []cloud.Ref {
	var subjects []cloud.Ref
	for _, step := range p.Steps {
		if (step.Call != nil || step.Cures != nil) && step.Subject.ID != "" && !slices.Contains(subjects, step.Subject) {
			subjects = append(subjects, step.Subject)
		}
	}
	return subjects
}

func (j *Job) run() {
	p, state := j.plan, j.state()
	j.watched, j.errored = state.SeesOVN(), erroredIn(state, calledSubjects(p))
	j.before, j.known, j.lastRead = state, newKnown(state, calledSubjects(p)), time.Now()
	j.noteOldFaults()
	j.note(func(record *plan.Record) {
		record.Before, record.After, record.Undo, record.NoUndo, record.Resume = p.Before, p.After, p.Undo, p.NoUndo, p.Resume
		for _, step := range p.Steps {
			record.Steps = append(record.Steps, plan.StepRecord{Text: step.Text, State: plan.StepWaiting})
		}
	})
	if e := j.editor; e.journal != nil {
		if release, err := e.journal.Begin(j.record.ID); err == nil {
			defer release()
		}
	}
	j.save()
	stopKeeping := j.keep()
	outcome, differences := plan.Failed, []string(nil)
	err := j.survive(func() error {
		for i := range p.Steps {
			if err := j.runStep(i); err != nil {
				return err
			}
		}
		outcome, differences = j.verify()
		return nil
	})
	stopKeeping()
	if err != nil {
		err = errors.Join(err, j.survive(func() error { differences = j.salvage(); return nil }))
	}
	j.end(outcome, err, differences)
	j.save()
	j.markRecovered()
}

func (j *Job) end(outcome plan.Outcome, err error, differences []string) {
	const mostDifferences = 50
	if extra := len(differences) - mostDifferences; extra > 0 {
		differences = append(differences[:mostDifferences], "and "+text.Count(extra, "more difference"))
	}
	j.editor.config.Log.Info("edit ended", "edit", j.record.ID, "title", j.record.Title, "outcome", outcome, "took", time.Since(j.record.Started), "error", err)
	j.note(func(record *plan.Record) {
		record.Outcome, record.Ended, record.Differences = outcome, time.Now(), differences
		if err != nil {
			record.Problem = strings.ReplaceAll(err.Error(), "\n", "; ")
		}
	})
}

func (j *Job) warn(warning string) {
	j.note(func(record *plan.Record) {
		if !slices.Contains(record.Warnings, warning) {
			record.Warnings = append(slices.Clip(record.Warnings), warning)
		}
	})
}

// save appends to the journal. A failure does not stop the edit: a full disk must not prevent a repair.
func (j *Job) save() {
	if journal := j.editor.journal; journal != nil {
		if err := journal.Append(j.Record()); err != nil {
			j.warn(fmt.Sprintf("this edit is not in the journal: %v; set XDG_STATE_HOME to a writable directory", err))
		}
	}
}

// markRecovered closes the record that this job took over. Should this one have failed too, it is the one to resume.
func (j *Job) markRecovered() {
	e := j.editor
	if j.plan.Recovers == "" || e.journal == nil {
		return
	}
	records, _ := e.journal.Read()
	if i := slices.IndexFunc(records, func(record plan.Record) bool { return record.ID == j.plan.Recovers }); i >= 0 {
		records[i].Outcome = plan.Recovered
		if err := e.journal.Append(records[i]); err != nil {
			j.warn(fmt.Sprintf("the journal still lists %s as unfinished: %v", j.plan.Recovers, err))
		}
	}
}
