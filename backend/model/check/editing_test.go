package check

import (
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/test/cloudtest"
)

func TestOneLookDoesNotTakeARestartOfBFDForAFault(t *testing.T) {
	w := startWatching(func(c *cloudtest.Cloud) { c.SetBFD("edge-b", "init") })
	if got := Look(w.feed.Snapshot(w.now), w.now).Router("edge"); got.Health != cloud.Unknown {
		t.Errorf("one look says %s: %s", got.Health, got.Summary)
	}
	later := w.now.Add(time.Minute)
	if got := w.judge.Check(w.feed.Snapshot(later), later).Router("edge"); got.Health != cloud.Degraded {
		t.Errorf("once it has lasted, it is %s: %s", got.Health, got.Summary)
	}
}
