package apply_test

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"ovnsight/backend/disk/journal"
	"ovnsight/backend/live/apply"
	"ovnsight/backend/model/plan"
)

// observed calls look whenever an edit has news.
type observed struct {
	*meddled
	look func()
}

func (o observed) Wake() {
	o.look()
	o.meddled.Wake()
}

func TestAResumedRecordIsClosedBeforeTheOutcomeIsTold(t *testing.T) {
	_, o := start(t)
	dir := t.TempDir()
	killed := journal.In(dir).Begin("killed")
	if err := killed.Save(plan.Record{ID: "killed", Started: time.Now(), Outcome: plan.Running}); err != nil {
		t.Fatal(err)
	}
	killed.Close()
	var told atomic.Bool
	look := func() {
		if o.Jobs()[0].Outcome == plan.Running || told.Swap(true) {
			return
		}
		records, err := journal.In(dir).Read()
		if !slices.ContainsFunc(records, func(r plan.Record) bool { return r.ID == "killed" && r.Outcome == plan.Recovered }) {
			t.Errorf("the journal has %+v, %v", records, err)
		}
	}
	o.Editor = apply.NewEditor(observed{o.cloud, look}, apply.Config{
		Patience: time.Minute, StateDir: dir, CloudID: func() plan.CloudID { return plan.CloudID{} },
	})
	p := o.plan(removal("web1"))
	p.Recovers = "killed"
	if record := o.run(p); !record.Succeeded() || !told.Load() {
		t.Errorf("got %+v", record)
	}
}
