// Command screenshot runs the real console on the demo in a terminal emulator, and saves its screens as one SVG image.
//
//	go run ./tools/screenshot ./ovnsight docs/console.svg
package main

import (
	"log"
	"os"
	"os/exec"
	"slices"

	"github.com/charmbracelet/x/vt"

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
	if len(os.Args) != 3 {
		log.Fatal("usage: screenshot OVNSIGHT IMAGE.svg")
	}
	run := &script{}
	term := terminal.Start(run, exec.Command(os.Args[1], "--demo", "--theme", "dark"), columns, rows)
	var image picture
	capture := func() { term.Inspect(func(screen *vt.Emulator) { image.add(screen) }) }

	term.Await("has no port mapping", "checkout", "went from up to down")
	term.AwaitGone("working them out")
	capture()

	term.Type(":checkout3\r")
	term.Await("› checkout")
	term.Keys("w")
	term.Await("dropped at checkout3")
	capture()

	run.end()
	if err := os.WriteFile(os.Args[2], image.svg(), 0o644); err != nil {
		log.Fatal(err)
	}
}
