package views

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/model/plan"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// Preview shows a plan, and asks whether to apply it. Cancel is the default.
type Preview struct {
	plan  *plan.Plan
	title string
	lines []widget.Line
	pager widget.Pager
	// wrapped is lines at wrappedTo. A plan for a whole chassis has thousands.
	wrapped   []widget.Line
	wrappedTo int
	// challenges lists what is still to be typed.
	challenges []challenge
	answer     *widget.Input
	wrong      bool
	accepted   []plan.RiskName
	// moot is whether there is nothing to apply.
	moot bool
	// listening is whether there has been time to read it. Until then keys are only counted.
	listening bool
	ignored   int
}

// challenge is a word that the operator types, to show that a risk has been read.
type challenge struct{ word, reason string }

// NewPreview returns the preview of a plan on the named cloud.
func NewPreview(p *plan.Plan, cloudName string) *Preview {
	v := &Preview{
		plan: p, title: "Preview on " + cloudName, lines: each(report.Plan(p), Toned),
		answer: widget.NewInput(""), moot: p.Moot(),
	}
	for _, risk := range p.Risks {
		if risk.MustAccept && risk.Outage == "" && !slices.Contains(v.accepted, risk.Name) {
			v.accepted = append(v.accepted, risk.Name)
			v.challenges = append(v.challenges, challenge{string(risk.Name), "To accept that risk, type its name:"})
		}
	}
	if name := strings.TrimSpace(string(p.Outage())); p.Outage() != "" {
		// A tenant may choose a name that this keyboard cannot type, or this window cannot show.
		const longest = 40
		if name == "" || len(name) > longest || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII }) {
			name = "outage"
		}
		v.challenges = append(v.challenges, challenge{name, "This causes an outage. To go on, type:"})
	}
	return v
}

// Listen makes the preview take keys.
func (v *Preview) Listen() { v.listening = true }

// Ignored counts the keys that came too early.
func (v *Preview) Ignored() int { return v.ignored }

// Draw implements Dialog.
func (v *Preview) Draw(width, height int) (string, []widget.Line) {
	if v.wrappedTo != width {
		v.wrapped, v.wrappedTo = widget.Wrap(v.lines, width), width
	}
	footer := []widget.Line{widget.Rule(width)}
	switch {
	case v.moot:
		footer = append(footer, hint("esc", "close"))
	case !v.listening:
		footer = append(footer, facts(widget.Muted("Read the plan"+widget.Ellipsis), keyCancel.Hint()))
	case v.Typing():
		next := v.challenges[0]
		enter := hint("enter", "apply")
		if len(v.challenges) > 1 {
			enter = hint("enter", "next")
		}
		verdict := widget.In(themes.Bad, emptyIf(!v.wrong, "That is not it."))
		footer = slices.Concat(footer,
			widget.Wrap(lines(widget.Concat(widget.In(themes.Bad, next.reason+" "), widget.In(themes.Heading, next.word))), width),
			lines(widget.Between(prompt(v.answer, "", width/2), facts(verdict, enter, keyCancel.Hint()), width)),
		)
	default:
		footer = append(footer, facts(widget.Plain("Apply this plan?"), keyApply.Hint(), hint("enter, esc", "cancel")))
	}
	return v.title, slices.Concat(v.pager.Draw(v.wrapped, height-len(footer)), footer)
}

// Press implements Dialog.
func (v *Preview) Press(press tea.KeyPressMsg) Intent {
	motion, moves := motionOf(press, v.Typing())
	switch pressed := press.String(); {
	case keyCancel.Matches(pressed):
		return Close{}
	case !v.listening && !v.moot:
		v.ignored++
	case moves:
		v.pager.Move(motion)
	case v.Typing() && keyAccept.Matches(pressed):
		return v.check()
	case v.Typing():
		v.answer.Press(press)
		v.wrong = false
	case keyApply.Matches(pressed) && !v.moot:
		return Apply{v.plan, v.accepted}
	case keyAccept.Matches(pressed) || pressed == "n" || KeyQuit.Matches(pressed):
		return Close{}
	case !v.moot:
		v.listening = false // a stray key may be the start of a paste
		return Reread{v}
	}
	return nil
}

// Reread asks for the time in which a preview ignores keys to start again.
type Reread struct{ Preview *Preview }

func (Reread) intent() {}

func (v *Preview) check() Intent {
	switch answer := strings.TrimSpace(v.answer.Value()); {
	case answer == "":
		return Close{}
	case answer != v.challenges[0].word:
		v.wrong = true
	case len(v.challenges) == 1:
		return Apply{v.plan, v.accepted}
	default:
		v.challenges = v.challenges[1:]
		v.answer.Set("")
	}
	return nil
}

// Typing implements Dialog.
func (v *Preview) Typing() bool { return len(v.challenges) > 0 && !v.moot }
