package timeline_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

type script = map[int]func(*cloudtest.Cloud)

// byHand is the second whose edit has an author.
const byHand = 13

// shift plays edits of a healthy cloud for a minute, and returns the events and what stands at the end.
func shift(edits script) (events, standing []timeline.Event) {
	c, judge, tracker := cloudtest.Healthy(), check.NewJudge(), timeline.NewTracker()
	feed := cloudtest.NewFeed(c)
	var state *check.State
	for second := range 60 {
		who := ""
		if edit := edits[second]; edit != nil {
			edit(c)
			who = map[int]string{byHand: "ovn-nbctl"}[second]
		} else if second%5 != 4 {
			continue
		}
		now := cloudtest.Start.Add(time.Duration(second) * time.Second)
		state = judge.Check(feed.Snapshot(now), now)
		tracker.Observe(state, now, who)
		events = append(events, tracker.Take(now)...)
	}
	timeline.Sort(events)
	return events, timeline.Standing(&timeline.Moment{State: state, Starts: tracker.Starts()})
}

func linesOf(events, standing []timeline.Event) (lines []string) {
	write := func(at time.Time) string { return at.Sub(cloudtest.Start).String() }
	for _, o := range timeline.Outages(events, standing) {
		lines = append(lines, fmt.Sprintf("%s to %s | %s | %s", o.Start.Words(write), o.EndWords(write), timeline.Few(o.HitLines(), 2), o.Why()))
	}
	return lines
}

func web2Probes(status string) func(*cloudtest.Cloud) {
	return func(c *cloudtest.Cloud) { c.Probe("web2", 8080).Status, c.Probe("web2", 8443).Status = status, status }
}

func dropRule(match string) func(*cloudtest.Cloud) {
	return func(c *cloudtest.Cloud) {
		cloudtest.Drop(c.North.ACLs, "outport == @pg_web && "+match, &cloudtest.Get(c.North.PortGroups, "pg_web").ACLs)
	}
}

func secured(matches ...string) func(*cloudtest.Cloud) {
	return func(c *cloudtest.Cloud) {
		c.Secure("web", "web1", "web2")
		for _, match := range matches {
			c.Admit("web", match)
		}
	}
}

func TestOneCauseIsOneLine(t *testing.T) {
	unmap := func(c *cloudtest.Cloud) { delete(c.Shop().Mappings, "10.0.0.11") }
	deleteShop := func(c *cloudtest.Cloud) { cloudtest.Drop(c.North.LoadBalancers, "shop") }
	sessions := func(status string, routers ...int) func(*cloudtest.Cloud) {
		return func(c *cloudtest.Cloud) {
			for _, n := range routers {
				c.SetBFD(strings.TrimSuffix(fmt.Sprint("edge", n), "0")+"-b", status)
			}
		}
	}
	for name, test := range map[string]struct {
		script
		want []string
	}{
		"a server in two pools": {script{10: web2Probes("offline"), 30: web2Probes("online")}, []string{"10s to 30s | 10.0.0.100 TCP 80, TCP 443 degraded | 10.0.0.12:8080"}},
		"two causes at once on one load balancer": {
			script{10: func(c *cloudtest.Cloud) { unmap(c); web2Probes("offline")(c) }, 30: web2Probes("online")},
			[]string{"10s to ongoing | 10.0.0.100 TCP 80, TCP 443 down | 10.0.0.11 lost its mapping", "10s to 30s | 10.0.0.100 TCP 80, TCP 443 down | 10.0.0.12:8080"},
		},
		"a peer, whose sessions fall and rise one by one": {
			script{
				0: func(c *cloudtest.Cloud) {
					for n := 1; n < 6; n++ {
						c.AddMultihomed(fmt.Sprint("edge", n), byte(60+n))
					}
				},
				10: sessions("down", 0, 1), 15: sessions("down", 2, 3, 4, 5), 40: sessions("up", 0, 1, 2), 46: sessions("up", 3, 4, 5),
			},
			[]string{"10s to 46s | edge outbound access degraded; edge1 outbound access degraded; and 4 more | all 6 BFD sessions to 198.51.100.1"},
		},
		"a session that flaps for a second": {
			script{10: sessions("down", 0), 11: sessions("up", 0), 40: sessions("down", 0), 41: sessions("up", 0)},
			[]string{"10s to 41s | edge outbound access degraded | outbound access via ext-b"},
		},
		"one whose short falls no finding explains": {
			script{
				5: sessions("down", 0), 8: sessions("up", 0), 14: sessions("down", 0), 20: sessions("up", 0), 26: sessions("down", 0), 27: sessions("up", 0),
				33: sessions("down", 0), 39: sessions("up", 0),
			},
			[]string{"5s to 39s | edge outbound access degraded | BFD to 198.51.100.1 on ext-b is down (4 times)"},
		},
		"a group's only rule": {
			script{0: secured("ip4"), 10: dropRule("ip4")}, []string{"10s to ongoing | 10.0.0.100 TCP 80, TCP 443 down | group of 10.0.0.1"},
		},
		"a rule that nothing needs":     {script{0: secured("ip4", "ip4 && tcp && tcp.dst == 22"), 10: dropRule("ip4 && tcp && tcp.dst == 22")}, nil},
		"a fault from before the start": {script{0: unmap}, []string{"before 0s to ongoing | 10.0.0.100 TCP 80, TCP 443 degraded | 10.0.0.11 has no port mapping"}},
		"one that ends":                 {script{0: web2Probes("offline"), 20: web2Probes("online")}, []string{"before 0s to 20s | 10.0.0.100 TCP 80, TCP 443 degraded | 10.0.0.12:8080"}},
		"a listener that is switched off": {
			script{10: func(c *cloudtest.Cloud) {
				c.Shop().ExternalIDs["enabled"], c.Shop().VIPs, c.Balancers["shop"].Enabled = "False", map[string]string{}, false
			}},
			[]string{"10s to ongoing | 10.0.0.100 TCP 80, TCP 443 down | load balancer disabled"},
		},
		"a load balancer that is deleted": {script{10: deleteShop}, nil},
		"one whose row someone destroys":  {script{byHand: deleteShop}, []string{"13s to ongoing | 10.0.0.100 address 10.0.0.100 down | load balancer removed"}},
		"a chassis": {
			script{10: func(c *cloudtest.Cloud) { c.StopChassis("gw2"); c.Claim("edge-b", "gw1") }},
			[]string{"10s to ongoing | edge outbound access failed over | chassis gw2 is not running"},
		},
		"a new chassis list": {script{10: func(c *cloudtest.Cloud) { c.Place("edge-b", "gw1", "gw2") }}, nil},
	} {
		events, standing := shift(test.script)
		var stored []timeline.Event
		if encoded, err := json.Marshal(events); err != nil || json.Unmarshal(encoded, &stored) != nil {
			t.Fatalf("%s: the events cannot be stored: %v", name, err)
		}
		got := linesOf(stored, standing)
		slices.Sort(got)
		slices.Sort(test.want)
		if !slices.EqualFunc(got, test.want, strings.HasPrefix) {
			t.Errorf("%s: got\n%s", name, strings.Join(got, "\n"))
		}
	}
}

