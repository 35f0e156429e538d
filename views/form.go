package views

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// Form asks for the fields of an edit that the selection does not settle. It is made from the catalog alone.
type Form struct {
	state *State
	edit  *plan.Edit
	title string
	// requests holds one request for each object. The answers go into all of them.
	requests []plan.Request
	fields   []*field
	focus    int
	problem  error
	// offeredFor is the snapshot that the choices were taken from.
	offeredFor *cloud.Snapshot
	// then is what the answers lead to, and verb its name in the hints.
	then func([]plan.Request) Intent
	verb string
}

func newForm(state *State, edit *plan.Edit, subject string, requests []plan.Request) *Form {
	f := &Form{state: state, edit: edit, title: fmt.Sprintf("%s %s %s", edit.Name, widget.Dot, subject), requests: requests}
	f.verb, f.then = "preview", func(filled []plan.Request) Intent { return Prepare{filled} }
	for _, spec := range edit.Fields {
		if _, settled := requests[0].Values[spec.Name]; settled || spec.Hidden {
			continue
		}
		f.fields = append(f.fields, newField(spec, f.current(spec)))
	}
	return f
}

// current is the value to start with. One object's settings are never offered for others that differ.
func (f *Form) current(spec plan.FieldSpec) []string {
	if spec.Current == nil {
		return nil
	}
	values := spec.Current(f.state.Cloud.Snapshot, f.requests[0])
	for _, request := range f.requests[1:] {
		if !slices.Equal(values, spec.Current(f.state.Cloud.Snapshot, request)) {
			return nil
		}
	}
	return values
}

// Reject shows why the answers could not be planned. They stay, to be corrected.
func (f *Form) Reject(err error) { f.problem = err }

func (f *Form) filled(request plan.Request) plan.Request {
	for _, field := range f.fields {
		if values := field.values(); len(values) > 0 {
			request = request.With(field.Name, values...)
		}
	}
	return request
}

// offer renews the choices, which depend on the other answers and on what has been read since.
func (f *Form) offer() {
	if f.offeredFor == f.state.Cloud.Snapshot {
		return
	}
	f.offeredFor = f.state.Cloud.Snapshot
	request := f.filled(f.requests[0])
	for _, field := range f.fields {
		if field.Choices != nil {
			field.offer(field.Choices(f.state.Cloud.Snapshot, request))
		}
	}
}

// Draw implements Dialog.
func (f *Form) Draw(width, height int) (string, []widget.Line) {
	f.offer()
	focused := f.fields[f.focus]
	footer := lines(widget.Muted(focused.Help))
	switch early := focused.problem(); {
	case f.problem != nil:
		footer = errorLines(f.problem)
	case early != nil: // only a warning, since the value may be half typed
		footer = lines(widget.In(themes.Warning, early.Error()))
	}
	footer = widget.Wrap(footer, width)
	footer = append([]widget.Line{widget.Rule(width)}, widget.Fill(footer, max(2, min(len(footer), height/3)))...)
	head := []widget.Line{widget.Plain(f.edit.Summary), nil}
	room := max(1, height-hintHeight-len(footer)-len(head))

	labelWidth := 0
	for _, field := range f.fields {
		labelWidth = max(labelWidth, len(field.Label)+6)
	}
	var body []widget.Line
	end := 0
	for _, field := range f.fields {
		caption := widget.Plain("  " + field.Label)
		if field == focused {
			caption = widget.In(themes.Accent, widget.Crumb+" "+field.Label)
		}
		caption = widget.Concat(caption, widget.Muted(emptyIf(!f.needs(field), " *")))
		body = append(body, widget.Concat(caption.Fit(labelWidth), field.summary(field == focused, width-labelWidth)))
		if field == focused && field.isList() {
			const fewestChoices, mostChoices = 6, 10
			listHeight := min(mostChoices, max(room-len(f.fields), min(room-2, fewestChoices), 2))
			body = append(body, widget.Indent(field.list(width-labelWidth+2, listHeight), labelWidth-2)...)
		}
		if field == focused {
			end = len(body)
		}
	}
	body = body[max(0, end-room):]
	return f.title, withHints(slices.Concat(head, body[:min(len(body), room)], footer), f.hints()...)
}

