package ovsdbtest

import (
	"os/exec"
	"testing"
)

// Northd runs a real ovn-northd between two servers until the test ends. The channel is closed once it has ended.
func Northd(t testing.TB, nb, sb *Server) <-chan struct{} {
	t.Helper()
	process := exec.Command(program(t, "ovn-northd"), "--ovnnb-db="+nb.Remote(), "--ovnsb-db="+sb.Remote(), "--unixctl="+sb.path("northd.ctl"))
	endWithParent(process)
	must(t, process.Start())
	ended := make(chan struct{})
	go func() {
		_ = process.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = process.Process.Kill()
		<-ended
	})
	return ended
}
