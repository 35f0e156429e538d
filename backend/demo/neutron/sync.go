package neutron

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/rest"
)

const isGatewayKey = "neutron:is_ext_gw"

func (s *Service) updateRouterRow(r *router, change func(db.Tx, *db.Row)) {
	s.nb.Update(func(tx db.Tx) {
		if row := tx.Find(db.Router, r.ovnName()); row != nil {
			change(tx, row)
		}
	})
}

// syncRouter is the OVN driver's one transaction after a router update.
func (s *Service) syncRouter(r *router) {
	if r.first == nil && len(r.gateways) > 0 && !s.options.ChassisGroups {
		return // before 2026.2 the driver fails on such a router, and the API answers 200 all the same
	}
	candidates := s.gatewayChassis()
	s.updateRouterRow(r, func(tx db.Tx, row *db.Row) {
		if needsRebuild(row, r) {
			tearDownGateways(tx, row)
			for _, p := range r.gateways {
				s.schedule(tx, row, addRouterPort(tx, row, r, p), p.network.physnet, candidates)
				if p == cmp.Or(r.first, r.gateways[0]) || r.ecmp {
					addDefaultRoutes(tx, row, p, r.bfd)
				}
			}
		}
		if hasSNAT := len(snatRules(row)) > 0; hasSNAT != r.snat {
			writeSNAT(tx, row, r)
		}
		writeExtraRoutes(tx, row, r.routes)
		row.Set("enabled", db.Bool(r.enabled))
		row.Set("external_ids", db.Datum{
			"neutron:router_name": r.name, "neutron:revision_number": r.ovnRevision(), "neutron:availability_zone_hints": "",
		})
	})
}

func filter(rows []*db.Row, keep func(*db.Row) bool) []*db.Row {
	return slices.DeleteFunc(rows, func(row *db.Row) bool { return !keep(row) })
}

func gatewayPorts(row *db.Row) []*db.Row {
	return filter(row.Refs("ports"), func(p *db.Row) bool { return p.IDs()[isGatewayKey] == "True" })
}

func defaultRoutes(row *db.Row) []*db.Row {
	return filter(row.Refs("static_routes"), func(route *db.Row) bool { return route.IDs().Has(isGatewayKey) })
}

func snatRules(row *db.Row) []*db.Row {
	return filter(row.Refs("nat"), func(nat *db.Row) bool { return nat.Text("type") == "snat" })
}

// needsRebuild is the driver's guess at whether the gateways changed. It looks at neither the ports' ids and
// addresses nor the ECMP flag, and it takes a second gateway without a route, or with SNAT, for a change.
func needsRebuild(row *db.Row, r *router) bool {
	routes := defaultRoutes(row)
	if len(r.gateways) == 0 || len(r.gateways) != len(gatewayPorts(row)) {
		return true
	}
	for _, p := range r.gateways {
		for _, a := range p.addresses {
			routed := slices.ContainsFunc(routes, func(route *db.Row) bool { return route.IDs()["neutron:subnet_id"] == a.subnet.id })
			foreignSNAT := slices.ContainsFunc(snatRules(row), func(nat *db.Row) bool {
				return a.address.Is4() && nat.Text("external_ip") != a.address.String()
			})
			if !routed || foreignSNAT {
				return true
			}
		}
	}
	return slices.ContainsFunc(routes, func(route *db.Row) bool { return (route.Text("bfd") != "") != r.bfd })
}

func tearDownGateways(tx db.Tx, row *db.Row) {
	for _, route := range defaultRoutes(row) {
		for _, session := range route.Refs("bfd") {
			// A session whose port has already left the router stays behind.
			if p := tx.Find(db.RouterPort, session.Text("logical_port")); p != nil && row.Get("ports").Has(p.ID) {
				session.Delete()
			}
		}
		row.Remove("static_routes", route.ID)
	}
	for _, nat := range snatRules(row) {
		row.Remove("nat", nat.ID)
	}
	for _, p := range gatewayPorts(row) {
		for _, entry := range p.Refs("gateway_chassis") {
			entry.Delete()
		}
		row.Remove("ports", p.ID)
		p.Delete()
	}
	if group := tx.Find(db.HAChassisGroup, row.Name()); group != nil {
		group.Delete()
	}
}

