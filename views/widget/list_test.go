package widget

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type thing struct {
	name, project string
	rank          int
}

func thingList(things ...*thing) *List[*thing] {
	list := &List[*thing]{
		ID:       func(t *thing) string { return t.name },
		Order:    func(a, b *thing) int { return cmp.Or(cmp.Compare(a.rank, b.rank), Natural(a.name, b.name)) },
		Describe: func(t *thing) Words { return Words{Name: t.name, Project: t.project} },
	}
	list.Columns = []Column[*thing]{{Title: "NAME", Cell: func(t *thing) Line { return Plain(t.name) }}}
	list.Set(slices.Values(things))
	return list
}

func shownNames(list *List[*thing]) string {
	var names []string
	for _, e := range list.shown {
		names = append(names, e.id)
	}
	return strings.Join(names, " ")
}

func TestUpdatesKeepTheOrderAndTheSelection(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		things := make([]*thing, 12)
		for i := range things {
			things[i] = &thing{name: fmt.Sprint("lb-", i)}
		}
		list := thingList(things...)
		list.Move(Motion{Rows: rapid.IntRange(1, 11).Draw(t, "selected")})
		selected, _ := list.Selected()
		for range 10 {
			before := slices.Clone(things)
			for _, i := range rapid.SliceOfN(rapid.IntRange(0, 11), 0, 4).Draw(t, "changed") {
				things[i] = &thing{name: things[i].name, rank: rapid.IntRange(0, 2).Draw(t, "rank")}
			}
			without := func(some, others []*thing) []*thing {
				return slices.DeleteFunc(slices.Clone(some), func(t *thing) bool { return slices.Contains(others, t) })
			}
			if rapid.Bool().Draw(t, "whole") {
				list.Set(slices.Values(things))
			} else {
				list.Replace(without(before, things), without(things, before))
			}
			if got, want := shownNames(list), shownNames(thingList(things...)); got != want {
				t.Fatalf("the order is %s, want %s", got, want)
			}
			if now, _ := list.Selected(); now.name != selected.name {
				t.Fatalf("the selection moved from %s to %s", selected.name, now.name)
			}
		}
	})
}

func TestFilter(t *testing.T) {
	list := thingList(&thing{name: "shop-10", project: "Retail"}, &thing{name: "shop-2", project: "lab"}, &thing{name: "10.0.0.11"})
	for query, want := range map[string]string{
		"":                 "10.0.0.11 shop-2 shop-10",
		"SHOP":             "shop-2 shop-10",
		"project:retail":   "shop-10",
		"shop project:lab": "shop-2",
		"shp2":             "shop-2",
		"10.11":            "",
	} {
		list.SetFilter(query)
		if shownNames(list) != want {
			t.Errorf("/%s shows %q, want %q", query, shownNames(list), want)
		}
	}
}

func TestNaturalIsAnOrder(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune("019a-")), 0, 5, -1)
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(name, 2, 12).Draw(t, "names")
		slices.SortFunc(names, Natural)
		for i, a := range names {
			for _, b := range names[i:] {
				if Natural(a, b) > 0 || Natural(a, b) != -Natural(b, a) {
					t.Fatalf("%q and %q are out of order in %q", a, b, names)
				}
			}
		}
	})
}

func TestTypingAFilterShowsWhatPastingItWould(t *testing.T) {
	things := []*thing{{name: "shop", project: "a"}, {name: "sheep", project: "b"}, {name: "soap-1", project: "ab"}, {name: "project", project: "p"}}
	rapid.Check(t, func(t *rapid.T) {
		typed, query := thingList(things...), ""
		for _, key := range rapid.SliceOf(rapid.SampledFrom([]string{"s", "h", "o", "p", "a", "1", " ", ":", "project"})).Draw(t, "keys") {
			query += key
			typed.SetFilter(query)
			pasted := thingList(things...)
			pasted.SetFilter(query)
			if shownNames(typed) != shownNames(pasted) {
				t.Fatalf("%q shows %q when typed, and %q when pasted", query, shownNames(typed), shownNames(pasted))
			}
		}
	})
}

func TestTheSelectionShowsWholeAmongTallRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		things := make([]*thing, 20)
		for i := range things {
			things[i] = &thing{name: fmt.Sprintf("<%d>", i), rank: rapid.IntRange(1, 4).Draw(t, "lines")}
		}
		list, height := thingList(things...), rapid.IntRange(4, 12).Draw(t, "height")
		list.Lines = func(t *thing, _ int) []Line { return slices.Repeat([]Line{Plain(t.name)}, t.rank) }
		for _, motion := range rapid.SliceOf(rapid.SampledFrom([]Motion{{Rows: 1}, {Rows: -1}, {Pages: 1}, {Pages: -1}, ToBottom})).Draw(t, "moves") {
			list.Move(motion)
			lines := list.Draw(20, height)
			selected, _ := list.Selected()
			shown := strings.Count(fmt.Sprint(lines), selected.name)
			if len(lines) > height || shown != selected.rank {
				t.Fatalf("%d of the selection's %d lines show, in %d lines of %d", shown, selected.rank, len(lines), height)
			}
			at := slices.IndexFunc(lines, func(line Line) bool { return strings.Contains(line.String(), selected.name) })
			if !list.Click(at + shown - 1) {
				t.Fatal("a click on the selection's last line chose another row")
			}
		}
	})
}
