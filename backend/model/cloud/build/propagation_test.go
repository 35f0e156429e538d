package build_test

import (
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/test/cloudtest"
)

func TestAChangeIsTimedByOurOwnClock(t *testing.T) {
	w := watch(t, func(c *cloudtest.Cloud) { cloudtest.Get(c.North.Global, "global").Sequence = 10 })
	after := func(wait time.Duration, change func()) cloud.Propagation {
		w.now = w.now.Add(wait)
		change()
		return w.feed.Snapshot(w.now).Propagation
	}
	raise := func() { cloudtest.Get(w.North.Global, "global").Sequence++ }
	answer := func(name string) func() {
		return func() { w.ask(0, name); cloudtest.Get(w.South.Heartbeats, name).Stamp += 3_600_000 }
	}
	after(time.Second, raise)
	want := cloud.Propagation{At: w.now, Watched: true, Northd: 200 * time.Millisecond, Chassis: 3200 * time.Millisecond, Slowest: "node1"}
	if early := after(200*time.Millisecond, func() { w.ask(1, "gw1", "gw2") }); !early.At.IsZero() {
		t.Errorf("before the last chassis has answered, it is %+v", early)
	}
	if got := after(3*time.Second, answer("node1")); got != want {
		t.Errorf("it is %+v, want %+v", got, want)
	}

	// One that has stopped is a fault of its own, and is not the slowest.
	after(time.Minute, raise)
	want = cloud.Propagation{At: w.now, Watched: true, Northd: time.Second, Chassis: 2 * time.Second, Slowest: "gw2"}
	after(time.Second, func() { w.ask(1, "gw1") })
	after(time.Second, answer("gw2"))
	after(cloud.AnswerWait, func() {})
	if got := after(time.Minute, answer("node1")); got != want {
		t.Errorf("it is %+v, want %+v", got, want)
	}
}

func TestStampsCountOnlyIfTheClocksMayAgree(t *testing.T) {
	at := time.UnixMilli(cloudtest.Start.UnixMilli())
	for offset, want := range map[int]cloud.Propagation{
		900:     {At: at, Northd: 50 * time.Millisecond, Chassis: 900 * time.Millisecond, Slowest: "gw2"},
		-900:    {At: at, Northd: 50 * time.Millisecond, Skewed: "gw2"},
		600_000: {At: at, Northd: 50 * time.Millisecond, Skewed: "gw2"},
	} {
		c := cloudtest.Healthy()
		global := cloudtest.Get(c.North.Global, "global")
		global.Sequence, global.Compiled, global.Stamp, global.CompiledStamp = 10, 10, int(at.UnixMilli()), int(at.UnixMilli())+50
		for _, beat := range c.South.Heartbeats {
			beat.Stamp = global.Stamp + 100
		}
		cloudtest.Get(c.South.Heartbeats, "gw2").Stamp = global.Stamp + offset
		if got := c.Snapshot().Propagation; got != want {
			t.Errorf("with a stamp %d ms later, it is %+v", offset, got)
		}
	}
}
