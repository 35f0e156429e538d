package views

import (
	"ovnsight/views/widget"
)

// rows is a screen's list, whatever its rows are.
type rows interface {
	Draw(width, height int) []widget.Line
	Height(width, limit int) int
	Move(widget.Motion)
	Click(line int) (again bool)
	Rewind()
	Unprepared() bool
	Prepare()
	SetFilter(query string)
	Filter() string
	Relax() bool
	Unmark()
	Counts() (shown, all int)
	Status() widget.Line
	Position() widget.Line
	arrangeActions() []Action
}

// table is what every screen is built on.
type table[Row comparable] struct {
	widget.List[Row]
	state *State
	seen  seen
}

const nothingSelected = "no row is selected"

func (t *table[Row]) rows() rows { return t }

// outdated reports whether the snapshot has changed since the last call.
func (t *table[Row]) outdated() bool { return t.seen.isNews(t.state.Cloud) }

func (t *table[Row]) arrangeActions() []Action {
	do := func(key Key, possible bool, otherwise string, change func()) Action {
		return Action{Key: key, Unavailable: emptyIf(possible, otherwise), Run: func() Intent {
			change()
			return nil
		}}
	}
	const fixedOrder = "this list cannot be sorted"
	_, markable := t.Selected()
	unmarkable := nothingSelected
	if t.Lines != nil {
		markable, unmarkable = false, "these lines cannot be marked"
	}
	return []Action{
		do(keyMark, markable, unmarkable, t.ToggleMark),
		do(keyMarkAll, markable, unmarkable, t.MarkAll),
		do(keyFaults, t.CanShowFaults(), "this list cannot be filtered by faults", t.ToggleFaults),
		do(keySort, t.CanSort(), fixedOrder, t.SortNext),
		do(keyReverse, t.CanSort(), fixedOrder, t.Reverse),
	}
}

// onSelected makes an action that needs a selected row.
func (t *table[Row]) onSelected(key Key, run func(Row) Intent) Action {
	row, ok := t.Selected()
	return Action{Key: key, Unavailable: emptyIf(ok, nothingSelected), Run: func() Intent { return run(row) }}
}

// inspectActions are the keys that show and copy what is behind a row. The first value is the one that y copies.
func (t *table[Row]) inspectActions(raw func(Row) []record, values func(Row) []value) []Action {
	return []Action{
		t.onSelected(keyRaw, func(row Row) Intent { return Show{rawDialog(raw(row))} }),
		t.onSelected(keyCopy, func(row Row) Intent { return Copy{values(row)[0].text} }),
		t.onSelected(keyCopyAny, func(row Row) Intent { return Show{copyMenu(values(row))} }),
	}
}

// value is something of a row that can be copied.
type value struct{ what, text string }

func copyMenu(values []value) Dialog {
	var items []Item
	for _, v := range values {
		if v.text != "" {
			items = append(items, Item{Name: v.what, About: v.text, Intent: Copy{v.text}})
		}
	}
	return NewMenu("Copy", items)
}

// emptyIf returns the words only if the condition does not hold.
func emptyIf(condition bool, words string) string {
	if condition {
		return ""
	}
	return words
}

func each[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}
