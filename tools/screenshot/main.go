// Command screenshot runs the real console on the demo in a terminal emulator, and saves its overview and a trace as SVG images.
//
//	go run ./tools/screenshot ./ovnsight docs/console.svg docs/trace.svg
package main

import (
	"log"
	"os"
	"os/exec"
	"slices"

	"ovnsight/test/terminal"
)

const columns, rows = 110, 28

// script stands in for a test, so that the tests' terminal can be used.
type script struct{ cleanups []func() }

func (*script) Helper()            {}
func (s *script) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

func (s *script) Fatalf(format string, arguments ...any) {
	s.end()
	log.Fatalf(format, arguments...)
}

func (s *script) end() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: screenshot OVNSIGHT OVERVIEW.svg TRACE.svg")
	}
	run := &script{}
	term := terminal.Start(run, exec.Command(os.Args[1], "--demo", "--theme", "dark"), columns, rows)
	capture := func(file, title string) {
		var image picture
		term.Inspect(image.draw)
		if err := os.WriteFile(file, image.svg(title), 0o644); err != nil {
			run.Fatalf("%v", err)
		}
	}

	term.Await("has no port mapping", "checkout", "went from up to down")
	term.AwaitGone("calculating")
	capture(os.Args[2], "the overview")

	term.Type(":checkout")
	term.Await("› checkout")
	term.Keys("enter")
	term.Await("Load balancers › checkout", "checkout3 is in rotation")
	term.Keys("w")
	term.Await("dropped at checkout3", "flows on")
	capture(os.Args[3], "a trace that one member's security group drops")

	run.end()
}
