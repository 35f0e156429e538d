package scenario_test

import (
	"fmt"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

const (
	onGW1      = "gw1:2,gw2:1"
	onGW2      = "gw2:2,gw1:1"
	aloneOnGW2 = "gw2:2"
)

func TestEvacuatingGW1MovesItsGatewaysAndUndoMovesThemBack(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	c.Need(scenario.Multihoming, scenario.OwnLists)
	edge, found := borrowRouter(t, c, "edge")
	plain, single := borrowRouter(t, c, "plain")
	a, b, only := found.gateways[0], found.gateways[1], single.gateways[0]
	c.Apply(words("gateway set-priorities --router edge ext-a=gw1:30,gw2:20 ext-b=" + onGW2)...)
	c.Apply(words("gateway activate plain ext-a gw1")...)

	c.Want(0, words("chassis evacuate gw1 --yes"), "gateway-moves", "gateway-no-standby", "gateways-share-chassis", "afresh", "Done and verified")
	edge.wantPriorities(map[string]string{a: aloneOnGW2, b: aloneOnGW2})
	plain.wantPriorities(map[string]string{only: aloneOnGW2})
	edge.want(found)
	plain.want(single)

	c.Apply("journal", "undo")
	edge.wantPriorities(map[string]string{a: "gw1:30,gw2:20", b: onGW2})
	plain.wantPriorities(map[string]string{only: onGW1})
	edge.want(found)
	plain.want(single)
}

func TestRebalancePartsARoutersGatewaysAndThenRests(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	c.Need(scenario.Multihoming, scenario.OwnLists)
	edge, found := borrowRouter(t, c, "edge")
	borrowRouter(t, c, "plain")
	c.Apply(words("gateway activate edge ext-a gw2.lab")...)
	c.Apply(words("gateway activate edge ext-b gw2")...)
	edge.wantPriorities(map[string]string{found.gateways[0]: onGW2, found.gateways[1]: onGW2})

	c.Apply("chassis", "rebalance") // gw1 may be last in every list, as after a restart
	c.Await("edge to run on both chassis", func() bool {
		hosts := edge.hosts()
		return len(hosts) == 2 && hosts[found.gateways[0]] != hosts[found.gateways[1]]
	})
	edge.want(found)
	c.Want(0, words("chassis rebalance --yes"), "Nothing to do")
}

func TestAnUnhostedGatewayIsHostedApartFromItsSibling(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	edge, found := borrowRouter(t, c, "edge")
	first, last, apart := found.gateways[0], found.gateways[len(found.gateways)-1], c.Has(scenario.OwnLists)
	c.Apply(words("gateway activate edge ext-a gw1")...)
	c.WriteNorth(fmt.Sprintf(`{"op": "update", "table": "Logical_Router_Port", "where": [["name", "==", %q]],
		"row": {"gateway_chassis": ["set", []], "ha_chassis_group": ["set", []]}}`, edge.ports()[last].Text("name")))
	c.Await("the gateway to lose its chassis", func() bool { return edge.hosts()[last] == "" })

	c.Apply("gateway", "host", "edge", last)
	if apart && first != last {
		edge.wantPriorities(map[string]string{first: onGW1, last: onGW2})
	}
	edge.want(found)
}

func TestAChassisGroupMovesAllItsGateways(t *testing.T) {
	c := scenario.OpenAs(t, scenario.Routers, demo.Options{ChassisGroups: true})
	c.Need(scenario.ChassisGroups)
	edge, found := borrowRouter(t, c, "edge")
	a, b := found.gateways[0], found.gateways[1]
	c.Apply(words("gateway set-priorities --router edge ext-a=gw1:30,gw2:20")...)
	c.Want(1, words("gateway set-priorities --router edge ext-a=gw1:1 ext-b=gw2:1 --yes"), "given twice")

	c.Want(0, words("chassis evacuate gw1 --yes"), "move together")
	edge.wantPriorities(map[string]string{a: aloneOnGW2, b: aloneOnGW2})
	edge.want(found)
	c.Apply("journal", "undo")
	edge.wantPriorities(map[string]string{a: "gw1:30,gw2:20", b: "gw1:30,gw2:20"})
	c.Apply(words("gateway remove edge ext-a --accept outage-between-steps")...)
	edge.wantPriorities(map[string]string{b: "gw1:30,gw2:20"})
	if rows := c.North("Gateway_Chassis"); len(rows) != 0 {
		t.Errorf("%d Gateway_Chassis rows were made beside the groups", len(rows))
	}
}

func TestPlacingNeedsNoOpenStackAndNoStoppedChassis(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	plain, found := borrowRouter(t, c, "plain")
	for name := range c.Env {
		if name[:3] == "OS_" {
			delete(c.Env, name)
		}
	}
	c.Apply(words("gateway activate plain ext-a gw2")...)
	plain.wantPriorities(map[string]string{found.gateways[0]: onGW2})

	c.Demo.StopChassis("gw2")
	c.Await("the failover", func() bool { return plain.hosts()[found.gateways[0]] == "gw1" })
	c.Want(1, words("chassis evacuate gw1 --yes"), "no other chassis is eligible")
	c.Want(1, words("gateway activate plain ext-a gw2 --yes"), "gw2 is gone")
}
