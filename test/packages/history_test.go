//go:build packages

package packages_test

import (
	"bufio"
	"context"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"ovnsight/test/ovsdbtest"
)

// recordAndTrace has the installed guard record a cloud, as the unit does, and traces a path in the recording.
func recordAndTrace(t *testing.T, binary string) {
	t.Helper()
	nb, sb := ovsdbtest.Case(t, "security-groups")
	recording := t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	guard := exec.CommandContext(ctx, binary, "guard", "--record", recording, "--nb", nb.Remote(), "--sb", sb.Remote())
	guard.Env = []string{"HOME=" + t.TempDir()}
	log, err := guard.StdoutPipe()
	if err := errors.Join(err, guard.Start()); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "msg=recording") {
			_ = guard.Process.Signal(syscall.SIGTERM) // Wait tells if it had ended already
		}
	}
	if err := guard.Wait(); err != nil {
		t.Fatalf("the guard ended with %v", err)
	}
	contains(t, run(t, t.TempDir(), 2, binary, "trace", "10.0.2.5", "10.0.0.100:80", "--history", recording), "PARTIAL")
}
