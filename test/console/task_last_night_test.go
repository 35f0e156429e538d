package console_test

import (
	"bufio"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ovnsight/test/ovsdbtest"
)

// "What happened last night?"
func TestTaskStepThroughTheNight(t *testing.T) {
	site := lab(t).with("TZ=UTC")
	files := []string{"--nb", ovsdbtest.CaseFile("night", "nb"), "--sb", ovsdbtest.CaseFile("night", "sb")}
	console := site.open(files...)
	console.Keys("6")
	console.AwaitLine("14:06:10", "17s", "edge outbound access degraded")
	console.Keys("down")
	console.AwaitLine("▸", "14:05:19", "31s", "TCP 443 degraded")
	console.Keys("enter")
	console.Await("PAST 2026-12-25 14:05:19 UTC", "got its mapping back")
	console.AwaitGone("BFD to")
	console.Type("/lost its\r")
	console.AwaitLine("▸", "14:05:19", "lost its mapping")
	console.Keys("enter")
	console.Await("PAST 2026-12-25 14:05:19 UTC", "MISSING")
	console.Keys("]")
	console.Await("PAST 2026-12-25 14:05:50 UTC", "got its mapping back")
	console.Keys("[", "5")
	console.Await("PAST 2026-12-25 14:05:19 UTC", "has no port mapping", "since 2026-12-25 14:05:19 UTC")
	console.Keys("L", "3")
	console.AwaitLine("edge", "ext-b", "● up", " 1 ")

	console = site.open(append(files, "--at", "2026-12-25 14:06:23")...)
	console.Keys("3")
	console.Await("PAST 2026-12-25 14:06:23 UTC")
	console.AwaitLine("edge", "ext-b", "✖ down", "12s")
}

func TestAKilledRecordersPastShowsBesideTheLiveCloud(t *testing.T) {
	site, folder := lab(t), filepath.Join(t.TempDir(), "history")
	guard := site.command("guard", "--read-only", "--record", folder)
	log, err := guard.StdoutPipe()
	if err != nil || guard.Start() != nil {
		t.Fatal("the guard did not start", err)
	}
	kill := func() { _, _ = guard.Process.Kill(), guard.Wait() }
	t.Cleanup(kill)
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "msg=recording"); {
		if !lines.Scan() {
			t.Fatal("the guard ended")
		}
	}
	if output, _ := site.command("guard", "--record", folder).CombinedOutput(); !strings.Contains(string(output), "already recording") {
		t.Errorf("a second recorder said: %s", output)
	}
	site.Uplink("ext-b", false)
	for deadline := time.Now().Add(time.Minute); ; {
		output, _ := site.command("events", "--history", folder).CombinedOutput()
		if strings.Contains(string(output), "from up to down") {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the recording tells: %s", output)
		}
	}
	kill()

	console := site.open("--history", folder)
	console.Keys("3")
	console.AwaitLine("edge", "ext-b", "✖ down", " 1 ")
	console.Keys("6", "E")
	console.AwaitLine("edge", "went from up to down")
	console.Keys("3", "[")
	console.Await("PAST", "BFD to 198.51.100.1 went from up to down")
	console.Keys("t")
	console.Await("this is the past")

	console.Keys("L", "5")
	console.AwaitLine("▸", "warning", "edge")
	console.confirmTyped("xthe link is being moved\t2h")
	console.AwaitLine("silenced", "edge")
	site.run("check")
	console.Type("xargs") // pasted
	console.Await(ignored)
	site.run("check")
	console.Keys("x")
	console.AwaitLine("▸", "warning", "edge")
}
