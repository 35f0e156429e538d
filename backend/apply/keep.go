package apply

import (
	"maps"
	"slices"
	"time"

	"ovnsight/backend/plan"
	"ovnsight/backend/text"
	"ovnsight/ovn/row"
)

// keep answers each northbound update by putting back the mappings that the plan's end state needs, until stop is called.
func (j *Job) keep() (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			changed := j.cloud.Changed()
			var retry <-chan time.Time
			if j.mend(j.plan.Keep(j.state())) != nil {
				retry = time.After(retryInterval)
			}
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

// mend writes mappings, and accounts for them. If a guard fails, the update that explains it is on its way.
func (j *Job) mend(writes []row.Write) error {
	if len(writes) == 0 {
		return nil
	}
	if err := j.cloud.Write(j.editor.ctx, j.plan.Title, writes...); err != nil {
		return err
	}
	j.note(func(record *plan.Record) {
		for _, write := range writes {
			mappings, _ := write.(row.SetMappings)
			for _, key := range slices.Sorted(maps.Keys(mappings.Set)) {
				if key = text.Clean(key); !slices.Contains(record.Kept, key) {
					record.Kept = append(slices.Clip(record.Kept), key)
				}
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
	j.unread, j.errored = true, nil
	waiting := j.await(subjects, min(j.editor.config.Patience, shortPatience), nil, nil)
	stop()
	if j.watched && !j.state().SeesOVN() {
		return append(waiting, "the mappings could not be checked: run `ovnsight check` once OVN is back")
	}
	for deadline := time.Now().Add(min(j.editor.config.Patience, shortPatience)); j.watched && time.Now().Before(deadline); {
		changed := j.cloud.Changed()
		if j.mend(j.plan.Salvage(j.state())) == nil {
			break
		}
		waitFor(changed, retryInterval)
	}
	j.cloud.Sync(j.editor.ctx)
	return append(waiting, j.plan.Differences(j.state())...)
}
