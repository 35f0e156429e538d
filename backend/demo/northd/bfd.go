package northd

import (
	"cmp"
	"math/rand/v2"
	"net/netip"
	"strings"

	"ovnsight/backend/demo/db"
)

const (
	sessionUp     = "up"
	sessionDown   = "down"
	sessionUnused = "admin_down"

	firstSourcePort = 49152
	sourcePorts     = 16384
)

var defaultTimers = map[string]int{"min_tx": 1000, "min_rx": 1000, "detect_mult": 5}

// Link is the path to the upstream router of an external network, from one router or, with no RouterID, from all.
type Link struct{ NetworkID, RouterID string }

// SetLink mends or cuts a link.
func (n *Northd) SetLink(link Link, up bool) { n.alter(func() { n.cutLinks[link] = !up }) }

func (n *Northd) runSessions(nb, sb db.Tx) {
	used := map[string]bool{}
	for route := range nb.All(db.Route) {
		used[route.Text("bfd")] = true
	}
	wanted := map[*db.Row]bool{}
	for _, asked := range nb.Rows(db.BFD) {
		port := nb.Find(db.RouterPort, asked.Text("logical_port"))
		if port == nil {
			asked.Set("status", db.Of(sessionUnused))
			continue
		}
		session := n.ensureSession(sb, asked)
		wanted[session] = true
		switch {
		case !used[asked.ID]:
			session.Set("status", db.Of(sessionUnused))
		case session.Text("status") == sessionUnused:
			session.Set("status", db.Of(sessionDown))
		case port.Get("status").Has("hosting-chassis"):
			n.approach(session, n.peerStatus(port, asked.Text("dst_ip")))
		}
		asked.Set("status", session.Get("status"))
	}
	for session := range sb.All(db.BFD) {
		if !wanted[session] {
			session.Delete()
		}
	}
}

func (n *Northd) ensureSession(sb db.Tx, asked *db.Row) *db.Row {
	session := sb.Find(db.BFD, asked.Text("logical_port"), asked.Text("dst_ip"))
	if session == nil {
		session = sb.Insert(db.BFD, db.Columns{
			"logical_port": asked.Get("logical_port"), "dst_ip": asked.Get("dst_ip"), "status": db.Of(sessionUnused),
			"src_port": db.Int(firstSourcePort + n.sessions%sourcePorts),
			"disc":     db.Int(int(rand.Int32())), //nolint:gosec // a discriminator is no secret
		})
		n.sessions++
	} else if asked.Text("status") == "" {
		// Neutron made the row anew, which restarts the session.
		session.Set("status", db.Of(sessionUnused))
	}
	for timer, fallback := range defaultTimers {
		session.Set(timer, db.Int(cmp.Or(asked.Int(timer), fallback)))
	}
	return session
}

func (n *Northd) peerStatus(port *db.Row, peer string) string {
	link := Link{NetworkID: neutronID(port.IDs()["neutron:network_name"])}
	ownLink := Link{NetworkID: link.NetworkID, RouterID: neutronID(port.IDs()["neutron:router_name"])}
	address, err := netip.ParseAddr(peer)
	if err != nil || n.cutLinks[link] || n.cutLinks[ownLink] {
		return sessionDown
	}
	for network := range port.Get("networks") {
		if prefix, err := netip.ParsePrefix(network); err == nil && prefix.Contains(address) {
			return sessionUp
		}
	}
	return sessionDown
}

func neutronID(name string) string { return strings.TrimPrefix(name, "neutron-") }
