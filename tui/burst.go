package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/views"
	"ovnsight/views/widget"
)

// Without bracketed paste, pasted text arrives as keys, and only their timing tells it from typing. So a key that
// writes anything counts only if it comes alone: not in a burst, and with no key after it for QuietTime.
const (
	// burstGap is less than a person leaves between two keys.
	burstGap = 30 * time.Millisecond
	// QuietTime without a key ends a burst. It allows for a slow link that has to send a part of the burst again.
	QuietTime = 600 * time.Millisecond
	// DropTime is QuietTime for a burst that has already reached a question, where waiting costs nothing.
	DropTime = 2 * QuietTime
	// DismissTime is how long a key that cancels is held, to see whether it starts a burst.
	DismissTime = 100 * time.Millisecond
)

// keyboard is what the timing of the keys has shown.
type keyboard struct {
	// last is when a key came that could be pasted text, and inBurst whether it was a part of a burst.
	last    time.Time
	inBurst bool
	// held is carried out if no key comes before quietAt, and heldOn is still the dialog on top.
	held   views.Intent
	heldOn views.Dialog
	// dropping is whether text is ignored until quietAt.
	dropping bool
	// quietAt is when the wait for quiet ends; it is zero if there is none.
	quietAt time.Time
}

// quiet asks whether keyboard.quietAt has come.
type quiet struct{}

// isText reports whether pasted text could have sent a key. A line feed arrives as Ctrl-J.
func isText(key tea.KeyPressMsg) bool {
	return key.Text != "" || key.Code == tea.KeyEnter || key.Code == tea.KeyTab || key.String() == "ctrl+j"
}

// writes reports whether an intent changes the cloud or a file.
func writes(intent views.Intent) bool {
	switch intent := intent.(type) {
	case views.Close:
		return writes(intent.Then)
	case views.Apply, views.Silence:
		return true
	}
	return false
}

// receive comes before press, for each key from the terminal.
func (m *model) receive(key tea.KeyPressMsg) tea.Cmd {
	k := &m.keyboard
	if !isText(key) {
		k.held = nil
		return m.press(key)
	}
	gap := time.Since(k.last)
	k.last, k.inBurst = time.Now(), gap < burstGap || (k.inBurst && gap < QuietTime)
	if (k.dropping || k.held != nil) && !m.tooSmall() {
		return m.dropBurst()
	}
	if !k.quietAt.IsZero() {
		k.quietAt = k.last.Add(QuietTime)
	}
	return m.press(key)
}

// obey carries out what a key has asked for, but holds a write back until the key has proved to be alone.
func (m *model) obey(intent views.Intent) tea.Cmd {
	wait := QuietTime
	switch intent.(type) {
	case views.Stray:
		return m.dropBurst()
	case views.Dismiss:
		intent, wait = views.Close{}, DismissTime
	default:
		if !writes(intent) {
			return m.carryOut(intent)
		}
		if m.keyboard.inBurst {
			return m.dropBurst()
		}
		m.notice = widget.Muted("Starting" + widget.Ellipsis + " Any key stops it.")
	}
	m.keyboard.held, m.keyboard.heldOn = intent, m.dialog()
	return m.awaitQuiet(wait)
}

func (m *model) dropBurst() tea.Cmd {
	m.keyboard.held, m.keyboard.dropping = nil, true
	m.notice = warning("This may be pasted text. Keys are ignored until they stop.")
	m.listen(false)
	return m.awaitQuiet(DropTime)
}

// listen tells the preview on top, if there is one, whether to take an answer.
func (m *model) listen(on bool) {
	if preview, open := m.dialog().(*views.Preview); open {
		preview.Listen(on)
	}
}

// awaitQuiet starts a wait, or makes the one that is running last at least this long.
func (m *model) awaitQuiet(wait time.Duration) tea.Cmd {
	k := &m.keyboard
	running := !k.quietAt.IsZero()
	if at := time.Now().Add(wait); at.After(k.quietAt) {
		k.quietAt = at
	}
	if running {
		return nil
	}
	return tea.Tick(wait, func(time.Time) tea.Msg { return quiet{} })
}

func (m *model) quiet() tea.Cmd {
	k := m.keyboard
	if left := time.Until(k.quietAt); left > 0 {
		return tea.Tick(left, func(time.Time) tea.Msg { return quiet{} })
	}
	m.keyboard = keyboard{last: k.last, inBurst: k.inBurst}
	if k.held != nil && k.heldOn == m.dialog() && !m.tooSmall() {
		m.notice = nil
		return m.carryOut(k.held)
	}
	if k.dropping || writes(k.held) {
		m.notice = warning("Nothing was changed: the key came with other input, as if pasted.")
	}
	m.listen(true)
	return nil
}
