package cluster_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"ovnsight/test/ovsdbtest"
	"ovnsight/test/terminal"
)

func TestTheGuardAndTheConsoleTakeUpARestoredCluster(t *testing.T) {
	cluster := ovsdbtest.NewCluster(t, ovsdbtest.CaseFile("healthy", "nb"))
	healthy := readShop(t, cluster)
	cluster.Transact(t, lose(web1))
	restore := cluster.BackUp()
	start := func(args ...string) *terminal.Terminal {
		program := exec.Command(os.Args[0], append(args, "--nb", cluster.Remote())...)
		program.Env = []string{asProgram + "=1", "HOME=" + t.TempDir(), "OVN_RUNDIR=" + t.TempDir()}
		return terminal.Start(t, program, 160, 40)
	}
	repaired := func() bool { return readShop(t, cluster).Mappings[web1] == healthy.Mappings[web1] }
	guard, console := start("guard"), start()
	eventually(t, "the guard repairs", repaired)
	console.Await("Overview")
	console.Keys("1")
	console.Await("10.0.0.100")
	console.Keys("enter")
	console.AwaitLine(web2+":8443", "ok, used by 2")
	for i := range 30 {
		cluster.Transact(t, put("external_ids", "other", fmt.Sprint(i)))
	}
	cluster.Transact(t, healthy.members(web2)+","+lose(web1))
	eventually(t, "the guard has seen the latest change", repaired)
	console.AwaitGone(web2 + ":8443")

	restore()
	guard.Await("older data")
	eventually(t, "the guard repairs the backup", repaired)
	console.AwaitThat("the backup's members, live", func(screen string) bool {
		return strings.Contains(screen, web2+":8443") && !strings.Contains(screen, "MISSING") && !strings.Contains(screen, "stale")
	})
}
