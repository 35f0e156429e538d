package check

import (
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

const (
	// A session flaps if it fell flapFalls times within flapWindow.
	flapFalls  = 3
	flapWindow = 5 * time.Minute
	// sessionsToBlamePeer is how many sessions to one peer must be down, and none up, for the peer to get the blame.
	sessionsToBlamePeer = 5

	statusDenied causeKey = "RBAC"
)

var (
	bfdDown = &Rule{
		Code: "bfd-down", Severity: Warning, Varies: "critical if the router has no uplink left, or has a floating IP on this one",
		needs: north | southIfGiven, wait: editWait,
		Title: "A BFD session is down",
		Explanation: "OVN has withdrawn the routes that depend on the session. The router's other uplinks, if it " +
			"has any, carry the traffic. If the databases say up and the host counts no packet from the peer, OVN keeps the routes, " +
			"and traffic that takes them is lost.",
		Cure: "Check the link from the gateway's chassis to the peer, and that the peer runs BFD towards the " +
			"gateway's address.",
	}
	bfdPeerDown = &Rule{
		Code: "bfd-peer-down", Severity: Warning, Varies: "critical if a router has no uplink left",
		needs: north | southIfGiven, wait: restartWait,
		Title:       "Every BFD session to one peer is down",
		Explanation: "Five or more routers have lost the same peer, and none reaches it. The fault is in the peer or its network.",
		Cure:        "Check the peer, its BFD daemon, and the physical network that leads to it.",
	}
	bfdFlapping = &Rule{
		Code: "bfd-flapping", Severity: Warning, needs: north | southIfGiven,
		Title: "A BFD session flaps",
		Explanation: "It went down three times or more in five minutes, and each time moves the router's connections to " +
			"another uplink. A gateway's move does not count. " +
			"This is seen while watching, in a recording, and in a database file's log.",
		Cure: "Look for loss on the link, and for load on the chassis and the peer. `ovnsight bfd set-timers` makes " +
			"the session less sensitive.",
	}
	bfdStale = &Rule{
		Code: "bfd-stale", Severity: Warning, needs: north | hosting, wait: editWait,
		Title: "A BFD session's status is stale",
		Explanation: "Only the chassis that hosts a port writes its sessions' status. With none, both databases go on saying up, " +
			"and OVN goes on sending traffic to a gateway that nothing runs.",
		Cure: "Have a running chassis host the port.", Reference: "OVN issue 320",
	}
	bfdUnproven = &Rule{
		Code: "bfd-unproven", Severity: Info, needs: north | southIfGiven, wait: cloud.ProofWait,
		Title: "A BFD session has moved, and nothing shows that it is up",
		Explanation: "A chassis that takes a gateway over writes a status only once it hears the peer, and not always then. " +
			"So the up status in the databases came from the old chassis. The uplink may well work; if it does not, OVN keeps a dead route. " +
			"A move is seen while watching, in a recording, and in a database file's log.",
		Cure:      "Run `ovnsight bfd prove`, which restarts the session. `ovnsight guard` does that by itself.",
		Reference: "OVN issue 322",
	}
	bfdNotUp = &Rule{
		Code: "bfd-not-up", Severity: Warning, needs: north | southIfGiven, wait: restartWait,
		Title: "A BFD session that a route depends on has not started",
		Explanation: "In init, the peer does not hear the chassis, or the session was restarted to prove a move and has had no answer. " +
			"With no status, or admin_down, " +
			"northd has not handled the row. Either way the session does not guard its route.",
		Cure: "For init, check the path from the chassis to the peer. Otherwise check that ovn-northd is running.",
	}
	bfdUnbound = &Rule{
		Code: "bfd-unbound", Severity: Warning, needs: north, wait: editWait,
		Title: "A BFD session is on a port that no chassis can host",
		Explanation: "OVN runs BFD only on a gateway port or a pinned router. The session never comes up, so its " +
			"route is never used.",
		Cure: "Take the session off its route, or move it to a gateway port.", Reference: "OVN issue 84",
	}
	bfdUnused = &Rule{
		Code: "bfd-unused", Severity: Info, needs: north, wait: editWait,
		Title:       "No route or policy uses a BFD session",
		Explanation: "The row outlived its route or its port. It does no harm.",
		Cure:        "Run `ovnsight router clean`, or `ovnsight bfd clean` if its router is gone.", Reference: "Ubuntu LP 1998617",
	}
	bfdDenied = &Rule{
		Code: "bfd-status-denied", Severity: Warning, Varies: "critical if a router has no uplink left",
		needs: north | south, wait: restartWait,
		Title: "RBAC keeps the chassis from writing BFD status",
		Explanation: "The southbound database limits what ovn-controller may write. It has no rule for the BFD " +
			"table, or the rows " +
			"name no chassis, so no session is ever recorded as up and its route is never used.",
		Cure:      "Upgrade OVN, or have the gateway chassis connect to a southbound port that has no role.",
		Reference: "Ubuntu LP 1995771, OVN pull request 321",
	}

	sessionRules = []*Rule{bfdDown, bfdPeerDown, bfdFlapping, bfdStale, bfdUnproven, bfdNotUp, bfdUnbound, bfdUnused, bfdDenied}
)

// restarting is the wait for a state that a router passes through after a gateway edit, which remakes its ports and sessions.
func (j *judge) restarting(r *cloud.Router) time.Duration {
	if r.Edited && j.now.Sub(r.Changed) < restartWait {
		return restartWait
	}
	return editWait
}

// down also believes a stale down if nothing tells whether a chassis hosts the port, as with the northbound database alone.
func down(session *cloud.Session) bool {
	hostUnknown := session.State == cloud.SessionStale && session.Gateway != nil && session.Gateway.Hosted == cloud.Unsure
	return session.State == cloud.SessionDown || (hostUnknown && session.Reported == cloud.SessionDown)
}

// unprovenUp is a session that has moved, and that nobody has yet asked for proof.
func unprovenUp(session *cloud.Session) bool {
	return session.State == cloud.SessionUnproven && session.Reported == cloud.SessionUp
}

func unprovenOn(chassis text.Name) causeKey { return causeKeyOf("unproven", chassis) }

// sumUpUnproven makes one finding of a failover that left several sessions unproven.
func (j *judge) sumUpUnproven(counts *census) {
	for _, chassis := range j.cloud.Hosts {
		if n := counts.unproven[chassis.Name]; n > 1 {
			j.suspect(bfdUnproven, chassis.Ref(), "%d BFD sessions that moved to %s are unproven", n, chassis.Name).
				because("the databases say up, and no status has been written since the moves").
				causing(unprovenOn(chassis.Name)).following(claimStorm).
				fixedBy(plan.Ask(plan.BFDProve).With(plan.FieldChassis, string(chassis.Name)))
		}
	}
}

func (j *judge) suspectSession(rule *Rule, r *cloud.Router, session *cloud.Session, words string) *suspect {
	on := session.Port.String()
	if session.Gateway != nil {
		on = session.Gateway.Name.String()
	}
	s := j.suspect(rule, session.Ref, "%s: BFD to %s on %s %s", r.Name, session.Name, on, words).
		because("the databases say %s for port %s", session.Reported, session.Port)
	if session.Gateway != nil {
		s.following(gatewayLost(session.Gateway.ID), notForwarding(session.Chassis))
	}
	if (session.Withdrawn || session.Unheard) && session.Used != cloud.No && rule.wait > 0 { // that it flaps is not why it is down now
		s.stoppingAt(r.ID, session.Peer, reach.RoutesWithdrawn, reach.SessionDown, reach.PeerDown).
			stopping(r.ID, reach.ReplyAstray) // its floating IPs' replies now leave by a gateway that does not translate them
	}
	return s
}

// unusedSession takes nil for the router of a session whose port none has.
func (j *judge) unusedSession(r *cloud.Router, session *cloud.Session) {
	switch {
	case session.North == nil, session.Foreign: // another system may watch its own
	case r == nil:
		j.suspect(bfdUnused, session.Ref, "BFD to %s is on port %s, which no router has", session.Name, session.Port).
			because("BFD row %s says %s", session.North.UUID, session.Reported).fixedBy(plan.Ask(plan.BFDClean))
	default:
		j.suspectSession(bfdUnused, r, session, "is used by no route").fixedBy(onRouter(plan.RouterClean, r.ID))
	}
}

func (j *judge) session(r *cloud.Router, session *cloud.Session) {
	record := func(rule *Rule, words string) *suspect { return j.suspectSession(rule, r, session, words) }
	switch {
	case session.North == nil: // northd is about to delete the southbound row
	case session.Used == cloud.No:
		j.unusedSession(r, session)
	case session.Gateway == nil && r.Pinned == "":
		record(bfdUnbound, "is on a port that has no chassis")
	case down(session):
		j.sessionDown(record(bfdDown, "is down"), r, session)
	case session.State == cloud.SessionStale:
		record(bfdStale, "is stale").because("%s", session.Doubt).following(chassisDown(session.Chassis))
	case unprovenUp(session) && session.Gateway != nil:
		s := record(bfdUnproven, "is unproven").because("%s", session.Doubt).
			following(uplinkDown(session.Gateway), claimStorm, unprovenOn(session.Chassis)).
			fixedBy(onGateway(plan.BFDProve, session.Gateway))
		if j.now.Sub(session.Moved) > cloud.ProofWait { // known from history: it has had its time
			s.waiting(0)
		}
	case session.State != cloud.SessionUp:
		s := record(bfdNotUp, "is "+session.Reported.String()).following(uplinkDown(session.Gateway))
		if session.Unproven {
			s.because("%s", session.Doubt)
		}
		if session.South == nil {
			s.following(northdStalled)
		}
		s.following(statusDenied)
	}
	if ends := flappingEnds(session); ends.After(j.now) && session.Used != cloud.No {
		s := record(bfdFlapping, "flaps").because("it went down %s since it was first seen", text.Count(session.Flaps, "time"))
		s.expires, s.follows = ends, nil
	}
}

func (j *judge) sessionDown(s *suspect, r *cloud.Router, session *cloud.Session) {
	s.following(statusDenied).waiting(j.restarting(r))
	if periods := len(session.History); periods > 1 && session.History[periods-2].State == cloud.SessionUp {
		s.waiting(0)
	}
	if noUplinkLeft(r) {
		s.rated(Critical).Summary += ", and no uplink is left"
	}
	if gateway := session.Gateway; gateway != nil {
		s.following(uplinkOf(session).key(), uplinkDown(gateway)).stoppedBy(unheardOn(gateway))
		if session.Chassis != "" {
			s.advise("Check the link from chassis %s to %s on %s, and that the peer runs BFD towards %s.",
				session.Chassis, session.Peer, gateway.Name, session.Address())
		}
		if session.Unheard {
			s.rated(Critical).waiting(0).because("%s", session.Doubt).
				advise("%s To have OVN withdraw the route: %s", s.Remedy, catalog.Command(onGateway(plan.BFDProve, gateway))).Summary += "; OVN still uses its route"
		}
	}
}

// unheardOn is where a gateway's BFD packets end, if its network is at fault.
func unheardOn(gateway *cloud.Gateway) *reach.Cause {
	return &reach.Cause{Reason: reach.PeerDown, Object: reach.Ref{Kind: reach.KindNetwork, ID: gateway.Network}}
}

// flappingEnds is when a session stops counting as flapping; it is zero if it has not fallen often enough.
func flappingEnds(session *cloud.Session) time.Time {
	if session.Flaps < flapFalls {
		return time.Time{}
	}
	for _, period := range slices.Backward(session.History) {
		if session.FlapsSince(period.From) >= flapFalls {
			return period.From.Add(flapWindow)
		}
	}
	return time.Time{}
}

// sessionsAcrossRouters judges what is seen only across routers, and the sessions that belong to none.
func (j *judge) sessionsAcrossRouters(counts *census) {
	j.denied(counts)
	j.sumUpUplinks(counts)
	j.sumUpUnproven(counts)
	for _, link := range counts.uplinksDown() {
		if n := counts.down[link]; n >= sessionsToBlamePeer && n == counts.sessions[link] {
			network := cloud.Ref{Kind: cloud.KindNetwork, ID: link.network, Name: link.name}
			j.suspect(bfdPeerDown, network, "all %d BFD sessions to %s on %s are down", n, link.peer, link.name).
				about("%s", link.peer).causing(link.key()).following(statusDenied)
		}
	}
	for _, session := range j.cloud.Unattached {
		j.unusedSession(nil, session)
	}
}

// denied blames RBAC only if no session is up, since one that is shows that its chassis can write.
func (j *judge) denied(counts *census) {
	access := j.cloud.Access
	if !access.Restricted || counts.hosted == 0 || counts.up > 0 {
		return
	}
	var why string
	switch {
	case !access.BFDWritable:
		why = "RBAC_Permission has no row for the BFD table"
	case j.cloud.Sources.SB.SessionChassis && counts.nameless > 0:
		why = "chassis_name is empty in " + text.Count(counts.nameless, "southbound BFD row")
	default:
		return
	}
	j.suspect(bfdDenied, wholeCloud, "no BFD session is up, and RBAC keeps the chassis from writing their status").
		because("a southbound connection has a role").because("%s", why).causing(statusDenied)
}
