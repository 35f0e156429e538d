// Package apply plans edits against a live cloud and runs them: admit, steps, keep, wait, record.
//
// Every reason to refuse an edit is in refuse.go, so the console and the commands cannot differ.
package apply

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"ovnsight/backend/disk/journal"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/ovn/row"
)

// Cloud is what an edit needs of a cloud. A *source.Cloud is one.
type Cloud interface {
	Snapshot() *cloud.Snapshot
	// Sources, unlike Snapshot, never waits for a derivation.
	Sources() cloud.Sources
	// Changed returns a channel that is closed at the next change, or call of Wake.
	Changed() <-chan struct{}
	Wake()
	// Hurry keeps the rest of the cloud from holding up the snapshots of these objects.
	Hurry(objects ...api.ID) (end func())

	// Sync waits until the northbound changes made so far are in the snapshot.
	Sync(context.Context)
	// Read and ReadPorts bring the APIs' records in the snapshot up to date.
	Read(context.Context, ...cloud.Ref) error
	ReadPorts(ctx context.Context, networks []api.ID) error

	Send(context.Context, api.Call) (api.Reply, error)
	Write(ctx context.Context, reason string, writes ...row.Write) error
	// Rehearse and RehearseSouth report why a Write to each database would be refused, if it would.
	Rehearse(context.Context) error
	RehearseSouth(context.Context) error
	// TryLock keeps other processes' edits off an object. If one is at work there, the error is ovn.ErrLocked.
	TryLock(ctx context.Context, object api.ID) (unlock func(), err error)
	// CompiledVIPs returns northd's copy of the vips of each of a load balancer's rows.
	CompiledVIPs(ctx context.Context, balancer api.ID) ([]map[string]string, error)
}

// Config says who edits, and where the account goes.
type Config struct {
	User     string
	CloudID  func() plan.CloudID
	ReadOnly bool
	// Patience bounds each wait of an edit.
	Patience time.Duration
	// StateDir holds the journal. Without one, the account lasts as long as the process.
	StateDir string
	// Disposable is whether the cloud itself ends with the process, so that no journal is missed.
	Disposable bool
	Log        *slog.Logger
}

// Editor is the one way to edit a cloud. It is safe for concurrent use.
type Editor struct {
	config  Config
	cloud   Cloud
	journal *journal.Journal // nil without a state directory
	// ctx never ends, so that Ctrl-C cannot abandon an edit.
	ctx context.Context

	mu   sync.Mutex
	jobs []*Job
}

// NewEditor returns the editor of a cloud.
func NewEditor(edited Cloud, config Config) *Editor {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	e := &Editor{config: config, cloud: edited, ctx: context.Background()}
	if config.StateDir != "" {
		e.journal = journal.In(config.StateDir)
	}
	return e
}

func (e *Editor) started() []*Job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.jobs
}

// Wait returns when the edits started so far have ended.
func (e *Editor) Wait() {
	for _, job := range e.started() {
		<-job.Done()
	}
}

// Jobs returns the records of this process's edits, oldest first.
func (e *Editor) Jobs() []plan.Record {
	jobs := e.started()
	records := make([]plan.Record, len(jobs))
	for i, job := range jobs {
		records[i] = job.Record()
	}
	return records
}
