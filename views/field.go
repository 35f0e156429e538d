package views

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/plan"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// field is one entry of a form: a switch, text, a choice, or several of them.
type field struct {
	plan.FieldSpec
	input *widget.Input
	// chosen holds the values that have been picked. Plain text stays in input.
	chosen []string
	// offered is what Choices last gave, and matches the part of it that shows.
	offered, matches []plan.Choice
	cursor           widget.Cursor
	// steered is whether the operator has moved the highlight, and so counts as a choice.
	steered bool
	// fresh is whether the text is still the one that the form started with, which typing replaces.
	fresh bool
	// clearable is whether it may be left without a value.
	clearable bool
}

func newField(spec plan.FieldSpec, current []string) *field {
	f := &field{FieldSpec: spec, input: widget.NewInput(""), chosen: slices.Clone(current), clearable: !spec.Required && len(current) == 0}
	if f.isText() {
		f.input.Set(strings.Join(current, " "))
		f.chosen, f.fresh = nil, true
	}
	return f
}

func (f *field) isText() bool { return f.Choices == nil && !f.Switch }

// isRadio reports whether its few short choices stand side by side, and need no list.
func (f *field) isRadio() bool {
	const most, longest = 3, 8
	return !f.Open && !f.Repeated && len(f.offered) > 0 && len(f.offered) <= most &&
		!slices.ContainsFunc(f.offered, func(c plan.Choice) bool { return len(label(c)) > longest })
}

func (f *field) isList() bool { return f.Choices != nil && !f.isRadio() }

// turn picks a radio's next or previous choice. An optional one that started empty passes through having none.
func (f *field) turn(by int) {
	values := each(f.offered, func(c plan.Choice) string { return c.Value })
	if f.clearable {
		values = append(values, "")
	}
	at := slices.Index(values, strings.Join(f.chosen, ""))
	f.choose(values[(at+by+len(values))%len(values)])
}

func (f *field) choose(value string) {
	f.chosen = nil
	if value != "" {
		f.chosen = []string{value}
	}
}

func (f *field) values() []string {
	typed := strings.TrimSpace(f.input.Value())
	switch {
	case !f.isText():
		return f.chosen
	case f.Repeated && f.Commas: // "gw1:2, gw2:1" is one list
		return strings.Fields(strings.Join(each(strings.Split(typed, ","), strings.TrimSpace), ","))
	case f.Repeated:
		return plan.Split(typed)
	case typed == "":
		return nil
	}
	return []string{typed}
}

// problem says what is wrong with what has been typed. In a list, typing narrows the choices, so only a word that
// would be taken as it is counts.
func (f *field) problem() error {
	values := f.values()
	if choice, ok := f.highlighted(); f.isList() && ok && f.input.Value() != "" {
		values = slices.Concat(values, f.valuesOf(choice))
	}
	for _, value := range values {
		if f.Check == nil || f.offers(value) {
			continue
		}
		if err := f.Check(value); err != nil {
			return err
		}
	}
	return nil
}

// valuesOf parts a choice that was typed as a list: "web1,web2".
func (f *field) valuesOf(choice plan.Choice) []string {
	if !f.Repeated || f.Commas || f.offers(choice.Value) {
		return []string{choice.Value}
	}
	return slices.DeleteFunc(each(strings.Split(choice.Value, ","), strings.TrimSpace), func(value string) bool { return value == "" })
}

// pick adds a choice to those of a repeated field.
func (f *field) pick(choice plan.Choice) {
	for _, value := range f.valuesOf(choice) {
		if !slices.Contains(f.chosen, value) {
			f.chosen = append(f.chosen, value)
		}
	}
}

// offer takes in the choices, and keeps the highlight on its value.
func (f *field) offer(choices []plan.Choice) {
	highlighted, ok := f.highlighted()
	f.offered = choices
	f.match()
	if !f.steered && !f.Repeated && len(f.chosen) > 0 {
		highlighted.Value, ok = f.chosen[0], true
	}
	if at := slices.IndexFunc(f.matches, func(c plan.Choice) bool { return c.Value == highlighted.Value }); ok && at >= 0 {
		f.cursor.Index = at
	}
}

func (f *field) match() {
	query := strings.TrimSpace(f.input.Value())
	var all []plan.Choice
	if f.clearable && !f.Repeated && query == "" {
		all = append(all, plan.Choice{Label: "(not set)"})
	}
	for _, value := range f.chosen {
		if !f.offers(value) {
			all = append(all, plan.Choice{Value: value})
		}
	}
	f.matches = slices.DeleteFunc(append(all, f.offered...), func(c plan.Choice) bool { return !holdsWords(label(c), query) })
	exact := slices.IndexFunc(f.matches, func(c plan.Choice) bool {
		first, _, _ := strings.Cut(label(c), " ")
		return strings.EqualFold(c.Value, query) || strings.EqualFold(first, query)
	})
	literal := plan.Choice{Value: query, Label: query + "  (as typed)"}
	switch {
	case query == "":
	case exact >= 0:
		f.matches = slices.Concat(f.matches[exact:exact+1], f.matches[:exact], f.matches[exact+1:])
	case f.Open && isLiteral(query):
		f.matches = slices.Insert(f.matches, 0, literal)
	case f.Open:
		f.matches = append(f.matches, literal)
	}
	f.cursor.Move(widget.Motion{}, len(f.matches))
}

