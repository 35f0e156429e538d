// Package watch is the one loop that judges a cloud. It takes facts from a source, judges them on a goroutine of its
// own, and publishes the latest finished state.
//
// A judgement may take any time. Nothing waits for it but those who ask for its result, and they can give up.
package watch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"ovnsight/backend/live/source"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
)

const (
	// ShortLag is how long a change may wait for its verdict before the model counts as behind.
	ShortLag = 2 * time.Second
	// LongLag is more than the first judgement of a large cloud takes, and so is a fault.
	LongLag = 10 * time.Second
	// heartbeat is how often a model that is behind says so again.
	heartbeat   = time.Second
	workPerRest = 4
	// Each judgement has some work that grows with the cloud. So only the first few in a row, as many as burst, come
	// sooner than StormPace apart.
	StormPace = 250 * time.Millisecond
	burst     = 8
	// longestRest bounds the rest after a slow judgement, and failureRest follows one that panicked.
	longestRest, failureRest = 500 * time.Millisecond, 5 * time.Second
)

var errClosed = errors.New("the cloud has been closed")

// Source is where the facts come from. A *source.Cloud is one.
type Source interface {
	Changed() <-chan struct{}
	Facts() source.Facts
}

// Judge is what the loop needs of a *check.Judge.
type Judge interface {
	Check(facts *cloud.Snapshot, now time.Time) *check.State
	Conclude(facts *cloud.Snapshot, now time.Time) *check.State
}

// Status is what the loop has published.
type Status struct {
	// State is nil until the first judgement has ended.
	State *check.State
	// At is when its facts were taken. Stopped is the past moment that they show; it is zero for the present.
	At, Stopped time.Time
	// Behind is since when changes have waited for a verdict. It is zero unless that is longer than ShortLag.
	Behind time.Time
	// Failure is why the last judgement gave no state.
	Failure error
	// Replaced is closed when there is a newer Status.
	Replaced <-chan struct{}
}

// Lag is for how long the model has been behind, or zero.
func (s Status) Lag() time.Duration {
	if s.Behind.IsZero() {
		return 0
	}
	return time.Since(s.Behind)
}

// Known is until when the state is known to hold: now, unless the model is behind.
func (s Status) Known() time.Time {
	if s.Behind.IsZero() {
		return time.Now()
	}
	return s.Behind
}

// Loop judges on request, and after Watch, at every change. It is safe for concurrent use.
type Loop struct {
	source   Source
	newJudge func() Judge
	log      *slog.Logger
	requests chan request
	paces    chan time.Duration
	urgent   chan struct{}
	ctx      context.Context
	stop     context.CancelFunc

	// Only the loop's goroutine touches these. inherited is the source's judge, once it has been taken over.
	judge     Judge
	inherited *check.Judge

	// mu is never held during a judgement.
	mu       sync.Mutex
	status   Status
	replaced chan struct{}
	// waiting is since when a change has had no verdict; it is zero if all have one.
	waiting time.Time
	alarm   *time.Timer
}

// request asks for one judgement. The zero value is the loop's own.
type request struct {
	// now, if set, is the time to judge by.
	now time.Time
	// once is whether no later judgement will follow it.
	once   bool
	answer chan Status
}

// Start starts a loop, which does nothing until it is asked to. It must be closed.
func Start(from Source, newJudge func() Judge, log *slog.Logger) *Loop {
	l := &Loop{
		source: from, newJudge: newJudge, judge: newJudge(), log: log,
		requests: make(chan request), paces: make(chan time.Duration, 1), urgent: make(chan struct{}, 1), replaced: make(chan struct{}),
	}
	l.status.Replaced = l.replaced
	l.ctx, l.stop = context.WithCancel(context.Background())
	l.alarm = time.AfterFunc(ShortLag, l.announceLag)
	l.alarm.Stop()
	go l.run()
	return l
}

// Close does not wait for a judgement that is under way. That ends by itself, or with the process.
func (l *Loop) Close() { l.stop() }

// Watch has every change judged from now on, with at least pace between the starts of two judgements.
func (l *Loop) Watch(pace time.Duration) {
	select {
	case l.paces <- pace:
	default:
	}
}

// SkipStormPace has the next changes judged as promptly as if no storm had come before them.
func (l *Loop) SkipStormPace() {
	select {
	case l.urgent <- struct{}{}:
	default:
	}
}

// Latest returns what was last published, at once.
func (l *Loop) Latest() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status
}

// Judge returns the state of facts that are no older than the call. What has not lasted by now is held back.
func (l *Loop) Judge(ctx context.Context, now time.Time) (*check.State, error) {
	return l.ask(ctx, request{now: now})
}

