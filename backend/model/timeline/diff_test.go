package timeline_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/timeline"
	"ovnsight/test/cloudtest"
)

func momentOf(edit func(*cloudtest.Cloud)) *timeline.Moment {
	c := cloudtest.Healthy()
	edit(c)
	return &timeline.Moment{State: check.Look(cloudtest.NewFeed(c).Snapshot(cloudtest.Start), cloudtest.Start)}
}

func TestAServiceThatIsGoneIsWorse(t *testing.T) {
	whole := momentOf(func(*cloudtest.Cloud) {})
	for name, remove := range map[string]func(*cloudtest.Cloud){
		"load balancers": func(c *cloudtest.Cloud) { c.North.LoadBalancers = nil },
		"routers":        func(c *cloudtest.Cloud) { c.North.Routers = nil },
	} {
		d := timeline.Compare(whole, momentOf(remove))
		if !slices.ContainsFunc(d.Paths, func(p timeline.PathChange) bool { return p.Worse && p.After == "gone" }) {
			t.Errorf("without %s the paths are %+v", name, d.Paths)
		}
	}
	if d := timeline.Compare(whole, momentOf(func(*cloudtest.Cloud) {})); d.Worse() || len(d.Objects)+len(d.Paths) > 0 {
		t.Errorf("the same cloud differs by %+v", d)
	}
}

func TestTheSettingsThatChangedAreTold(t *testing.T) {
	single := momentOf(func(c *cloudtest.Cloud) {
		c.North.BFDs, c.South.Sessions = nil, nil
		for id, route := range c.North.Routes {
			route.BFD = [16]byte{}
			if route.NextHop == "198.51.100.1" {
				delete(c.North.Routes, id)
			}
		}
	})
	var lines []string
	for _, e := range timeline.Compare(single, momentOf(func(*cloudtest.Cloud) {})).Objects {
		lines = append(lines, e.Text)
	}
	if !slices.Contains(lines, "ECMP went from off to on") || !slices.Contains(lines, "BFD went from off to on") {
		t.Errorf("got %q", lines)
	}
}

func TestATimeThatIsPrintedIsTaken(t *testing.T) {
	// The last two are the same time of day in Berlin, before and after its clocks went back.
	for _, moment := range []string{"2026-12-25T14:11:26Z", "2026-07-01T10:00:00Z", "2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z"} {
		at, _ := time.Parse(time.RFC3339, moment)
		for _, name := range []string{"Europe/Berlin", "America/Chicago", "Asia/Kolkata", "Asia/Kathmandu", "America/Sao_Paulo", "Pacific/Guam", "UTC"} {
			zone, err := time.LoadLocation(name)
			if err != nil {
				t.Fatal(err)
			}
			for _, layout := range []string{"2006-01-02 15:04:05 MST", "2006-01-02 15:04:05.000 MST", "Jan 02 15:04:05 MST", "15:04:05 MST"} {
				word := at.In(zone).Format(layout)
				if when, err := timeline.ParseWhen(word, at.Add(time.Hour).In(zone)); err != nil || !when.Equal(at) || when.Assumed {
					t.Errorf("%q in %s is %v: %v", word, name, when, err)
				}
			}
		}
	}
	now := time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)
	for word, want := range map[string]string{
		"2026-12-25 15:11:26 CET": "2026-12-25 14:11:26", "Dec 25 15:11": "2026-12-25 15:11:00", "1H ago": "2027-01-02 08:00:00",
		"2026-12-25 15:11:26 CST": "write the zone as an offset", "1M ago": "minutes or months",
	} {
		when, err := timeline.ParseWhen(word, now)
		if err == nil && when.UTC().Format(time.DateTime) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q is %v: %v", word, when, err)
		}
	}
}
