package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/model/text"
	"ovnsight/views"
	"ovnsight/views/widget"
)

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	pressed := key.String()
	switch {
	case pressed == "ctrl+c":
		return tea.Quit
	case m.tooSmall() && views.KeyQuit.Matches(pressed):
		return tea.Quit
	case m.tooSmall():
		return nil
	case views.KeyRedraw.Matches(pressed):
		return tea.ClearScreen
	}
	m.touched, m.notice = true, nil
	m.cloud.pressed.Store(time.Now().UnixNano())
	if dialog := m.dialog(); dialog != nil {
		return m.obey(dialog.Press(key))
	}
	if intent, handled := m.browser.Press(key); handled {
		return m.obey(intent)
	}
	switch tab := m.browser.Tab(); {
	case views.KeyQuit.Matches(pressed):
		return tea.Quit
	case views.KeyGoTo.Matches(pressed):
		return m.goTo()
	case views.KeyTab.Matches(pressed):
		return m.showTab(views.Tab(slices.Index(views.KeyTab.Presses, pressed)))
	case views.KeyNextTab.Matches(pressed):
		return m.showTab((tab + 1) % views.Tabs)
	case views.KeyLastTab.Matches(pressed):
		return m.showTab((tab + views.Tabs - 1) % views.Tabs)
	}
	intent, _ := views.Perform(m.actions(), pressed)
	return m.obey(intent)
}

func (m *model) showTab(tab views.Tab) tea.Cmd {
	m.browser.ShowTab(tab)
	if tab == views.JournalTab && !m.cloud.loaded.IsZero() {
		return m.cloud.readJournal() // other processes write to it too
	}
	return nil
}

// actions lists the keys that work on every screen. Those with no Run are handled by press.
func (m *model) actions() []views.Action {
	show := func(key views.Key, dialog func() views.Dialog) views.Action {
		return views.Action{Key: key, Run: func() views.Intent { return views.Show{Dialog: dialog()} }}
	}
	theme := show(views.KeyTheme, m.themeMenu)
	if !m.look.hasColor() {
		theme.Unavailable = "NO_COLOR is set, or this terminal has no colours"
	}
	past := m.pastActions()
	return []views.Action{
		{Key: views.KeyTab}, {Key: views.KeyNextTab}, {Key: views.KeyLastTab}, {Key: views.KeyGoTo},
		m.undoLast(),
		show(views.KeySources, func() views.Dialog {
			snapshot, _ := m.forBars()
			return views.NewSources(snapshot, cmp.Or(m.state.Past, time.Now()), m.behind())
		}),
		{Key: views.KeyFreeze, Run: m.toggleFreeze, Unavailable: m.inThePast()},
		past[0], past[1], past[2],
		m.contextAction(), theme,
		{Key: views.KeyMouse, Run: m.toggleMouse},
		{Key: views.KeyRedraw},
		show(views.KeyHelp, func() views.Dialog { return views.NewHelp(m.browser.Actions(), m.actions()) }),
		{Key: views.KeyQuit},
	}
}

func (m *model) themeMenu() views.Dialog {
	var items []views.Item
	for _, theme := range m.look.themes {
		item := views.Item{Name: theme.Name, Intent: views.SwitchTheme{Theme: theme}}
		if theme.Name == m.look.theme.Name {
			item.About = "in use"
		}
		items = append(items, item)
	}
	return views.NewMenu("Switch theme", items)
}

func (m *model) toggleFreeze() views.Intent {
	if m.frozen.IsZero() {
		m.frozen = time.Now()
	} else {
		m.frozen = time.Time{}
	}
	m.show()
	return nil
}

func (m *model) toggleMouse() views.Intent {
	m.mouse = !m.mouse
	if m.mouse {
		return views.Notify{Line: widget.Plain("Clicks are on. Most terminals still select text with Shift held.")}
	}
	return views.Notify{Line: widget.Plain("Clicks are off: the mouse selects text.")}
}

// paste types text into a field. Anywhere else it is dropped: pasted letters must never act as keys.
func (m *model) paste(content string) tea.Cmd {
	const longest = 1024
	if m.keyboard.held != nil || m.keyboard.dropping {
		return m.dropBurst()
	}
	var cmds []tea.Cmd
	runes := []rune(strings.Join(strings.Fields(content), " "))
	for _, r := range runes[:min(len(runes), longest)] {
		if m.typing() && !text.Unsafe(r) && !m.tooSmall() {
			cmds = append(cmds, m.press(tea.KeyPressMsg{Code: r, Text: string(r)}))
		}
	}
	return tea.Batch(cmds...)
}

// typing reports whether characters go into a field.
func (m *model) typing() bool {
	if dialog := m.dialog(); dialog != nil {
		return dialog.Typing()
	}
	return m.browser.Typing()
}

func (m *model) wheel(msg tea.MouseWheelMsg) tea.Cmd {
	switch msg.Button {
	case tea.MouseWheelUp:
		return m.receive(tea.KeyPressMsg{Code: tea.KeyUp})
	case tea.MouseWheelDown:
		return m.receive(tea.KeyPressMsg{Code: tea.KeyDown})
	default:
		return nil
	}
}

func (m *model) click(msg tea.MouseClickMsg) tea.Cmd {
	if msg.Button != tea.MouseLeft || m.tooSmall() || m.dialog() != nil {
		return nil
	}
	m.touched, m.notice = true, nil
	if msg.Y > 0 {
		return m.obey(m.browser.Click(msg.Y - m.frame.bodyTop))
	}
	if tab := slices.IndexFunc(m.frame.tabEnds[:], func(end int) bool { return msg.X < end }); tab >= 0 {
		return m.showTab(views.Tab(tab))
	}
	return nil
}
