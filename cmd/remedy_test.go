package cmd_test

import (
	"os"
	"strings"
	"testing"

	"ovnsight/test/ovsdbtest"
)

func TestEachSavedCloudsRemedyCuresIt(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"shared-ip-delete", "batch-port-change", "removed-first-gateway"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fix := savedFiles(name).run(t, "check -o json").exits(2).report().Findings[0].Fix[0]
			line := strings.TrimPrefix(fix, "ovnsight ") + " --yes"
			savedFiles(name).run(t, line).exits(1).remarks("files, which are never written")

			// No northd runs here to follow up in the southbound database, so only the northbound one is given.
			live := served(ovsdbtest.Case(t, name)).with("XDG_STATE_HOME", t.TempDir(), "OVN_SB_DB", "")
			live.run(t, line).exits(0).has("Done and verified")
			live.run(t, "check").exits(0)
		})
	}
}

func TestRepairExplainsWhatItCannotMapAndWritesNothing(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "port-security-off")
	before, _ := os.ReadFile(nb.File())
	served(nb, sb).run(t, "repair --yes").exits(1).has("port security off", "Switch port security on").remarks("2 mappings could not be repaired")
	if after, err := os.ReadFile(nb.File()); err != nil || len(after) != len(before) {
		t.Errorf("the database grew from %d to %d bytes (%v)", len(before), len(after), err)
	}
}
