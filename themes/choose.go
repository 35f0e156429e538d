package themes

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"slices"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Custom is a user's theme: a built-in one with some roles recoloured.
type Custom struct {
	Base   string
	Colors map[string]string
}

// roleNames is indexed by Role. The roles from Selection on are backgrounds.
var roleNames = []string{"text", "muted", "heading", "accent", "good", "warning", "bad", "border", "selection", "badge", "alarm"}

// colorNames is indexed by palette number.
var colorNames = []string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}

// All returns the built-in themes, then the user's by name. A user's theme replaces a built-in one of the same name.
func All(custom map[string]Custom) ([]Theme, error) {
	all := builtIn()
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		theme, err := custom[name].build(name)
		if err != nil {
			return nil, fmt.Errorf("theme %q: %w", name, err)
		}
		all = append(slices.DeleteFunc(all, func(t Theme) bool { return t.Name == name }), theme)
	}
	return all, nil
}

// Find returns the theme with a name.
func Find(all []Theme, name string) (Theme, error) {
	var names []string
	for _, theme := range all {
		if theme.Name == name {
			return theme, nil
		}
		names = append(names, theme.Name)
	}
	return Theme{}, fmt.Errorf("no theme is named %q; give one of %s", name, strings.Join(names, ", "))
}

func (c Custom) build(name string) (Theme, error) {
	theme, err := Find(builtIn(), cmp.Or(c.Base, Terminal))
	if err != nil {
		return Theme{}, fmt.Errorf("base: %w", err)
	}
	theme.Name = name
	for _, roleName := range slices.Sorted(maps.Keys(c.Colors)) {
		role := slices.Index(roleNames, roleName)
		if role < 0 {
			return Theme{}, fmt.Errorf("%q is not a role; the roles are %s", roleName, strings.Join(roleNames, ", "))
		}
		theme, err = theme.With(Role(role), c.Colors[roleName])
		if err != nil {
			return Theme{}, fmt.Errorf("%s: %w", roleName, err)
		}
	}
	return theme, nil
}

// With returns the theme with one role recoloured. On a background, the text turns black or white to stay legible.
func (t Theme) With(role Role, word string) (Theme, error) {
	chosen, err := parseColor(word)
	if err != nil {
		return Theme{}, err
	}
	next := lipgloss.NewStyle().Foreground(chosen).Bold(t.styles[role].GetBold())
	if role >= Selection {
		next = next.Foreground(contrast(chosen)).Background(chosen)
	}
	t.styles[role] = next
	return t, nil
}

func parseColor(word string) (color.Color, error) {
	name, bright := strings.CutPrefix(strings.ToLower(word), "bright-")
	if number := slices.Index(colorNames, name); number >= 0 {
		if bright {
			number += len(colorNames)
		}
		return ansi.BasicColor(number), nil
	}
	if number, err := strconv.ParseUint(word, 10, 8); err == nil {
		return ansi.IndexedColor(number), nil
	}
	if digits, ok := strings.CutPrefix(word, "#"); ok && len(digits) == 6 {
		if rgb, err := strconv.ParseUint(digits, 16, 24); err == nil {
			return ansi.RGBColor{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb)}, nil
		}
	}
	return nil, fmt.Errorf(`%q is not a colour; give a name such as red or bright-blue, a number from 0 to 255, or "#rrggbb"`, word)
}

func contrast(background color.Color) color.Color {
	if color.GrayModel.Convert(background).(color.Gray).Y > 110 {
		return ansi.IndexedColor(16)
	}
	return ansi.IndexedColor(231)
}
