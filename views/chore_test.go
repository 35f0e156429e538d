package views

import (
	"testing"

	"ovnsight/backend/model/check"
	"ovnsight/test/cloudtest"
)

func TestTheOverviewsDrillEndsWithItsScreenAndStartsAgain(t *testing.T) {
	nb, sb := cloudtest.Generate(t, 2)
	facts := cloudtest.Load(t, nb, sb).Snapshot(cloudtest.Start)
	state := &State{Cloud: check.Look(facts, cloudtest.Start), Timeline: &Timeline{}}
	browser := NewBrowser(state)

	first := browser.Chore()
	browser.ShowTab(SessionsTab)
	if browser.Chore() != nil || first.Run(func() {}) != nil {
		t.Fatal("the drill goes on, although no screen shows it")
	}
	first.Abandoned()

	browser.ShowTab(OverviewTab)
	second := browser.Chore()
	if second == nil {
		t.Fatal("the drill does not start again")
	}
	second.Run(func() {})()
	if state.Weaknesses == nil {
		t.Error("the drill has left no result")
	}
}
