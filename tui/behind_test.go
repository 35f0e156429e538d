package tui

import (
	"context"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/apply"
	"ovnsight/backend/model/plan"
	"ovnsight/test/judgetest"
	"ovnsight/views"
)

// driver stands in for Bubble Tea: it runs a model's commands, and feeds it their messages.
type driver struct {
	*model
	t        *testing.T
	messages chan tea.Msg
	quit     bool
}

func (d *driver) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		select {
		case d.messages <- cmd():
		case <-d.ctx.Done():
		}
	}()
}

func (d *driver) send(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.BatchMsg:
		for _, cmd := range msg {
			d.run(cmd)
		}
	case tea.QuitMsg:
		d.quit = true
	default:
		_, cmd := d.Update(msg)
		d.run(cmd)
	}
}

func (d *driver) shows(words string) bool {
	return strings.Contains(ansi.Strip(d.frame.painted), words)
}

func (d *driver) until(what string, holds func() bool) {
	d.t.Helper()
	for deadline := time.After(30 * time.Second); !holds(); {
		select {
		case msg := <-d.messages:
			d.send(msg)
		case <-deadline:
			d.t.Fatalf("gave up waiting for %s:\n%s", what, ansi.Strip(d.frame.painted))
		}
	}
}

func (d *driver) await(words string) {
	d.t.Helper()
	d.until(words, func() bool { return d.shows(words) })
}

// gatedConsole opens the demo, with a judge that the gate can stop.
func gatedConsole(t *testing.T, gate *judgetest.Gate) (*driver, *backend.Backend) {
	t.Helper()
	scope := backend.Everything
	scope.Follow = true
	b, err := backend.Open(t.Context(), backend.Options{Demo: true, Scope: scope})
	if err != nil {
		t.Fatal(err)
	}
	gate.Fit(b)
	env := map[string]string{"TERM": "xterm", "LANG": "C.UTF-8"}
	look, err := newAppearance(config.Settings{}, func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	d := &driver{model: newModel(t.Context(), Options{}, look, b), t: t, messages: make(chan tea.Msg)}
	d.send(tea.WindowSizeMsg{Width: 80, Height: 24})
	d.run(d.Init())
	d.await("NB ●  SB ●  API ●")
	return d, b
}

func TestSessionsChangeAheadOfTheVerdictUnlessTheScreenIsFrozen(t *testing.T) {
	var gate judgetest.Gate
	d, b := gatedConsole(t, &gate)
	defer b.Close()
	d.send(keyPress('3'))
	d.await("expects every 1000 ms")
	gate.Shut()
	defer gate.Open()
	setTimer := func(interval string) {
		t.Helper()
		edit, err := b.Plan(t.Context(), plan.Ask(plan.BFDSetTimers).With(plan.FieldRouter, "backbone").With(plan.FieldMinRx, interval))
		if err != nil {
			t.Fatal(err)
		}
		b.Apply(edit, apply.Consent{})
		d.until("the edit's end", func() bool { return b.Jobs()[len(b.Jobs())-1].Succeeded() })
	}
	for _, key := range "/backbone" {
		d.send(keyPress(key))
	}
	d.send(tea.KeyPressMsg{Code: tea.KeyEnter})
	setTimer("1234")
	d.await("expects every 1234 ms")

	d.toggleFreeze()
	setTimer("1235")
	d.until("the newer facts", func() bool {
		router, _ := d.cloud.facts.snapshot.FindRouter("backbone")
		return router.Sessions[0].Timers.MinRx == 1235
	})
	if !d.shows("expects every 1234 ms") {
		t.Errorf("a frozen screen has changed:\n%s", ansi.Strip(d.frame.painted))
	}
	d.toggleFreeze()
	d.await("expects every 1235 ms")
}

func TestAStuckJudgeDelaysNoKeyOrEditAndShowsOnScreen(t *testing.T) {
	var gate judgetest.Gate
	d, b := gatedConsole(t, &gate)
	gate.Shut()
	rename, err := b.Plan(context.Background(), plan.Ask(plan.BalancerRename).With(plan.FieldBalancer, "search").With(plan.FieldName, "renamed"))
	if err != nil {
		t.Fatal(err)
	}
	d.carryOut(views.Apply{Plan: rename})
	d.await("BEHIND")
	if d.shows("NB ●") || !d.shows("NB ○ behind") {
		t.Errorf("old data looks live:\n%s", ansi.Strip(d.frame.painted))
	}
	d.await("Done and verified")
	d.send(keyPress('1'))
	d.await("search")

	gate.Open()
	d.until("the new name", func() bool {
		return d.shows("NB ●") && d.shows("renamed") && !d.shows("search  ") && !d.shows("BEHIND")
	})

	gate.Shut()
	defer gate.Open()
	b.Wake()
	d.send(keyPress('q'))
	d.until("the end", func() bool { return d.quit })
	if err := finish(d.cloud, t.Output()); err != nil {
		t.Error(err)
	}
}

func keyPress(r rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: r, Text: string(r)} }
