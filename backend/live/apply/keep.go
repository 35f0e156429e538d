package apply

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// keep answers each northbound update by putting back the mappings that the plan's end state needs, until stop is called.
func (j *Job) keep() (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	unhurry := func() {}
	if len(j.plan.Endangered) > 0 {
		var subjects []api.ID
		for _, subject := range j.plan.Subjects {
			subjects = append(subjects, subject.ID)
		}
		unhurry = j.cloud.Hurry(subjects...)
	}
	go func() {
		defer close(stopped)
		defer unhurry()
		for {
			changed := j.cloud.Changed()
			var retry <-chan time.Time
			err := j.survive(func() error { return j.mend(j.plan.Keep(j.state())) })
			if err != nil {
				retry = time.After(retryInterval)
			}
			j.noteKept(err)
			select {
			case <-changed:
			case <-retry:
			case <-stopping:
				return
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}

// noteKept records whether mappings can be put back. A failure that will pass does not count.
func (j *Job) noteKept(err error) {
	if harmless(err) {
		return
	}
	j.mu.Lock()
	news := (err == nil) != (j.unkept == nil)
	j.unkept = err
	j.mu.Unlock()
	if news && err != nil {
		j.warn(fmt.Sprintf("mappings could not be written: %v; then run `ovnsight repair`", err))
	}
}

// unprotected is why the plan has to stop for want of its restores; it is nil if it need not.
func (j *Job) unprotected(state plan.State) error {
	j.mu.Lock()
	err := j.unkept
	j.mu.Unlock()
	if err == nil || j.unguarded() || (errors.Is(err, ovn.ErrNoWrites) && len(restored(j.plan.Keep(state))) == 0) {
		return nil
	}
	return fmt.Errorf("mappings cannot be put back: %w", err)
}

// restored lists the addresses whose mappings the writes put back.
func restored(writes []row.Write) []string {
	var keys []string
	for _, write := range writes {
		mappings, _ := write.(row.SetMappings)
		for _, key := range slices.Sorted(maps.Keys(mappings.Set)) {
			keys = append(keys, text.Clean(key))
		}
	}
	return keys
}

// mend writes mappings, and accounts for them. If a guard fails, the update that explains it is on its way.
func (j *Job) mend(writes []row.Write) error {
	if len(writes) == 0 {
		return nil
	}
	if err := j.cloud.Write(j.editor.ctx, j.plan.Title, writes...); err != nil {
		return err
	}
	j.note(func(record *plan.Record) {
		for _, key := range restored(writes) {
			if !slices.Contains(record.Kept, key) {
				record.Kept = append(slices.Clip(record.Kept), key)
			}
		}
	})
	return nil
}

// salvage follows a failed step. It lets the provider come to rest, puts the mappings right for whatever was and was
// not done, and returns how the cloud differs from the plan's end state.
func (j *Job) salvage() []string {
	subjects := calledSubjects(j.plan)
	stop := j.keep()
	j.unread, j.errored, j.salvaging = true, nil, true
	waiting := j.await(subjects, min(j.editor.config.Patience, shortPatience), nil, nil)
	stop()
	if j.watched && !j.state().SeesOVN() {
		return append(waiting, "the mappings could not be checked: run `ovnsight check` once OVN is back")
	}
	for deadline := time.Now().Add(min(j.editor.config.Patience, shortPatience)); j.watched && time.Now().Before(deadline); {
		changed := j.cloud.Changed()
		if err := j.mend(j.plan.Salvage(j.state())); !harmless(err) {
			j.noteKept(err)
			break
		}
		waitFor(changed, retryInterval)
	}
	j.cloud.Sync(j.editor.ctx)
	return append(waiting, j.plan.Differences(j.state())...)
}
