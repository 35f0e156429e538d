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
		if s := theme.styles[Selection]; !s.reverse && (s.foreground == nil || s.background == nil) {
			t.Errorf("theme %s leaves a colour of the selection to the terminal", theme.Name)
		}
	}
}

func TestMonochromeHasNoColor(t *testing.T) {
	theme, _ := Find(builtIn(), Monochrome)
	for role, s := range theme.styles {
		if s.foreground != nil || s.background != nil {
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
