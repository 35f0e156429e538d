package themes

import (
	"strings"
	"testing"
)

func TestSelectionShowsOnAnyBackground(t *testing.T) {
	all, err := All(map[string]Custom{"mine": {Base: Dark, Colors: map[string]string{"selection": "#ffeeaa", "good": "bright-green"}}})
	if err != nil {
		t.Fatal(err)
	}
	for _, theme := range all {
		if s := theme.styles[Selection]; !s.GetReverse() && (!hasInk(s) || !hasPaper(s)) {
			t.Errorf("theme %s leaves a colour of the selection to the terminal", theme.Name)
		}
	}
}

func TestMonochromeHasNoColor(t *testing.T) {
	theme, _ := Find(builtIn(), Monochrome)
	for role, s := range theme.styles {
		if hasInk(s) || hasPaper(s) {
			t.Errorf("role %s has a colour", roleNames[role])
		}
	}
}

func TestBadThemeNamesCauseAndCure(t *testing.T) {
	for want, custom := range map[string]Custom{
		`"goood" is not a role; the roles are text, muted`: {Colors: map[string]string{"goood": "red"}},
		`bad: "#ff00" is not a colour; give a name`:        {Colors: map[string]string{"bad": "#ff00"}},
		`"256" is not a colour`:                            {Colors: map[string]string{"bad": "256"}},
		`base: no theme is named "solar"; give one of`:     {Base: "solar"},
	} {
		if _, err := All(map[string]Custom{"mine": custom}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestAUsersColoursReachTheTerminal(t *testing.T) {
	all, err := All(map[string]Custom{"mine": {Base: Dark, Colors: map[string]string{"selection": "#005f87", "good": "bright-green", "bad": "9"}}})
	if err != nil {
		t.Fatal(err)
	}
	theme, _ := Find(all, "mine")
	sequences := theme.Sequences()
	for want, got := range map[string]string{
		"\x1b[m":                             sequences.Plain[Text],
		"\x1b[m\x1b[92m":                     sequences.Plain[Good],
		"\x1b[m\x1b[1;38;5;9m":               sequences.Plain[Bad],
		"\x1b[m\x1b[38;5;246m":               sequences.Plain[Muted],
		"\x1b[m\x1b[92;48;2;0;95;135m":       sequences.Selected[Good],
		"\x1b[m\x1b[38;5;231;48;2;0;95;135m": sequences.Selected[Muted],
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
