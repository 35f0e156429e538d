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

func TestAStuckJudgeDelaysNoKeyOrEditAndShowsOnScreen(t *testing.T) {
	scope := backend.Everything
	scope.Follow = true
	b, err := backend.Open(t.Context(), backend.Options{Demo: true, Scope: scope})
	if err != nil {
		t.Fatal(err)
	}
	var gate judgetest.Gate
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
