package router

import (
	"fmt"
	"iter"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// differences checks in turn that Neutron has the wanted setup, that OVN agrees, and that the gateways that worked still do.
func (d *routerDraft) differences(state plan.State) []string {
	router := d.in(state)
	if router == nil {
		return []string{fmt.Sprintf("Neutron no longer has router %s", d.router.Name)}
	}
	if differences := d.neutronDifferences(setupOf(state.Cloud, router)); len(differences) > 0 || !state.SeesOVN() {
		return differences
	}
	var differences []string
	for _, difference := range router.GatewayDifferences() {
		differences = append(differences, difference.Text)
	}
	if len(differences) > 0 {
		return differences
	}
	for u, gateway := range d.placed(state) {
		if gateway.Hosted == cloud.No && (u.seen == nil || u.seen.Hosted != cloud.No) {
			differences = append(differences, fmt.Sprintf("no chassis hosts gateway %s, so it carries nothing", gateway.Label()))
		}
	}
	differences = append(differences, d.sessionsNoLongerUp(state)...)
	if len(differences) == 0 && hasWayOut(d.router) && len(d.want.uplinks) > 0 && allRoutesWithdrawn(router) {
		differences = append(differences, fmt.Sprintf("router %s has no default route, since none of its BFD sessions is up; "+
			"have the next hops answer BFD for its addresses, or switch BFD off", router.Name))
	}
	return differences
}

// sessionsNoLongerUp lists those that were up when the plan was made, and are not now.
func (d *routerDraft) sessionsNoLongerUp(state plan.State) []string {
	var fallen []string
	for u, gateway := range d.placed(state) {
		for _, session := range gateway.Sessions {
			if u.hadUp(state.Cloud, session) && !sessionUp(state.Cloud, session) {
				fallen = append(fallen, fmt.Sprintf("%s was up, and is %s", sessionLabel(session), session.State))
			}
		}
	}
	return fallen
}

func (d *routerDraft) neutronDifferences(now routerSetup) []string {
	var differences []string
	differ := func(format string, arguments ...any) {
		differences = append(differences, fmt.Sprintf("in Neutron, router %s %s", d.router.Name, fmt.Sprintf(format, arguments...)))
	}
	paired := pairUplinks(d.want.uplinks, now.uplinks)
	for i, u := range d.want.uplinks {
		if paired[i] == nil {
			differ("lacks gateway %s", u)
		}
	}
	for _, u := range now.uplinks {
		if !slices.Contains(paired, u) {
			differ("has gateway %s, which it should not", u)
		}
	}
	switch {
	case now.headless:
		differ("has no first gateway")
	case len(paired) > 0 && paired[0] != nil && paired[0] != now.uplinks[0]:
		differ("has %s as its first gateway, and not %s", now.uplinks[0], paired[0])
	case len(now.uplinks) > 0 && d.want.qosPolicy != "" && now.qosPolicy != d.want.qosPolicy:
		differ("lacks QoS policy %s", d.want.qosPolicy)
	}
	if d.want.snat == cloud.Unsure {
		now.snat = cloud.Unsure
	}
	if switched := now.switchedFrom(d.want); switched != "" {
		differ("has %s", switched)
	}
	return differences
}

// placed yields each wanted gateway that OVN now has, with OVN's view of it.
func (d *routerDraft) placed(state plan.State) iter.Seq2[*uplink, *cloud.Gateway] {
	return func(yield func(*uplink, *cloud.Gateway) bool) {
		router := d.in(state)
		if router == nil || !state.SeesOVN() {
			return
		}
		for i, now := range pairUplinks(d.want.uplinks, setupOf(state.Cloud, router).uplinks) {
			if now != nil && now.seen != nil && now.seen.Raw != nil && !yield(d.want.uplinks[i], now.seen) {
				return
			}
		}
	}
}

// sessionUp reports whether a session's row says up, and its chassis runs as far as can be told. It need not be proven.
func sessionUp(snapshot *cloud.Snapshot, session *cloud.Session) bool {
	if snapshot.Sources.SB.State == row.Absent && session.Gateway != nil && session.Gateway.Hosted == cloud.Unsure {
		return session.Reported == cloud.SessionUp
	}
	return session.Reported == cloud.SessionUp && session.State != cloud.SessionStale
}

// hadUp reports whether this very gateway had a session to the same peer, and it was up.
func (u *uplink) hadUp(snapshot *cloud.Snapshot, session *cloud.Session) bool {
	wasUp := func(old *cloud.Session) bool { return old.Peer == session.Peer && sessionUp(snapshot, old) }
	return u.origin != nil && u.seen != nil && u.holds(u.seen.Address()) && slices.ContainsFunc(u.seen.Sessions, wasUp)
}

func routeInstalled(route *cloud.Route) bool {
	return route.Default() && route.Raw != nil && route.Uplink().InUse()
}

func hasWayOut(router *cloud.Router) bool { return slices.ContainsFunc(router.Routes, routeInstalled) }

func allRoutesWithdrawn(router *cloud.Router) bool {
	return slices.ContainsFunc(router.Routes, (*cloud.Route).Default) && !hasWayOut(router)
}

// awaitSessions gives BFD time to come up. A new session that does not is reported, but fails nothing:
// its peer may be set up later.
func (m *maker) awaitSessions(d *routerDraft) {
	if !d.want.bfd || !m.seesNorth() {
		return
	}
	var fresh []*uplink
	for _, u := range d.want.routed() {
		if !d.have.bfd || !slices.Contains(d.have.routed(), u.origin) {
			fresh = append(fresh, u)
		}
	}
	if len(fresh) < len(d.want.routed()) {
		m.Step(plan.Step{Text: "wait for the BFD sessions that were up to be up again", Subject: d.router.Ref(), Until: d.sessionsNoLongerUp})
	}
	if len(fresh) == 0 {
		return
	}
	m.Step(plan.Step{
		Text: "wait for BFD to come up on " + text.List(fresh), Subject: d.router.Ref(), GoOnAfterTimeout: true,
		Until: func(state plan.State) []string {
			var waiting []string
			for u, gateway := range d.placed(state) {
				for _, session := range gateway.Sessions {
					if slices.Contains(fresh, u) && !sessionUp(state.Cloud, session) {
						waiting = append(waiting, fmt.Sprintf("the new BFD session from %s to %s is %s, "+
							"so its default route is not in use; check that %s answers BFD for that address",
							gateway.Label(), session.Peer, session.State, session.Peer))
					}
				}
			}
			return waiting
		},
	})
}
