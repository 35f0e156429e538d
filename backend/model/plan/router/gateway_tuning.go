package router

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/proof"
	"ovnsight/ovn/row"
)

// gatewayTuning is what only OVN knows about a gateway. Neutron loses it whenever it remakes the rows.
type gatewayTuning struct {
	ranks ranking
	// timers holds, by peer, those that are not all OVN's defaults.
	timers map[netip.Addr]sessionTimers
}

func tuningOf(gateway *cloud.Gateway) gatewayTuning {
	if gateway == nil {
		return gatewayTuning{}
	}
	tuning := gatewayTuning{ranks: rankingOf(gateway), timers: map[netip.Addr]sessionTimers{}}
	for _, session := range gateway.Sessions {
		if session.North != nil && timersOf(session.North) != (sessionTimers{}) {
			tuning.timers[session.Peer] = timersOf(session.North)
		}
	}
	return tuning
}

// readTimers takes PEER,TX,RX,MULTIPLIER.
func (t *gatewayTuning) readTimers(value string) error {
	words := strings.Split(value, ",")
	peer, err := netip.ParseAddr(words[0])
	var timers sessionTimers
	if err != nil || len(words) != 1+len(timers) {
		return fmt.Errorf("%q is not of the form PEER,TX,RX,MULTIPLIER", value)
	}
	for i := range timers {
		timers[i], err = timerSpecs()[i].parse(words[1+i])
		if err != nil {
			return err
		}
	}
	next := map[netip.Addr]sessionTimers{}
	maps.Copy(next, t.timers)
	next[peer], t.timers = timers, next
	return nil
}

// carryTuning puts priorities and timers back. It cannot tell hand-set priorities from Neutron's, so it keeps all.
func (m *maker) carryTuning(d *routerDraft, remakes bool) {
	var kinds []string
	if slices.ContainsFunc(d.want.uplinks, func(u *uplink) bool { return len(u.tuning.ranks) > 0 }) {
		kinds = append(kinds, "chassis priorities")
	}
	if d.want.bfd && slices.ContainsFunc(d.want.routed(), func(u *uplink) bool { return len(u.tuning.timers) > 0 }) {
		kinds = append(kinds, "BFD timers")
	}
	pending := func(state plan.State) bool {
		writes, _ := d.lostTuning(state)
		return len(writes) > 0
	}
	if len(kinds) == 0 || !m.seesNorth() || (!remakes && !pending(plan.State{Cloud: m.Cloud})) {
		return
	}
	if !remakes {
		m.Change(plan.Update, "OVN: the %s of router %s are put back", strings.Join(kinds, " and "), d.router.Name)
	}
	differences := func(state plan.State) []string {
		_, found := d.lostTuning(state)
		return found
	}
	if len(m.Cloud.ExternalGroupsOf(d.router.ID)) > 0 {
		m.Keep(d.followerWrites)
	}
	m.Step(plan.Step{
		Text: "put back the " + strings.Join(kinds, " and "), Subject: d.router.Ref(), OnlyIf: pending,
		Writes: func(state plan.State) ([]row.Write, error) {
			writes, _ := d.lostTuning(state)
			return writes, nil
		},
		// The sessions can be judged only once their gateways are where they will stay.
		Until: differences, GoOnAfterTimeout: true,
	})
	m.Goal(differences)
}

// followerWrites keeps the external ports with priorities that have been put back. Neutron copies its own list to them
// in the background, which can come later.
func (d *routerDraft) followerWrites(state plan.State) []row.Write {
	for u, gateway := range d.placed(state) {
		if ranks := rankingOf(gateway); len(ranks) > 0 && slices.Equal(ranks, u.tuning.ranks) {
			return ranks.writes(state.Cloud, gateway)
		}
	}
	return nil
}

