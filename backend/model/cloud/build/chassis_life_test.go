package build_test

import (
	"testing"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// watched is a live cloud with a clock.
type watched struct {
	*cloudtest.Cloud
	t    *testing.T
	feed *cloudtest.Feed
	now  time.Time
}

func watch(t *testing.T, changes ...change) *watched {
	c := cloudtest.Healthy()
	for _, change := range changes {
		change(c)
	}
	w := &watched{c, t, cloudtest.NewFeed(c), cloudtest.Start}
	w.feed.Snapshot(w.now)
	return w
}

// ask takes steps of nb_cfg, which only the named chassis follow.
func (w *watched) ask(steps int, answering ...string) {
	global := cloudtest.Get(w.South.SouthGlobal, "global")
	global.Sequence += steps
	for _, name := range answering {
		beat := cloudtest.Get(w.South.Heartbeats, name)
		beat.Sequence, beat.Stamp = global.Sequence, int(w.now.UnixMilli())
	}
	w.feed.Snapshot(w.now)
}

func (w *watched) wantAfter(wait time.Duration, state cloud.ChassisState) *cloud.Snapshot {
	w.t.Helper()
	w.now = w.now.Add(wait)
	s := w.feed.Snapshot(w.now)
	if gw2 := s.ChassisNamed("gw2"); gw2.State != state {
		w.t.Fatalf("at %s, gw2 is %s (%s), want %s", w.now.Sub(cloudtest.Start), gw2.State, gw2.Doubt, state)
	}
	return s
}

func TestAChassisIsAliveOnlyOnProof(t *testing.T) {
	w := watch(t)
	before := w.wantAfter(0, cloud.ChassisUnproven)
	w.ask(1, "gw1", "gw2", "node1")
	if s := w.wantAfter(time.Minute, cloud.ChassisAlive); s.Router("edge") != before.Router("edge") || s.Due.IsZero() {
		t.Error("an answer remade the router, or nothing says when the proof fades")
	}
	if s := w.wantAfter(time.Hour, cloud.ChassisUnproven); judged(s).Router("edge").Health != cloud.Good || s.Undecided {
		t.Errorf("on a quiet cloud, edge is %s", judged(s).Router("edge").Health)
	}
}

func TestAShortLagIsNoSilence(t *testing.T) {
	w := watch(t)
	w.ask(5, "gw1", "node1")
	if !w.wantAfter(2*time.Second, cloud.ChassisUnproven).Undecided {
		t.Error("nothing says that an answer is awaited")
	}
	w.ask(0, "gw2")
	for range 10 { // always behind, but always following
		w.ask(4, "gw1", "node1")
		w.wantAfter(10*time.Second, cloud.ChassisAlive)
		w.ask(0, "gw2")
	}
}

func TestAKilledControllerIsSilentBeforeNeutronSaysSoAndStaysSo(t *testing.T) {
	const neutronsPeriod = 40 * time.Second
	w := watch(t)
	w.ask(1, "gw1", "gw2", "node1")
	w.wantAfter(neutronsPeriod, cloud.ChassisAlive)
	w.ask(1, "gw1", "node1")
	gateway := w.wantAfter(cloud.AnswerWait, cloud.ChassisSilent).Router("edge").Gateway("edge-b")
	if !gateway.Frozen || gateway.Active != "gw2" || gateway.Sessions[0].State != cloud.SessionStale {
		t.Errorf("its gateway is %+v", gateway)
	}
	w.ask(1, "gw1", "node1")
	w.wantAfter(0, cloud.ChassisSilent)
	w.ask(0, "gw2")
	w.wantAfter(0, cloud.ChassisAlive)
}

func TestAChassisFoundDeadGetsNoGraceFromANewQuestion(t *testing.T) {
	w := watch(t, func(c *cloudtest.Cloud) {
		cloudtest.Get(c.South.Heartbeats, "gw1").Stamp = int(cloudtest.Start.Add(-time.Minute).UnixMilli())
		cloudtest.Get(c.South.Heartbeats, "gw2").Sequence--
	})
	w.wantAfter(0, cloud.ChassisSilent)
	w.ask(1, "gw1", "node1")
	w.wantAfter(0, cloud.ChassisSilent)
}

func TestNeutronsVerdictHoldsUntilTheChassisAnswers(t *testing.T) {
	w := watch(t)
	w.API.Controllers = &api.Controllers{Read: w.now, Dead: []text.Name{"gw2"}}
	w.wantAfter(time.Second, cloud.ChassisSilent)
	w.ask(1, "gw1", "gw2", "node1")
	w.wantAfter(0, cloud.ChassisAlive)

	watch(t, func(c *cloudtest.Cloud) { c.SB, c.API.Controllers = row.Link{}, w.API.Controllers }).wantAfter(0, cloud.ChassisSilent)
}

func TestAChassisThatNeutronCallsDeadIsAwaitedHoweverLateItsProof(t *testing.T) {
	w := watch(t)
	w.ask(1, "gw1", "gw2", "node1")
	w.wantAfter(16*time.Second, cloud.ChassisAlive)
	w.ask(2, "gw1", "node1")
	w.API.Controllers = &api.Controllers{Read: w.now, Dead: []text.Name{"gw2"}}
	if !w.wantAfter(time.Second, cloud.ChassisUnproven).Undecided {
		t.Error("a check would not wait for the verdict")
	}
	w.wantAfter(2*time.Second, cloud.ChassisSilent)
}

func TestNeutronsVerdictIsNotBelievedWhileNorthdIsBehind(t *testing.T) {
	w := watch(t, func(c *cloudtest.Cloud) { cloudtest.Get(c.North.Global, "global").Sequence = 12 })
	w.API.Controllers = &api.Controllers{Read: w.now, Dead: []text.Name{"gw1", "gw2"}}
	w.wantAfter(5*time.Second, cloud.ChassisUnproven)
	w.ask(2)
	w.wantAfter(time.Second, cloud.ChassisUnproven)
	w.ask(0, "gw1", "gw2", "node1")
	w.wantAfter(0, cloud.ChassisAlive)
}

func TestAGatewayIsGivenTimeToFollowItsPriorities(t *testing.T) {
	w := watch(t)
	w.Place("edge-a", "gw2", "gw1")
	w.Claim("edge-a", "gw1")
	w.wantAfter(0, cloud.ChassisUnproven)
	w.wantAfter(time.Minute, cloud.ChassisSuspect)
	w.Claim("edge-a", "gw2")
	w.wantAfter(0, cloud.ChassisAlive)
}
