package apply

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"ovnsight/backend/disk/journal"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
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
	// deleted holds the objects whose deletion Octavia has accepted.
	deleted []api.ID
	// unread is whether a call has been sent since its subject was last read.
	unread bool
	// salvaging is whether a step has failed, after which nothing ends a wait early.
	salvaging bool
	// lastRead is when the last read of the subjects ended.
	lastRead time.Time
	// entry is nil without a journal.
	entry *journal.Entry

	mu      sync.Mutex
	record  plan.Record
	created plan.Created
	// unkept is why mappings cannot be put back; it is nil while they can.
	unkept error
	// unsaved is why the journal lacks the latest state; it is nil while it has it.
	unsaved error
}

// Apply starts a confirmed plan. It reads the objects again first, and refuses the plan if they have changed.
func (e *Editor) Apply(confirmed *plan.Plan, consent Consent) *Job {
	job := &Job{editor: e, cloud: e.cloud, done: make(chan struct{}), plan: confirmed, consent: consent}
	job.record = plan.Record{
		ID: uuid.NewString()[:8], Started: time.Now(), User: e.config.User, APIUser: string(e.cloud.Sources().API.Identity.User), Cloud: e.config.CloudID(),
		Title: confirmed.Title, Requests: confirmed.Requests, Subjects: confirmed.Subjects, Undoes: confirmed.Undoes, Outcome: plan.Running,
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
	return j.account(j.unsaved)
}

// account needs j.mu.
func (j *Job) account(unsaved error) plan.Record {
	record := j.record
	// In JSON, these are lists even when empty.
	record.Steps = append([]plan.StepRecord{}, record.Steps...)
	if record.Before == nil {
		record.Before = []string{}
	}
	if record.After == nil {
		record.After = []string{}
	}
	record.Undo, record.Resume = j.created.Resolve(record.Undo), j.created.Resolve(record.Resume)
	record.Unsaved = unsaved != nil
	if record.Unsaved {
		record.Warnings = append(slices.Clip(record.Warnings), fmt.Sprintf("this edit is not in the journal: %v; set XDG_STATE_HOME to a writable directory", unsaved))
	}
	return record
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

func (j *Job) learn(object plan.NewObject, id api.ID) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.created = j.created.With(object, id)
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
		j.created = p.NothingCreated()
		record.Before, record.After = plan.Sentences(p.Before), plan.Sentences(p.After)
		record.Undo, record.NoUndo, record.Resume = p.Undo, p.NoUndo, p.Resume
		if len(p.Inherited) > 0 {
			record.Undo, record.NoUndo = slices.Concat(p.Undo, p.Inherited), ""
		}
		record.Steps = notRun(p.Steps)
	})
	if journal := j.editor.journal; journal != nil {
		j.entry = journal.Begin(j.record.ID)
		defer j.entry.Close()
	}
	j.save()
	stopKeeping := j.keep()
	outcome, differences := plan.Failed, []string(nil)
	err := j.survive(func() error {
		if err := j.runSteps(); err != nil {
			return err
		}
		outcome, differences = j.verify()
		for _, doubt := range p.Doubts(j.state()) {
			j.warn(doubt)
			if outcome == plan.Done {
				outcome = plan.Unverified
			}
		}
		return nil
	})
	stopKeeping()
	if err != nil {
		err = errors.Join(err, j.survive(func() error { differences = j.salvage(); return nil }))
	}
	err = errors.Join(err, j.survive(func() error { j.judgeStop(outcome); return nil }))
	j.markRecovered() // first, since the console reads the journal as soon as it sees the outcome
	j.end(outcome, err, differences)
	j.save()
}

// judgeStop says whether the hosts that the plan was to empty can be stopped now.
func (j *Job) judgeStop(outcome plan.Outcome) {
	verdict := j.plan.StopVerdict(j.state())
	if verdict != nil && verdict.Safe == plan.Safe && outcome != plan.Done {
		verdict.Doubt("nothing shows that OVN has applied the whole plan")
	}
	j.note(func(record *plan.Record) { record.Stop = verdict })
}

func (j *Job) end(outcome plan.Outcome, err error, differences []string) {
	const mostDifferences = 50
	if extra := len(differences) - mostDifferences; extra > 0 {
		differences = append(differences[:mostDifferences], "and "+text.Count(extra, "more difference"))
	}
	j.editor.config.Log.Info("edit ended", "edit", j.record.ID, "title", j.record.Title, "outcome", outcome, "took", time.Since(j.record.Started), "error", err)
	j.note(func(record *plan.Record) {
		record.Outcome, record.Ended, record.Differences = outcome, time.Now(), differences
		record.Made = j.plan.Made(j.created)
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
