package views

import (
	tea "charm.land/bubbletea/v2"

	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// Dialog takes every key while it is on top. It keeps the objects that it was opened for, whatever happens beneath it.
type Dialog interface {
	// Draw returns a title, and lines that fit a width and a height.
	Draw(width, height int) (string, []widget.Line)
	Press(tea.KeyPressMsg) Intent
	// Typing reports whether characters go into a field, and so whether pasted text may.
	Typing() bool
}

// withHints ends a dialog with its keys. It takes hintHeight lines.
func withHints(body []widget.Line, hints ...widget.Line) []widget.Line {
	return append(body[:len(body):len(body)], nil, widget.Join("   ", hints...))
}

const hintHeight = 2

// Text is a dialog that is only read, and perhaps acted on.
type Text struct {
	title   string
	lines   []widget.Line
	picture report.Path
	actions []Action
	pager   widget.Pager
}

// NewText returns a dialog that shows lines.
func NewText(title string, lines []widget.Line) *Text { return &Text{title: title, lines: lines} }

// Draw implements Dialog.
func (t *Text) Draw(width, height int) (string, []widget.Line) {
	var hints []widget.Line
	for _, action := range t.actions {
		if action.Unavailable == "" {
			hints = append(hints, hint(action.Key.Presses[0], action.Caption()))
		}
	}
	return t.title, withHints(t.pager.Draw(illustrated(t.lines, t.picture, width), height-hintHeight), append(hints, hint("esc", "close"))...)
}

// Press implements Dialog.
func (t *Text) Press(press tea.KeyPressMsg) Intent {
	pressed := press.String()
	if motion, ok := motionOf(press, false); ok {
		t.pager.Move(motion)
		return nil
	}
	if intent, ok := Perform(t.actions, pressed); ok {
		return Close{Then: intent}
	}
	if keyCancel.Matches(pressed) || keyAccept.Matches(pressed) || KeyQuit.Matches(pressed) || KeyHelp.Matches(pressed) {
		return Close{}
	}
	return nil
}

// Typing implements Dialog.
func (*Text) Typing() bool { return false }

// Waiting stands in for a preview while its plan is made. It swallows keys, so that none typed ahead confirms a plan unseen.
type Waiting struct{ Cancel func() }

// Draw implements Dialog.
func (*Waiting) Draw(int, int) (string, []widget.Line) {
	return "Planning", withHints(lines(widget.Plain("Reading the current state"+widget.Ellipsis)), keyCancel.Hint())
}

// Press implements Dialog.
func (w *Waiting) Press(press tea.KeyPressMsg) Intent {
	if !keyCancel.Matches(press.String()) {
		return nil
	}
	w.Cancel()
	return Close{}
}

// Typing implements Dialog.
func (*Waiting) Typing() bool { return false }

// NewFailure returns a dialog that shows an error.
func NewFailure(title string, err error) Dialog { return NewText(title, errorLines(err)) }
