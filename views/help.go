package views

import (
	"slices"
	"strings"

	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// NewHelp lists what the keys do on the screen that shows. A key that is unavailable stays, with the reason.
func NewHelp(here, everywhere []Action) Dialog {
	out := []widget.Line{widget.In(themes.Heading, "Here")}
	for _, action := range here {
		out = append(out, helpLines(action)...)
	}
	out = append(out, nil, widget.In(themes.Heading, globalKeys.Title))
	for _, action := range everywhere {
		if !slices.ContainsFunc(here, func(a Action) bool { return a.Key.Matches(action.Key.Presses[0]) }) {
			out = append(out, helpLines(action)...)
		}
	}
	out = append(out, nil, widget.In(themes.Heading, movingKeys.Title))
	for _, key := range movingKeys.Keys {
		out = append(out, helpLines(Action{Key: key})...)
	}
	return NewText("Help", append(out, nil, widget.In(themes.Heading, "Signs"),
		widget.Concat(widget.Spaces(2), facts(
			lookGood.say("ok"), lookWarning.say("degraded"), lookBad.say("down"), lookUnknown.say("not known"), lookIdle.say("idle"),
		)),
		widget.Plain("  >41m means at least 41 minutes: it began before the console opened."),
		widget.Concat(widget.Plain("  BFD history: "), facts(
			look{themes.Good, widget.High}.say("up"), look{themes.Warning, widget.Middle}.say("partly up"),
			look{themes.Bad, widget.Low}.say("down"), look{themes.Warning, widget.Hazy}.say("stale"),
			look{themes.Muted, widget.Dot}.say("not watched"),
		)),
		widget.Concat(widget.Plain("  TRAFFIC "), lookWarning.say("not sent"), widget.Plain(": out of rotation, so no client is sent there.")),
		widget.Concat(widget.Plain("  TRAFFIC "), lookBad.say(report.Dropped), widget.Plain(": in rotation, and its connections fail.")),
		widget.Plain("  MAPPING is the address's entry in ip_port_mappings, and how many members use it."),
	))
}

func helpLines(action Action) []widget.Line {
	const column = 16
	presses := widget.In(themes.Accent, "  "+strings.Join(action.Key.Presses, " ")).Fit(column)
	if action.Unavailable == "" {
		return []widget.Line{widget.Concat(presses, widget.Plain(action.Key.Help))}
	}
	return []widget.Line{
		widget.Concat(presses, widget.Plain(action.Key.Help)).As(themes.Muted),
		widget.Concat(widget.Spaces(column), widget.In(themes.Warning, "unavailable: "+action.Unavailable)),
	}
}
