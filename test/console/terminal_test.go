package console_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"ovnsight/test/terminal"
)

func TestHostileNamesStayText(t *testing.T) {
	site := lab(t)
	site.run("lb", "rename", "shop", "\x1b]0;owned\a\x1b[2J\nshop", "--yes")
	site.run("pool", "rename", "shop-http", "日本語のプール❤\ufe0f", "--yes")
	site.run("member", "rename", "shop-https", "web1", "\u202eשלום\u009b1m", "--yes")
	console := site.openAt(120, 30)
	console.AwaitLine(`\x1b]0;owned\a\x1b[2J\nshop`, "10.0.0.100")
	console.Keys("enter")
	screen := console.Await("日本語のプール", `\u202eשלום`, "ok, used by 2")
	columns := map[int]bool{}
	for line := range strings.Lines(screen) {
		if before, _, found := strings.Cut(line, "ONLINE  "); found {
			columns[ansi.StringWidth(before)] = true
		}
	}
	if len(columns) != 1 {
		t.Errorf("a name has shifted a column:\n%s", screen)
	}

	for _, keys := range []string{"i", "e", "Y", "v", ":", "7"} {
		console.Type(keys)
		console.AwaitThat("what "+keys+" shows", func(screen string) bool { return strings.Contains(screen, "╭") || keys == "7" })
		console.Keys("esc")
		console.AwaitGone("╭")
	}
	console.Await("rename")
	for _, raw := range []string{"\x1b]0;owned", "\u202e", "\u009b"} {
		if strings.Contains(console.Output(), raw) {
			t.Errorf("%q reached the terminal", raw)
		}
	}
}

func TestPlainTerminalsGetASCIIAndNoColor(t *testing.T) {
	site := lab(t)
	for _, env := range [][]string{{"LANG=C", "NO_COLOR=1"}, {"LANG=", "TERM=vt100"}, {"LC_ALL=POSIX", "TERM=dumb"}} {
		console := site.with(env...).open()
		console.Keys("3")
		console.AwaitLine("> edge", "* up")
		console.Inspect(func(screen *vt.Emulator) {
			reversed := 0
			for y := range screen.Height() {
				for x := range screen.Width() {
					style := screen.CellAt(x, y).Style
					if style.Fg != nil || style.Bg != nil {
						t.Fatalf("%v: cell %d,%d has a colour", env, x, y)
					}
					if y == 3 && !style.IsZero() {
						reversed++
					}
				}
			}
			if reversed < 40 {
				t.Errorf("%v: the selection does not show", env)
			}
		})
		if strings.ContainsFunc(console.Output(), func(r rune) bool { return r > unicode.MaxASCII }) {
			t.Errorf("%v: the output is not ASCII", env)
		}
	}
}

func TestThemes(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.Type("Tlight\r")
	console.AwaitThat("a light selection", func(string) (light bool) {
		console.Inspect(func(screen *vt.Emulator) { light = screen.CellAt(5, 3).Style.Bg == ansi.IndexedColor(254) })
		return light
	})
	if strings.Contains(console.Output(), "\x1b]11;?") {
		t.Error("the console asked for the terminal's colours")
	}

	wrong := terminal.Start(t, site.command("--theme", "solar"), 120, 24)
	wrong.Await(`no theme is named "solar"; give one of terminal, dark`)
	if wrong.Wait() != 1 {
		t.Error("an unknown theme did not exit 1")
	}
}

func TestKeysAreInertInATinyWindow(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.goTo("10.0.0.11:8080", "› shop")
	console.Keys("d")
	console.Await("Apply this plan?")
	console.Resize(40, 8)
	console.Await("The window is too small")
	console.Keys("y", "q")
	console.Wait()
	if site.Writes() != 0 {
		t.Error("a key applied a plan that could not be seen")
	}
}

func TestResizeAndMouse(t *testing.T) {
	console := lab(t).open()
	if strings.Contains(console.Output(), ansi.SetModeMouseButtonEvent) || !strings.Contains(console.Output(), "\x1b[?1007h") {
		t.Error("by default the wheel must work without capturing the mouse")
	}
	console.Resize(160, 40)
	console.AwaitLine("7 Journal", "ovnsight")
	console.Resize(60, 14)
	console.AwaitLine("1 Load balancers   2   3   4")
	console.Resize(80, 24)
	console.Await("1 LBs", "3 BFD")
	console.Keys("M")
	console.Await("Clicks are on")
	console.Click(30, 0)
	console.AwaitLine("▸ edge", "ext-a")
	console.Click(10, 4)
	console.AwaitLine("▸ edge", "ext-b")
	console.Click(10, 4)
	console.Await("Routers › edge")
}

func TestTerminalIsRestoredAfterAnyExit(t *testing.T) {
	site := lab(t)
	for _, leave := range []func(console){
		func(c console) { c.Keys("q") }, func(c console) { c.Keys(":", "ctrl+c") },
		func(c console) { c.Signal(syscall.SIGTERM) }, func(c console) { c.Signal(syscall.SIGHUP) },
	} {
		console := site.open("--mouse")
		leave(console)
		code := console.Wait()
		console.Inspect(func(screen *vt.Emulator) {
			if code != 0 || screen.IsAltScreen() || screen.CursorHidden() {
				t.Errorf("exit code %d, alternate screen %v, cursor hidden %v", code, screen.IsAltScreen(), screen.CursorHidden())
			}
		})
		if !strings.Contains(console.Output(), ansi.ResetModeMouseButtonEvent) {
			t.Error("the mouse is still captured")
		}
	}
}

func TestConsoleNeedsATerminal(t *testing.T) {
	output, err := lab(t).command().CombinedOutput()
	if err == nil || !strings.Contains(string(output), "needs a terminal") {
		t.Errorf("got %v: %s", err, output)
	}
}

func TestLookingNeedsNoRootAndNoWritableHome(t *testing.T) {
	const nobody = 65534
	site := lab(t).with("HOME=/", "OVN_RUNDIR=/")
	for _, arguments := range [][]string{nil, {"--demo"}} {
		command := site.command(arguments...)
		command.Dir = "/"
		if os.Geteuid() == 0 {
			command.Path = "/proc/self/exe" // only root may enter the test binary's directory
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		term := terminal.Start(t, command, 80, 24)
		term.Await("NB ●", "SB ●", "API ●")
		term.Keys("1")
		term.AwaitLine("shop", "10.0.0.100")
		term.Keys("7")
		term.Await("No edit of this cloud has been recorded.")
	}
}
