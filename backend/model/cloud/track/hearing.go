package track

import (
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// counterLag is how far a flow's counters may be behind its packets.
const counterLag = 2 * time.Second

func (s *session) id() text.Name { return text.Name(s.port + "/" + s.peer) }

// onHosts visits the sessions that some chassis run.
func (t *Sessions) onHosts(names map[text.Name]bool, visit func(text.Name, []*session)) {
	for port, sessions := range t.byPort {
		if binding := t.store.South.BindingOf[port]; binding != nil && names[t.store.ChassisName(binding.Chassis)] {
			visit(t.store.ChassisName(binding.Chassis), sessions)
		}
	}
}

// listen holds the sessions that say up against the packets that their hosts have counted. It takes a packet since a
// move as proof, and returns by chassis a sign for each session that hears nothing.
func (t *Sessions) listen(names map[text.Name]bool, reports deps.Map[text.Name, *host.Report]) map[text.Name][]sign {
	signs := map[text.Name][]sign{}
	t.onHosts(names, func(chassis text.Name, sessions []*session) {
		report, port := reports.Get(chassis), t.store.North.RouterPortByName[sessions[0].port]
		if !report.Answered() || port == nil || report.Controller.Stopped {
			return
		}
		own := row.ParsePrefixes(port.Networks)
		for _, s := range sessions {
			if s.south == nil || !t.reported(s).KeepsRoute() {
				continue
			}
			peer, _ := row.ParseAddress(s.peer)
			heard, known := report.Heard(own, peer)
			timers := s.timers()
			// The peer's own timers decide, and no row has those. Ours are the best guess.
			patience := max(time.Duration(timers.MinRx*timers.Multiplier)*time.Millisecond, startWait) + counterLag
			sameFamily := func(other *session) bool {
				address, _ := row.ParseAddress(other.peer)
				return other != s && other.hasRows() && address.Is6() == peer.Is6()
			}
			switch {
			case !known:
			case heard.Idle > patience && report.Read.Sub(latest(s.moved, s.written)) > patience:
				signs[chassis] = append(signs[chassis], signOf(cloud.PeerUnheard, s.id(), "", blipWait, "%s hears no BFD from %s", chassis, s.peer))
			case s.unproven && t.reported(s) == cloud.SessionUp && heard.Ever && heard.Alone && heard.Idle <= patience &&
				heard.At.After(s.moved.Add(counterLag)) && !slices.ContainsFunc(sessions, sameFamily):
				s.unproven = false
				t.changed(s)
			}
		}
	})
	return signs
}

// setUnheard marks the sessions on some chassis whose silence has lasted.
func (t *Sessions) setUnheard(names map[text.Name]bool, signs map[text.Name][]sign) {
	silent := map[text.Name]bool{}
	for name := range names {
		for _, s := range signs[name] {
			if s.Kind == cloud.PeerUnheard && s.confirmed {
				silent[s.Subject] = true
			}
		}
	}
	t.onHosts(names, func(_ text.Name, sessions []*session) {
		for _, s := range sessions {
			if unheard := len(silent) > 0 && silent[s.id()]; unheard != s.unheard {
				s.unheard = unheard
				t.changed(s)
			}
		}
	})
}
