package apply

import (
	"fmt"
	"maps"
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
	plan *plan.Plan
	// watched is whether the job began with OVN connected, and so must not go on without it.
	watched bool
	// errored holds the objects that were in ERROR before it began.
	errored map[api.ID]bool
	// unread is whether a call has been sent since its subject was last read.
	unread bool

	mu      sync.Mutex
	record  plan.Record
	created map[api.ID]api.ID // replaced, never changed in place
}

// Apply starts a confirmed plan. It reads the objects again first, and refuses the plan if they have changed.
func (e *Editor) Apply(confirmed *plan.Plan, accepted ...plan.RiskName) *Job {
	job := &Job{editor: e, cloud: e.cloud, done: make(chan struct{}), plan: confirmed}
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
		if differences, err := job.admit(earlier, accepted); err != nil {
			job.end(plan.Refused, err, differences)
			return
		}
		job.run()
	}()
	return job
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
	outcome, differences, err := j.runSteps()
	stopKeeping()
	if err != nil {
		differences = j.salvage()
	}
	j.end(outcome, err, differences)
	j.save()
	j.markRecovered()
}

func (j *Job) runSteps() (plan.Outcome, []string, error) {
	for i := range j.plan.Steps {
		if err := j.runStep(i); err != nil {
			return plan.Failed, nil, err
		}
	}
	const verifyPatience = 30 * time.Second
	differences := j.await(calledSubjects(j.plan), min(verifyPatience, j.editor.config.Patience), j.plan.Differences, nil)
	switch {
	case len(differences) > 0:
		return plan.Differs, differences, nil
	case !j.watched && !j.plan.Empty():
		return plan.Unverified, nil, nil
	}
	return plan.Done, nil, nil
}

func (j *Job) end(outcome plan.Outcome, err error, differences []string) {
	const mostDifferences = 50
	if extra := len(differences) - mostDifferences; extra > 0 {
		differences = append(differences[:mostDifferences], "and "+text.Count(extra, "more difference"))
	}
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
