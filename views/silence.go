package views

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

func (s *State) silenceOf(f *check.Finding) (check.Silence, bool) {
	if s.Cloud.Report == nil {
		return check.Silence{}, false
	}
	at := slices.IndexFunc(s.Cloud.Report.Silenced, func(silenced check.Silenced) bool { return silenced.Code == f.Code && silenced.Key() == f.Key() })
	if at < 0 {
		return check.Silence{}, false
	}
	return s.Cloud.Report.Silenced[at].Silence, true
}

// silenceAction lifts the silence of the first of the findings, if it has one.
func (s *State) silenceAction(findings []*check.Finding) Action {
	action := Action{Key: keySilence, Run: func() Intent { return Show{newSilenceForm(s, findings)} }}
	if len(findings) == 0 {
		action.Unavailable = nothingSelected
	} else if silence, silenced := s.silenceOf(findings[0]); silenced {
		action.Label, action.Run = "lift silence", func() Intent { return Silence{Silences: []check.Silence{silence}, Lift: true} }
	}
	if !s.Past.IsZero() {
		action.Unavailable = "this is the past"
	}
	return action
}

// silenceForm asks why findings are accepted, and for how long.
type silenceForm struct {
	state    *State
	silences []check.Silence
	inputs   [2]*widget.Input
	focus    int
	problem  string
}

func newSilenceForm(state *State, findings []*check.Finding) *silenceForm {
	form := &silenceForm{state: state, inputs: [2]*widget.Input{widget.NewInput(""), widget.NewInput("")}}
	for _, f := range findings {
		name := f.Object.Name
		if owner := state.Cloud.Owner(f.Object); owner != f.Object {
			name += " of " + owner.Name
		}
		form.silences = append(form.silences, check.Silence{
			Code: f.Code, Object: string(f.Object.ID), Name: cmp.Or(name, text.Name(f.Object.ID)), Mild: f.Severity != check.Critical,
		})
	}
	return form
}

// Draw implements Dialog.
func (f *silenceForm) Draw(width, _ int) (string, []widget.Line) {
	what := text.Count(len(f.silences), "finding")
	if only := f.silences[0]; len(f.silences) == 1 {
		what = string(only.Code) + " on " + only.Name.String()
	}
	out := lines(widget.Plain(what).Clip(width), widget.Muted("It stays listed, and no longer sets check's exit code.").Clip(width))
	for i, label := range [...]string{"Reason  ", "Until   "} {
		value := widget.Plain(f.inputs[i].Value())
		if i == f.focus {
			value = f.inputs[i].Draw(width - len(label))
		}
		out = append(out, widget.Concat(widget.In(themes.Accent, label), value).Clip(width))
	}
	advice := widget.Muted("Until: 4h, 7d, 2026-12-31 18:00, or empty for no end")
	if f.problem != "" {
		advice = widget.In(themes.Bad, f.problem)
	}
	return "Silence", withHints(append(out, widget.Wrap(lines(advice), width)...), hint("enter", "silence"), keyNextField.Hint(), keyCancel.Hint())
}

// Press implements Dialog.
func (f *silenceForm) Press(press tea.KeyPressMsg) Intent {
	_, moves := motionOf(press, true)
	switch pressed := press.String(); {
	case keyCancel.Matches(pressed):
		return Close{}
	case keyAccept.Matches(pressed):
		return f.accept()
	case moves || keyNextField.Matches(pressed) || keyLastField.Matches(pressed):
		f.focus = 1 - f.focus
	case f.inputs[f.focus].Press(press):
		f.problem = ""
	}
	return nil
}

func (f *silenceForm) accept() Intent {
	reason := strings.TrimSpace(f.inputs[0].Value())
	until, err := timeline.ParseEnd(f.inputs[1].Value(), f.state.Today)
	switch {
	case reason == "":
		f.focus, f.problem = 0, "Give a reason, for whoever finds it later."
		return nil
	case err != nil:
		f.focus, f.problem = 1, err.Error()
		return nil
	}
	for i := range f.silences {
		f.silences[i].Reason, f.silences[i].Until = text.Name(reason), until
	}
	return Close{Then: Silence{Silences: f.silences}}
}

// Typing implements Dialog.
func (*silenceForm) Typing() bool { return true }
