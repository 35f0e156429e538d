package build_test

import (
	"fmt"
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func TestAHurriedObjectDoesNotWaitForTheWholeCloud(t *testing.T) {
	const routers = 200
	c := cloudtest.Healthy()
	for i := range routers {
		c.AddRouter(fmt.Sprint("r", i))
	}
	feed := cloudtest.NewFeed(c)
	before := feed.Snapshot(cloudtest.Start)
	last := before.Routers[len(before.Routers)-1]
	defer feed.Builder().Hurry(last.ID)()
	derived := func(now *cloud.Snapshot) (count int) {
		for i, router := range now.Routers {
			if router != before.Routers[i] {
				count++
			}
		}
		return count
	}

	c.SB.State = row.Stale
	now := feed.Snapshot(cloudtest.Start)
	if now.Router(last.ID) == last || derived(now) > routers/4 {
		t.Errorf("the first snapshot derived %d routers; the hurried one among them: %v", derived(now), now.Router(last.ID) != last)
	}
	for feed.Builder().Behind() {
		now = feed.Builder().Snapshot(cloudtest.Start)
	}
	if derived(now) != len(now.Routers) {
		t.Errorf("only %d of %d routers ever heard the news", derived(now), len(now.Routers))
	}
}

func TestAHurryOfNoObjectStillSpreadsTheWork(t *testing.T) {
	c := cloudtest.Healthy()
	for i := range 200 {
		c.AddRouter(fmt.Sprint("r", i))
	}
	feed := cloudtest.NewFeed(c)
	feed.Snapshot(cloudtest.Start)
	end := feed.Builder().Hurry()
	c.SB.State = row.Stale
	feed.Snapshot(cloudtest.Start)
	if !feed.Builder().Behind() {
		t.Error("one snapshot joined the whole cloud")
	}
	end()
	feed.Builder().Snapshot(cloudtest.Start)
	if feed.Builder().Behind() {
		t.Error("work is left after the hurry has ended")
	}
}
