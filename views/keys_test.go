package views

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/reference/keys.md")

const keysIntroduction = `<!-- Made from the key map by: go test ./views -run Manual -update -->
# Keys

Press ` + "`?`" + ` in the console for the keys of the screen that shows. A key that cannot act there stays in that list, with the
reason. No key changes the cloud by itself: each edit ends in a preview of its plan, where cancel is the default.
[The console](../console.md) describes the screens.
`

func TestManualListsTheKeyMap(t *testing.T) {
	const path = "../docs/reference/keys.md"
	var manual strings.Builder
	manual.WriteString(keysIntroduction)
	for _, group := range KeyMap() {
		fmt.Fprintf(&manual, "\n## %s\n\n| Key | Action |\n|---|---|\n", group.Title)
		for _, key := range group.Keys {
			fmt.Fprintf(&manual, "| `%s` | %s |\n", strings.Join(key.Presses, "` `"), key.Help)
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(manual.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if saved, _ := os.ReadFile(path); string(saved) != manual.String() {
		t.Error("docs/reference/keys.md is out of date; run: go test ./views -run Manual -update")
	}
}

func TestNoKeyIsOneThatTerminalsTake(t *testing.T) {
	for _, group := range KeyMap() {
		for _, key := range group.Keys {
			if slices.ContainsFunc(strings.Split("abhjksz", ""), func(letter string) bool { return key.Matches("ctrl+" + letter) }) {
				t.Errorf("%q is bound to %v", key.Help, key.Presses)
			}
		}
	}
}
