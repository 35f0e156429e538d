package demo

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo/db"
)

// The addresses of edge's gateways, and spare ones.
const addressA, addressB, spareA, spareB = "192.0.2.60", "198.51.100.60", "192.0.2.7", "198.51.100.7"

// gateway is an entry for an action; it may name an address, and has SNAT off.
func (u *user) gateway(network string, address ...string) fields {
	entry := fields{"network_id": u.id("networks", network), "enable_snat": false}
	if len(address) > 0 {
		entry["external_fixed_ips"] = []fields{{"ip_address": address[0]}}
	}
	return entry
}

// act runs an action on edge, and checks its status and the type of its error.
func (u *user) act(verb, outcome string, gateways ...fields) {
	u.t.Helper()
	r := u.call("PUT", u.path("routers", "edge")+"/"+verb+"_external_gateways",
		fields{"router": fields{"external_gateways": append([]fields{}, gateways...)}})
	got := fmt.Sprint(r.status)
	if r.status != 200 {
		got += " " + r.at("NeutronError", "type").String()
	}
	u.expect(verb, got, outcome)
	u.idle()
}

func (u *user) setEdge(changes fields) {
	u.do("PUT", u.path("routers", "edge"), fields{"router": changes})
}

// expectAPI takes the value of enable_snat, or "<nil>" for a router without a first gateway.
func (u *user) expectAPI(snat string, addresses ...string) {
	u.t.Helper()
	router := u.named("routers", "edge")
	var got []string
	for _, gateway := range router.at("external_gateways").list() {
		got = append(got, gateway.at("external_fixed_ips", 0, "ip_address").String())
	}
	u.expect("gateways in the API", got, addresses)
	u.expect("SNAT in the API", router.at("external_gateway_info", "enable_snat"), snat)
}

func (u *user) edgeRow(use func(row *db.Row)) {
	name := "neutron-" + u.id("routers", "edge")
	u.nb.Update(func(tx db.Tx) { use(tx.Find(db.Router, name)) })
}

func (u *user) expectOVN(routes int, addresses ...string) {
	u.t.Helper()
	u.edgeRow(func(row *db.Row) {
		var got []string
		for _, port := range row.Refs("ports") {
			if networks := port.Text("networks"); port.IDs()["neutron:is_ext_gw"] == "True" {
				got = append(got, networks[:len(networks)-len("/24")])
			}
		}
		u.expect("gateways in OVN", got, addresses)
		u.expect("routes in OVN", len(row.Get("static_routes")), routes)
	})
}

func (u *user) expectSessions(want string) {
	u.t.Helper()
	u.expect("northbound BFD", column(u.nb, db.BFD, "status"), want)
	u.expect("southbound BFD", column(u.sb, db.BFD, "status"), want)
}

