package console_test

import (
	"slices"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/views"
)

func TestReadOnlySendsNoWriteWhateverIsPressed(t *testing.T) {
	t.Parallel()
	site := newSite(t, demo.Options{})
	site.run("lb", "rename", "mail", "post", "--yes") // so that the journal has something to undo
	before := site.Writes()
	console := site.open("--read-only")
	console.Await("read-only", "Findings (")

	var presses []string
	for _, group := range views.KeyMap() {
		for _, key := range group.Keys {
			presses = append(presses, key.Presses...)
		}
	}
	slices.Sort(presses)
	presses = slices.DeleteFunc(slices.Compact(presses), func(press string) bool { return views.KeyQuit.Matches(press) })

	for _, screen := range [][]string{
		{"1"}, {"1", "enter"}, {"1", "enter", "g"}, {"2"}, {"2", "enter"}, {"3"}, {"4"}, {"4", "enter"}, {"5"}, {"6"}, {"7"},
	} {
		for _, press := range presses {
			// After each key come those that would accept a form and apply its plan. L leaves the past, which refuses
			// edits for a reason of its own.
			console.Keys(slices.Concat(screen, []string{press, "enter", "y", "esc", "esc", "esc", "L"})...)
			if press == "z" {
				console.Keys("z")
			}
		}
		console.Keys("!")
		console.Await("Sources", "OVN release")
		console.Keys("esc")
		console.AwaitGone("OVN release")
	}
	console.goTo("10.0.0.11:8443", "› shop")
	console.Keys("r")
	console.Await("repair is unavailable: ovnsight is read-only")
	console.Keys("q")
	if code := console.Wait(); code != 0 || site.Writes() != before {
		t.Errorf("exit code %d, and %d writes", code, site.Writes()-before)
	}
}
