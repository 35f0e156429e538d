package console_test

import (
	"strings"
	"testing"

	"ovnsight/test/terminal"
)

// A terminal without bracketed paste sends pasted text as keys, as Type does.

const ignored = "Nothing was changed: the key came"

// confirmTyped types an answer with its Enter, which is a burst, and then presses Enter alone.
func (c console) confirmTyped(answer string) {
	c.t.Helper()
	c.Type(answer + "\r")
	c.Await(ignored)
	c.Keys("enter")
}

func TestPastedTextAppliesNothing(t *testing.T) {
	t.Parallel()
	for name, paste := range map[string]func(console){
		"it starts with y":  func(c console) { c.Type("yum install foo") },
		"y and a newline":   func(c console) { c.Type("y\n") },
		"it ends with y":    func(c console) { c.Type("apt install -y") },
		"it cancels first":  func(c console) { c.Type("\rq\rno\rdy") },
		"y, then bracketed": func(c console) { c.Type("y\x1b[200~um\x1b[201~") },
		// The rest is sent only once the first part has been drawn, as over a slow link.
		"y comes ahead": func(c console) { c.Type("y"); c.Await("Any key stops it"); c.Type("um install foo") },
		"y comes late":  func(c console) { c.Type("apt install -"); c.Await("Keys are ignored"); c.Type("y") },
	} {
		t.Run(name, func(t *testing.T) {
			site := lab(t)
			console := site.open()
			console.goTo("10.0.0.12:8080", "› shop")
			console.Keys("d")
			console.Await("Apply this plan?")
			paste(console)
			console.Await(ignored, "remove web2", "Apply this plan?")
			if site.Writes() > 0 {
				t.Fatal("the text applied the plan")
			}
		})
	}
}

func TestTextThatOpensAPreviewDoesNotConfirmIt(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.goTo("10.0.0.12:8080", "› shop")
	console.Type("d" + strings.Repeat("sudo yum -y update && systemctl try-restart haproxy\r", 16))
	console.Await("remove web2", "Apply this plan?")
	if site.Writes() > 0 {
		t.Fatal("the text applied a plan")
	}
	console.apply()
}

func TestPastedTextDoesNotAnswerACommand(t *testing.T) {
	t.Parallel()
	remove := []string{"member", "remove", "shop-http", "web1"}
	for name, text := range map[string]string{"more lines": "y\ny\n", "a line that has not ended": "yes\nreboot", "another answer": "ls\nreboot\n"} {
		t.Run(name, func(t *testing.T) {
			site := lab(t)
			term := terminal.Start(t, site.command(remove...), 100, 24)
			term.Await("Apply? [y/N]")
			term.Type(text)
			term.Await("more text came with the answer")
			if term.Wait() != 1 || site.Writes() > 0 {
				t.Error("the text applied the plan")
			}
		})
	}
	t.Run("ahead of the question", func(t *testing.T) {
		site := lab(t)
		term := terminal.Start(t, site.command(remove...), 100, 24)
		term.Type("y\n")
		term.Await("before this question is ignored", "Apply? [y/N]")
		term.Keys("enter")
		if term.Wait() != 1 || site.Writes() > 0 {
			t.Error("the text applied the plan")
		}
	})
}

func TestACommandAsksBesideItsRisks(t *testing.T) {
	term := terminal.Start(t, lab(t).command("gateway", "remove", "edge", "ext-a"), 80, 24)
	term.Await("OUTAGE", "[bfd-restarts]", "Type edge to apply")
}

func TestTheWorstRiskIsOnTheFirstPage(t *testing.T) {
	console := lab(t).open()
	console.goTo("gw1", "Chassis › gw1")
	console.Keys("o")
	console.Await("Even after this plan, stopping gw1 takes down", "[gateway-moves]", "Apply this plan?")
}

func TestNoKeyConfirmsUntilEveryRiskHasBeenOnScreen(t *testing.T) {
	const unread = "more risks"
	site := lab(t)
	console := site.openAt(60, 14)
	console.goTo("gw1", "Chassis › gw1")
	console.Keys("o")
	console.Await(unread)
	console.Keys("y")
	console.Await(ignored, unread)
	if site.Writes() > 0 {
		t.Fatal("y applied a plan whose risks had not been shown")
	}
	// End must not jump over a risk.
	for screen := console.Screen(); strings.Contains(screen, unread); {
		if strings.Contains(screen, "As a command") {
			t.Fatalf("the risks were skipped:\n%s", screen)
		}
		console.Keys("end")
		shown := screen
		screen = console.AwaitThat("the next page", func(now string) bool { return now != shown })
	}
	console.Await("Apply this plan?")
}
