package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// sessions is the list of BFD sessions.
type sessions struct {
	table[*cloud.Session]
	// routers and unattached hold the sessions that are listed.
	routers    []*cloud.Router
	unattached []*cloud.Session
	counts     counts[cloud.SessionState]
}

func newSessions(state *State) *sessions {
	type session = *cloud.Session
	s := &sessions{}
	s.state = state
	s.Faulty = func(b session) bool { return b.State.Faulty() }
	s.ID = func(b session) string { return string(b.Port) + " " + string(b.Name) }
	s.Order = func(a, b session) int {
		if a.State != b.State {
			return cmp.Compare(a.State, b.State)
		}
		// A session that has flapped stays near the top when it comes up again.
		if flapped := cmp.Compare(min(b.Flaps, 1), min(a.Flaps, 1)); flapped != 0 {
			return flapped
		}
		return cmp.Or(widget.Natural(a.RouterName, b.RouterName), a.Peer.Compare(b.Peer))
	}
	s.Describe = s.describe
	s.Columns = []widget.Column[session]{
		{Title: "ROUTER", Shrink: 10, Cell: func(b session) widget.Line { return nameCell(cmp.Or(b.RouterName, "no router")) },
			Compare: func(a, b session) int { return widget.Natural(a.RouterName, b.RouterName) }},
		{Title: "GATEWAY", Shrink: 8, Cell: func(b session) widget.Line { return nameCell(sessionNetwork(b)) },
			Compare: func(a, b session) int { return widget.Natural(sessionNetwork(a), sessionNetwork(b)) }},
		{Title: "ADDRESS", Shrink: 15, Spare: 4, Cell: func(b session) widget.Line { return widget.Plain(sessionAddress(b)) }},
		{Title: "PEER", Shrink: 15, Spare: 1, Cell: func(b session) widget.Line { return nameCell(b.Name) },
			Compare: func(a, b session) int { return a.Peer.Compare(b.Peer) }},
		{Title: "STATE", Cell: func(b session) widget.Line { return sessionCell(b.State) }},
		{Title: "FOR", Right: true, Cell: state.timeInState,
			Compare: func(a, b session) int { return b.Current().From.Compare(a.Current().From) }},
		{Title: "HEARD", Right: true, Spare: 1, Cell: func(b session) widget.Line { return widget.Plain(report.Heard(state.Cloud.Snapshot, b)) }},
		{Title: "FLAPS", Right: true, Cell: flapsCell, Compare: func(a, b session) int { return cmp.Compare(b.Flaps, a.Flaps) }},
		{Title: "LAST 5 MIN", Spare: 2, Cell: func(b session) widget.Line { return state.strip(b, 10) }},
		{Title: "CHASSIS", Shrink: 7, Spare: 3, Cell: func(b session) widget.Line { return nameCell(b.Chassis) },
			Compare: func(a, b session) int { return widget.Natural(a.Chassis, b.Chassis) }},
		{Title: "TX/RX/MULT", Spare: 5, Cell: func(b session) widget.Line {
			return widget.Muted(report.Timers(b.Timers))
		}},
		{Title: "DOUBT", Shrink: 20, Spare: 6, Cell: func(b session) widget.Line { return widget.In(themes.Warning, b.Doubt) }},
	}
	return s
}

func (s *sessions) describe(b *cloud.Session) widget.Words {
	return widget.Words{Name: string(b.RouterName), Project: s.state.projectOf(b.Ref), Rest: strings.Join([]string{
		string(sessionNetwork(b)), sessionAddress(b), string(b.Name), b.State.String(), string(b.Chassis), string(b.Port), string(b.Owner),
	}, " ")}
}

func sessionNetwork(s *cloud.Session) text.Name {
	if s.Gateway == nil {
		return s.Port
	}
	return s.Gateway.Name
}

func sessionAddress(s *cloud.Session) string {
	if s.Gateway == nil {
		return ""
	}
	return addressText(s.Address())
}

func flapsCell(s *cloud.Session) widget.Line {
	if s.Flaps == 0 {
		return widget.Muted("0")
	}
	return widget.In(themes.Warning, strconv.Itoa(s.Flaps))
}

func (s *State) timeInState(session *cloud.Session) widget.Line {
	period := session.Current()
	if period.Witnessed {
		return widget.Plain(s.Clock.Age(period.From))
	}
	return widget.Muted(s.Clock.AtLeast(period.From))
}

// strip draws the last five minutes, each cell as the worst state within it. The cells are fixed to the clock,
// so the strip moves a cell at a time and not with every frame.
func (s *State) strip(session *cloud.Session, cells int) widget.Line {
	step := 5 * time.Minute / time.Duration(cells)
	end := s.Clock.Now.Truncate(step).Add(step)
	s.Clock.Until(end)
	glyphs := [...]string{
		cloud.SessionDown: widget.Low, cloud.SessionStale: widget.Hazy, cloud.SessionInit: widget.Middle,
		cloud.SessionUnproven: widget.Hazy, cloud.SessionUnknown: widget.Hazy, cloud.SessionAdminDown: widget.Low, cloud.SessionUp: widget.High,
	}
	marks := make([]mark, 0, cells)
	for from := end.Add(-step * time.Duration(cells)); from.Before(end); from = from.Add(step) {
		switch worst, watched := session.Worst(from, from.Add(step)); {
		case !watched:
			marks = append(marks, mark{themes.Muted, widget.Dot})
		case worst == cloud.SessionDown && cameUp(session, from, from.Add(step)):
			marks = append(marks, mark{themes.Warning, widget.Middle})
		default:
			marks = append(marks, mark{sessionLooks[worst].role, glyphs[worst]})
		}
	}
	var strip widget.Line
	for start, i := 0, 1; i <= len(marks); i++ {
		if i == len(marks) || marks[i] != marks[start] {
			strip, start = append(strip, widget.Repeated(marks[start].role, marks[start].glyph, i-start)...), i
		}
	}
	return strip
}

