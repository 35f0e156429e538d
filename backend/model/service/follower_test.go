package service

import (
	"testing"

	"ovnsight/test/cloudtest"
)

func TestASessionsChangeIsFollowedOnlyWhereItsStatusWasRead(t *testing.T) {
	c := cloudtest.Healthy()
	c.Publish()
	feed, follower := cloudtest.NewFeed(c), Follower{}
	after := func(change func()) *Cloud {
		change()
		return follower.Follow(feed.Snapshot(cloudtest.Start))
	}
	first := after(func() {})

	timed := after(func() {
		cloudtest.Get(c.North.BFDs, "tenant-a").Status = "down"
		cloudtest.Get(c.South.Sessions, "tenant-a").MinRx++
	})
	if timed.Router("tenant").Facts() == first.Router("tenant").Facts() {
		t.Fatal("the change was not seen")
	}
	if timed.Router("tenant").paths != first.Router("tenant").paths || timed.Balancer("shop") != first.Balancer("shop") {
		t.Error("a timer, or northd's copy of the status, had paths followed again")
	}

	fallen := after(func() { c.SetBFD("tenant-a", "down") })
	if fallen.Router("tenant").paths == timed.Router("tenant").paths || fallen.Balancer("shop") == timed.Balancer("shop") {
		t.Error("the fall of a session left the paths through it as they were")
	}
	if fallen.Router("edge") != first.Router("edge") {
		t.Error("the fall of a session had another router followed again")
	}
}
