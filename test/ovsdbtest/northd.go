package ovsdbtest

import (
	"os/exec"
	"testing"
)

// Northd runs a real ovn-northd between two servers until the test ends.
func Northd(t testing.TB, nb, sb *Server) {
	t.Helper()
	process := exec.Command(program(t, "ovn-northd"), "--ovnnb-db="+nb.Remote(), "--ovnsb-db="+sb.Remote(), "--unixctl="+sb.path("northd.ctl"))
	endWithParent(process)
	must(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
}
