package cmd_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ovnsight/cmd"
	"ovnsight/test/ovsdbtest"
)

// record runs a guard that only records, until the function that it returns is called.
func record(t *testing.T, nb, sb *ovsdbtest.Server, folder string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan int)
	args := []string{"guard", "--dry-run", "--nb", nb.Remote(), "--sb", sb.Remote(), "--record", folder}
	environment := guardEnvironment(t)
	go func() { ended <- cmd.Run(ctx, args, nil, io.Discard, io.Discard, environment) }()
	return func() { cancel(); <-ended }
}

func awaitRecorded(t *testing.T, folder, state string, count int) {
	t.Helper()
	deadline, poll := time.Now().Add(time.Minute), time.Tick(50*time.Millisecond)
	for {
		out := cloudEnv{}.run(t, "list bfd -o json --history", folder).out
		if strings.Count(out, `"state": "`+state+`"`) == count {
			return
		}
		if now := <-poll; now.After(deadline) {
			t.Fatalf("the recording does not have %d sessions %s:\n%s", count, state, out)
		}
	}
}

func TestAMoveIsKnownFromEveryKindOfHistory(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "healthy")
	folder, live := filepath.Join(t.TempDir(), "recording"), served(nb, sb)
	stop := record(t, nb, sb, folder)
	awaitRecorded(t, folder, "up", 2)
	stop()

	// While no guard runs, a third chassis takes every gateway over.
	sb.Transact(t, `{"op":"insert","table":"Encap","uuid-name":"e","row":{"type":"geneve","ip":"172.31.0.3","chassis_name":"gw3"}},
		{"op":"insert","table":"Chassis","uuid-name":"c","row":{"name":"gw3","encaps":["named-uuid","e"],
			"other_config":["map",[["ovn-bridge-mappings","physnet-a:br-a,physnet-b:br-b"]]]}},
		{"op":"update","table":"Port_Binding","where":[["type","==","chassisredirect"]],"row":{"chassis":["named-uuid","c"]}}`)
	files := cloudEnv{"OVN_NB_DB": nb.File(), "OVN_SB_DB": sb.File()}
	snapshot := filepath.Join(t.TempDir(), "cloud.snap")
	files.run(t, "snapshot", snapshot).exits(0)
	// A restarted guard begins a new segment, which has to carry what the earlier one shows.
	restarted := filepath.Join(t.TempDir(), "restarted")
	if err := os.CopyFS(restarted, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	stop = record(t, nb, sb, restarted)
	awaitRecorded(t, restarted, "unproven", 2)
	stop()

	for flags, source := range map[string]cloudEnv{"": files, " --history " + folder: live, " --history " + restarted: live, " --from " + snapshot: {}} {
		source.run(t, "list bfd"+flags).has("unproven gw3")
		source.run(t, "show router edge"+flags).has("unproven")
		source.run(t, "trace 10.0.1.200 203.0.113.1:80 --via dmz"+flags).has("BFD unknown", "UNKNOWN")
	}
	files.run(t, "check --severity info").has("2 BFD sessions that moved to gw3 are unproven", "bfd prove --chassis gw3")
}
