// Package themes holds every colour of the console. Screens name a role; a theme says how the role looks.
// No theme depends on asking the terminal for its colours, and state never rests on colour alone.
package themes

import (
	"strings"

	"charm.land/lipgloss/v2"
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

// Theme is a Lip Gloss style for every role.
type Theme struct {
	Name   string
	styles [roles]lipgloss.Style
}

// The built-in themes.
const (
	Terminal   = "terminal"
	Dark       = "dark"
	Light      = "light"
	Monochrome = "monochrome"
)

func builtIn() []Theme {
	type styles = [roles]lipgloss.Style
	plain := lipgloss.NewStyle()
	bold, faint, reverse := plain.Bold(true), plain.Faint(true), plain.Reverse(true)
	ink := func(color ansi.IndexedColor) lipgloss.Style { return plain.Foreground(color) }
	on := func(color, paper ansi.IndexedColor) lipgloss.Style { return ink(color).Background(paper) }
	return []Theme{
		{Terminal, styles{
			Muted: faint, Heading: bold, Border: faint, Accent: bold.Foreground(lipgloss.Cyan),
			Good: plain.Foreground(lipgloss.Green), Warning: plain.Foreground(lipgloss.Yellow), Bad: bold.Foreground(lipgloss.Red),
			Selection: reverse, Badge: reverse.Bold(true), Alarm: bold.Foreground(lipgloss.BrightWhite).Background(lipgloss.Red),
		}},
		{Dark, styles{
			Muted: ink(246), Heading: bold, Border: ink(240), Accent: ink(75).Bold(true),
			Good: ink(114), Warning: ink(221), Bad: ink(210).Bold(true),
			Selection: on(231, 237), Badge: on(16, 75).Bold(true), Alarm: on(231, 124).Bold(true),
		}},
		{Light, styles{
			Muted: ink(242), Heading: bold, Border: ink(248), Accent: ink(25).Bold(true),
			Good: ink(22), Warning: ink(94), Bad: ink(124).Bold(true),
			Selection: on(16, 254), Badge: on(231, 25).Bold(true), Alarm: on(231, 160).Bold(true),
		}},
		{Monochrome, styles{
			Heading: bold, Accent: bold, Bad: bold, Selection: reverse, Badge: reverse.Bold(true), Alarm: reverse.Bold(true),
		}},
	}
}

// Pane is the style of a framed pane or dialog.
func (t Theme) Pane(border lipgloss.Border) lipgloss.Style {
	return lipgloss.NewStyle().Border(border).BorderForeground(t.styles[Border].GetForeground()).Padding(0, 1)
}

// Sequences holds the escape sequence that starts each role, in and out of the selected row.
type Sequences struct{ Plain, Selected [roles]string }

// Sequences renders each style once, so that drawing a frame's thousand cells only joins strings.
func (t Theme) Sequences() *Sequences {
	var compiled Sequences
	for role, own := range t.styles {
		compiled.Plain[role], compiled.Selected[role] = opening(own), opening(t.selected(Role(role)))
	}
	return &compiled
}

// selected is a role's style in the selected row, where only a status keeps its colour.
func (t Theme) selected(role Role) lipgloss.Style {
	own := t.styles[role]
	style := t.styles[Selection].Bold(own.GetBold())
	if role >= Good && role <= Bad && hasInk(own) && hasPaper(style) {
		return style.Foreground(own.GetForeground())
	}
	return style
}

func hasInk(style lipgloss.Style) bool   { return style.GetForeground() != lipgloss.NoColor{} }
func hasPaper(style lipgloss.Style) bool { return style.GetBackground() != lipgloss.NoColor{} }

// opening is what a style writes before its text, after ending whichever came before.
func opening(style lipgloss.Style) string {
	before, _, _ := strings.Cut(style.Render("x"), "x")
	return ansi.ResetStyle + before
}
