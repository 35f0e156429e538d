package watch_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ovnsight/backend/live/source"
	"ovnsight/backend/live/watch"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
)

const pace = 20 * time.Millisecond

// rig is both the source and the judge of a loop. Its snapshots are numbered by NorthdLag.
type rig struct {
	*watch.Loop

	mu       sync.Mutex
	snapshot *cloud.Snapshot
	changed  chan struct{}
	judged   int
	// work is what the judge does before it answers.
	work    func()
	recheck time.Time
}

// rigged runs a test on a clock that moves only while every goroutine waits.
func rigged(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{snapshot: &cloud.Snapshot{}, changed: make(chan struct{}), work: func() {}}
		r.Loop = watch.Start(r, func() watch.Judge { return r }, slog.New(slog.DiscardHandler))
		defer r.Close()
		test(t, r)
	})
}

func (r *rig) Changed() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.changed
}

func (r *rig) Facts() source.Facts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return source.Facts{Snapshot: r.snapshot}
}

func (r *rig) Check(facts *cloud.Snapshot, now time.Time) *check.State {
	r.mu.Lock()
	r.judged++
	work, report := r.work, &check.Report{}
	if r.recheck.After(now) {
		report.RecheckAt = r.recheck
	}
	r.mu.Unlock()
	work()
	return &check.State{Snapshot: facts, Report: report}
}

func (r *rig) Conclude(facts *cloud.Snapshot, now time.Time) *check.State { return r.Check(facts, now) }

// change makes the next snapshot, and lets some time pass.
func (r *rig) change(work func(), wait time.Duration) {
	r.mu.Lock()
	r.snapshot, r.work = &cloud.Snapshot{NorthdLag: r.snapshot.NorthdLag + 1}, work
	close(r.changed)
	r.changed = make(chan struct{})
	r.mu.Unlock()
	pass(wait)
}

func pass(length time.Duration) {
	time.Sleep(length)
	synctest.Wait()
}

func quick() {}

func (r *rig) expect(t *testing.T, snapshot int, behind bool) {
	t.Helper()
	if status := r.Latest(); status.State.NorthdLag != snapshot || status.Behind.IsZero() == behind {
		t.Fatalf("snapshot %d is published, behind since %v; want %d, behind: %v", status.State.NorthdLag, status.Behind, snapshot, behind)
	}
}

func TestNothingIsJudgedUnasked(t *testing.T) {
	rigged(t, func(t *testing.T, r *rig) {
		r.change(quick, time.Minute)
		state, err := r.Look(t.Context())
		r.change(quick, time.Minute)
		if err != nil || state.NorthdLag != 1 || r.judged != 1 {
			t.Errorf("got %+v, %v, after %d judgements", state, err, r.judged)
		}
	})
}

func TestAStormIsJudgedAtThePaceAndItsLastChangeIsNotLost(t *testing.T) {
	rigged(t, func(t *testing.T, r *rig) {
		r.Watch(pace)
		pass(time.Hour)
		r.change(quick, 0)
		r.expect(t, 1, false)
		for range 1000 {
			r.change(quick, time.Millisecond)
		}
		pass(watch.StormPace)
		r.expect(t, 1001, false)
		if r.judged > 12+int(time.Second/watch.StormPace) {
			t.Errorf("%d judgements", r.judged)
		}
	})
}

func TestAFewChangesInARowAreEachJudgedAtOnceAlsoAfterAStorm(t *testing.T) {
	rigged(t, func(t *testing.T, r *rig) {
		r.Watch(pace)
		for range 1000 {
			r.change(quick, 10*time.Millisecond)
		}
		pass(3 * time.Second)
		for i := range 5 {
			r.change(quick, 0)
			r.expect(t, 1001+i, false)
			pass(pace)
		}
	})
}

func TestUrgentChangesInAStormWaitOnlyForThePace(t *testing.T) {
	rigged(t, func(t *testing.T, r *rig) {
		r.Watch(pace)
		for range 1000 {
			r.change(quick, 10*time.Millisecond)
		}
		for i := range 30 {
			r.SkipStormPace()
			r.change(quick, pace)
			r.expect(t, 1001+i, false)
		}
	})
}

func TestAHeldFindingIsJudgedAgainWhenItIsDue(t *testing.T) {
	rigged(t, func(t *testing.T, r *rig) {
		r.recheck = time.Now().Add(time.Minute)
		r.Watch(pace)
		pass(time.Hour)
		if at := r.Latest().At; !at.Equal(r.recheck) || r.judged != 2 {
			t.Errorf("%d judgements, the last at %v", r.judged, at)
		}
	})
}

func TestAStuckJudgeHoldsUpNobodyAndIsSaidToBeBehind(t *testing.T) {
	rigged(t, func(t *testing.T, r *rig) {
		r.Watch(pace)
		pass(time.Hour)
		stuck, before := make(chan struct{}), r.Latest()
		r.change(func() { <-stuck }, watch.ShortLag-time.Millisecond)
		r.expect(t, 0, false)
		<-before.Replaced
		r.expect(t, 0, true)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := r.Look(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a look that gave up got %v", err)
		}
		if waited := time.Since(r.Latest().Behind); waited != time.Minute+watch.ShortLag {
			t.Errorf("it is %v behind", waited)
		}
		r.change(quick, 0)
		stuck <- struct{}{}
		pass(0)
		r.expect(t, 1, true) // the verdict that comes at last is itself old
		pass(time.Second)
		r.expect(t, 2, false)

		r.change(func() { <-stuck }, time.Second)
		r.Close()
		if _, err := r.Look(t.Context()); err == nil {
			t.Error("a closed loop answered")
		}
		close(stuck)
	})
}

func TestAJudgeThatPanicsLeavesTheModelBehindUntilItWorksAgain(t *testing.T) {
	rigged(t, func(t *testing.T, r *rig) {
		r.Watch(pace)
		pass(time.Hour)
		r.change(func() { panic("a bad rule") }, 0)
		r.expect(t, 0, true)
		if _, err := r.Look(t.Context()); err == nil || !strings.Contains(err.Error(), "a bad rule") {
			t.Errorf("got %v", err)
		}
		r.change(quick, time.Minute)
		r.expect(t, 2, false)
		if err := r.Latest().Failure; err != nil {
			t.Error(err)
		}
	})
}
