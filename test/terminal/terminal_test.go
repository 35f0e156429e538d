package terminal_test

import (
	"os/exec"
	"testing"

	"ovnsight/test/terminal"
)

func TestCommandSeesKeysAndSize(t *testing.T) {
	term := terminal.Start(t, exec.Command("sh", "-c", `read word; echo "got $word at $(stty size)"; exit 3`), 40, 10)
	term.Resize(50, 12)
	term.Type("hello")
	term.Keys("!", "enter")
	term.AwaitLine("got hello!", "12 50")
	if code := term.Wait(); code != 3 {
		t.Errorf("exit code %d, want 3", code)
	}
}

func TestHangUpReachesTheCommand(t *testing.T) {
	term := terminal.Start(t, exec.Command("sh", "-c", `trap 'exit 7' HUP; echo ready; while :; do read word; done`), 40, 10)
	term.Await("ready")
	term.HangUp()
	if code := term.Wait(); code != 7 {
		t.Errorf("exit code %d, want 7", code)
	}
}
