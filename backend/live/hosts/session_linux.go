package hosts

import "syscall"

// ownSession also has a child killed when this program is: Ctrl-C does not reach another session.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
