package near

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// A few verdicts rest on other routers' gateways and sessions. These short queries tell whether one of them may apply.
var (
	workingChassis = row.Query{Slot: row.InBindings, Columns: [2]string{"chassis"}, Where: [3]row.Match{is("type", "chassisredirect")}}
	peerStates     = row.Query{Slot: row.InSessions, Columns: [2]string{"dst_ip", "status"}}
)

func (s *Survey) askAboutOthers() {
	s.askWhenReady(workingChassis)
	s.askWhenReady(peerStates)
	for _, chassis := range s.hosts() {
		for _, query := range s.rankQueries(chassis) {
			s.ask(query)
		}
	}
}

// hosts lists the gateway chassis that run a gateway or a port at hand.
func (s *Survey) hosts() (hosts []*row.Chassis) {
	running := map[row.UUID]bool{}
	for _, binding := range s.rows.Bindings {
		running[binding.Chassis] = true
	}
	for _, binding := range s.rows.PortBindings {
		running[binding.Chassis] = true
	}
	for id := range running {
		chassis := s.rows.Chassis[id]
		if chassis != nil && (slices.Contains(s.answers[workingChassis], [2]string{id.String()}) ||
			strings.Contains(chassis.OtherConfig["ovn-cms-options"]+chassis.ExternalIDs["ovn-cms-options"], "enable-chassis-as-gw")) {
			hosts = append(hosts, chassis)
		}
	}
	return hosts
}

// rankQueries asks for a chassis's priorities in the gateways' own lists and in groups, and for the gateways that it runs.
// Only its best priority matters, and that is no lower than any at hand.
func (s *Survey) rankQueries(chassis *row.Chassis) [3]row.Query {
	ranked := func(atHand row.Table[row.RankedChassis]) [3]row.Match {
		least := row.Match{Column: "priority", Test: row.AtLeast}
		for _, rank := range atHand {
			if rank.Chassis == chassis.Name {
				least.Number = max(least.Number, rank.Priority)
			}
		}
		return [3]row.Match{is("chassis_name", chassis.Name), least}
	}
	return [3]row.Query{
		{Slot: row.InGatewayChassis, Columns: [2]string{"name", "priority"}, Where: ranked(s.rows.GatewayChassis)},
		{Slot: row.InGroupChassis, Columns: [2]string{"_uuid", "priority"}, Where: ranked(s.rows.GroupChassis)},
		{Slot: row.InBindings, Columns: [2]string{"logical_port", "ha_chassis_group"},
			Where: [3]row.Match{{Column: "chassis", UUID: chassis.UUID}, is("type", "chassisredirect")}},
	}
}

// mayBePassedOver reports whether a chassis does not run every gateway that gives it its best priority.
// A group does not say whose it is, so those are only counted.
func (s *Survey) mayBePassedOver(chassis *row.Chassis) bool {
	queries := s.rankQueries(chassis)
	ports, groups := map[string]bool{}, map[string]bool{}
	for _, binding := range s.answers[queries[2]] {
		ports[strings.TrimPrefix(binding[0], "cr-")+"_"+chassis.Name], groups[binding[1]] = true, true
	}
	return slices.ContainsFunc(best(s.answers[queries[0]]), func(name string) bool { return !ports[name] }) ||
		len(best(s.answers[queries[1]])) > len(groups)
}

// best lists the first column of the rows whose second is the highest number.
func best(answer row.Answer) (names []string) {
	highest := -1
	for _, found := range answer {
		priority, _ := strconv.Atoi(found[1])
		if priority > highest {
			highest, names = priority, nil
		}
		if priority == highest {
			names = append(names, found[0])
		}
	}
	return names
}

// standbyIdle reports whether a gateway lists a chassis that runs no gateway at all.
func (s *Survey) standbyIdle(snapshot *cloud.Snapshot) bool {
	for gateway := range snapshot.Gateways() {
		for _, rank := range gateway.Ranks {
			chassis := snapshot.HostNamed(rank.Chassis)
			if chassis != nil && chassis.Raw != nil && !slices.Contains(s.answers[workingChassis], [2]string{chassis.Raw.UUID.String()}) {
				return true
			}
		}
	}
	return false
}

// peerInDoubt reports whether some session to a next hop is down, unless the route's own session to it is up.
func (s *Survey) peerInDoubt(snapshot *cloud.Snapshot) bool {
	for _, router := range snapshot.Routers {
		for _, route := range router.Routes {
			some := func(status string) bool {
				return slices.Contains(s.answers[peerStates], [2]string{route.NextHop.String(), status})
			}
			if some("down") && (route.Session == nil || route.Session.Reported != cloud.SessionUp || !some("up")) {
				return true
			}
		}
	}
	return false
}

// uplinkInDoubt reports whether a gateway that hears no peer itself is on a subnet where some session is down.
// Its chassis may then be cut off from that network.
func (s *Survey) uplinkInDoubt(snapshot *cloud.Snapshot) bool {
	for gateway := range snapshot.Gateways() {
		if slices.ContainsFunc(gateway.Sessions, func(session *cloud.Session) bool { return session.State == cloud.SessionUp }) {
			continue
		}
		for _, found := range s.answers[peerStates] {
			peer, _ := netip.ParseAddr(found[0])
			if found[1] == "down" && slices.ContainsFunc(gateway.Addresses, func(subnet netip.Prefix) bool { return subnet.Contains(peer) }) {
				return true
			}
		}
	}
	return false
}