func TestEveryRuleIsAnEventAndOneThatShutsClientsOutIsForTheWorse(t *testing.T) {
	const narrow, twin = "ip4 && ip4.src == 10.0.0.0/29", "ip6 && tcp && tcp.dst == 22"
	events, _ := shift(script{
		0: secured("ip4", narrow, "ip4 && tcp && tcp.dst == 22"), 10: func(c *cloudtest.Cloud) { c.Admit("web", twin) }, 20: dropRule(twin), 30: dropRule("ip4"),
	})
	var got []string
	for _, e := range events {
		got = append(got, fmt.Sprint(e.Bad, " ", e.Line()))
	}
	want := []string{
		"false rule (TCP 22 from anywhere) added", "false rule (TCP 22 from anywhere) removed",
		"true rule (all IPv4 from anywhere) removed; it shuts clients out of TCP 80 of 10.0.0.100 and TCP 443 of 10.0.0.100",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAGapHidesAnEndAndACriticalFindingNeedsNoPath(t *testing.T) {
	at := func(second int) time.Time { return cloudtest.Start.Add(time.Duration(second) * time.Second) }
	database := cloud.Ref{Kind: "database", ID: "nb", Name: "NB"}
	finding := func(second int, trouble timeline.Trouble) timeline.Event {
		trouble.Key, trouble.Reason = "quorum", "NB has lost a member"
		return timeline.Event{Event: cloud.Event{At: at(second), Kind: timeline.KindFinding, Object: database}, Trouble: trouble}
	}
	gap := func(second int, begins bool) timeline.Event {
		return timeline.Event{Event: cloud.Event{At: at(second), Kind: timeline.KindCoverage, Bad: begins}}
	}
	warning, critical, unseen := finding(1, timeline.Trouble{}), finding(5, timeline.Trouble{Loss: timeline.LossSome}), finding(20, timeline.Trouble{Over: true})
	unseen.After = at(10)
	for want, events := range map[string][]timeline.Event{
		"":                      {warning},
		"5s to 9s":              {warning, critical, finding(9, timeline.Trouble{})},
		"5s to unknown":         {critical, gap(10, true)},
		"5s to unknown, by 20s": {critical, gap(10, true), gap(20, false), unseen},
	} {
		if got, _, _ := strings.Cut(strings.Join(linesOf(events, nil), "\n"), " | NB | NB has lost a member"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	// A console that opens later finds it gone.
	if got := linesOf([]timeline.Event{critical, gap(10, true), gap(20, false)}, []timeline.Event{}); len(got) != 1 || !strings.HasPrefix(got[0], "5s to unknown, by 20s") {
		t.Errorf("got %q", got)
	}
}

func TestAMemberThatOctaviaIsChangingIsNoFaultAndAnotherStillIs(t *testing.T) {
	judge := (*check.Judge).Check
	health := func(edit func(*cloudtest.Cloud)) cloud.Health {
		c := cloudtest.Healthy()
		c.UseAPI()
		delete(c.Shop().Mappings, "10.0.0.11")
		for _, pool := range c.Balancers["shop"].Pools {
			pool.Details[0].Provisioning = api.Provisioning("PENDING_DELETE")
		}
		edit(c)
		return judge(check.NewJudge(), c.Snapshot(), cloudtest.Start).Balancer("shop").Health
	}
	if got := health(func(*cloudtest.Cloud) {}); got != cloud.Good {
		t.Errorf("during the edit it is %s", got)
	}
	if got := health(func(c *cloudtest.Cloud) { c.Probe("web2", 8080).Status = "offline" }); got != cloud.Down {
		t.Errorf("with the other member dead it is %s", got)
	}
	if got := health(func(c *cloudtest.Cloud) { c.API.State = row.Stale }); got != cloud.Degraded {
		t.Errorf("with an old record it is %s", got)
	}
	judge = (*check.Judge).Conclude
	if got := health(func(*cloudtest.Cloud) {}); got != cloud.Unknown {
		t.Errorf("a single look, which cannot tell whether the edit is stuck, says %s", got)
	}
	if got := health(func(c *cloudtest.Cloud) { c.Probe("web2", 8080).Status = "offline" }); got != cloud.Down {
		t.Errorf("with the other member dead a single look says %s", got)
	}
}
