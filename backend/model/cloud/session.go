package cloud

import (
	"net/netip"
	"time"

	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// SessionState is the state of a BFD session. The worst sorts first.
type SessionState uint8

// The states of a session.
const (
	SessionDown     SessionState = iota
	SessionStale                 // no running chassis keeps its status current, or a database is not connected
	SessionInit                  // the route is installed, and the handshake is not complete
	SessionUnproven              // it has moved, and its new chassis has written no status
	SessionUnknown               // OVN has not handled it yet
	SessionAdminDown
	SessionUp
)

// Faulty reports whether the session is not up, although it should be.
func (s SessionState) Faulty() bool { return s < SessionAdminDown }

// KeepsRoute reports whether northd keeps a route whose session has this status.
func (s SessionState) KeepsRoute() bool { return s == SessionUp || s == SessionInit }

func (s SessionState) String() string {
	return [...]string{"down", "stale", "init", "unproven", "unknown", "admin_down", "up"}[s]
}

// ProofWait is how long a session may take to come up on a new chassis. A sound one needs about half of that.
const ProofWait = 15 * time.Second

// Timers are a session's intervals in milliseconds, and its detection multiplier.
type Timers struct{ MinTx, MinRx, Multiplier int }

// DefaultTimers apply where the northbound row sets none.
var DefaultTimers = Timers{MinTx: 1000, MinRx: 1000, Multiplier: 5}

// Session is a BFD session, known by its port and peer because Neutron remakes the rows. Its Name is its peer.
type Session struct {
	Ref
	Port       text.Name // the router port
	Peer       netip.Addr
	RouterName text.Name
	Gateway    *Gateway // nil if its port is no gateway
	State      SessionState
	// Reported is what the databases say, which State overrules when it is stale or unproven.
	Reported SessionState
	// Withdrawn is whether northd leaves its routes out. It does so by the status alone, stale or not.
	Withdrawn bool
	// Moved is when its port last changed chassis, or proof was asked for; it is zero if that was not seen.
	Moved time.Time
	// Unproven is whether no up or down has been written since then. State says so too, unless it is stale.
	Unproven bool
	// Unheard is whether it is down because its chassis hears nothing, although the databases keep its routes.
	Unheard bool
	// Doubt says why it is stale, unproven or unheard.
	Doubt   string
	Chassis text.Name
	Timers  Timers
	// Foreign is whether its port is not Neutron's. No sweep touches it.
	Foreign bool
	// Used is whether a route or a policy depends on it.
	Used Answer
	// History lists its latest states, oldest first. The first is the one that it was in when first seen.
	History []Period
	// Flaps counts its falls from up since it was first seen.
	Flaps int
	North *row.BFD
	South *row.Session
}

// Address is the gateway's in the peer's family. It is invalid if there is none.
func (s *Session) Address() netip.Addr {
	if s.Gateway != nil {
		for _, own := range s.Gateway.Addresses {
			if own.Addr().Is6() == s.Peer.Is6() {
				return own.Addr()
			}
		}
	}
	return netip.Addr{}
}

// Heard tells when a session last heard its peer, as of its host's latest report. known is false if no host tells.
func (s *Snapshot) Heard(session *Session) (heard host.Hearing, known bool) {
	if session.Gateway == nil {
		return heard, false
	}
	return s.HostReport(session.Chassis).Heard(session.Gateway.Addresses, session.Peer)
}

// Period is a stretch of time in one state.
type Period struct {
	State SessionState
	From  time.Time
	// Witnessed is whether From is a change that was seen, and not just when watching began.
	Witnessed bool
}

// Current is the period that the session is in.
func (s *Session) Current() Period { return s.History[len(s.History)-1] }

// FlapsSince counts its falls from up in the history that is kept.
func (s *Session) FlapsSince(from time.Time) int {
	flaps := 0
	for i := 1; i < len(s.History); i++ {
		if EndsInFall(s.History[:i+1]) && !s.History[i].From.Before(from) {
			flaps++
		}
	}
	return flaps
}

// EndsInFall reports whether the last change completes a fall from up to down. A gateway's move is no fall: it leads
// through init or unproven, and if it ends in down, the session never was up on that chassis.
func EndsInFall(history []Period) bool {
	last := len(history) - 1
	before := last - 1
	if before > 0 && history[before].State == SessionInit {
		before--
	}
	return before >= 0 && history[before].State == SessionUp && history[last].State == SessionDown
}

// Worst returns the worst state between two times, and false if the session was not watched then.
func (s *Session) Worst(from, to time.Time) (SessionState, bool) {
	worst, watched := SessionUp, false
	for i, period := range s.History {
		if period.From.Before(to) && (i == len(s.History)-1 || s.History[i+1].From.After(from)) {
			worst, watched = min(worst, period.State), true
		}
	}
	return worst, watched
}
