package views

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// pathList is a picture whose hops can be selected, and gone to.
type pathList struct{ table[*step] }

// step is a hop, and what tells it from the others across updates.
type step struct {
	report.Stroke
	id string
}

func (l *pathList) start(state *State) {
	l.state = state
	l.ID = func(s *step) string { return s.id }
	l.Faulty = func(s *step) bool { return s.Health.Faulty() }
	l.Describe = func(s *step) widget.Words { return widget.Words{Rest: s.Text + " " + s.Note} }
	l.Lines = func(s *step, width int) []widget.Line { return strokeLines(s.Stroke, width) }
}

func (l *pathList) show(path report.Path) {
	seen := map[string]int{}
	l.Set(slices.Values(each(report.Unicode.Strokes(path), func(stroke report.Stroke) *step {
		seen[stroke.Text]++
		return &step{stroke, fmt.Sprint(seen[stroke.Text], " ", stroke.Text)}
	})))
}

// object is where the selected hop leads.
func (l *pathList) object() cloud.Ref {
	if selected, ok := l.Selected(); ok {
		return selected.Object
	}
	return cloud.Ref{}
}

// pictureScreen is the picture of one router.
type pictureScreen struct {
	pathList
	of cloud.Ref
}

func (s *State) showPicture(of cloud.Ref) Action {
	return Action{Key: keyPicture, Unavailable: emptyIf(of.ID != "", nothingSelected), Run: func() Intent {
		next := &pictureScreen{of: of}
		next.start(s)
		return Descend{next}
	}}
}

func (s *pictureScreen) refresh() {
	if !s.outdated() {
		return
	}
	var path report.Path
	if draw := s.state.pictureOf(s.of); draw != nil {
		path = draw()
	}
	s.show(path)
}

func (s *pictureScreen) page() page {
	p := page{tab: RoutersTab, title: crumbs(RoutersTab, string(s.of.Name)), empty: gone(string(s.of.Kind)), growing: true}
	if router := s.state.Cloud.Router(s.of.ID); router != nil {
		p.summary = facts(summaryCell(&router.Status, report.RouterSummary(router)), routerState(router))
	}
	if s.state.wide && s.object().Owner != s.of.ID {
		p.detail, p.picture = s.state.about(s.object())
	}
	return p
}

func (s *pictureScreen) actions() []Action {
	return []Action{s.state.visit(s.object()), s.state.trace(s.object())}
}
