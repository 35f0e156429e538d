package cmd_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"ovnsight/cmd"
	"ovnsight/test/ovsdbtest"
)

func guardEnvironment(t *testing.T) func(string) string {
	variables := map[string]string{"OVN_RUNDIR": t.TempDir()}
	return func(name string) string { return variables[name] }
}

func TestGuardRefusesWhatWouldProtectNothing(t *testing.T) {
	const cases = "../test/cases/batch-port-change/"
	remote := "--nb unix:" + t.TempDir() + "/nb.sock"
	for args, want := range map[string]string{
		"":                           "needs the northbound database",
		"--nb " + cases + "nb.db.gz": "cannot write to a database file",
		"--dry-run --nb " + cases + "nb.db.gz --metrics 127.0.0.1:0": "would never change",
		"--dry-run --nb " + cases + "sb.db.gz":                       "southbound",
		remote + " --read-only":                                      "add --dry-run",
		remote + " --metrics 9477":                                   "HOST:PORT",
		remote + " --log-format xml":                                 "text or json",
		"--nb tcp:":                                                  "tcp:",
	} {
		var out, errOut strings.Builder
		exit := cmd.Run(t.Context(), strings.Fields("guard "+args), nil, &out, &errOut, guardEnvironment(t))
		if exit != 1 || !strings.Contains(errOut.String(), want) {
			t.Errorf("guard %s: exit %d and %q, want 1 and %q", args, exit, &errOut, want)
		}
	}
}

func TestGuardJudgesAFileOnce(t *testing.T) {
	var out, errOut strings.Builder
	args := []string{"guard", "--dry-run", "--nb", ovsdbtest.CaseFile("shared-ip-delete", "nb")}
	exit := cmd.Run(t.Context(), args, nil, &out, &errOut, guardEnvironment(t))
	if exit != 0 || strings.Count(out.String(), "action=would_restore") != 1 {
		t.Errorf("exit %d:\n%s%s", exit, &out, &errOut)
	}
}

func TestGuardLogsJSONAndWritesOnlyWithoutDryRun(t *testing.T) {
	nb := ovsdbtest.Serve(t, ovsdbtest.CaseFile("batch-port-change", "nb"))
	for _, c := range []struct{ flags, action string }{{"--dry-run", "would_restore"}, {"", "restored"}} {
		before, _ := os.ReadFile(nb.File())
		ctx, stop := context.WithCancel(t.Context())
		log, out := io.Pipe()
		exit := make(chan int, 1)
		go func() {
			exit <- cmd.Run(ctx, strings.Fields("guard --log-format json --nb "+nb.Remote()+" "+c.flags), nil, out, out, guardEnvironment(t))
			_ = out.Close()
		}()
		var addresses []string
		for lines := bufio.NewScanner(log); lines.Scan(); {
			var line struct{ Action, Address string }
			if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
				t.Errorf("%v: %s", err, lines.Text())
			}
			if line.Action == c.action {
				addresses = append(addresses, line.Address)
			}
			if len(addresses) == 2 {
				stop()
			}
		}
		stop()
		after, _ := os.ReadFile(nb.File())
		wrote := len(after) > len(before)
		if code := <-exit; code != 0 || strings.Join(addresses, " ") != "10.0.0.11 10.0.0.12" || wrote != (c.flags == "") {
			t.Errorf("guard %s: exit %d, %s %v, wrote: %v", c.flags, code, c.action, addresses, wrote)
		}
	}
}
