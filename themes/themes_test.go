package themes

import (
	"image/color"
	"math"
	"strings"
	"testing"

	"charm.land/lipgloss/v2"
)

// contrastRatio is the one that WCAG 2 defines.
func contrastRatio(a, b color.Color) float64 {
	luminance := func(c color.Color) float64 {
		linear := func(channel uint32) float64 {
			value := float64(channel) / 0xffff
			if value <= 0.04045 {
				return value / 12.92
			}
			return math.Pow((value+0.055)/1.055, 2.4)
		}
		r, g, b, _ := c.RGBA()
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b)
	}
	return (max(luminance(a), luminance(b)) + 0.05) / (min(luminance(a), luminance(b)) + 0.05)
}

// The other two themes choose no colour values: they use the terminal's palette, or none.
func TestTextHasEnoughContrast(t *testing.T) {
	for name, terminals := range map[string][]string{
		Dark:  {"#000000", "#1e1e1e", "#282c34", "#002b36", "#300a24"},
		Light: {"#ffffff", "#f5f5f5", "#fdf6e3"},
	} {
		theme, _ := Find(builtIn(), name)
		for role := range roles {
			for _, style := range []lipgloss.Style{theme.styles[role], theme.selected(role)} {
				for _, terminal := range terminals {
					background := lipgloss.Color(terminal)
					if hasPaper(style) {
						background = style.GetBackground()
					}
					if ratio := contrastRatio(style.GetForeground(), background); hasInk(style) && role != Border && ratio < 4.5 {
						t.Errorf("theme %s: %s has a contrast of %.2f on %v", name, roleNames[role], ratio, background)
					}
				}
			}
		}
	}
}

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
