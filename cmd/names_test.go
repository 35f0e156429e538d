package cmd_test

import (
	"strings"
	"testing"

	"ovnsight/backend/demo"
)

func TestARemedyHasANameOnlyWhileItIsUnique(t *testing.T) {
	t.Parallel()
	_, showcase := demoEnv(t, demo.Showcase)
	showcase = showcase.with("XDG_STATE_HOME", t.TempDir())
	remedy := func() (remedy, fix string) {
		found := showcase.run(t, "check --code mapping-missing -o json").exits(2).report().Findings[0]
		return found.Remedy, found.Fix[0]
	}
	named, fix := remedy()
	id := strings.TrimPrefix(fix, "ovnsight repair ")
	if named != "ovnsight repair shop" || len(id) != 36 {
		t.Fatalf("the remedy is %q, and the fix %q", named, fix)
	}
	showcase.run(t, "lb rename mail shop --yes").exits(0)
	if got, _ := remedy(); got != fix {
		t.Errorf("beside a namesake, the remedy is %q, want %q", got, fix)
	}
}