var gatewayCases = map[string]func(u *user){
	"a stale If-Match changes nothing": func(u *user) {
		u.header.Set("If-Match", "revision_number=1")
		for _, verb := range []string{"add", "update", "remove"} {
			u.act(verb, "412 RevisionNumberConstraintFailed", u.gateway("ext-b"))
		}
		u.expectAPI("false", addressA, addressB)
		u.header.Set("If-Match", "revision_number="+u.named("routers", "edge").at("revision_number").String())
		u.act("remove", "200", u.gateway("ext-b"))
		u.expectOVN(1, addressA)
	},
	"a current If-Match stops the replacement of the first gateway half way": func(u *user) {
		u.act("remove", "200", u.gateway("ext-b"))
		u.header.Set("If-Match", "revision_number="+u.named("routers", "edge").at("revision_number").String())
		u.act("update", "412 RevisionNumberConstraintFailed", u.gateway("ext-b"))
		u.expect("the first gateway", u.named("routers", "edge").at("external_gateway_info").String(), "<nil>")
	},
	"removing the first gateway breaks the router until the rest are removed": func(u *user) {
		u.act("remove", "200", u.gateway("ext-a"))
		u.expectAPI("<nil>", addressB)
		if u.options.ChassisGroups { // 2026.2 tells OVN
			u.expectOVN(1, addressB)
			u.expectSessions("[up]")
		} else {
			u.expectOVN(2, addressA, addressB)
			u.expectSessions("[up up]")
		}
		u.act("add", "500 UnableToAddExtraGateways", u.gateway("ext-a"))
		u.act("remove", "200", u.gateway("ext-b"))
		u.expectOVN(0)
		u.act("add", "200", u.gateway("ext-b", addressB))
		u.expectAPI("false", addressB)
		u.expectSessions("[up]")
	},
	"an update with only the second gateway fails after deleting the first": func(u *user) {
		u.act("update", "409 IpAddressAlreadyAllocated", u.gateway("ext-b", addressB))
		u.expectAPI("<nil>", addressB)
		u.expectOVN(2, addressA, addressB)
	},
	"the first gateway can be dropped safely": func(u *user) {
		u.act("remove", "200", u.gateway("ext-b"))
		u.act("update", "200", u.gateway("ext-b", addressB))
		u.expectAPI("false", addressB)
		u.expectOVN(1, addressB)
		u.expectSessions("[up]")
	},
	"swapping the gateways renumbers them behind OVN's back": func(u *user) {
		u.act("update", "200", u.gateway("ext-b"), u.gateway("ext-a"))
		u.expectAPI("false", "198.51.100.59", "192.0.2.58")
		u.expectOVN(2, addressA, addressB)
	},
	"a new address reaches OVN only when BFD is toggled": func(u *user) {
		u.act("update", "200", u.gateway("ext-a", spareA), u.gateway("ext-b", spareB))
		u.expectAPI("false", spareA, spareB)
		u.expectOVN(2, addressA, addressB)
		u.setEdge(fields{"enable_default_route_bfd": false})
		u.expectOVN(2, spareA, spareB)
		u.expectSessions("[]")
	},
	"an update without enable_snat switches it on": func(u *user) {
		u.act("update", "200", fields{"network_id": u.id("networks", "ext-a")}, u.gateway("ext-b"))
		u.expectAPI("true", addressA, addressB)
		u.expect("SNAT rules", column(u.nb, db.NAT, "external_ip"), []string{addressA, addressB})
		u.act("update", "200", u.gateway("ext-a"), u.gateway("ext-b"))
		u.expect("SNAT rules", column(u.nb, db.NAT, "external_ip"), "[]")
	},
	"gateways on one network need addresses to be told apart": func(u *user) {
		u.act("add", "200", u.gateway("ext-b", spareB))
		u.act("remove", "500 UnableToMatchGateways", u.gateway("ext-b"))
		u.act("update", "500 UnableToMatchGateways", u.gateway("ext-a", spareA), u.gateway("ext-b"))
		u.expectAPI("false", spareA, addressB, spareB)
		u.act("remove", "200", u.gateway("ext-b", addressB))
		u.act("remove", "500 UnableToMatchGateways", u.gateway("ext-b", addressB))
		u.act("remove", "500 HTTPInternalServerError", fields{
			"network_id": u.id("networks", "ext-b"), "external_fixed_ips": []fields{{"subnet_id": u.id("subnets", "ext-b")}},
		})
	},
	"adding can fail halfway": func(u *user) {
		u.act("add", "400 BadRequest", u.gateway("ext-b", spareB), u.gateway("app"))
		u.expectAPI("false", addressA, addressB, spareB)
		u.expectOVN(2, addressA, addressB)
	},
	"ECMP off reaches OVN only when BFD is toggled": func(u *user) {
		u.setEdge(fields{"enable_default_route_ecmp": false})
		u.act("update", "200", u.gateway("ext-a"), u.gateway("ext-b"))
		u.expectOVN(2, addressA, addressB)
		u.setEdge(fields{"enable_default_route_bfd": false})
		u.expectOVN(1, addressA, addressB)
	},
	"a rebuild loses timers, and a rename does not rebuild": func(u *user) {
		u.nb.Update(func(tx db.Tx) { tx.Rows(db.BFD)[0].Set("min_tx", db.Int(300)) })
		u.setEdge(fields{"description": "renamed"})
		u.expect("timers", column(u.sb, db.BFD, "min_tx"), "[1000 300]")
		u.act("add", "200", u.gateway("ext-b"))
		u.expect("timers", column(u.sb, db.BFD, "min_tx"), "[1000 1000 1000]")
		u.expectSessions("[up up up]")
	},
	"an empty update removes all": func(u *user) {
		u.act("update", "200")
		u.expectOVN(0)
		u.expectSessions("[]")
		u.act("remove", "500 UnableToRemoveGateways", u.gateway("ext-a"))
	},
	"a floating IP holds the gateway": func(u *user) {
		tenant := u.path("routers", "tenant")
		u.do("PUT", tenant, fields{"router": fields{"external_gateway_info": u.gateway("ext-a")}})
		floating, err := u.AddFloatingIP("shop", "ext-a")
		u.expect("error", err, nil)
		u.idle()
		u.expect("monitored", slices.Contains(column(u.nb, db.HealthCheck, "vip"), floating.String()+":443"), true)
		refusal := u.call("PUT", tenant, fields{"router": fields{"external_gateway_info": nil}})
		u.expect("refusal", refusal.at("NeutronError", "type"), "RouterExternalGatewayInUseByFloatingIp")
	},
	"an uplink's sessions follow it": func(u *user) {
		u.Uplink("ext-b", false)
		u.idle()
		u.expectSessions("[down up]")
		u.Uplink("ext-b", true)
		u.idle()
		u.expectSessions("[up up]")
	},
	"a session without a route is admin_down": func(u *user) {
		u.edgeRow(func(row *db.Row) { row.Remove("static_routes", row.Refs("static_routes")[0].ID) })
		u.idle()
		u.expectSessions("[admin_down up]")
	},
	"sessions stay up when no chassis runs them": func(u *user) {
		u.StopChassis("gw1")
		u.StopChassis("gw2")
		u.Uplink("ext-a", false)
		u.idle()
		u.expect("bindings", column(u.sb, db.PortBinding, "chassis"), "[- - -]")
		u.expectSessions("[up up]")
		u.StartChassis("gw2")
		u.idle()
		u.expectSessions("[up up]") // gw2 has never heard the peer on ext-a, so it writes nothing
	},
	"the last chassis gives up while one that is off stays registered": func(u *user) {
		u.PowerOffChassis("gw2")
		u.idle()
		u.expect("gateways on gw1", u.hosts()["gw1"], 0)
		u.StopChassis("gw2")
		u.idle()
		u.expect("gateways on gw1", u.hosts()["gw1"], 3)
	},
}

