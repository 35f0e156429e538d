package router

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// sessionTimers holds min_tx, min_rx and detect_mult, in the order of timerSpecs. Zero leaves one to OVN's default.
type sessionTimers [3]int

const defaultTimer = "default"

type timerSpec struct {
	field             plan.Field
	label, hint, help string
	most              int
}

func timerSpecs() [3]timerSpec {
	// A BFD packet holds an interval as 32 bits of microseconds, and the multiplier in a byte.
	const longest, largest = (1<<32 - 1) / 1000, 255
	return [3]timerSpec{
		{plan.FieldMinTx, "Send every", "MS", "the shortest time between packets sent, in milliseconds", longest},
		{plan.FieldMinRx, "Receive every", "MS", "the shortest time between packets received, in milliseconds", longest},
		{plan.FieldMultiplier, "Multiplier", "COUNT", "how many lost packets bring the session down", largest},
	}
}

func (s timerSpec) parse(word string) (int, error) {
	word = strings.ToLower(strings.TrimSpace(word))
	if word == defaultTimer {
		return 0, nil
	}
	value, err := strconv.Atoi(word)
	if err != nil || value < 1 || value > s.most {
		return 0, fmt.Errorf("--%s takes a whole number from 1 to %d, or %s, not %q", s.field, s.most, defaultTimer, word)
	}
	return value, nil
}

func timersOf(bfd *row.BFD) sessionTimers {
	var timers sessionTimers
	for i, value := range []*int{bfd.MinTx, bfd.MinRx, bfd.Multiplier} {
		if value != nil {
			timers[i] = *value
		}
	}
	return timers
}

func (t sessionTimers) words() []string {
	words := []string{defaultTimer, defaultTimer, defaultTimer}
	for i, value := range t {
		if value != 0 {
			words[i] = strconv.Itoa(value)
		}
	}
	return words
}

func (t sessionTimers) String() string {
	words := t.words()
	return fmt.Sprintf("min-tx %s, min-rx %s, multiplier %s", words[0], words[1], words[2])
}

func (t sessionTimers) write(session *cloud.Session) row.Write {
	var values [3]*int
	for i, value := range t {
		if value != 0 {
			values[i] = &value
		}
	}
	return row.SetTimers{Row: session.North, MinTx: values[0], MinRx: values[1], Multiplier: values[2]}
}

func sessionLabel(session *cloud.Session) string {
	if session.Gateway == nil {
		return fmt.Sprintf("the BFD session from %s to %s", session.Port, session.Peer)
	}
	return fmt.Sprintf("the BFD session from %s to %s", session.Gateway.Label(), session.Peer)
}

// sessionFields are those that findSessions reads.
func sessionFields() []plan.FieldSpec {
	gateway := gatewayField()
	gateway.Required, gateway.Help = false, gateway.Help+"; by default every gateway"
	return []plan.FieldSpec{routerField(), gateway, {
		Name: plan.FieldPeer, Label: "Peer", Hint: "ADDRESS", Help: "only the session to this next hop",
		Choices: func(snapshot *cloud.Snapshot, request plan.Request) []plan.Choice {
			var choices []plan.Choice
			_, sessions, _ := findSessions(plan.Browse(snapshot), request.With(plan.FieldPeer))
			for _, session := range sessions {
				if choice := (plan.Choice{Value: session.Peer.String(), Label: session.Peer.String()}); !slices.Contains(choices, choice) {
					choices = append(choices, choice)
				}
			}
			return choices
		},
	}}
}

func timersEdit() *plan.Edit {
	fields := sessionFields()
	for i, spec := range timerSpecs() {
		fields = append(fields, plan.FieldSpec{
			Name: spec.field, Label: spec.label, Hint: spec.hint, Help: spec.help + ", or " + defaultTimer, Check: plan.CheckWith(spec.parse),
			Current: func(snapshot *cloud.Snapshot, request plan.Request) []string {
				var words []string
				_, sessions, _ := findSessions(plan.Browse(snapshot), request)
				for _, session := range sessions {
					words = append(words, timersOf(session.North).words()[i])
				}
				words = slices.Compact(words)
				if len(words) == 1 {
					return words
				}
				return nil
			},
		})
	}
	return &plan.Edit{
		Name: plan.BFDSetTimers, Summary: "Set the timers of a router's BFD sessions",
		Details: "Neutron has no setting for them, so this writes OVN's northbound database. " +
			"OVN's defaults are 1000 ms, 1000 ms and 5.",
		Needs: plan.NeedsNB, Fields: fields, Build: build((*maker).setTimers),
	}
}

