package build_test

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/host"
	"ovnsight/test/cloudtest"
)

var (
	soundSwitch = &host.Switch{Integration: "br-int", Tunnels: []host.Tunnel{{Peer: "gw2", BFD: host.TunnelBFD{Monitored: true, Forwarding: true}}}}
	cutSwitch   = &host.Switch{Integration: "br-int", Tunnels: []host.Tunnel{{Peer: "gw2", BFD: host.TunnelBFD{Monitored: true}}}}
)

func reportAt(second int, s *host.Switch, idle int) *host.Report {
	flow := host.BFDFlow{Address: netip.MustParseAddr("192.0.2.9"), Packets: uint64(1 + second), Idle: idle}
	return &host.Report{Chassis: "gw1", Read: cloudtest.Start.Add(time.Duration(second) * time.Second), Switch: s, BFD: host.BFD{IPv4: true, Flows: []host.BFDFlow{flow}}}
}

func TestReportsCostOnlyWhenTheyDiffer(t *testing.T) {
	b := build.New()
	var reads deps.Reads
	last := b.Snapshot(cloudtest.Start)
	last.ViewNoting(&reads).HostReport("gw1")
	key := reads.Take()[0]
	for _, step := range []struct {
		what          string
		report        *host.Report
		shown, walked bool
	}{
		{"the first", reportAt(0, soundSwitch, 0), true, true},
		{"counters", reportAt(4, soundSwitch, 1), false, false},
		{"an older one", reportAt(2, cutSwitch, 0), false, false},
		{"its age", reportAt(21, soundSwitch, 0), true, false},
		{"silence", reportAt(25, soundSwitch, 4), true, false},
		{"a cut tunnel", reportAt(29, cutSwitch, 0), true, true},
	} {
		b.SetHostReport(step.report)
		next := b.Snapshot(step.report.Read)
		if shown, walked := next != last, slices.Contains(cloud.ChangedKeys(last, next), key); shown != step.shown || walked != step.walked {
			t.Errorf("%s: a new snapshot: %v; paths followed again: %v", step.what, shown, walked)
		}
		last = next
	}
	later := b.Snapshot(last.HostReport("gw1").Read.Add(host.Lifetime))
	if r := later.HostReport("gw1"); r.Problem.Kind != host.Stale || r.Switch != nil || !slices.Contains(cloud.ChangedKeys(last, later), key) {
		t.Errorf("an old report still counts: %+v", r)
	}
}

func TestReportsAreRecordedWithoutRepeats(t *testing.T) {
	live, replay := build.New(), build.New()
	var recorded cloud.Records
	for i, report := range []*host.Report{reportAt(0, soundSwitch, 0), reportAt(21, soundSwitch, 0), reportAt(25, soundSwitch, 9), reportAt(29, cutSwitch, 9)} {
		live.SetHostReport(report)
		news, _ := live.Records().Since(recorded, report.Read)
		recorded = live.Records()
		var read cloud.Records
		encoded, err := json.Marshal(cloud.Records{Hosts: news.Hosts})
		if err != nil || json.Unmarshal(encoded, &read) != nil {
			t.Fatal(err)
		}
		if repeated := i == 1 || i == 2; (read.Hosts["gw1"].Report.Switch == nil) != repeated {
			t.Errorf("step %d recorded %s", i, encoded)
		}
		replay.Restore(read, i == 0)
		if got := replay.Snapshot(report.Read).HostReport("gw1"); !reflect.DeepEqual(got.Switch, report.Switch) || !got.BFD.Like(report.BFD) || !got.Read.Equal(report.Read) {
			t.Errorf("step %d played back %+v", i, got)
		}
	}
}