func TestGateways(t *testing.T) {
	for name, scenario := range gatewayCases {
		t.Run(name, func(t *testing.T) { scenario(start(t, Options{Seed: Lab})) })
		t.Run(name+" with groups", func(t *testing.T) { scenario(start(t, Options{Seed: Lab, ChassisGroups: true})) })
	}
}

// hosts counts the gateways that are active on each chassis.
func (u *user) hosts() map[string]int {
	u.idle()
	counts := map[string]int{}
	u.nb.View(func(tx db.Tx) {
		for port := range tx.All(db.RouterPort) {
			if host := port.Get("status")["hosting-chassis"]; host != "" {
				counts[host]++
			}
		}
	})
	return counts
}

func TestGatewaysFollowPrioritiesAndLiveChassis(t *testing.T) {
	for table, groups := range map[string]bool{db.GatewayChassis: false, db.HAChassis: true} {
		u := start(t, Options{Seed: Lab, ChassisGroups: groups})
		u.expect("seeded hosts", u.hosts(), "map[gw1:2 gw2:1]")
		u.nb.Update(func(tx db.Tx) {
			for entry := range tx.All(table) {
				if entry.Text("chassis_name") == "gw2" {
					entry.Set("priority", db.Int(9))
				}
			}
		})
		u.expect("hosts after raising gw2", u.hosts(), "map[gw2:3]")
		u.StopChassis("gw2")
		u.expect("hosts without gw2", u.hosts(), "map[gw1:3]")
	}
}

func TestNoMultihoming(t *testing.T) {
	u := start(t, Options{Seed: Lab, NoMultihoming: true})
	u.expect("extension", strings.Contains(fmt.Sprint(u.get("extensions").at("extensions").value), "multihoming"), false)
	u.expect("list of gateways", u.named("routers", "edge").at("external_gateways"), nil)
	u.act("add", "404 HTTPNotFound", u.gateway("ext-b"))
	u.setEdge(fields{"external_gateway_info": u.gateway("ext-b", spareB)})
	u.expectOVN(1, spareB)
}
