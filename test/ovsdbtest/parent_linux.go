package ovsdbtest

import (
	"os/exec"
	"syscall"
)

// endWithParent keeps a server from outliving a test binary that panics or times out.
func endWithParent(process *exec.Cmd) {
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
