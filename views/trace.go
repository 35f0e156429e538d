package views

import (
	"slices"
	"strings"
	"time"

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
	// flows is the latest look at those hosts' flows, and compared whether it was for the answer's ways.
	flows    *trace.Flows
	compared bool
	// following is whether a look is under way. resting is the look whose pause is not over.
	following bool
	resting   *Chore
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
	if chore := s.retrace(); chore != nil {
		return chore
	}
	return s.follow()
}

// follow asks the hosts apart from the trace itself, so that a slow one holds nothing up.
func (s *traceScreen) follow() *Chore {
	const period = 5 * time.Second
	if !s.asksHosts() || s.following || (s.resting != nil && (s.compared || s.busy)) {
		return nil
	}
	snapshot, words, follow := s.state.Cloud.Snapshot, s.words, s.state.FollowOnHosts
	chore := &Chore{Pause: period}
	chore.Run = func(func()) func() {
		var flows *trace.Flows
		if fresh, err := trace.Ask(snapshot, words); err == nil {
			flows = follow(fresh)
		}
		return func() { s.flows, s.compared, s.following, s.seen = flows, true, false, seen{} }
	}
	chore.Rested = func() {
		if s.resting == chore {
			s.resting = nil
		}
	}
	s.following, s.resting = true, chore
	return chore
}

func (s *traceScreen) asksHosts() bool {
	return s.state.FollowOnHosts != nil && s.state.Past.IsZero() && s.answer != nil && s.hosts.ID != ""
}

func (s *traceScreen) retrace() *Chore {
	state, subject, words, flows := s.state.Cloud, s.subject, s.words, s.flows
	if !s.state.Past.IsZero() {
		flows = nil
	}
	return s.next(state, 3, func(func()) func() {
		var answer *trace.Trace
		var path report.Path
		var hosts cloud.Ref
		var compared bool
		var err error
		if words == (trace.Words{}) {
			words, err = trace.Suggest(state.Snapshot, subject)
		}
		if err == nil {
			answer, err = trace.Ask(state.Snapshot, words)
		}
		if err == nil {
			answer.Report, compared = state.Report, answer.Compare(flows)
			path, hosts = report.Trace(answer), cloud.HostsRef(answer.Chassis()...)
		}
		return func() {
			first := s.answer == nil || (compared && s.answer.OnHosts == nil && answer.Verdict != s.answer.Verdict)
			s.compared = compared || s.flows != flows // a newer look is yet to be compared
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
		if s.asksHosts() && s.answer.OnHosts == nil {
			p.intro = append(p.intro, widget.Muted("Asking the hosts about their flows"+widget.Ellipsis))
		}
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
