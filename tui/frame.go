package tui

import (
	"cmp"
	"slices"
	"time"

	"ovnsight/themes"
	"ovnsight/views"
	"ovnsight/views/widget"
)

// frame is what was last drawn.
type frame struct {
	painted string
	// expires is when an age in it goes out of date; it is zero if it has none.
	expires time.Time
	// tabEnds and bodyTop say where things are, for clicks.
	tabEnds [views.Tabs]int
	bodyTop int
}

// The smallest window in which every dialog can show what its keys will do.
const minWidth, minHeight = 60, 14

// tooSmall is false until the size is known, so that keys typed ahead of the first frame are not lost.
func (m *model) tooSmall() bool { return m.width > 0 && (m.width < minWidth || m.height < minHeight) }

func (m *model) draw() {
	switch {
	case m.width == 0:
	case m.tooSmall():
		m.frame.painted, m.frame.expires = m.paint(widget.Fill(widget.Wrap([]widget.Line{
			widget.Inf(themes.Warning, "The window is too small: %dx%d, and ovnsight needs %dx%d.", m.width, m.height, minWidth, minHeight),
			widget.Plain("Only q works until it is larger."),
		}, m.width), m.height)...), time.Time{}
	default:
		m.frame.painted = m.compose()
	}
}

func (m *model) paint(lines ...widget.Line) string {
	for i, line := range lines {
		lines[i] = line.Clip(m.width)
	}
	return m.look.Paint(lines...)
}

func (m *model) compose() string {
	// The bars keep their own clock, because they stay current while the screen is frozen.
	clock := views.Clock{Now: time.Now()}
	fixed := m.fixedTime()
	m.state.Today, m.state.Clock = clock.Now, views.Clock{Now: cmp.Or(fixed, clock.Now)}
	clock.Now = cmp.Or(m.state.Past, m.cloud.latest.stopped, clock.Now)
	banners, status := m.banners(&clock), m.statusBar(&clock)
	m.frame.bodyTop = 1 + len(banners)
	body := m.browser.Draw(m.width, m.height-m.frame.bodyTop-2)

	// Messages cover the foot of the screen, and so never move the rows.
	foot := widget.Indent(m.messages(len(body.Main)/3), 1)
	var middle string
	if dialog := m.dialog(); dialog != nil {
		middle = m.overlay(dialog, widget.Fill(body.Main, len(body.Main)+1-len(foot)))
	} else {
		if len(foot) > 0 {
			foot = slices.Insert(foot, 0, widget.Rule(m.width))
		}
		middle = m.panes(body, len(body.Main)-len(foot))
		foot = append(foot, widget.Concat(widget.Spaces(1), m.browser.Hints(m.width-2)))
	}
	if expires := m.state.Clock.Expires; fixed.IsZero() && !expires.IsZero() {
		clock.Until(expires)
	}
	m.frame.expires = clock.Expires
	if !clock.Now.Equal(m.state.Today) {
		m.frame.expires = time.Time{} // the ages in a past moment never change
	}
	return m.paint(slices.Insert(banners, 0, m.tabBar())...) + "\n" + middle + "\n" + m.paint(append(foot, status)...)
}

// panes paints the screen's first lines, with its side pane if it has one.
func (m *model) panes(body views.Body, height int) string {
	side := body.Side
	if side == nil {
		return m.paint(body.Main[:height]...)
	}
	box := m.look.Box(side.Title, widget.Fill(side.Lines, height-widget.BoxBorders), side.Width)
	return m.look.Beside(body.Main[:height], m.width-side.Width-widget.BoxMargin, box)
}

func (m *model) overlay(dialog views.Dialog, beneath []widget.Line) string {
	const widest = 110
	width, height := min(m.width-2-widget.BoxMargin, widest), len(beneath)-widget.BoxBorders
	title, lines := dialog.Draw(width, height)
	// In a window that banners have left too low, the end of a dialog is kept: it says what the keys do.
	return m.look.Overlay(beneath, m.width, m.look.Box(title, lines[max(0, len(lines)-height):], width))
}
