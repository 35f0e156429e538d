package views

import (
	"ovnsight/backend/model/cloud"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// illustrated wraps text to a width, and draws a picture under it.
func illustrated(text []widget.Line, path report.Path, width int) []widget.Line {
	out := widget.Wrap(text, width)
	if len(path) > 0 {
		out = append(out, nil)
	}
	for _, stroke := range report.Unicode.Strokes(path) {
		out = append(out, strokeLines(stroke, width)...)
	}
	return out
}

// strokeLines draws a hop. Nothing of it is cut off: what does not fit goes on under it, inside the picture's rails.
func strokeLines(stroke report.Stroke, width int) []widget.Line {
	guide, margin := widget.In(themes.Border, stroke.Guide), widget.In(themes.Border, stroke.Margin)
	room := width - margin.Width()
	words, note := widget.Plain(stroke.Text), widget.Muted(stroke.Note)
	if stroke.Health.Faulty() {
		words = words.As(themes.Heading)
	}
	text := lines(words, note)
	if both := widget.Join("  ", words, note); both.Width() <= room {
		text = []widget.Line{both}
	}
	out := widget.Wrap(append(text, each(stroke.Under, Toned)...), room)
	for i, line := range out {
		out[i] = widget.Concat(margin, line)
		if i == 0 {
			out[i] = widget.Concat(guide, healthLooks[stroke.Health].say(""), line)
		}
	}
	return out
}

// pictureOf draws the load balancer or router that an object belongs to. It is nil for any other.
func (s *State) pictureOf(object cloud.Ref) func() report.Path {
	if balancer := s.Cloud.Balancer(object.Owner); balancer != nil {
		return func() report.Path { return report.BalancerPicture(balancer) }
	}
	if router := s.Cloud.Router(object.Owner); router != nil {
		return func() report.Path { return report.RouterPicture(s.Cloud, router) }
	}
	return nil
}
