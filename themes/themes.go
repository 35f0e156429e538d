// Package themes holds every colour of the console. Screens name a role; a theme says how the role looks.
// No theme depends on asking the terminal for its colours, and state never rests on colour alone.
package themes

import (
	"image/color"

	"github.com/charmbracelet/x/ansi"
)

// Role is what a piece of text means.
type Role uint8

// The roles.
const (
	Text Role = iota
	Muted
	Heading
	Accent // keys, marks and the current tab
	Good
	Warning
	Bad
	Border
	Selection
	Badge // the name of the cloud
	Alarm // a banner that must not be missed
	roles
)

type style struct {
	foreground, background color.Color
	bold, faint, reverse   bool
}

// Theme is a look for every role.
type Theme struct {
	Name   string
	styles [roles]style
}

// The built-in themes.
const (
	Terminal   = "terminal"
	Dark       = "dark"
	Light      = "light"
	Monochrome = "monochrome"
)

func builtIn() []Theme {
	type index = ansi.IndexedColor
	return []Theme{
		{Terminal, [roles]style{
			Muted: {faint: true}, Heading: {bold: true}, Border: {faint: true},
			Accent: {foreground: ansi.Cyan, bold: true},
			Good:   {foreground: ansi.Green}, Warning: {foreground: ansi.Yellow}, Bad: {foreground: ansi.Red, bold: true},
			Selection: {reverse: true}, Badge: {reverse: true, bold: true},
			Alarm: {foreground: ansi.BrightWhite, background: ansi.Red, bold: true},
		}},
		{Dark, [roles]style{
			Muted: {foreground: index(246)}, Heading: {bold: true}, Border: {foreground: index(240)},
			Accent: {foreground: index(75), bold: true},
			Good:   {foreground: index(114)}, Warning: {foreground: index(221)}, Bad: {foreground: index(210), bold: true},
			Selection: {foreground: index(231), background: index(24)},
			Badge:     {foreground: index(16), background: index(75), bold: true},
			Alarm:     {foreground: index(231), background: index(124), bold: true},
		}},
		{Light, [roles]style{
			Muted: {foreground: index(242)}, Heading: {bold: true}, Border: {foreground: index(248)},
			Accent: {foreground: index(25), bold: true},
			Good:   {foreground: index(28)}, Warning: {foreground: index(130)}, Bad: {foreground: index(160), bold: true},
			Selection: {foreground: index(16), background: index(153)},
			Badge:     {foreground: index(231), background: index(25), bold: true},
			Alarm:     {foreground: index(231), background: index(160), bold: true},
		}},
		{Monochrome, [roles]style{
			Heading: {bold: true}, Accent: {bold: true}, Bad: {bold: true},
			Selection: {reverse: true}, Badge: {reverse: true, bold: true}, Alarm: {reverse: true, bold: true},
		}},
	}
}

// Sequences holds the escape sequence that starts each role, in and out of the selected row.
type Sequences struct{ Plain, Selected [roles]string }

// Sequences compiles the theme, so that drawing a frame only joins strings.
func (t Theme) Sequences() *Sequences {
	var compiled Sequences
	for role, own := range t.styles {
		compiled.Plain[role] = own.sequence()
		selected := t.styles[Selection]
		selected.bold = own.bold
		if selected.background != nil && own.foreground != nil && Role(role) >= Good && Role(role) <= Bad {
			selected.foreground = own.foreground
		}
		compiled.Selected[role] = selected.sequence()
	}
	return &compiled
}

func (s style) sequence() string {
	sequence := ansi.Style{}.Reset()
	if s.foreground != nil {
		sequence = sequence.ForegroundColor(s.foreground)
	}
	if s.background != nil {
		sequence = sequence.BackgroundColor(s.background)
	}
	if s.bold {
		sequence = sequence.Bold()
	}
	if s.faint {
		sequence = sequence.Faint()
	}
	if s.reverse {
		sequence = sequence.Reverse(true)
	}
	return sequence.String()
}
