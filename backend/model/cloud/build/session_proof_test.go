package build_test

import (
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// after makes each change in its own update, a second apart.
func (w *watched) after(changes ...change) *cloud.Snapshot {
	for _, change := range changes {
		w.now = w.now.Add(time.Second)
		change(w.Cloud)
		w.feed.Snapshot(w.now)
	}
	return w.feed.Snapshot(w.now)
}

func status(gateway, status string) change {
	return func(c *cloudtest.Cloud) { c.SetBFD(gateway, status) }
}

func moveTo(gateway string, chassis ...string) change {
	return func(c *cloudtest.Cloud) { c.Place(gateway, chassis...) }
}

func together(changes ...change) change {
	return func(c *cloudtest.Cloud) {
		for _, change := range changes {
			change(c)
		}
	}
}

func edgeA(s *cloud.Snapshot) *cloud.Gateway { return s.Router("edge").Gateway("edge-a") }

func TestAMovedSessionIsUpOnlyOnANewStatus(t *testing.T) {
	move, back := moveTo("edge-a", "gw2", "gw1"), moveTo("edge-a", "gw1", "gw2")
	up, down, start := status("edge-a", "up"), status("edge-a", "down"), status("edge-a", "init")
	release := func(c *cloudtest.Cloud) { cloudtest.Get(c.South.Bindings, "edge-a").Chassis = row.UUID{} }
	prove := together(start, func(c *cloudtest.Cloud) { cloudtest.Get(c.South.Sessions, "edge-a").SourcePort++ })
	retime := func(c *cloudtest.Cloud) { cloudtest.Get(c.South.Sessions, "edge-a").MinRx++ }
	link := func(state row.LinkState) change { return func(c *cloudtest.Cloud) { c.SB.State = state } }
	for _, test := range []struct {
		name  string
		steps []change
		want  cloud.SessionState
		flaps int
	}{
		{"a failover", []change{move}, cloud.SessionUnproven, 0},
		{"a release, then a claim", []change{release, move}, cloud.SessionUnproven, 0},
		{"claimed again by the same chassis", []change{release, back}, cloud.SessionUnproven, 0},
		{"there and back", []change{move, back}, cloud.SessionUnproven, 0},
		{"new timers", []change{move, retime}, cloud.SessionUnproven, 0},
		{"a handshake after it", []change{move, start, up}, cloud.SessionUp, 0},
		{"our move, unanswered", []change{start, move}, cloud.SessionUnproven, 0},
		{"our move, answered", []change{start, move, up}, cloud.SessionUp, 0},
		{"our move, answered in the same update", []change{start, together(move, up)}, cloud.SessionUp, 0},
		{"up before the move", []change{start, up, move}, cloud.SessionUnproven, 0},
		{"proof asked for", []change{prove}, cloud.SessionUnproven, 0},
		{"proof given", []change{move, prove, up}, cloud.SessionUp, 0},
		{"proof refused", []change{move, prove, down}, cloud.SessionDown, 0},
		{"down, and moved", []change{down, move}, cloud.SessionDown, 1},
		{"down, moved, and up", []change{down, move, up}, cloud.SessionUp, 1},
		{"a fall by way of init", []change{start, down, up}, cloud.SessionUp, 1},
		{"moved while disconnected", []change{link(row.Stale), together(move, link(row.Live))}, cloud.SessionUnproven, 0},
		{"moved and up in no known order", []change{down, link(row.Stale), together(move, up, link(row.Live))}, cloud.SessionUnproven, 1},
		{"proven while disconnected", []change{start, move, link(row.Stale), together(up, link(row.Live))}, cloud.SessionUp, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := watch(t).after(test.steps...)
			gateway := judged(s).Gateway(edgeA(s))
			if session := gateway.Sessions[0]; session.State != test.want || session.Flaps != test.flaps || session.FlapsSince(time.Time{}) != test.flaps {
				t.Errorf("it is %s after %d flaps, want %s after %d: %v", session.State, session.Flaps, test.want, test.flaps, session.History)
			}
			if uplink := gateway.Routes[0].Uplink(); test.want == cloud.SessionUnproven && (gateway.Health != cloud.Unknown || uplink != reach.UplinkUnknown) {
				t.Errorf("the gateway is %s, and its uplink %d; want both unknown", gateway.Health, uplink)
			}
		})
	}
}

func TestTheNorthboundDatabaseAloneShowsAMove(t *testing.T) {
	w := watch(t, func(c *cloudtest.Cloud) { c.SB = row.Link{} })
	if state := edgeA(w.after(moveTo("edge-a", "gw2", "gw1"))).Sessions[0].State; state != cloud.SessionUnproven {
		t.Errorf("after the move it is %s", state)
	}
	if state := edgeA(w.after(status("edge-a", "init"), status("edge-a", "up"))).Sessions[0].State; state != cloud.SessionUp {
		t.Errorf("after a new status it is %s", state)
	}
}

func TestAMoveIsRecalledFromHistory(t *testing.T) {
	move, up, start := moveTo("edge-a", "gw2", "gw1"), status("edge-a", "up"), status("edge-a", "init")
	for name, test := range map[string]struct {
		recorded, unseen, live []change
		want                   cloud.SessionState
	}{
		"no move":                 {want: cloud.SessionUp},
		"left unproven":           {recorded: []change{move}, want: cloud.SessionUnproven},
		"proven in the recording": {recorded: []change{start, move, up}, want: cloud.SessionUp},
		"proven in between":       {recorded: []change{start, move}, unseen: []change{up}, want: cloud.SessionUp},
		"moved in between":        {unseen: []change{move}, want: cloud.SessionUnproven},
		"proven since":            {recorded: []change{move}, live: []change{start, up}, want: cloud.SessionUp},
	} {
		t.Run(name, func(t *testing.T) {
			earlier := watch(t)
			past := earlier.after(test.recorded...)
			together(test.unseen...)(earlier.Cloud)
			w := &watched{earlier.Cloud, t, cloudtest.NewFeed(earlier.Cloud), earlier.now.Add(time.Minute)}
			w.after()
			w.after(test.live...)
			w.feed.Builder().Recall(past, earlier.now)
			if session := edgeA(w.after()).Sessions[0]; session.State != test.want {
				t.Errorf("it is %s, want %s: %v", session.State, test.want, session.History)
			}
		})
	}
}