func findSessions(m *plan.Maker, request plan.Request) (*cloud.Router, []*cloud.Session, error) {
	router, err := m.FindRouter(request.Value(plan.FieldRouter))
	if err != nil {
		return nil, nil, err
	}
	sessions, owner := router.Sessions, fmt.Sprintf("router %s", router.Name)
	if word := request.Value(plan.FieldGateway); word != "" {
		gateway, err := m.FindGateway(router, word)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", owner, err)
		}
		sessions, owner = gateway.Sessions, fmt.Sprintf("gateway %s of %s", gateway.Label(), owner)
	}
	sessions = slices.DeleteFunc(slices.Clone(sessions), func(session *cloud.Session) bool { return session.North == nil })
	if len(sessions) == 0 {
		return nil, nil, fmt.Errorf("%s has no BFD session; that takes BFD on, and for any gateway but the first, ECMP too", owner)
	}
	word := strings.TrimSpace(request.Value(plan.FieldPeer))
	if word == "" {
		return router, sessions, nil
	}
	var peers []netip.Addr
	for _, session := range sessions {
		peers = append(peers, session.Peer)
	}
	peer, err := netip.ParseAddr(word)
	if err != nil || !slices.Contains(peers, peer) {
		return nil, nil, fmt.Errorf("%s has no BFD session to %q, only to %s", owner, word, text.List(peers))
	}
	return router, slices.DeleteFunc(sessions, func(session *cloud.Session) bool { return session.Peer != peer }), nil
}

func (m *maker) setTimers(request plan.Request) error {
	given := map[int]int{}
	for i, spec := range timerSpecs() {
		if word := request.Value(spec.field); word != "" {
			value, err := spec.parse(word)
			if err != nil {
				return err
			}
			given[i] = value
		}
	}
	if len(given) == 0 {
		return fmt.Errorf("%s needs at least one of --%s, --%s and --%s", plan.BFDSetTimers, plan.FieldMinTx, plan.FieldMinRx, plan.FieldMultiplier)
	}
	router, sessions, err := findSessions(m.Maker, request)
	if err != nil {
		return err
	}
	sessions = m.ownSessions(request, sessions)
	m.decisions().tuned[router.ID] = true
	m.Title("set the timers of %s of router %s", text.Count(len(sessions), "BFD session"), router.Name)
	for _, session := range sessions {
		want := timersOf(session.North)
		for i, value := range given {
			want[i] = value
		}
		m.retime(router, session, want)
	}
	return nil
}

func (m *maker) retime(router *cloud.Router, session *cloud.Session, want sessionTimers) {
	have, label := timersOf(session.North), sessionLabel(session)
	fact := func(timers sessionTimers) plan.Fact {
		return plan.Has[sessionTimers]{Object: session.ID, Value: timers, Words: fmt.Sprintf("router %s: %s has %s", router.Name, label, timers)}
	}
	m.Plan.Before, m.Plan.After = append(m.Plan.Before, fact(have)), append(m.Plan.After, fact(want))
	if have == want {
		return
	}
	current := func(state plan.State) *cloud.Session { return sessionNow(state.Cloud, session) }
	m.Change(plan.Update, "OVN: %s: %s -> %s", label, have, want)
	m.Note("ovnsight's own gateway edits keep these timers. A gateway edit made elsewhere resets them.")
	const shortestSafe = 100 // ms
	if (want[0] != 0 && want[0] < shortestSafe) || (want[1] != 0 && want[1] < shortestSafe) || want[2] == 1 {
		m.routerRisk(plan.RiskBFDHasty, "ovn-controller handles BFD in software. With timers this tight, a busy moment can bring "+
			"the session down and withdraw its route.")
	}
	m.Step(plan.Step{Text: "set the timers of " + label, Writes: func(state plan.State) ([]row.Write, error) {
		switch now := current(state); {
		case now == nil:
			return nil, fmt.Errorf("%s no longer exists", label)
		case timersOf(now.North) == want:
			return nil, nil
		case timersOf(now.North) != have:
			return nil, fmt.Errorf("someone else has set %s to %s meanwhile", label, timersOf(now.North))
		default:
			return []row.Write{want.write(now)}, nil
		}
	}})
	wasUp := sessionUp(m.Cloud, session)
	m.Goal(func(state plan.State) []string { return want.differences(state.Cloud, current(state), label, wasUp) })

	undo := plan.Ask(plan.BFDSetTimers).With(plan.FieldRouter, string(router.ID)).With(plan.FieldPeer, session.Peer.String())
	if session.Gateway != nil {
		undo = undo.With(plan.FieldGateway, gatewayWord(session.Gateway))
	}
	for i, spec := range timerSpecs() {
		if have[i] != want[i] {
			undo = undo.With(spec.field, have.words()[i])
		}
	}
	m.Undo(undo)
}

func (t sessionTimers) differences(snapshot *cloud.Snapshot, session *cloud.Session, label string, wasUp bool) []string {
	switch {
	case session == nil:
		return []string{label + " no longer exists"}
	case timersOf(session.North) != t:
		return []string{fmt.Sprintf("%s has %s", label, timersOf(session.North))}
	case wasUp && !sessionUp(snapshot, session):
		return []string{fmt.Sprintf("%s was up, and is %s", label, session.State)}
	case session.South == nil || !snapshot.Sources.SB.Current(row.PartHosting):
		return nil
	}
	running := sessionTimers{session.South.MinTx, session.South.MinRx, session.South.Multiplier}
	defaults := sessionTimers{cloud.DefaultTimers.MinTx, cloud.DefaultTimers.MinRx, cloud.DefaultTimers.Multiplier}
	for i, value := range t {
		if running[i] != cmp.Or(value, defaults[i]) {
			return []string{fmt.Sprintf("ovn-northd has not passed the timers on: %s still runs with %s", label, running)}
		}
	}
	return nil
}
