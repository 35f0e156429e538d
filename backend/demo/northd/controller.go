package northd

import (
	"net/netip"
	"strings"

	"ovnsight/backend/demo/db"
)

// runningSession is what one ovn-controller holds in memory of a BFD session. It starts as down without saying so,
// and writes the row only when its own state changes. So a row keeps its status on a chassis that never hears the peer.
type runningSession struct {
	chassis    string
	sourcePort int
	state      string
	// restartedAt is the nb_cfg at which it was restarted, if it waits for the controller to be woken.
	restartedAt int
}

// Link is the path to the upstream router of an external network: from one router, from one chassis, or from all.
type Link struct{ NetworkID, RouterID, Chassis string }

// SetLink mends or cuts a link.
func (n *Northd) SetLink(link Link, up bool) { n.alter(func() { n.cutLinks[link] = !up }) }

// SetQuickHandshakes has sessions go from down straight to up, so that a sound move changes no status.
// A moved session then also waits for nb_cfg to advance, as it can on a quiet chassis.
func (n *Northd) SetQuickHandshakes(quick bool) { n.alter(func() { n.quickHandshakes = quick }) }

// runSession takes one step of the session on the chassis that hosts its port, and returns what that chassis holds.
func (n *Northd) runSession(port, session *db.Row) *runningSession {
	chassis, sourcePort := port.Get("status")["hosting-chassis"], session.Int("src_port")
	if !n.running(chassis) {
		return nil
	}
	held := n.runningSessions[session.ID]
	switch {
	case held == nil || (held.chassis != chassis && !n.quickHandshakes):
		held = &runningSession{chassis: chassis, sourcePort: sourcePort, state: sessionDown}
	case held.chassis != chassis || held.sourcePort != sourcePort:
		held = &runningSession{chassis: chassis, sourcePort: sourcePort, state: sessionDown, restartedAt: n.lastSequence}
	}
	next := sessionDown
	if held.restartedAt != n.sequence && n.hears(chassis, port, session.Text("dst_ip")) {
		next = sessionUp
	}
	if next == held.state || (held.state != sessionInit && !n.paceElapsed(session.ID)) {
		return held
	}
	if held.state == sessionDown && session.Text("status") == sessionUp && !n.quickHandshakes {
		next = sessionInit
	}
	held.state = next
	session.Set("status", db.Of(next))
	return held
}

func (n *Northd) hears(chassis string, port *db.Row, peer string) bool {
	network, router := neutronID(port.IDs()["neutron:network_name"]), neutronID(port.IDs()["neutron:router_name"])
	address, err := netip.ParseAddr(peer)
	if err != nil || n.cutLinks[Link{NetworkID: network}] ||
		n.cutLinks[Link{NetworkID: network, RouterID: router}] || n.cutLinks[Link{NetworkID: network, Chassis: chassis}] {
		return false
	}
	for own := range port.Get("networks") {
		if prefix, err := netip.ParsePrefix(own); err == nil && prefix.Contains(address) {
			return true
		}
	}
	return false
}

func neutronID(name string) string { return strings.TrimPrefix(name, "neutron-") }
