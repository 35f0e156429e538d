package views

import (
	"slices"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn/row"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// traceScreen follows one connection, again with every change of the cloud.
type traceScreen struct {
	pathList
	chores
	tab Tab
	// subject is what it was opened on. words is zero until a connection of that has been found.
	subject cloud.Ref
	words   trace.Words
	// Either answer or problem is set, once it has run.
	answer  *trace.Trace
	problem error
	// hosts stands for the chassis on the path, whose hosts are asked while it is open.
	hosts cloud.Ref
}

// trace makes the action that traces a connection of an object.
func (s *State) trace(object cloud.Ref) Action {
	action := Action{Key: keyTrace, Run: func() Intent { return Descend{newTraceScreen(s, object, trace.Words{})} }}
	switch {
	case s.Cloud.Sources.NB.State == row.Absent:
		action.Unavailable = "only OVN knows the path: give --nb and --sb"
	case object.Kind != cloud.KindPort && s.Cloud.Balancer(object.Owner) == nil && s.Cloud.Router(object.Owner) == nil:
		action.Unavailable = "select a load balancer, a router, a part of one, or a port"
	}
	return action
}

func newTraceScreen(state *State, subject cloud.Ref, words trace.Words) *traceScreen {
	s := &traceScreen{tab: state.tab, subject: subject, words: words}
	s.start(state)
	return s
}

func (s *traceScreen) refresh() {}

func (s *traceScreen) chore() *Chore {
	state, subject, words := s.state.Cloud, s.subject, s.words
	return s.next(state, 3, func(func()) func() {
		var answer *trace.Trace
		var path report.Path
		var hosts cloud.Ref
		var err error
		if words == (trace.Words{}) {
			words, err = trace.Suggest(state.Snapshot, subject)
		}
		if err == nil {
			answer, err = trace.Ask(state.Snapshot, words)
		}
		if err == nil {
			answer.Report = state.Report
			path, hosts = report.Trace(answer), cloud.HostsRef(answer.Chassis()...)
		}
		return func() {
			first := s.answer == nil
			s.words, s.answer, s.problem, s.hosts = words, answer, err, hosts
			s.show(path)
			if first {
				s.selectTrouble()
			}
		}
	})
}

// selectTrouble selects the member that the trace was opened on, or else the first hop that drops.
func (s *traceScreen) selectTrouble() {
	passed := s.subject.Kind != cloud.KindMember
	if !passed && s.Select(func(hop *step) bool { return hop.Object.ID == s.subject.ID && !hop.Health.Faulty() }) {
		return
	}
	s.Select(func(hop *step) bool {
		passed = passed || hop.Object.ID == s.subject.ID
		return passed && hop.Health.Faulty() && len(hop.Under) > 0
	})
}

func (s *traceScreen) page() page {
	p := page{tab: s.tab, title: trailOf("Trace", string(s.subject.Name)), growing: true, empty: lines(widget.Muted("Tracing" + widget.Ellipsis))}
	switch {
	case s.problem != nil && Loading(s.state.Cloud.Sources):
	case s.problem != nil:
		p.empty = append(errorLines(s.problem), widget.Muted("Press e to give the two ends."))
	case s.answer != nil:
		p.title = trailOf("Trace", report.TraceTitle(s.answer).Text)
		p.intro = slices.Concat(lines(Toned(report.TraceVerdict(s.answer))), s.state.namesNote())
		if s.subject.ID != "" && s.answer.Question.From.Outside {
			p.intro = append(p.intro, widget.Muted(s.words.From+" is only an example of a client outside: e gives the real one."))
		}
	}
	if s.state.wide {
		p.detail, p.picture = s.state.about(s.object())
	}
	return p
}

func (s *traceScreen) actions() []Action {
	command := []string{"ovnsight", "trace", s.words.From, s.words.To}
	if s.words.Via != "" {
		command = append(command, "--via", s.words.Via)
	}
	values := []value{{"command", text.Command(command...)}}
	if selected, ok := s.Selected(); ok {
		for _, line := range selected.Under {
			values = append(values, value{"line", strings.TrimSpace(line.Text)})
		}
	}
	traced := emptyIf(s.answer != nil, "nothing has been traced")
	return []Action{
		s.state.visit(s.object()),
		{Key: keyEnds, Run: func() Intent { return Show{s.endsForm()} }},
		{Key: keySwap, Unavailable: traced, Run: s.swap},
		{Key: keyCopy, Label: "copy command", Unavailable: traced, Run: func() Intent { return Copy{values[0].text} }},
		{Key: keyCopyAny, Unavailable: traced, Run: func() Intent { return Show{copyMenu(values)} }},
	}
}

// ask replaces the screen, so that no answer to the old question can arrive on it.
func (s *traceScreen) ask(words trace.Words) Intent {
	return Replace{newTraceScreen(s.state, cloud.Ref{}, words)}
}

// swap asks the other way round, about the same service.
func (s *traceScreen) swap() Intent {
	target, _ := trace.ParseTarget(s.words.To)
	from := target.Host
	target.Host = s.words.From
	return s.ask(trace.Words{From: from, To: target.String()})
}
