package near

import (
	"slices"

	"ovnsight/backend/cloud"
	"ovnsight/ovn/row"
)

// A few verdicts rest on the whole cloud. These two short answers tell whether one of them could be at stake.
var (
	workingChassis = row.Query{Slot: row.InBindings, Columns: [2]string{"chassis"}, Where: [3]row.Match{is("type", "chassisredirect")}}
	peerStates     = row.Query{Slot: row.InSessions, Columns: [2]string{"dst_ip", "status"}}
)

func (s *Survey) askOfTheCloud() {
	s.ask(workingChassis)
	s.ask(peerStates)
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
