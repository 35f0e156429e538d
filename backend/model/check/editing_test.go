package check

import (
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/test/cloudtest"
)

func TestAnEmptyPoolIsDownUnlessItHasHadNoMemberYet(t *testing.T) {
	for updated, want := range map[string]cloud.Health{"2026-01-01T00:00:02": cloud.Good, "2026-01-01T00:00:30": cloud.Down, "?": cloud.Down} {
		w := startWatching(func(c *cloudtest.Cloud) {
			c.UseAPI()
			c.AddPool("new", 81, 8081)
			c.Shop().ExternalIDs["pool_new"] = ""
			delete(c.Shop().VIPs, "10.0.0.100:81")
			pool := c.Pool("new")
			pool.Members, pool.Pool.Members, pool.Created, pool.Updated = nil, nil, "2026-01-01T00:00:00", updated
		})
		if got := Look(w.feed.Reread(w.now), w.now).Balancer("shop"); got.Health != want {
			t.Errorf("updated at %s, it is %s: %s", updated, got.Health, got.Summary)
		}
	}
}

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