// lostTuning returns the writes that put it back, and how OVN differs until it has followed them.
func (d *routerDraft) lostTuning(state plan.State) (writes []row.Write, differences []string) {
	written := map[row.UUID]bool{}
	for u, gateway := range d.placed(state) {
		router := d.in(state)
		if ranks := usableRanks(state.Cloud, router, gateway, u.tuning.ranks); len(ranks) > 0 && !written[listRow(gateway)] {
			written[listRow(gateway)] = true
			writes = append(writes, ranks.writes(state.Cloud, gateway)...)
			differences = append(differences, ranks.differences(state.Cloud, gateway)...)
		}
		for _, session := range gateway.Sessions {
			if timers, tuned := u.tuning.timers[session.Peer]; tuned && session.North != nil && timersOf(session.North) != timers {
				writes = append(writes, timers.write(session))
				differences = append(differences, fmt.Sprintf("%s has %s, and had %s",
					sessionLabel(session), timersOf(session.North), timers))
			}
		}
	}
	return writes, differences
}

// usableRanks leaves out the chassis that have gone or cannot reach the networks. It is empty, so that Neutron's
// choice stands, unless a chassis that is left can host the gateway.
func usableRanks(snapshot *cloud.Snapshot, router *cloud.Router, gateway *cloud.Gateway, ranks ranking) ranking {
	if router.Pinned != "" {
		return nil
	}
	ranks = slices.DeleteFunc(slices.Clone(ranks), func(rank chassisRank) bool { return rank.chassis == cloud.InvalidChassis })
	if !snapshot.Sources.SB.Current(row.PartHosting) {
		return ranks
	}
	hostable := false
	ranks = slices.DeleteFunc(ranks, func(rank chassisRank) bool {
		chassis := snapshot.ChassisNamed(rank.chassis)
		if chassis == nil || chassis.State == cloud.ChassisGone {
			return true
		}
		if slices.ContainsFunc(router.SharingList(gateway), func(other *cloud.Gateway) bool { return !chassis.Reaches(other) }) {
			return true
		}
		hostable = hostable || chassis.Running()
		return false
	})
	if !hostable {
		return nil
	}
	return ranks
}

// proveRemade follows the putting back of priorities, which moves a gateway from wherever Neutron has just placed it.
func (m *maker) proveRemade(d *routerDraft, remakes bool) {
	writes, _ := d.lostTuning(plan.State{Cloud: m.Cloud})
	ranked := slices.ContainsFunc(d.want.routed(), func(u *uplink) bool { return len(u.tuning.ranks) > 0 })
	if !d.want.bfd || !ranked || !m.seesNorth() || (!remakes && len(writes) == 0) {
		return
	}
	unproven := func(state plan.State) (sessions []*cloud.Session) {
		for _, gateway := range d.placed(state) {
			for _, session := range gateway.Sessions {
				if (session.State == cloud.SessionUnproven || session.Unheard) && guardsRoute(session) {
					sessions = append(sessions, session)
				}
			}
		}
		return sessions
	}
	needed := func(state plan.State) bool { return len(unproven(state)) > 0 }
	m.Step(plan.Step{Text: "advance nb_cfg, which wakes the controllers", OnlyIf: needed, Writes: wakeControllers})
	m.Step(plan.Step{
		Text: "wait for the BFD sessions that have moved to come up", OnlyIf: needed, GoOnAfterTimeout: true, South: !m.SouthReadOnly,
		Until: func(state plan.State) []string { return notUpYet(unproven(state)) },
		Fallback: func(state plan.State) *plan.Fallback {
			sessions := slices.DeleteFunc(unproven(state), func(session *cloud.Session) bool {
				return m.SouthReadOnly || proof.Obstacle(state.Cloud, session, session.Chassis) != ""
			})
			if len(sessions) == 0 {
				return nil
			}
			return &plan.Fallback{Steps: proofSteps(state.Cloud, sessions, notUp)}
		},
	})
	m.Doubt(func(state plan.State) (doubts []string) {
		for _, session := range unproven(state) {
			doubts = append(doubts, fmt.Sprintf("nothing proves %s: %s", routerSessionLabel(session), session.Doubt))
		}
		return doubts
	})
}
