package near

import (
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// A few verdicts rest on the whole cloud. Some short answers tell whether one of them could be at stake.
var (
	workingChassis = row.Query{Slot: row.InBindings, Columns: [2]string{"chassis"}, Where: [3]row.Match{is("type", "chassisredirect")}}
	peerStates     = row.Query{Slot: row.InSessions, Columns: [2]string{"dst_ip", "status"}}
)

func (s *Survey) askOfTheCloud() {
	s.ask(workingChassis)
	s.ask(peerStates)
	for _, chassis := range s.hosts() {
		for _, query := range standingOf(chassis) {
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

// standingOf asks where a chassis stands in the gateways' own lists and in groups, and what it runs.
func standingOf(chassis *row.Chassis) [3]row.Query {
	ranked := [3]row.Match{is("chassis_name", chassis.Name)}
	return [3]row.Query{
		{Slot: row.InGatewayChassis, Columns: [2]string{"name", "priority"}, Where: ranked},
		{Slot: row.InGroupChassis, Columns: [2]string{"_uuid", "priority"}, Where: ranked},
		{Slot: row.InBindings, Columns: [2]string{"logical_port", "ha_chassis_group"},
			Where: [3]row.Match{{Column: "chassis", UUID: chassis.UUID}, is("type", "chassisredirect")}},
	}
}

// mayBePassedOver reports whether a chassis does not run every gateway that gives it its best priority.
// A group does not say whose it is, so those are only counted.
func (s *Survey) mayBePassedOver(chassis *row.Chassis) bool {
	queries := standingOf(chassis)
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

// Shortfall says why the snapshot of a complete neighbourhood may not tell what the whole cloud's would.
// It is empty if it does.
func (s *Survey) Shortfall(snapshot *cloud.Snapshot) string {
	sources := snapshot.Sources
	switch {
	case len(s.rows.LoadBalancers)+len(s.rows.Routers)+len(s.rows.Switches) == 0:
		return "OVN has nothing by that name"
	case snapshot.Mismatch != "" || sources.NB.State == row.Failed:
		return "the sources may be different clouds"
	case sources.SB.Current(row.PartsSouth) && len(s.rows.Bindings)+len(s.rows.PortBindings) == 0:
		return "the southbound database has none of its ports"
	case slices.ContainsFunc(snapshot.Hosts, func(c *cloud.Chassis) bool { return c.State == cloud.ChassisSuspect }):
		return "a chassis is passed over"
	case sources.SB.Current(row.PartHosting) && slices.ContainsFunc(s.hosts(), s.mayBePassedOver):
		return "a chassis that it runs on may be passed over"
	case len(s.words.Routers) > 0 && s.standbyIdle(snapshot):
		return "one of its chassis runs no gateway, and may be drained or passed over"
	case s.peerInDoubt(snapshot):
		return "other routers' sessions tell whether its next hop is down"
	}
	return ""
}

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

// peerInDoubt holds if some session to a next hop is down, unless the route has one of its own and the peer is heard.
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
