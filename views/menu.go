package views

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ovnsight/themes"
	"ovnsight/views/widget"
)

// Item is an entry of a menu.
type Item struct {
	Group, Name, About string
	// Unavailable says why it cannot be chosen.
	Unavailable string
	Intent      Intent
	// later stands in for an Intent that depends on the state when it is chosen.
	later func() Intent
}

// Menu is a choice that typing narrows.
type Menu struct {
	title      string
	all, shown []Item
	query      *widget.Input
	cursor     widget.Cursor
	grid       widget.Grid[Item]
}

// NewMenu returns a menu.
func NewMenu(title string, items []Item) *Menu {
	return &Menu{title: title, all: items, shown: items, query: widget.NewInput(""), grid: widget.Grid[Item]{Columns: []widget.Column[Item]{
		{Shrink: 24, Cell: func(item Item) widget.Line {
			if item.Unavailable != "" {
				return widget.Muted(item.Name)
			}
			return widget.In(themes.Heading, item.Name)
		}},
		{Shrink: 24, Spare: 1, Cell: func(item Item) widget.Line { return widget.Plain(item.Group) }},
		{Shrink: 20, Cell: func(item Item) widget.Line { return widget.Muted(cmp.Or(item.Unavailable, item.About)) }},
	}}}
}

// Draw implements Dialog.
func (m *Menu) Draw(width, height int) (string, []widget.Line) {
	const around = 4 + hintHeight
	room := max(1, min(len(m.all), height-around))
	from, to := m.cursor.Window(len(m.shown), room)
	_, rows := m.grid.Draw(m.shown[from:to], width-2, "", "")
	about := lines(widget.Muted("Nothing matches."))
	if len(m.shown) > 0 {
		item := m.shown[m.cursor.Index]
		about = lines(widget.Plain(item.About))
		if item.Unavailable != "" {
			about = lines(lookWarning.say("Unavailable: " + item.Unavailable))
		}
	}
	body := slices.Concat(
		[]widget.Line{prompt(m.query, "type to narrow", width)}, widget.Fill(choices(rows, m.cursor.Index-from, width), room),
		[]widget.Line{widget.Rule(width)}, widget.Fill(widget.Wrap(about, width), 2),
	)
	return m.title, withHints(body, hint("enter", "choose"), keyCancel.Hint(), more(len(m.shown)-to))
}

func prompt(input *widget.Input, placeholder string, width int) widget.Line {
	advice := widget.Muted(emptyIf(input.Value() != "", placeholder))
	return widget.Concat(widget.In(themes.Accent, widget.Crumb+" "), input.Draw(width-2), advice)
}

// choices points at one of some rows.
func choices(rows []widget.Line, selected, width int) []widget.Line {
	out := widget.Indent(rows, 2)
	if selected >= 0 && selected < len(rows) {
		out[selected] = widget.Concat(widget.Plain(widget.Pointer+" "), rows[selected]).Fit(width).Selected()
	}
	return out
}

func more(below int) widget.Line {
	if below <= 0 {
		return nil
	}
	return widget.Inf(themes.Muted, "%s %d more", widget.Falling, below)
}

// Press implements Dialog.
func (m *Menu) Press(press tea.KeyPressMsg) Intent {
	motion, moves := motionOf(press, true)
	switch pressed := press.String(); {
	case moves:
		m.cursor.Move(motion, len(m.shown))
	case keyCancel.Matches(pressed):
		return Close{}
	case keyAccept.Matches(pressed) && len(m.shown) > 0:
		return m.shown[m.cursor.Index].choose()
	case m.query.Press(press):
		m.narrow()
	}
	return nil
}

// narrow lists whole names first, then names with the phrase, then names with its words, then descriptions with them.
func (m *Menu) narrow() {
	query := strings.ToLower(strings.TrimSpace(m.query.Value()))
	var ranks [4][]Item
	for _, item := range m.all {
		name := strings.ToLower(item.Name)
		matches := []bool{name == query, strings.Contains(name, query), holdsWords(name, query), holdsWords(item.About, query)}
		if rank := slices.Index(matches, true); rank >= 0 {
			ranks[rank] = append(ranks[rank], item)
		}
	}
	m.shown, m.cursor.Index = slices.Concat(ranks[:]...), 0
}

func (i Item) choose() Intent {
	switch {
	case i.Unavailable != "":
		return nil
	case i.later != nil:
		return Close{Then: i.later()}
	}
	return Close{Then: i.Intent}
}

func holdsWords(text, query string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(text, word) })
}

// Typing implements Dialog.
func (*Menu) Typing() bool { return true }
