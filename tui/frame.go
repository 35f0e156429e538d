package tui

import (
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
	if m.width == 0 {
		return
	}
	var lines []widget.Line
	if m.tooSmall() {
		lines = widget.Wrap([]widget.Line{
			widget.Inf(themes.Warning, "The window is too small: %dx%d, and ovnsight needs %dx%d.", m.width, m.height, minWidth, minHeight),
			widget.Plain("Only q works until it is larger."),
		}, m.width)
		m.frame.expires = time.Time{}
	} else {
		lines = m.compose()
	}
	for i, line := range lines {
		lines[i] = line.Clip(m.width)
	}
	m.frame.painted = widget.Paint(widget.Fill(lines, m.height), m.look.sequences, m.look.ascii)
}

func (m *model) compose() []widget.Line {
	// The bars keep their own clock, because they go on telling the truth while the screen is frozen.
	clock := views.Clock{Now: time.Now()}
	m.state.Clock = clock
	if !m.frozen.IsZero() {
		m.state.Clock.Now = m.frozen
	}
	banners, status := m.banners(&clock), m.statusBar(&clock)
	m.frame.bodyTop = 1 + len(banners)
	body := m.browser.Draw(m.width, m.height-m.frame.bodyTop-2)

	// Messages cover the foot of the screen, and so never move the rows.
	messages := widget.Indent(m.messages(len(body)/3), 1)
	if dialog := m.dialog(); dialog != nil {
		body = m.overlay(dialog, append(body, nil), messages)
	} else {
		if len(messages) > 0 {
			copy(body[len(body)-len(messages)-1:], append([]widget.Line{widget.Rule(m.width)}, messages...))
		}
		body = append(body, widget.Concat(widget.Spaces(1), m.browser.Hints(m.width-2)))
	}
	if expires := m.state.Clock.Expires; m.frozen.IsZero() && !expires.IsZero() {
		clock.Until(expires)
	}
	m.frame.expires = clock.Expires
	return slices.Concat([]widget.Line{m.tabBar()}, banners, body, []widget.Line{status})
}

func (m *model) overlay(dialog views.Dialog, body, messages []widget.Line) []widget.Line {
	const widest, borders = 110, 2
	body = body[:len(body)-len(messages)]
	width := min(m.width-2-widget.BoxMargin, widest)
	title, lines := dialog.Draw(width, len(body)-borders)
	// In a window that banners have left too low, the end of a dialog is kept: it says what the keys do.
	lines = lines[max(0, len(lines)-len(body)+borders):]
	return append(widget.Overlay(body, widget.Box(title, lines, width), m.width), messages...)
}
