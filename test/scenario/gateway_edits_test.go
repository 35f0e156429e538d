package scenario_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

// Each call takes the lab seconds, so a scenario's later edits are also its way back.
func TestRemovingTheFirstGatewayLeavesTheOtherAsItWas(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	c.Need(scenario.Multihoming)
	edge, found := borrowRouter(t, c, "edge")
	a, b, spare := found.gateways[0], found.gateways[1], edge.spareAddress()
	c.Apply(words("bfd set-timers edge --min-tx 400 --multiplier 4")...)
	c.Apply(words("gateway set-priorities --router edge ext-b=gw1:50,gw2:5")...)

	c.Want(0, words("gateway remove edge ext-a --yes --accept outage-between-steps"), "gateway-away", "bfd-restarts", "Done and verified")
	edge.want(uplinks{gateways: []string{b}, ecmp: true, bfd: true, snat: false})
	edge.wantPriorities(map[string]string{b: "gw1:50,gw2:5"})
	edge.wantTimers(b, "400/1000/4")

	c.Apply("gateway", "add", "edge", "ext-a", "--address", spare)
	edge.wantRows(found.on(b, spare))
	c.Apply(words("gateway set-priorities --router edge ext-a=gw2:60,gw1:6")...)
	c.Apply("gateway", "set-address", "edge", "ext-a", a)
	edge.want(found.on(b, a))
	c.Apply(words("gateway set-first edge ext-a --accept outage-between-steps")...)
	edge.want(found)
	edge.wantPriorities(map[string]string{
		a: "gw2:60,gw1:6", b: map[bool]string{true: "gw1:50,gw2:5", false: "gw2:60,gw1:6"}[c.Has(scenario.OwnLists)],
	})
	edge.wantTimers(b, "400/1000/4")
}

func TestECMPOffLeavesOneDefaultRoute(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	c.Need(scenario.Multihoming)
	edge, found := borrowRouter(t, c, "edge")
	c.Want(0, words("router set edge --ecmp off --yes"), "gets no route")
	edge.want(uplinks{gateways: found.gateways, bfd: true})
	c.Want(0, words("router set edge --snat on --yes"), "snat-several-gateways")
	edge.wantRows(uplinks{gateways: found.gateways, bfd: true, snat: true})
	c.Apply(words("router set edge --bfd off")...)
	edge.want(uplinks{gateways: found.gateways, snat: true})
}

func TestTheOnlyGatewayChangesAddressAndGoes(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	plain, found := borrowRouter(t, c, "plain")
	moved := plain.spareAddress()
	c.Want(0, []string{"gateway", "set-address", "plain", "ext-a", moved, "--yes"}, "gateway-address-changes")
	plain.want(found.on(moved))
	c.Want(0, words("gateway remove plain ext-a --yes"), "OUTAGE", "last-gateway")
	plain.want(uplinks{})
}

func TestASecondGatewayOnTheSameNetwork(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	c.Need(scenario.Multihoming)
	edge, found := borrowRouter(t, c, "edge")
	third := edge.spareAddress()
	c.Apply("gateway", "add", "edge", "ext-a", "--subnet", "192.0.2.0/24", "--address", third)
	edge.want(found.on(found.gateways[0], found.gateways[1], third))

	c.Want(1, words("gateway remove edge ext-a --yes"), "matches 2 gateways", third)
	c.Apply("gateway", "remove", "edge", third)
	edge.want(found)
}

func TestPlainGetsASecondUplinkWithBFDInOneEdit(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	c.Need(scenario.Multihoming)
	plain, found := borrowRouter(t, c, "plain")
	c.Want(0, words("gateway add plain ext-b --dry-run"), "ext-b gets no route", "snat-several-gateways")
	c.Apply(words("gateway add plain ext-b --ecmp on --bfd on")...)
	added := plain.asked().gateways[1]
	plain.want(uplinks{gateways: []string{found.gateways[0], added}, ecmp: true, bfd: true, snat: true})
	c.Apply("journal", "undo")
	plain.want(found)
}