func addRouterPort(tx db.Tx, row *db.Row, r *router, p *port) *db.Row {
	subnets := rest.Map(p.addresses, func(a allocation) string { return a.subnet.id })
	added := tx.Insert(db.RouterPort, db.Columns{
		"name": db.Of(p.routerPortName()), "mac": db.Of(p.mac), "networks": db.Of(rest.Map(p.addresses, allocation.prefix)...),
		"external_ids": {
			isGatewayKey: "False", "neutron:network_name": p.network.ovnName(), "neutron:router_name": r.id,
			"neutron:revision_number": p.ovnRevision(), "neutron:subnet_ids": strings.Join(subnets, " "),
		},
	})
	if p.deviceOwner == gatewayOwner {
		added.Put("external_ids", isGatewayKey, "True")
		added.Set("options", db.Datum{"gateway_mtu": strconv.Itoa(p.network.mtu()), "reside-on-redirect-chassis": "true"})
	}
	row.Link("ports", added)
	return added
}

func addDefaultRoutes(tx db.Tx, row *db.Row, p *port, withBFD bool) {
	for _, a := range p.addresses {
		prefix, nextHop := "0.0.0.0/0", a.subnet.gateway().String()
		if a.address.Is6() {
			prefix = "::/0"
		}
		route := tx.Insert(db.Route, db.Columns{"ip_prefix": db.Of(prefix), "nexthop": db.Of(nextHop), "external_ids": {
			isGatewayKey: "true", "neutron:is_static_route": "true", "neutron:subnet_id": a.subnet.id,
		}})
		row.Link("static_routes", route)
		if !withBFD {
			continue
		}
		session := tx.Find(db.BFD, p.routerPortName(), nextHop)
		if session == nil {
			session = tx.Insert(db.BFD, db.Columns{"logical_port": db.Of(p.routerPortName()), "dst_ip": db.Of(nextHop)})
		}
		route.Set("output_port", db.Of(p.routerPortName()))
		route.Link("bfd", session)
	}
}

// writeSNAT leaves one rule for each pair of an IPv4 gateway address and an internal IPv4 subnet, if SNAT is on.
func writeSNAT(tx db.Tx, row *db.Row, r *router) {
	for _, nat := range snatRules(row) {
		row.Remove("nat", nat.ID)
	}
	if !r.snat {
		return
	}
	for _, outside := range ipv4Addresses(r.gateways) {
		for _, inside := range ipv4Addresses(r.interfaces) {
			row.Link("nat", tx.Insert(db.NAT, db.Columns{
				"type": db.Of("snat"), "external_ip": db.Of(outside.address.String()),
				"logical_ip": db.Of(inside.subnet.cidr.String()),
			}))
		}
	}
}

func ipv4Addresses(ports []*port) []allocation {
	var all []allocation
	for _, p := range ports {
		all = append(all, p.addresses...)
	}
	return slices.DeleteFunc(all, func(a allocation) bool { return a.address.Is6() })
}

// writeExtraRoutes also deletes the routes that Neutron does not know.
func writeExtraRoutes(tx db.Tx, row *db.Row, routes []Route) {
	missing := slices.Clone(routes)
	for _, route := range filter(row.Refs("static_routes"), func(route *db.Row) bool { return !route.IDs().Has(isGatewayKey) }) {
		at := slices.IndexFunc(missing, func(known Route) bool {
			return known.Destination.String() == route.Text("ip_prefix") && known.NextHop.String() == route.Text("nexthop")
		})
		if at < 0 {
			row.Remove("static_routes", route.ID)
		} else {
			missing = slices.Delete(missing, at, at+1)
		}
	}
	for _, route := range missing {
		row.Link("static_routes", tx.Insert(db.Route, db.Columns{
			"ip_prefix": db.Of(route.Destination.String()), "nexthop": db.Of(route.NextHop.String()),
			"external_ids": {"neutron:is_static_route": "true"},
		}))
	}
}
