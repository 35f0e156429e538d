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
	// listening is whether it takes an answer. It does not while keys may be typed ahead, or pasted.
	listening bool
	// risksUnseen is whether a risk has yet to be on screen, and so whether nothing confirms. Of the wrapped lines,
	// the risks end at risksEnd, and those before seen have been shown.
	risksUnseen    bool
	risksEnd, seen int
}

// challenge is a word that the operator types, to show that a risk has been read.
type challenge struct{ word, reason string }

// NewPreview returns the preview of a plan on the named cloud.
func NewPreview(p *plan.Plan, cloudName string) *Preview {
	v := &Preview{
		plan: p, title: "Preview on " + cloudName, lines: each(report.Plan(p), Toned),
		answer: widget.NewInput(""), moot: p.Moot(), risksUnseen: len(p.Risks) > 0,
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

// Listen says whether the preview takes an answer.
func (v *Preview) Listen(on bool) { v.listening = on }

// Draw implements Dialog.
func (v *Preview) Draw(width, height int) (string, []widget.Line) {
	if v.wrappedTo != width {
		v.wrapped, v.wrappedTo = widget.Wrap(v.lines, width), width
		if v.risksUnseen {
			v.pager, v.seen, v.risksEnd = widget.Pager{}, 0, len(widget.Wrap(each(report.Risks(v.plan), Toned), width))
		}
	}
	// The page always leaves room for the question, so that no line counts as seen and is then covered by it.
	footer := v.question(width)
	page := v.pager.Draw(v.wrapped, height-len(footer)-1)
	if from, to := v.pager.Shown(len(v.wrapped)); from <= v.seen {
		v.seen = max(v.seen, to)
	}
	v.risksUnseen = v.risksUnseen && v.seen < v.risksEnd
	switch {
	case v.moot:
		footer = lines(hint("esc", "close"))
	case v.risksUnseen:
		footer = lines(facts(widget.In(themes.Warning, "There are more risks."), hint("pgdown", "read on"), keyCancel.Hint()))
	case !v.listening:
		footer = lines(facts(widget.Muted("Read the plan"+widget.Ellipsis), keyCancel.Hint()))
	}
	return v.title, slices.Concat(page, lines(widget.Rule(width)), footer)
}

func (v *Preview) question(width int) []widget.Line {
	if len(v.challenges) == 0 {
		return lines(facts(widget.Plain("Apply this plan?"), keyApply.Hint(), hint("enter, esc", "cancel")))
	}
	next := v.challenges[0]
	enter := hint("enter", "apply")
	if len(v.challenges) > 1 {
		enter = hint("enter", "next")
	}
	verdict := widget.In(themes.Bad, emptyIf(!v.wrong, "That does not match."))
	return append(
		widget.Wrap(lines(widget.Concat(widget.In(themes.Bad, next.reason+" "), widget.In(themes.Heading, next.word))), width),
		widget.Between(prompt(v.answer, "", width/2), facts(verdict, enter, keyCancel.Hint()), width),
	)
}

// Press implements Dialog.
func (v *Preview) Press(press tea.KeyPressMsg) Intent {
	motion, moves := motionOf(press, v.Typing())
	switch pressed := press.String(); {
	case keyCancel.Matches(pressed):
		return Close{}
	case moves && v.risksUnseen && motion == widget.ToBottom:
		v.pager.Move(widget.Motion{Pages: 1})
	case moves:
		v.pager.Move(motion)
	case !v.listening && !v.moot:
		return Stray{}
	case v.Typing() && keyAccept.Matches(pressed):
		return v.check()
	case v.Typing():
		v.answer.Press(press)
		v.wrong = false
	case keyApply.Matches(pressed) && !v.moot && !v.risksUnseen:
		return Apply{v.plan, v.accepted}
	case keyAccept.Matches(pressed) || pressed == "n" || KeyQuit.Matches(pressed):
		return Dismiss{}
	case !v.moot:
		return Stray{}
	}
	return nil
}

func (v *Preview) check() Intent {
	switch answer := strings.TrimSpace(v.answer.Value()); {
	case answer == "":
		return Dismiss{}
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
func (v *Preview) Typing() bool { return len(v.challenges) > 0 && !v.moot && !v.risksUnseen }