func TestBFDTimersAreSetAndUndone(t *testing.T) {
	c := scenario.Open(t, scenario.Everything)
	c.Need(scenario.Multihoming)
	edge, found := borrowRouter(t, c, "edge")
	edge.want(found)
	if c.Demo == nil {
		defer wantNoLoss(t, c.TenantTraffic())
	}
	c.Apply(words("bfd set-timers edge --peer 198.51.100.1 --min-tx 300 --min-rx 400 --multiplier 6")...)
	edge.wantTimers(found.gateways[1], "300/400/6")
	edge.wantTimers(found.gateways[0], "1000/1000/5")
	c.Apply("journal", "undo")
	if session := edge.sessions(c.North("BFD"))[found.gateways[1]]; session.Text("min_tx")+session.Text("detect_mult") != "" {
		t.Errorf("undo left timers set: %s", session)
	}
	edge.wantTimers(found.gateways[1], "1000/1000/5")
}

// behead removes the first gateway as the openstack command would.
func (r seenRouter) behead() {
	r.t.Helper()
	r.c.Call(scenario.Neutron, http.MethodPut, "routers/"+r.id+"/remove_external_gateways",
		fmt.Sprintf(`{"router": {"external_gateways": [{"network_id": %q}]}}`, r.c.Named(scenario.Neutron, "networks", "ext-a").ID))
	if !slices.Contains(r.asked().gateways, "no first") {
		r.t.Fatalf("Neutron did not break the router: %s", r.asked())
	}
}

func TestARouterWithoutAFirstGatewayIsCleanedAndRecovered(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	c.Need(scenario.Multihoming)
	edge, found := borrowRouter(t, c, "edge")
	edge.behead()
	if len(edge.ports()) == 1 {
		edge.recoverFromACleanRemoval(found)
		return
	}
	c.Want(1, words("gateway remove edge ext-a --yes"), "already gone from Neutron", "router clean edge")

	c.Want(0, words("router clean edge --yes"), "the port of the deleted gateway ext-a", "router recover edge")
	if ports, routes := edge.ports(), edge.children("Logical_Router_Static_Route", "static_routes"); len(ports) != 1 ||
		ports[found.gateways[1]] == nil || len(routes) != 1 || routes[0].Text("nexthop") != "198.51.100.1" {
		t.Fatalf("OVN has %d ports and %d routes", len(ports), len(routes))
	}
	c.Apply(words("router recover edge --accept outage-between-steps")...)
	edge.want(found.on(found.gateways[1]))
}

// recoverFromACleanRemoval is for a Neutron that leaves nothing over in OVN, and tells it that SNAT is now on.
func (r seenRouter) recoverFromACleanRemoval(found uplinks) {
	r.t.Helper()
	report := r.c.Want(2, words("check edge -o json"), "router-no-first-gateway", "if SNAT was off before")
	if strings.Contains(report.Out, "gateway-leftover") {
		r.t.Errorf("nothing is left over, yet:\n%s", report.Out)
	}
	r.c.Want(0, words("router recover edge --dry-run"), "snat-unknown")
	r.c.Apply(words("router recover edge --snat off --accept snat-off,outage-between-steps")...)
	r.want(found.on(found.gateways[1]))
}

func TestOn2026TheFirstGatewaysRemovalIsSaidToSwitchSNATOn(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{ChassisGroups: true})
	edge, found := borrowRouter(t, c, "edge")
	edge.behead()
	edge.recoverFromACleanRemoval(found)
}

func TestResyncMendsOVN(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	plain, found := borrowRouter(t, c, "plain")
	port := plain.ports()[found.gateways[0]].Text("name")
	table, name, spoilt, says := "Logical_Router_Port", port, `"networks": "192.0.2.250/24"`, "192.0.2.250"
	if !c.Has(scenario.Multihoming) { // that Neutron writes a gateway's port again within seconds, by itself
		table, name, spoilt, says = "Logical_Router", "neutron-"+plain.id, `"static_routes": ["set", []]`, "no default route"
	}
	c.WriteNorth(fmt.Sprintf(`{"op": "update", "table": %q, "where": [["name", "==", %q]], "row": {%s}}`, table, name, spoilt))
	c.Want(0, words("router resync plain --yes"), says)
	plain.want(found)
}
