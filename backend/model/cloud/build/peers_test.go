package build_test

import (
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/test/cloudtest"
)

// twoSides has, on ext-a, edge with BFD and plain1 without on gw1, and other with BFD and plain2 without on gw2.
func twoSides(c *cloudtest.Cloud) {
	c.AddMultihomed("other", 60)
	c.Place("other-a", "gw2", "gw1")
	c.AddPlain("plain1", 51, "gw1", "gw2")
	c.AddPlain("plain2", 52, "gw2", "gw1")
	c.AddInterface("plain1", "app")
}

func TestSessionsTogetherTellAnUplinkFromAPeer(t *testing.T) {
	wait := func(*cloudtest.Cloud) {}
	fall := status("edge-a", "down")
	for _, test := range []struct {
		name           string
		steps          []change
		later          time.Duration
		cutOff         text.Name
		plain1, plain2 reach.Uplink
	}{
		{"all up", nil, time.Minute, "", reach.UplinkAlive, reach.UplinkAlive},
		{"down from gw1", []change{fall}, time.Minute, "gw1", reach.UplinkDead, reach.UplinkAlive},
		{"gw2 may be about to notice too", []change{fall, wait}, 0, "", reach.UplinkAlive, reach.UplinkAlive},
		{"down from both", []change{fall, status("other-a", "down")}, time.Minute, "", reach.UplinkDead, reach.UplinkDead},
		{"the peer has just come back", []change{fall, status("other-a", "down"), wait, wait, wait, wait, status("other-a", "up")}, 0, "", reach.UplinkAlive, reach.UplinkAlive},
		{"an unproven up does not clear gw1", []change{fall, func(c *cloudtest.Cloud) { c.AddMultihomed("third", 61); c.Place("third-a", "gw2", "gw1") }, moveTo("third-a", "gw1", "gw2")},
			time.Minute, "gw1", reach.UplinkDead, reach.UplinkAlive},
		{"a proven up does", []change{fall, func(c *cloudtest.Cloud) { c.AddMultihomed("third", 61) }}, time.Minute, "", reach.UplinkAlive, reach.UplinkAlive},
		{"unproven on gw2 is no verdict on gw2", []change{moveTo("other-a", "gw1", "gw2"), moveTo("other-a", "gw2", "gw1"), fall}, time.Minute, "gw1", reach.UplinkDead, reach.UplinkAlive},
		{"a down that has just moved is the old chassis's", []change{fall, moveTo("edge-a", "gw2", "gw1")}, 5 * time.Second, "gw1", reach.UplinkDead, reach.UplinkAlive},
		{"and later its own", []change{fall, moveTo("edge-a", "gw2", "gw1")}, time.Minute, "", reach.UplinkAlive, reach.UplinkAlive},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := watch(t, twoSides)
			w.after(test.steps...)
			s := w.feed.Snapshot(w.now.Add(test.later))
			for _, chassis := range []text.Name{"gw1", "gw2"} {
				if cut := s.CutOff("ext-a", chassis) != nil; cut != (chassis == test.cutOff) {
					t.Errorf("%s is cut off: %t", chassis, cut)
				}
			}
			one, two := judged(s).Router("plain1"), s.Router("plain2")
			if one.Routes[0].Uplink() != test.plain1 || two.Routes[0].Uplink() != test.plain2 {
				t.Errorf("the uplinks are %d and %d, want %d and %d", one.Routes[0].Uplink(), two.Routes[0].Uplink(), test.plain1, test.plain2)
			}
			dead := test.plain1 == reach.UplinkDead
			if exits := reach.Exits(s.View(), "plain1"); (one.Health == cloud.Down) != dead || (exits.Fault() != nil) != dead {
				t.Errorf("plain1 is %s, and its paths meet %v", one.Health, exits.Fault())
			}
		})
	}
}