// isLiteral reports whether a word is a whole address or number. 10.0.0.1 must never be completed to 10.0.0.11.
func isLiteral(word string) bool {
	_, notAddress := netip.ParseAddr(word)
	_, notEndpoint := netip.ParseAddrPort(word)
	_, notNumber := strconv.Atoi(word)
	return notAddress == nil || notEndpoint == nil || notNumber == nil
}

func (f *field) offers(value string) bool {
	return slices.ContainsFunc(f.offered, func(c plan.Choice) bool { return c.Value == value })
}

func label(choice plan.Choice) string {
	if choice.Label == "" {
		return choice.Value
	}
	return choice.Label
}

func (f *field) highlighted() (plan.Choice, bool) {
	if f.cursor.Index >= len(f.matches) {
		return plan.Choice{}, false
	}
	return f.matches[f.cursor.Index], true
}

// toggle flips a switch, or one of several values.
func (f *field) toggle() {
	choice, ok := f.highlighted()
	if f.Switch {
		choice.Value, ok = "true", true
	}
	if at := slices.Index(f.chosen, choice.Value); at >= 0 {
		f.chosen = slices.Delete(f.chosen, at, at+1)
	} else if ok {
		f.pick(choice)
	}
	f.input.Set("")
	f.steered = false
}

// settle takes the highlighted choice as the field is left. It reports false if what was typed matches none.
func (f *field) settle() bool {
	if !f.isList() {
		return true
	}
	choice, ok := f.highlighted()
	typed := f.input.Value() != ""
	needed := f.Required && len(f.chosen) == 0
	switch {
	case !ok:
		return !typed
	case f.Repeated && (typed || needed):
		f.pick(choice)
	case !f.Repeated && (f.steered || needed):
		f.choose(choice.Value)
	}
	f.input.Set("")
	f.steered = false
	return true
}

// summary is the field's value as it shows beside its label.
func (f *field) summary(focused bool, width int) widget.Line {
	switch {
	case f.Switch && slices.Contains(f.chosen, "true"):
		return widget.In(themes.Heading, "[x] yes")
	case f.Switch:
		return widget.Plain("[ ] no")
	case f.isRadio():
		return widget.Join("  ", each(f.offered, func(choice plan.Choice) widget.Line {
			if slices.Contains(f.chosen, choice.Value) {
				return widget.In(themes.Heading, "("+widget.Up+") "+label(choice))
			}
			return widget.Muted("( ) " + label(choice))
		})...)
	case f.isText() && focused && f.fresh && f.input.Value() != "":
		return widget.In(themes.Selection, f.input.Value())
	case f.isText() && focused:
		return widget.Concat(f.input.Draw(width), widget.Muted(emptyIf(f.input.Value() != "", f.Hint)))
	case f.isText():
		return widget.Concat(widget.Plain(f.input.Value()), widget.Muted(emptyIf(f.input.Value() != "", widget.Dash)))
	}
	picked := widget.Plain(strings.Join(each(f.chosen, f.labelOf), ", "))
	switch {
	case !focused && len(picked) == 0:
		return widget.Muted(widget.Dash)
	case !focused:
		return picked
	case !f.Repeated:
		picked = nil
	}
	advice := "choose, or type to narrow"
	if f.Open {
		advice = "choose, or type " + f.Hint
	}
	return widget.Join(", ", picked.Clip(width/2), widget.Concat(f.input.Draw(width/2), widget.Muted(emptyIf(f.input.Value() != "", advice))))
}

func (f *field) labelOf(value string) string {
	if at := slices.IndexFunc(f.offered, func(c plan.Choice) bool { return c.Value == value }); at >= 0 {
		return label(f.offered[at])
	}
	return value
}

// list draws the choices that show.
func (f *field) list(width, height int) []widget.Line {
	if len(f.matches) == 0 {
		return lines(widget.Muted("  nothing to choose from"))
	}
	if len(f.matches) > height {
		height = max(height-1, 1)
	}
	from, to := f.cursor.Window(len(f.matches), height)
	rows := each(f.matches[from:to], func(choice plan.Choice) widget.Line {
		switch {
		case !f.Repeated:
			return widget.Plain(label(choice))
		case slices.Contains(f.chosen, choice.Value):
			return widget.In(themes.Heading, "[x] "+label(choice))
		}
		return widget.Plain("[ ] " + label(choice))
	})
	return append(choices(rows, f.cursor.Index-from, width), widget.Indent(lines(more(len(f.matches)-to)), 2)...)
}
