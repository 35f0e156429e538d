package widget

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"ovnsight/themes"
)

// Input is one line of text being typed.
type Input struct{ model textinput.Model }

// NewInput returns an input that holds value.
func NewInput(value string) *Input {
	const longest = 1024
	model := textinput.New()
	model.CharLimit = longest
	model.SetVirtualCursor(false)
	model.KeyMap.Paste.Unbind() // it runs a clipboard program; the terminal's own paste works
	model.SetValue(value)
	model.Focus()
	return &Input{model}
}

// Value is what has been typed.
func (i *Input) Value() string { return i.model.Value() }

// Set replaces the text.
func (i *Input) Set(value string) {
	i.model.SetValue(value)
	i.model.CursorEnd()
}

// Press edits the text, and reports whether it changed.
func (i *Input) Press(key tea.KeyPressMsg) bool {
	before := i.Value()
	i.model, _ = i.model.Update(key)
	return i.Value() != before
}

// Draw shows the text and its cursor, scrolled to fit a width.
func (i *Input) Draw(width int) Line {
	runes := []rune(i.Value() + " ")
	at := min(i.model.Position(), len(runes)-1)
	before := Plain(string(runes[:at]))
	line := Concat(before, In(themes.Selection, string(runes[at])), Plain(string(runes[at+1:])))
	from := max(0, before.Width()+2-width)
	return line.Slice(from, from+width)
}
