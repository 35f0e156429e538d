package report

import (
	"strings"

	"charm.land/lipgloss/v2"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// Path is hops that follow one another. A trace and a router are both drawn as one:
//
//	╭─● tenant  10.0.0.1/24     a feeder
//	● edge                      a hop
//	├─● ext-a  192.0.2.39       a branch,
//	│ ● peer 192.0.2.1          and its second hop
//	╰─✖ ext-b  198.51.100.38
type Path []Hop

// Hop is one line of a picture. Its text may come straight from the cloud.
type Hop struct {
	Health cloud.Health
	// Text says where this is or what happens here, and Note adds what decided it, or lesser facts.
	Text, Note string
	// Under holds what must be read with it, such as the reason for a drop and its cure.
	Under []Line
	// Object is where the hop leads in the console; it is the zero Ref if there is no such place.
	Object cloud.Ref
	// Feeders are drawn above the hop, and Branches below it.
	Feeders, Branches []Path
}

// Stroke is a hop in its place.
type Stroke struct {
	*Hop
	// Guide comes before the hop's mark, and Margin before each line under it. Margin is two cells wider.
	Guide, Margin string
}

// Pen is the characters that a picture is drawn in.
type Pen struct {
	border lipgloss.Border
	marks  [cloud.Idle + 1]string
}

// The pens.
var (
	Unicode = Pen{lipgloss.RoundedBorder(), [...]string{cloud.Down: "✖", cloud.Degraded: "▲", cloud.Unknown: "?", cloud.Good: "●", cloud.Idle: "○"}}
	ASCII   = Pen{lipgloss.ASCIIBorder(), [...]string{cloud.Down: "x", cloud.Degraded: "!", cloud.Unknown: "?", cloud.Good: "*", cloud.Idle: "o"}}
)

// Strokes lays a path out, one stroke for each hop.
func (p Pen) Strokes(path Path) []Stroke { return p.lay(nil, path, "", "", "") }

// lay draws a path whose first hop comes after the joint, with one margin above that hop and another below it.
func (p Pen) lay(out []Stroke, path Path, above, joint, below string) []Stroke {
	const blank = "  "
	b := p.border
	rail := b.Left + " "
	for i := range path {
		hop, last := &path[i], i == len(path)-1
		for n, feeder := range hop.Feeders {
			corner, before := b.MiddleLeft, rail
			if n == 0 && i == 0 {
				corner, before = b.TopLeft, blank
			}
			out = p.lay(out, feeder, above+before, above+corner+b.Top, above+rail)
		}
		margin := blank
		if len(hop.Branches) > 0 {
			margin = rail
		}
		out = append(out, Stroke{Hop: hop, Guide: joint, Margin: below + margin})
		for n, branch := range hop.Branches {
			corner, after := b.MiddleLeft, rail
			if n == len(hop.Branches)-1 && last {
				corner, after = b.BottomLeft, blank
			}
			out = p.lay(out, branch, below+rail, below+corner+b.Top, below+after)
		}
		above, joint = below, below
	}
	return out
}

// Lines draws a path for a command to print.
func (p Pen) Lines(path Path) []Line {
	var out page
	for _, stroke := range p.Strokes(path) {
		out.add(ToneOf(stroke.Health), "%s%s %s", stroke.Guide, p.marks[stroke.Health], strings.TrimSpace(stroke.Text+"  "+stroke.Note))
		for _, line := range stroke.Under {
			out = append(out, Line{Text: stroke.Margin + text.Clean(line.Text), Tone: line.Tone})
		}
	}
	return out
}

// ToneOf is the tone of a degree of health.
func ToneOf(health cloud.Health) Tone {
	return [...]Tone{cloud.Down: Bad, cloud.Degraded: Warning, cloud.Unknown: Warning, cloud.Good: Good, cloud.Idle: Muted}[health]
}
