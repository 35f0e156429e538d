package backend_test

import (
	"path/filepath"
	"testing"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/demo/vswitch"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/cloud"
)

func TestHostsAreWatchedAskedAndSaved(t *testing.T) {
	shared, err := backend.NewDemo()
	if err != nil {
		t.Fatal(err)
	}
	defer shared.Close()
	tape := history.NewTape(history.Parts)
	b, err := backend.Open(t.Context(), backend.Options{Demo: true, Shared: shared, Tape: tape, Scope: backend.Scope{Parts: history.Parts, WatchHosts: true}})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	await := func(what string, ready func(*cloud.Snapshot) bool) {
		deadline := time.After(time.Minute)
		for changed := b.Changed(); !ready(b.Snapshot()); changed = b.Changed() {
			select {
			case <-changed:
			case <-deadline:
				t.Fatal("never saw", what)
			}
		}
	}
	await("the gateway chassis", func(s *cloud.Snapshot) bool {
		answered, _ := s.HostsAsked()
		return answered > 0 && answered == len(s.Chassis)
	})
	shared.AlterHost("gw1", func(h *vswitch.Host) { h.FlowsLost = true })
	await("the fault", func(s *cloud.Snapshot) bool { return s.HostReport("gw1").Flows.Lost })

	all := b.Snapshot().AllChassis()
	if answered, _ := b.Snapshot().HostsAsked(); answered == len(all) {
		t.Error("the compute hosts were asked unprompted")
	}
	b.AskHosts(t.Context(), all...)
	file := filepath.Join(t.TempDir(), "cloud.snap")
	if err := tape.WriteSnapshot(file, "demo", b.Records, time.Now()); err != nil {
		t.Fatal(err)
	}
	saved, err := backend.Open(t.Context(), backend.Options{Settings: config.Settings{From: file}, Scope: backend.Everything})
	if err != nil {
		t.Fatal(err)
	}
	defer saved.Close()
	snapshot, err := saved.Load(t.Context())
	if answered, _ := snapshot.HostsAsked(); err != nil || answered != len(all) {
		t.Fatalf("the snapshot has %d reports of %d: %v", answered, len(all), err)
	}
	for _, name := range all {
		if got, want := snapshot.HostReport(name), b.Snapshot().HostReport(name); !got.Like(want) {
			t.Errorf("saved %+v, and had %+v", got, want)
		}
	}
}
