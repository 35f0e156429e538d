package timeline_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// eventsOf plays edits of a healthy cloud, each at its second, and returns the events of one kind.
func eventsOf(kind cloud.EventKind, edits map[int]func(*cloudtest.Cloud)) (lines []string) {
	c, judge, tracker := cloudtest.Healthy(), check.NewJudge(), timeline.NewTracker()
	feed := cloudtest.NewFeed(c)
	for second := range 60 {
		if edit := edits[second]; edit != nil {
			edit(c)
		}
		now := cloudtest.Start.Add(time.Duration(second) * time.Second)
		tracker.Observe(judge.Check(feed.Snapshot(now), now), now, "")
		for _, e := range tracker.Take(now) {
			if e.Kind == kind {
				lines = append(lines, e.At.Sub(cloudtest.Start).String()+map[bool]string{true: " ! ", false: " "}[e.Bad]+e.Text)
			}
		}
	}
	return lines
}

func TestAnIntendedRemovalIsNoLoss(t *testing.T) {
	value := cloudtest.Healthy().Shop().Mappings["10.0.0.11"]
	unmap := func(c *cloudtest.Cloud) { delete(c.Shop().Mappings, "10.0.0.11") }
	remap := func(c *cloudtest.Cloud) { c.Shop().Mappings["10.0.0.11"] = value }
	without := func(list string) string {
		return strings.Join(slices.DeleteFunc(strings.Split(list, ","), func(s string) bool { return strings.Contains(s, "10.0.0.11:") }), ",")
	}
	remove := func(c *cloudtest.Cloud) {
		for _, column := range []map[string]string{c.Shop().VIPs, c.Shop().ExternalIDs} {
			for key, list := range column {
				column[key] = without(list)
			}
		}
	}
	type edits = map[int]func(*cloudtest.Cloud)
	for name, test := range map[string]struct {
		edits
		mappings, findings []string
	}{
		"the provider unmaps, then removes": {edits{5: unmap, 7: remove}, []string{"5s mapping of 10.0.0.11 removed: nothing needs it"}, nil},
		"a guard puts it back":              {edits{5: unmap, 6: remap}, []string{"6s 10.0.0.11 lost its mapping, and got it back within 1s"}, nil},
		"it stays lost": {
			edits{5: unmap, 20: remap}, []string{"5s ! 10.0.0.11 lost its mapping", "20s 10.0.0.11 got its mapping back"},
			[]string{"5s ! critical mapping-missing", "20s mapping-missing ended after 15s"},
		},
	} {
		if got := eventsOf(cloud.EventMapping, test.edits); !slices.Equal(got, test.mappings) {
			t.Errorf("%s: got %q", name, got)
		}
		if got := eventsOf(timeline.KindFinding, test.edits); !slices.EqualFunc(got, test.findings, strings.HasPrefix) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAGatewayThatMovesIsNoLossUnlessNoChassisTakesIt(t *testing.T) {
	host := cloudtest.Get(cloudtest.Healthy().South.Bindings, "edge-b").Chassis
	bind := func(chassis row.UUID) func(*cloudtest.Cloud) {
		return func(c *cloudtest.Cloud) { cloudtest.Get(c.South.Bindings, "edge-b").Chassis = chassis }
	}
	bad := func(line string) bool { return strings.Contains(line, " ! ") }
	brief := map[int]func(*cloudtest.Cloud){
		5: bind(row.UUID{}), 6: bind(host),
		7: func(c *cloudtest.Cloud) { c.SetBFD("edge-b", "init") }, 8: func(c *cloudtest.Cloud) { c.SetBFD("edge-b", "up") },
	}
	if moves := eventsOf(cloud.EventMove, brief); len(moves) != 2 || slices.ContainsFunc(moves, bad) || len(eventsOf(timeline.KindFinding, brief)) > 0 {
		t.Errorf("a release and a claim are told as %q", moves)
	}
	findings := eventsOf(timeline.KindFinding, map[int]func(*cloudtest.Cloud){5: bind(row.UUID{})})
	if len(findings) != 1 || !strings.HasPrefix(findings[0], "5s ! warning gateway-unhosted") {
		t.Errorf("a release alone is told as %q", findings)
	}
}

func TestAChangeBeforeTheFirstLookIsTold(t *testing.T) {
	c, tracker, now := cloudtest.Healthy(), timeline.NewTracker(), cloudtest.Start.Add(time.Second)
	feed := cloudtest.NewFeed(c)
	feed.Snapshot(cloudtest.Start)
	for _, session := range c.South.Sessions {
		session.Status = "down"
	}
	tracker.Observe(check.Look(feed.Snapshot(now), now), now, "")
	if events := tracker.Take(now); len(events) == 0 || len(events) != len(c.South.Sessions) || events[0].Kind != cloud.EventBFD {
		t.Errorf("got %+v", events)
	}
}

func TestTheJournalNamesOnlyTheAuthorsOfItsOwnEdits(t *testing.T) {
	shop := cloud.Ref{Kind: cloud.KindBalancer, ID: "shop", Owner: "shop"}
	journal := []plan.Record{{User: "ann", Title: "remove web1", Subjects: []cloud.Ref{shop}, Started: cloudtest.Start, Ended: cloudtest.Start.Add(time.Minute)}}
	for event, want := range map[cloud.Event]string{
		{Kind: timeline.KindMember, Object: shop, At: cloudtest.Start.Add(time.Second)}:                   "ovnsight (ann): remove web1",
		{Kind: timeline.KindMember, Object: shop, At: cloudtest.Start.Add(time.Hour)}:                     "",
		{Kind: timeline.KindMember, Object: cloud.Ref{ID: "other"}, At: cloudtest.Start.Add(time.Second)}: "",
		{Kind: cloud.EventProbe, Object: shop, At: cloudtest.Start.Add(time.Second)}:                      "",
	} {
		if got := timeline.Credit(timeline.Event{Event: event}, journal).Who; got != want {
			t.Errorf("%+v is by %q", event, got)
		}
	}
}

func TestTimesAsOperatorsWriteThem(t *testing.T) {
	now := time.Date(2026, 12, 25, 9, 30, 0, 0, time.FixedZone("CET", 3600))
	for word, want := range map[string]string{
		"2026-12-25T03:00:00Z": "25 03:00:00", "2026-12-25t03:00:00.5+02:00": "25 01:00:00.5", "2026-12-25 03:00:00 UTC": "25 03:00:00",
		"2026-12-25 03:00 +0200": "25 01:00:00", "2026-12-25 03:00": "25 02:00:00 assumed", " 3:00 ": "25 02:00:00 assumed",
		"23:00": "24 22:00:00 assumed", "2026-12-24": "23 23:00:00 assumed", "2h ago": "25 06:30:00", "1d 30m ago": "24 08:00:00", "now": "25 08:30:00",
		"": "", "ago": "", "-2h ago": "", "25:00": "", "2026-13-01": "", "yesterday": "", "99999999999h ago": "",
	} {
		var got string
		if when, err := timeline.ParseWhen(word, now); err == nil {
			got = when.UTC().Format("02 15:04:05.9") + map[bool]string{true: " assumed"}[when.Assumed]
		}
		if got != want {
			t.Errorf("%q is %q, want %q", word, got, want)
		}
	}
	for word, want := range map[string]time.Duration{"4h": 4 * time.Hour, "7d": 168 * time.Hour, "10:00": 30 * time.Minute, "09:00": 1410 * time.Minute, "2h ago": 0, "2020-01-01": 0} {
		if end, err := timeline.ParseEnd(word, now); (err != nil) != (want == 0) || err == nil && end.Sub(now) != want {
			t.Errorf("%q ends at %v: %v", word, end, err)
		}
	}
}

func TestAPortThatChangesItsGroupIsAnEventAndANewPortIsNot(t *testing.T) {
	lines := eventsOf(timeline.KindGroup, map[int]func(*cloudtest.Cloud){
		0:  func(c *cloudtest.Cloud) { c.Secure("web", "web1") },
		10: func(c *cloudtest.Cloud) { c.Secure("web", "web2") },
		20: func(c *cloudtest.Cloud) { c.DropPort("app", "web1") },
	})
	if want := []string{"10s port web2 (10.0.0.12) joined it"}; !slices.Equal(lines, want) {
		t.Errorf("got %q, want %q", lines, want)
	}
}
