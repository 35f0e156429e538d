package build_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func uplinkA(s *cloud.Snapshot) *cloud.Session { return s.Router("edge").Gateway("edge-a").Sessions[0] }

func TestASessionThatNothingVouchesForIsNeverUp(t *testing.T) {
	if s := snapshotOf(); uplinkA(s).State != cloud.SessionUp || judged(s).Router("edge").Health != cloud.Good {
		t.Fatalf("the healthy session is %+v", uplinkA(s))
	}
	for name, change := range map[string]change{
		"chassis gone":                  func(c *cloudtest.Cloud) { c.StopChassis("gw1") },
		"chassis silent":                func(c *cloudtest.Cloud) { cloudtest.Get(c.South.Heartbeats, "gw1").Sequence = 1 },
		"port unbound":                  func(c *cloudtest.Cloud) { cloudtest.Drop(c.South.Bindings, "edge-a") },
		"SB stale":                      func(c *cloudtest.Cloud) { c.SB.State = row.Stale },
		"SB failed":                     func(c *cloudtest.Cloud) { c.SB, c.South = row.Link{State: row.Failed}, row.Changes{} },
		"NB stale":                      func(c *cloudtest.Cloud) { c.NB.State = row.Stale },
		"no SB, and no hosting chassis": func(c *cloudtest.Cloud) { c.SB, c.Gateway("edge-a").Status = row.Link{}, nil },
	} {
		s := snapshotOf(change)
		if session := uplinkA(s); session.State != cloud.SessionStale || session.Reported != cloud.SessionUp || session.Doubt == "" {
			t.Errorf("%s: the session is %+v", name, session)
		}
		if health := judged(s).Router("edge").Health; health >= cloud.Good {
			t.Errorf("%s: the router is %s", name, health)
		}
	}
}

func TestAMemberThatNothingVouchesForIsNeverServing(t *testing.T) {
	for name, change := range map[string]change{
		"no SB":        func(c *cloudtest.Cloud) { c.SB = row.Link{} },
		"SB stale":     func(c *cloudtest.Cloud) { c.SB.State = row.Stale },
		"NB stale":     func(c *cloudtest.Cloud) { c.NB.State = row.Stale },
		"only the API": func(c *cloudtest.Cloud) { c.UseAPI(); c.NB, c.SB = row.Link{}, row.Link{} },
		"chassis gone": func(c *cloudtest.Cloud) { c.StopChassis("node1") },
	} {
		shop := judged(snapshotOf(change)).Balancer("shop")
		if traffic := shop.Pools[0].Members[0].Traffic; traffic != cloud.Unsure || shop.WorstListener().Health != cloud.Unknown || shop.Health > cloud.Unknown {
			t.Errorf("%s: traffic is %s, and health %s", name, traffic, shop.Health)
		}
	}
}

func TestASessionsHistoryOutlivesItsRows(t *testing.T) {
	// The name makes the new row's UUID, so these sort both before and after the old one.
	for number := range 50 {
		wantHistoryToOutliveItsRows(t, fmt.Sprint("remade-", number))
	}
}

func wantHistoryToOutliveItsRows(t *testing.T, remade string) {
	c := cloudtest.Healthy()
	feed, now := cloudtest.NewFeed(c), cloudtest.Start
	step := func(change change) *cloud.Snapshot {
		change(c)
		now = now.Add(time.Second)
		return feed.Snapshot(now)
	}
	first := step(func(*cloudtest.Cloud) {})
	step(func(c *cloudtest.Cloud) { c.SetBFD("edge-a", "down") })
	step(func(c *cloudtest.Cloud) { c.SetBFD("edge-a", "up") })
	step(func(c *cloudtest.Cloud) { c.SB.State = row.Stale })
	step(func(c *cloudtest.Cloud) { c.SB.State = row.Live })
	last := step(func(c *cloudtest.Cloud) {
		north, south := *cloudtest.Get(c.North.BFDs, "edge-a"), *cloudtest.Get(c.South.Sessions, "edge-a")
		c.DropBFD("edge-a")
		c.Route("edge-a").BFD = cloudtest.Put(&c.North.BFDs, remade, north)
		cloudtest.Put(&c.South.Sessions, remade, south)
	})
	var states []cloud.SessionState
	for _, period := range uplinkA(last).History {
		states = append(states, period.State)
	}
	up := cloud.SessionUp
	if !slices.Equal(states, []cloud.SessionState{up, cloud.SessionDown, up, cloud.SessionStale, up}) || uplinkA(last).Flaps != 1 {
		t.Errorf("the history is %v, with %d flaps", states, uplinkA(last).Flaps)
	}
	if len(last.Events) != 2 || !last.Events[0].Bad || len(uplinkA(first).History) != 1 || len(first.Events) != 0 {
		t.Errorf("the events are %+v, and the first snapshot now has %+v", last.Events, uplinkA(first).History)
	}
}

func TestARecordIsConfirmedOnlyIfReadAfterTheRowsChanged(t *testing.T) {
	c := cloudtest.Healthy()
	c.UseAPI()
	feed := cloudtest.NewFeed(c)
	feed.Snapshot(cloudtest.Start)
	c.Shop().ExternalIDs["enabled"] = "False"
	shop := judged(feed.Snapshot(cloudtest.Start.Add(time.Second))).Balancer("shop")
	if !shop.Edited || !shop.Doubtful() || shop.Health != cloud.Good {
		t.Errorf("before the read: %+v", shop.Common)
	}
	shop = judged(feed.Reread(cloudtest.Start.Add(2 * time.Second))).Balancer("shop")
	if !shop.Confirmed || shop.Health != cloud.Degraded {
		t.Errorf("after the read: %+v", shop.Common)
	}
}
