package cmd

import (
	"net/netip"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/views/report"
)

type routerJSON struct {
	summaryJSON
	ECMP     string        `json:"ecmp"`
	BFD      string        `json:"bfd"`
	SNAT     string        `json:"snat"`
	Gateways []gatewayJSON `json:"gateways"`
}

type gatewayJSON struct {
	ID          api.ID         `json:"id"`
	NetworkID   api.ID         `json:"network_id"`
	NetworkName text.Name      `json:"network_name"`
	Addresses   []netip.Prefix `json:"addresses"`
	First       bool           `json:"first"`
	Health      string         `json:"health"`
	Summary     string         `json:"summary"`
	Hosted      string         `json:"hosted"`
	Active      text.Name      `json:"active_chassis"`
	Priorities  []rankJSON     `json:"priorities"`
}

type rankJSON struct {
	Chassis  text.Name `json:"chassis"`
	Priority int       `json:"priority"`
}

func routerOf(r *check.Router) routerJSON {
	return routerJSON{summaryOf(r.Status), r.ECMP.String(), r.BFD.String(), r.SNAT.String(), mapped(r.Gateways, gatewayOf)}
}

func gatewayOf(g *service.Gateway) gatewayJSON {
	return gatewayJSON{
		ID: g.ID, NetworkID: g.Network, NetworkName: g.Name, Addresses: neverNil(g.Addresses), First: g.First,
		Health: g.Health.String(), Summary: g.Summary, Hosted: g.Hosted.String(), Active: g.Active,
		Priorities: mapped(g.Ranks, func(rank cloud.Rank) rankJSON { return rankJSON{rank.Chassis, rank.Priority} }),
	}
}

type routerDetailJSON struct {
	routerJSON
	Pinned      text.Name        `json:"pinned_chassis"`
	Interfaces  []interfaceJSON  `json:"interfaces"`
	FloatingIPs []floatingIPJSON `json:"floating_ips"`
	Forwardings []forwardingJSON `json:"port_forwardings"`
	SNATs       []snatJSON       `json:"snat_rules"`
	Routes      []routeJSON      `json:"routes"`
	Sessions    []sessionJSON    `json:"sessions"`
	Balancers   []api.ID         `json:"loadbalancer_ids"`
	troubleJSON
}

type interfaceJSON struct {
	NetworkID   api.ID         `json:"network_id"`
	NetworkName text.Name      `json:"network_name"`
	Addresses   []netip.Prefix `json:"addresses"`
}

type routeJSON struct {
	Destination netip.Prefix `json:"destination"`
	NextHop     netip.Addr   `json:"next_hop"`
	Managed     bool         `json:"managed"`
	InOVN       bool         `json:"in_ovn"`
	GatewayID   api.ID       `json:"gateway_id"`
	BFD         string       `json:"bfd"`
}

func routerDetailOf(state *check.State, r *check.Router) routerDetailJSON {
	return routerDetailJSON{
		routerJSON: routerOf(r), Pinned: r.Pinned,
		Interfaces: mapped(r.Interfaces, func(i cloud.Interface) interfaceJSON {
			return interfaceJSON{i.Network, i.NetworkName, neverNil(i.Addresses)}
		}),
		FloatingIPs: mapped(r.FloatingIPs, func(ip *service.FloatingIP) floatingIPJSON { return floatingIPOf(state, ip) }),
		Forwardings: forwardingsOf(state, r),
		SNATs:       mapped(r.SNATs(), func(snat cloud.SNAT) snatJSON { return snatJSON{snat.Subnet, snat.Address} }),
		Routes:      mapped(r.Routes, routeOf), Sessions: mapped(r.Sessions, sessionOf),
		Balancers: neverNil(r.Balancers), troubleJSON: troubleOf(r.Status, r.Faults),
	}
}

func routeOf(r *cloud.Route) routeJSON {
	shape := routeJSON{Destination: r.Prefix, NextHop: r.NextHop, Managed: r.Managed, InOVN: r.Raw != nil}
	if r.Gateway != nil {
		shape.GatewayID = r.Gateway.ID
	}
	if r.Session != nil {
		shape.BFD = r.Session.State.String()
	}
	return shape
}

