package backend_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/check"
	"ovnsight/test/ovsdbtest"
)

func TestARestoredCloudKeepsItsSilencesAndItsRecording(t *testing.T) {
	t.Parallel()
	state, folder := t.TempDir(), t.TempDir()
	// visit counts the silences, adds one, and records a moment.
	visit := func(nb *ovsdbtest.Server) (row string, silences int, recording error) {
		tape := history.NewTape(history.Parts)
		settings := config.Settings{NB: config.Database{Source: nb.Remote()}, StateDir: state}
		b, err := backend.Open(t.Context(), backend.Options{Settings: settings, Scope: backend.Scope{Parts: history.Parts}, Tape: tape})
		if err != nil {
			t.Fatal(err)
		}
		defer b.Close()
		_, loading := b.Load(t.Context())
		tape.Await(t.Context())
		stored, reading := b.Silences()
		recorder, err := history.NewRecorder(folder, history.Limits{Age: time.Hour, Size: 1 << 30})
		if err := errors.Join(loading, reading, err, b.Silence(check.Silence{Code: "bfd-down", Reason: "moving"})); err != nil {
			t.Fatal(err)
		}
		defer recorder.Close()
		return b.Identity().NB, len(stored), recorder.Flush(tape, b, true, time.Now())
	}
	nb := ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "nb"))
	before, _, err := visit(nb)
	if err != nil {
		t.Fatal(err)
	}
	restore := exec.CommandContext(t.Context(), "ovsdb-client", "restore", nb.Remote(), "OVN_Northbound")
	path := filepath.Join(t.TempDir(), "backup") // restore cannot read a pipe
	writing := os.WriteFile(path, []byte(ovsdbtest.Run(t, "ovsdb-client", "backup", nb.Remote(), "OVN_Northbound")+"\n"), 0o600)
	backup, err := os.Open(path)
	if err := errors.Join(writing, err); err != nil {
		t.Fatal(err)
	}
	defer backup.Close()
	restore.Stdin, restore.Stderr = backup, os.Stderr
	if err := restore.Run(); err != nil {
		t.Fatal(err)
	}
	if after, silences, err := visit(nb); after == before || silences != 1 || err != nil {
		t.Errorf("the row %s became %s, with %d silences: %v", before, after, silences, err)
	}
	if _, silences, err := visit(ovsdbtest.Serve(t, ovsdbtest.CaseFile("zed-healthy", "nb"))); silences != 0 || err == nil {
		t.Errorf("another cloud has %d silences, and records: %v", silences, err)
	}
}