// Look is Judge for a command that looks once, and so waits for no edit to end.
func (l *Loop) Look(ctx context.Context) (*check.State, error) {
	return l.ask(ctx, request{once: true})
}

func (l *Loop) ask(ctx context.Context, r request) (*check.State, error) {
	r.answer = make(chan Status, 1)
	for requests := l.requests; ; {
		select {
		case requests <- r:
			requests = nil
		case status := <-r.answer:
			if status.Failure != nil {
				return nil, status.Failure
			}
			return status.State, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-l.ctx.Done():
			return nil, errClosed
		}
	}
}

func (l *Loop) run() {
	var (
		watching bool
		pace     time.Duration
		changed  <-chan struct{}
		recheck  <-chan time.Time
		// earned is when the judgements so far would have ended at StormPace.
		earned time.Time
	)
	for {
		var r request
		select {
		case r = <-l.requests:
		case pace = <-l.paces:
			watching = true
		case <-changed:
		case <-recheck:
		case <-l.ctx.Done():
			return
		}
		began := time.Now()
		l.begin(began)
		next := l.source.Changed()
		status := l.judgeOnce(r)
		l.publish(status, watching && closed(next))
		if r.answer != nil {
			r.answer <- status
		}
		if !watching {
			continue
		}
		changed, recheck = next, nil
		if status.Failure != nil {
			changed, recheck = nil, time.After(failureRest)
		} else if due := status.State.Report.RecheckAt; !due.IsZero() && status.Stopped.IsZero() {
			recheck = time.After(time.Until(due))
		}
		// The rest leaves some of the core, and the source's lock, to the repairs and the keys.
		took := time.Since(began)
		earned = began.Add(max(earned.Sub(began), 0) + StormPace)
		select {
		case <-time.After(max(pace-took, min(took/workPerRest, longestRest))):
		case <-l.ctx.Done():
			return
		}
		select {
		case <-time.After(time.Until(earned) - burst*StormPace):
		case <-l.urgent:
			earned = time.Time{}
		case <-l.ctx.Done():
			return
		}
	}
}

func closed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

// judgeOnce survives a panic, because the end of the process would also end the repair of mappings.
func (l *Loop) judgeOnce(r request) (status Status) {
	defer func() {
		if fault := recover(); fault != nil {
			l.log.Error("panic", "in", "the judge", "fault", fault, "stack", string(debug.Stack()))
			status.Failure = fmt.Errorf("ovnsight has a bug (%v); please report it, with --debug's file", fault)
			l.judge = l.newJudge()
		}
	}()
	status.At = time.Now()
	facts := l.source.Facts()
	if facts.Judge != nil && facts.Judge != l.inherited {
		l.judge, l.inherited = facts.Judge, facts.Judge
	}
	status.Stopped = facts.Stopped
	switch {
	case !facts.Stopped.IsZero():
		status.State = l.judge.Conclude(facts.Snapshot, facts.Stopped)
	case r.once:
		status.State = l.judge.Conclude(facts.Snapshot, facts.Snapshot.Sources.Clock(time.Now()))
	case !r.now.IsZero():
		status.State = l.judge.Check(facts.Snapshot, r.now)
	default:
		status.State = l.judge.Check(facts.Snapshot, time.Now())
	}
	return status
}

// begin notes that a verdict is owed, unless one has been owed since earlier.
func (l *Loop) begin(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting.IsZero() {
		l.waiting = now
		l.alarm.Reset(ShortLag)
	}
}

// publish takes a judgement's result, and whether the facts changed while it ran.
func (l *Loop) publish(status Status, outdated bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case status.Failure != nil:
		failure := status.Failure
		status = l.status
		status.Failure = failure
	case outdated:
		l.waiting = status.At
	default:
		l.waiting = time.Time{}
	}
	l.replace(status)
}

func (l *Loop) announceLag() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.waiting.IsZero() {
		l.replace(l.status)
	}
}

// replace needs l.mu.
func (l *Loop) replace(status Status) {
	status.Behind = time.Time{}
	switch waited := time.Since(l.waiting); {
	case l.waiting.IsZero() || l.ctx.Err() != nil:
		l.alarm.Stop()
	case waited >= ShortLag || status.Failure != nil:
		status.Behind = l.waiting
		l.alarm.Reset(heartbeat)
	default:
		l.alarm.Reset(ShortLag - waited)
	}
	close(l.replaced)
	l.replaced = make(chan struct{})
	status.Replaced = l.replaced
	l.status = status
}