type sessionJSON struct {
	RouterID   api.ID     `json:"router_id"`
	RouterName text.Name  `json:"router_name"`
	Port       text.Name  `json:"port"`
	NetworkID  api.ID     `json:"network_id"`
	Address    netip.Addr `json:"address"`
	Peer       netip.Addr `json:"peer"`
	State      string     `json:"state"`
	Reason     string     `json:"reason"`
	Chassis    text.Name  `json:"chassis"`
	MinTx      int        `json:"min_tx"`
	MinRx      int        `json:"min_rx"`
	Multiplier int        `json:"detect_mult"`
}

func sessionOf(s *cloud.Session) sessionJSON {
	shape := sessionJSON{
		RouterID: s.Owner, RouterName: s.RouterName, Port: s.Port, Peer: s.Peer, State: s.State.String(), Reason: s.Doubt,
		Chassis: s.Chassis, MinTx: s.Timers.MinTx, MinRx: s.Timers.MinRx, Multiplier: s.Timers.Multiplier,
	}
	if s.Gateway != nil {
		shape.NetworkID, shape.Address = s.Gateway.Network, s.Address()
	}
	return shape
}

// listedSession is a session with when it last heard its peer.
type listedSession struct {
	*cloud.Session
	snapshot *cloud.Snapshot
}

type listedSessionJSON struct {
	sessionJSON
	// Heard is unknown unless its host tells. LastHeard is empty, and its age at the host's answer -1, unless Heard is yes.
	Heard     string `json:"heard"`
	LastHeard string `json:"last_heard"`
	Silence   int    `json:"last_heard_seconds"`
}

func listedSessionOf(s listedSession) listedSessionJSON {
	shape := listedSessionJSON{sessionJSON: sessionOf(s.Session), Heard: cloud.Unsure.String(), Silence: -1}
	heard, known := s.snapshot.Heard(s.Session)
	if known {
		shape.Heard = cloud.AnswerOf(heard.Ever).String()
	}
	if heard.Ever {
		shape.LastHeard, shape.Silence = heard.At.UTC().Format(time.RFC3339), int(heard.Idle.Seconds())
	}
	return shape
}

type hostFactJSON struct {
	Part   string `json:"part"`
	Health string `json:"health"`
	Text   string `json:"text"`
}

type chassisJSON struct {
	Name     text.Name          `json:"name"`
	Hostname text.Name          `json:"hostname"`
	State    cloud.ChassisState `json:"state"`
	Offered  bool               `json:"gateway_enabled"`
	Physnets []text.Name        `json:"physnets"`
	Zones    []text.Name        `json:"zones"`
	Active   int                `json:"active_gateways"`
	ByPlace  []int              `json:"gateways_by_place"`
	External int                `json:"external_ports"`
	Drained  bool               `json:"drained"`
	Reason   string             `json:"reason"`
	// LastSeen is empty, and its age -1, for a chassis that has given no proof of life.
	LastSeen string `json:"last_seen"`
	Age      int    `json:"last_seen_seconds"`
	// Host is empty if the host was not asked.
	Host []hostFactJSON `json:"host"`
	// trouble is the worst of that, if any is not good.
	trouble string
}

func chassisOf(c *cloud.Chassis, facts []report.Fact, holding cloud.Holding, now time.Time) chassisJSON {
	shape := chassisJSON{
		Name: c.Name, Hostname: c.Hostname, State: c.State, Offered: c.Offered,
		Physnets: neverNil(c.Physnets), Zones: neverNil(c.Zones), Active: len(holding.Active),
		ByPlace:  mapped(holding.ByPlace, func(gateways []*cloud.Gateway) int { return len(gateways) }),
		External: len(holding.External), Drained: c.Drained, Reason: c.Doubt, Age: -1,
	}
	shape.Host = mapped(facts, func(f report.Fact) hostFactJSON { return hostFactJSON{f.Heading, f.Health.String(), f.Text} })
	if worst, found := report.WorstHostFact(facts); found {
		shape.trouble = worst.Heading + " " + worst.Text
	}
	if !c.LastSeen.IsZero() {
		shape.LastSeen, shape.Age = c.LastSeen.UTC().Format(time.RFC3339), max(0, int(now.Sub(c.LastSeen).Seconds()))
	}
	return shape
}