// mark is one cell of a strip.
type mark struct {
	role  themes.Role
	glyph string
}

// cameUp tells a session that flaps from one that stays down.
func cameUp(session *cloud.Session, from, to time.Time) bool {
	return slices.ContainsFunc(session.History, func(period cloud.Period) bool {
		return period.State == cloud.SessionUp && period.Witnessed && !period.From.Before(from) && period.From.Before(to)
	})
}

func (s *sessions) refresh() {
	next := cmp.Or(s.state.Facts, s.state.Cloud.Snapshot)
	gone, come := goneAndCome(s.routers, next.Routers)
	if len(gone)+len(come) == 0 && slices.Equal(s.unattached, next.Unattached) {
		return
	}
	sessionsOf := func(routers []*cloud.Router, unattached []*cloud.Session) []*cloud.Session {
		return slices.Collect((&cloud.Snapshot{Routers: routers, Unattached: unattached}).Sessions())
	}
	replace(&s.List, &s.counts, sessionsOf(gone, s.unattached), sessionsOf(come, next.Unattached), func(b *cloud.Session) cloud.SessionState { return b.State })
	s.routers, s.unattached = next.Routers, next.Unattached
}

func sessionTally(c *check.State) widget.Line {
	return tally(c.Sessions(), sessionLooks[:], func(b *cloud.Session) cloud.SessionState { return b.State })
}

func (s *sessions) page() page {
	p := page{
		tab: SessionsTab, title: crumbs(SessionsTab, ""), summary: s.counts.line(sessionLooks[:]), detailShare: 4,
		empty: s.state.nothingInOVN("BFD sessions", "To switch BFD on, select a router on screen 2 and press b."),
	}
	if session, ok := s.Selected(); ok {
		p.detail, p.vital = s.state.explainSession(session), 2
	}
	return p
}

func (s *State) explainSession(session *cloud.Session) []widget.Line {
	meanings := [...]string{
		cloud.SessionDown:      "The peer does not answer, so OVN has withdrawn the route through it.",
		cloud.SessionStale:     fmt.Sprintf("The databases say %s, but %s.", session.Reported, strings.TrimSuffix(session.Doubt, ".")),
		cloud.SessionInit:      "The route is installed, but the handshake is not complete.",
		cloud.SessionUnproven:  "OVN keeps the route, but " + session.Doubt + ".",
		cloud.SessionUnknown:   "OVN has not handled this session yet.",
		cloud.SessionAdminDown: "No route uses this session, so OVN does not run it.",
		cloud.SessionUp:        "",
	}
	if session.Unheard {
		meanings[cloud.SessionDown] = fmt.Sprintf("The databases say %s, but %s: traffic that takes it is lost.", session.Reported, session.Doubt)
	}
	period, t := session.Current(), session.Timers
	since := "since " + period.From.Format(time.TimeOnly)
	if !period.Witnessed {
		since = "since first seen, at " + period.From.Format(time.TimeOnly)
	}
	name := strings.Join(strings.Fields(fmt.Sprint(session.RouterName, " ", sessionNetwork(session), " ", sessionAddress(session))), " ")
	return lines(
		widget.Concat(widget.Inf(themes.Heading, "%s %s %s  ", name, widget.Arrow, session.Name),
			sessionCell(session.State), widget.Plain(" "+since)),
		widget.Plain(meanings[session.State]),
		facts(fact("chassis", string(session.Chassis)), fact("heard", report.Heard(s.Cloud.Snapshot, session)), fact("sends every", fmt.Sprint(t.MinTx, " ms")),
			fact("expects every", fmt.Sprint(t.MinRx, " ms")), fact("multiplier", strconv.Itoa(t.Multiplier))),
		widget.Concat(widget.Muted("last 5 min "), s.strip(session, 30),
			widget.Muted("  "+text.Count(session.Flaps, "flap")+" since first seen")),
		changes(session.History),
	)
}

// changes lists the latest changes of state, newest first.
func changes(history []cloud.Period) widget.Line {
	const most = 4
	var parts []widget.Line
	for _, period := range slices.Backward(history) {
		if period.Witnessed && len(parts) < most {
			parts = append(parts, fact(period.From.Format(time.TimeOnly), period.State.String()))
		}
	}
	return facts(parts...)
}

func (s *sessions) actions() []Action {
	chosen := s.Chosen()
	menu := []subject{sessionSubject(chosen...)}
	if len(chosen) == 1 && chosen[0].Gateway != nil {
		router := s.state.Cloud.Router(chosen[0].Owner)
		if router != nil && router.Gateway(chosen[0].Gateway.ID) != nil {
			menu = append(menu, gatewaySubject(router.Gateway(chosen[0].Gateway.ID)), routerSubject(router))
		}
	}
	return append([]Action{
		s.onSelected(keyOpen, func(b *cloud.Session) Intent { return Visit{b.Ref} }).named("open router"),
		s.state.editMenu(append(menu, straysSubject())...),
		s.state.edit(keyTimers, plan.BFDSetTimers, menu[0]),
	}, s.inspectActions(sessionRecords, func(b *cloud.Session) []value {
		return []value{
			{"router port", b.Port.String()}, {"peer", b.Name.String()},
			{"address", sessionAddress(b)}, {"router id", b.Owner.String()},
		}
	})...)
}