func (f *Form) hints() []widget.Line {
	hints := []widget.Line{hint("enter", f.verb)}
	if f.unanswered() >= 0 && f.unanswered() != f.focus {
		hints[0] = hint("enter", "next")
	}
	if focused := f.fields[f.focus]; focused.Switch || focused.isRadio() || (focused.Repeated && focused.isList()) {
		hints = append(hints, keyPick.Hint())
	}
	if len(f.fields) > 1 {
		hints = append(hints, keyNextField.Hint())
	}
	return append(hints, keyCancel.Hint())
}

func (f *Form) needs(field *field) bool {
	return field.Required || (field.NeededIf != nil && field.NeededIf(f.state.Cloud.Snapshot, f.filled(f.requests[0])))
}

// Focus is the network whose ports the form offers; it is the zero Ref if it offers none but an open load balancer's.
func (f *Form) Focus() cloud.Ref {
	for _, field := range f.fields {
		if field.Network != nil {
			if id := field.Network(f.state.Cloud.Snapshot, f.filled(f.requests[0])); id != "" {
				return cloud.Ref{Kind: cloud.KindNetwork, ID: id}
			}
		}
	}
	return cloud.Ref{}
}

// unanswered returns the first required field without a value, looking from the one after the focus; else -1.
func (f *Form) unanswered() int {
	for step := range f.fields {
		if at := (f.focus + 1 + step) % len(f.fields); f.needs(f.fields[at]) && len(f.fields[at].values()) == 0 {
			return at
		}
	}
	return -1
}

// Press implements Dialog.
func (f *Form) Press(press tea.KeyPressMsg) Intent {
	f.offer()
	f.problem = nil
	focused := f.fields[f.focus]
	motion, moves := motionOf(press, true)
	switch pressed := press.String(); {
	case keyCancel.Matches(pressed):
		return Close{}
	case keyAccept.Matches(pressed):
		return f.submit()
	case moves && focused.isList():
		focused.cursor.Move(motion, len(focused.matches))
		focused.steered = true
	case moves:
		f.step(motion.Rows)
	case keyNextField.Matches(pressed):
		f.step(1)
	case keyLastField.Matches(pressed):
		f.step(-1)
	case keyPick.Matches(pressed) && !focused.isText() && (focused.Switch || focused.Repeated):
		f.problem = focused.problem()
		if f.problem == nil {
			focused.toggle()
		}
		f.offeredFor = nil
	case focused.isRadio() && (keyPick.Matches(pressed) || press.Code == tea.KeyRight):
		focused.turn(1)
	case focused.isRadio() && press.Code == tea.KeyLeft:
		focused.turn(-1)
	case f.Typing():
		f.typeInto(focused, press)
	}
	return nil
}

func (f *Form) typeInto(field *field, press tea.KeyPressMsg) {
	if field.fresh && press.Text != "" {
		field.input.Set("")
	}
	field.fresh = false
	if field.input.Press(press) && field.Choices != nil {
		field.cursor.Index, field.steered = 0, true
		field.match()
	}
}

func (f *Form) step(by int) {
	if f.leave() {
		f.focus = (f.focus + by + len(f.fields)) % len(f.fields)
	}
}

func (f *Form) leave() bool {
	focused := f.fields[f.focus]
	f.problem = focused.problem()
	if f.problem != nil {
		return false
	}
	if !focused.settle() {
		f.problem = fmt.Errorf("%q matches none of the choices", focused.input.Value())
		return false
	}
	f.offeredFor = nil
	return true
}

func (f *Form) submit() Intent {
	if !f.leave() {
		return nil
	}
	switch next := f.unanswered(); {
	case next < 0:
		return f.then(each(f.requests, f.filled))
	case next == f.focus:
		f.problem = fmt.Errorf("give a value for %s", strings.ToLower(f.fields[next].Label))
	default:
		f.focus = next
	}
	return nil
}

// Typing implements Dialog.
func (f *Form) Typing() bool { return f.fields[f.focus].isText() || f.fields[f.focus].isList() }
