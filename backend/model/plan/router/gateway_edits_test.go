package router_test

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func edgeAndPlain() (c *routedCloud, edge, plain *api.RouterTree) {
	c = newRoutedCloud(2)
	edge, _ = c.addRouter("edge", "a 10.1.0.5 gw1 gw2", "b 10.2.0.5 gw2 gw1")
	plain, _ = c.addRouter("plain", "a 10.1.0.6 gw1 gw2")
	plain.ECMP, plain.First.SNAT = false, new(true)
	return c, edge, plain
}

// certainSteps leaves out the cures.
func certainSteps(p *plan.Plan) string {
	var texts []string
	for _, step := range p.Steps {
		if step.Call != nil && step.OnlyIf == nil {
			texts = append(texts, step.Text)
		}
	}
	return strings.Join(texts, "; ")
}

func TestGatewayEditsNeverAskNeutronToPromoteAGateway(t *testing.T) {
	c, _, _ := edgeAndPlain()
	c.addRouter("three", "a 10.1.0.7", "b 10.2.0.7", "c 10.3.0.7")
	for line, want := range map[string]string{
		"gateway remove edge b":  "remove gateway b 10.2.0.5",
		"gateway remove edge a":  "remove gateway b 10.2.0.5 for a moment; turn the first gateway from a 10.1.0.5 into b 10.2.0.5",
		"gateway remove three a": "remove gateway b 10.2.0.7 for a moment; turn the first gateway from a 10.1.0.7 into b 10.2.0.7",
		"gateway set-first edge b": "remove gateway b 10.2.0.5 for a moment; turn the first gateway from a 10.1.0.5 into b 10.2.0.5; " +
			"add gateway a 10.1.0.5 back",
		"gateway set-address edge b 10.2.0.9":    "add gateway b 10.2.0.9; remove gateway b 10.2.0.5",
		"gateway set edge none":                  "remove gateway b 10.2.0.5; remove gateway a 10.1.0.5",
		"gateway set edge a b":                   "",
		"gateway add plain b --ecmp on":          "switch ECMP on; add gateway b",
		"gateway add plain b --ecmp on --bfd on": "add gateway b; switch ECMP on and BFD on",
	} {
		if got := certainSteps(c.plan(t, line)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestANewFirstGatewayKeepsSNATAndTheQoSPolicy(t *testing.T) {
	c, edge, _ := edgeAndPlain()
	edge.First.QoSPolicy = "gold"
	p := c.plan(t, "gateway remove edge a")
	const want = `{"router":{"external_gateway_info":{"network_id":"net-b",` +
		`"external_fixed_ips":[{"subnet_id":"sub-net-b","ip_address":"10.2.0.5"}],"enable_snat":false,"qos_policy_id":"gold"}}}`
	if got := string(p.Steps[1].Call.Body); got != want {
		t.Errorf("got %s", got)
	}
	const undo = "ovnsight gateway set id-edge net-a=10.1.0.5 net-b=10.2.0.5 --ecmp on --bfd off --snat off " +
		"--priorities 1=gw1:20,gw2:10 --priorities 2=gw2:20,gw1:10 --qos-policy gold"
	if got := catalog.Command(p.Undo[0]); got != undo {
		t.Errorf("got %s", got)
	}
}

func TestASLAACAddressIsLeftToNeutronAndStillCountsAsKept(t *testing.T) {
	withSLAAC := func(router *api.RouterTree, place int, address string) {
		ip := api.FixedIP{Subnet: "sub-v6", Address: netip.MustParseAddr(address)}
		router.Gateways[place].FixedIPs = append(router.Gateways[place].FixedIPs, ip)
	}
	before, edge, _ := edgeAndPlain()
	withSLAAC(edge, 1, "2001:db8::f816:3eff:fe00:1")
	p := before.plan(t, "gateway remove edge a")
	if body := string(p.Steps[1].Call.Body); !strings.Contains(body, `"ip_address":"10.2.0.5"},{"subnet_id":"sub-v6"}]`) {
		t.Errorf("got %s", body)
	}
	if namedRisk(p, plan.RiskAddressChanges) == nil {
		t.Errorf("risks: %v", p.Risks)
	}
	after := newRoutedCloud(2)
	after.withoutOVN = true
	edge, _ = after.addRouter("edge", "b 10.2.0.5")
	withSLAAC(edge, 0, "2001:db8::f816:3eff:fe00:2")
	if differences := p.Differences(plan.State{Cloud: after.snapshot()}); len(differences) > 0 {
		t.Errorf("got %v", differences)
	}
}

func TestAPinnedRoutersGatewayIsSetOnAnEmptyRouter(t *testing.T) {
	c := newRoutedCloud(2)
	_, raw := c.addRouter("pinned", "a 10.1.0.5")
	raw.Options = map[string]string{"chassis": "gw1"}
	for line, want := range map[string]string{
		"gateway set-address pinned a 10.1.0.9": "remove gateway a 10.1.0.5; add a 10.1.0.9 as the first gateway",
		"router set pinned --bfd on":            "remove gateway a 10.1.0.5; switch BFD on; add a 10.1.0.5 as the first gateway",
		"router set pinned --snat on":           "switch SNAT on",
	} {
		if got := certainSteps(c.plan(t, line)); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
	if p := c.plan(t, "gateway add pinned b"); namedRisk(p, plan.RiskPinnedRouter) == nil {
		t.Errorf("risks: %v", p.Risks)
	}
}

func TestOnlyCallsOfOneTransactionTakeIfMatch(t *testing.T) {
	c, _, _ := edgeAndPlain()
	var takes []bool
	for _, step := range c.plan(t, "gateway set edge b a --bfd on").Steps[:4] {
		takes = append(takes, step.Call.Conditional())
	}
	if want := []bool{false, false, true, true}; !slices.Equal(takes, want) {
		t.Errorf("remove, set the first, add and switch BFD take it: %v", takes)
	}
}

func TestRequestsAboutOneRouterBecomeOneChange(t *testing.T) {
	c, _, _ := edgeAndPlain()
	p := c.plan(t, "gateway remove edge a", "gateway remove edge b", "gateway add edge c")
	if got := certainSteps(p); got != "remove gateway b 10.2.0.5; turn the first gateway from a 10.1.0.5 into c" {
		t.Errorf("got %s", got)
	}
	if len(p.Undo) != 1 || len(p.Resume) != 1 || p.Outage() != "" {
		t.Errorf("undo %v, resume %v, outage %q", p.Undo, p.Resume, p.Outage())
	}
}

func TestResumingAnAddDoesNotAddTwice(t *testing.T) {
	before, _, _ := edgeAndPlain()
	resume := before.plan(t, "gateway add edge a").Resume
	after := newRoutedCloud(2)
	after.addRouter("edge", "a 10.1.0.5 gw1 gw2", "a 10.1.0.2 gw1 gw2", "b 10.2.0.5 gw2 gw1")
	for state, want := range map[*routedCloud]string{before: "add gateway a", after: ""} {
		p, err := catalog.Make(state.snapshot(), routedAt, resume...)
		if err != nil {
			t.Fatal(err)
		}
		if got := certainSteps(p); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestGatewayEditsRefuseBadInput(t *testing.T) {
	c, _, _ := edgeAndPlain()
	c.addRouter("twins", "a 10.1.0.7", "a 10.1.0.8")
	c.addRouter("bare")
	c.addNetwork("clash", "10.2.128.0/24", true)
	for line, reason := range map[string]string{
		"gateway add edge inside":                           "is not external, and a gateway needs one that is: a, b, c and clash",
		"gateway add edge nowhere":                          `no network matches "nowhere"`,
		"gateway add edge c --address 10.1.0.9":             "10.1.0.9 is outside 10.3.0.0/16 on network c",
		"gateway add edge c --address 10.3.0.9/16":          "is not an IP address",
		"gateway add edge c --address 10.3.0.1":             "is the next hop",
		"gateway add edge c --address 10.3.255.255":         "broadcast",
		"gateway add edge c --subnet 10.1.0.0/16":           "network c: no subnet matches",
		"gateway add edge a --address 10.1.0.6":             "10.1.0.6 is in use by router plain",
		"gateway add edge a --address 10.1.0.5":             "in use by another gateway of router edge",
		"gateway add edge clash":                            "overlaps b",
		"gateway add edge c --bfd maybe":                    `--bfd takes on or off, not "maybe"`,
		"gateway remove edge c":                             `router edge: no gateway matches "c"`,
		"gateway remove twins a":                            `"a" matches 2 gateways`,
		"gateway set-address edge b 10.1.0.9":               "is outside",
		"gateway set edge a=":                               "lacks an address",
		"gateway set plain a a=10.1.0.6":                    "give the new first gateway on a an address",
		"gateway set edge a b --priorities 3=gw1:1":         "must start with a gateway's place",
		"gateway set edge a b --timers 1=10.1.0.1,1":        "PEER,TX,RX,MULTIPLIER",
		"router set edge":                                   "at least one of --ecmp",
		"router set bare --snat on":                         "would have none",
		"router recover edge":                               "nothing to recover",
		"bfd set-timers edge --min-tx 0":                    "from 1 to 4294967",
		"bfd set-timers edge --multiplier 256":              "from 1 to 255",
		"bfd set-timers edge --min-rx 300":                  "router edge has no BFD session",
		"gateway set-priorities --router edge a=gw9:1":      `no chassis matches "gw9"`,
		"gateway set-priorities --router edge a=gw1":        "is not CHASSIS:PRIORITY",
		"gateway set-priorities port-10.1.0.5=gw1:1,gw1:2":  "named twice",
		"gateway set-priorities port-10.1.0.5=gw1:99999999": "from 0 to 32767",
		"gateway set-priorities a=gw1:1":                    "give --router",
		"gateway host edge a":                               "already hosted by gw1",
	} {
		c.refuses(t, line, reason)
	}
}

func TestFloatingIPsAndRoutesInTheWayAreFoundBeforeAnythingIsDeleted(t *testing.T) {
	c, edge, _ := edgeAndPlain()
	edge.FloatingIPs = []api.FloatingIP{{Address: netip.MustParseAddr("10.2.0.99"), Network: "net-b"}}
	for _, line := range []string{"gateway remove edge a", "gateway remove edge b", "gateway set-first edge b", "gateway set edge c b"} {
		c.refuses(t, line, "has 1 floating IP (10.2.0.99)")
	}
	for _, line := range []string{"gateway set-address edge a 10.1.0.9", "gateway set-address edge b 10.2.0.9"} {
		if namedRisk(c.plan(t, line), plan.RiskFloatingIPs) == nil {
			t.Errorf("%s does not warn of the floating IP", line)
		}
	}
	edge.FloatingIPs = nil
	edge.Routes = []api.Route{{Destination: netip.MustParsePrefix("172.16.0.0/12"), NextHop: netip.MustParseAddr("10.1.0.200")}}
	c.refuses(t, "gateway remove edge a", "route to 172.16.0.0/12 via 10.1.0.200")
}

func TestAProjectMemberIsRefusedWhatWouldLoseAnAddressOrSNAT(t *testing.T) {
	c, edge, plain := edgeAndPlain()
	c.identity.Roles, edge.GatewayPorts, plain.GatewayPorts = []text.Name{"member"}, nil, nil
	c.refuses(t, "gateway remove edge a", "keep the address of gateway b 10.2.0.5")
	c.refuses(t, "gateway set edge c b", "keep SNAT off")
	c.refuses(t, "gateway add edge c --address 10.3.0.9", "choose a gateway's subnet or address")
	c.refuses(t, "gateway add plain b --ecmp on", "switch ECMP on")
	for _, line := range []string{"gateway remove edge b", "gateway add edge c --ecmp on --snat off", "gateway set plain b"} {
		for _, step := range c.plan(t, line).Steps {
			if step.Call != nil && strings.Contains(string(step.Call.Body), "enable_") {
				t.Errorf("%s sends what only an admin may: %s", line, step.Call.Body)
			}
		}
	}
}

func TestGatewayPlansNameTheirRisks(t *testing.T) {
	c, edge, _ := edgeAndPlain()
	edge.BFD = true
	c.addRouter("limping", "a 10.1.0.7 gw1", "b 10.2.0.7")
	for _, test := range []struct {
		line   string
		risk   plan.RiskName
		outage text.Name
	}{
		{"gateway remove plain a", plan.RiskLastGateway, "plain"},
		{"gateway remove limping a", plan.RiskLastWorkingGateway, "limping"},
		{"router set plain --snat off", plan.RiskSNATOff, "plain"},
		{"gateway remove edge a", plan.RiskGatewayAway, ""},
		{"gateway add edge c", plan.RiskBFDRestarts, ""},
		{"router set plain --bfd on", plan.RiskBFDUnanswered, ""},
		{"router set edge --bfd off", plan.RiskECMPWithoutBFD, ""},
		{"gateway add plain b", plan.RiskSNATSeveral, ""},
		{"gateway set-address plain a 10.1.0.9", plan.RiskAddressChanges, ""},
	} {
		if p := c.plan(t, test.line); namedRisk(p, test.risk) == nil || p.Outage() != test.outage {
			t.Errorf("%s: want %s and outage %q, got %v", test.line, test.risk, test.outage, p.Risks)
		}
	}
	if p := c.plan(t, "gateway add plain b"); !strings.Contains(strings.Join(p.Notes, " "), "b gets no route") {
		t.Errorf("nothing says that the gateway gets no route: %v", p.Notes)
	}
}

func TestASecondGatewayWarnsOfLoadBalancersBeforeOVN2503(t *testing.T) {
	for release, warns := range map[string]bool{"24.09.1-20.37.0-77.8": true, "25.03.0-20.41.0-79.8": false} {
		c := newRoutedCloud(2)
		_, raw := c.addRouter("plain", "a 10.1.0.6 gw1")
		global, balancer := c.meta(), c.meta()
		putRow(&c.north.Global, global, &row.Global{Meta: global, Options: map[string]string{"northd_internal_version": release}})
		putRow(&c.north.LoadBalancers, balancer, &row.LoadBalancer{Meta: balancer, Name: "shop",
			ExternalIDs: map[string]string{"neutron:vip": "192.168.0.9"}})
		raw.LoadBalancers = []row.UUID{balancer.UUID}
		if p := c.plan(t, "gateway add plain b"); (namedRisk(p, plan.RiskBalancerGateways) != nil) != warns {
			t.Errorf("OVN %s: %v", release, p.Risks)
		}
	}
}

func TestWithoutOVNTheCureIsRunUnasked(t *testing.T) {
	c, _, _ := edgeAndPlain()
	c.withoutOVN = true
	p := c.plan(t, "router set edge --ecmp off")
	if got := certainSteps(p); !strings.HasPrefix(got, "switch ECMP off; switch BFD on for a moment") {
		t.Errorf("got %s", got)
	}
	if !strings.Contains(strings.Join(p.Notes, " "), "cannot verify") {
		t.Errorf("the notes do not say so: %v", p.Notes)
	}
	if got := certainSteps(c.plan(t, "gateway add edge c")); got != "add gateway c" {
		t.Errorf("OVN always hears of a new gateway, yet the steps are: %s", got)
	}
}

func TestARouterThatWasReadEarlierIsReadAgain(t *testing.T) {
	c, _, _ := edgeAndPlain()
	_, err := catalog.Make(c.snapshot(), routedAt.Add(time.Second), typedRouterEdit("gateway remove edge b"))
	var unread *plan.Unread
	if !errors.As(err, &unread) || !slices.ContainsFunc(unread.Objects, func(ref cloud.Ref) bool { return ref.ID == "id-edge" }) {
		t.Errorf("got %v", err)
	}
}

func TestCleanTakesOnlyWhatBothSidesHaveDisowned(t *testing.T) {
	c, edge, _ := edgeAndPlain()
	for id, port := range c.north.SwitchPorts {
		if port.Name == "port-10.2.0.5" {
			delete(c.north.SwitchPorts, id)
		}
	}
	if p := c.plan(t, "router clean edge"); !p.Empty() {
		t.Fatalf("Neutron still has the port, yet the plan removes %v", p.Changes)
	}
	edge.Gateways, edge.GatewayPorts = edge.Gateways[:1], edge.GatewayPorts[:1]
	rule := c.meta()
	putRow(&c.north.QoS, rule,
		&row.QoS{Meta: rule, Match: `inport == "port-10.2.0.5"`, ExternalIDs: map[string]string{"neutron:router_id": "id-edge"}})
	for _, network := range c.north.Switches {
		if network.Name == "neutron-net-b" {
			network.QoS = []row.UUID{rule.UUID}
		}
	}
	writes, err := c.plan(t, "router clean edge").Steps[0].Writes(plan.State{Cloud: c.snapshot()})
	if err != nil || len(writes) != 2 {
		t.Fatalf("got %v, %v", writes, err)
	}
	rows, qos := writes[0].(row.RemoveLeftovers), writes[1].(row.RemoveLeftovers)
	if len(rows.Ports) != 1 || c.north.RouterPorts[rows.Ports[0]].Name != "lrp-port-10.2.0.5" ||
		!slices.Equal(rows.AbsentPeers, []string{"port-10.2.0.5"}) ||
		len(rows.Routes) != 1 || c.north.Routes[rows.Routes[0]].NextHop != "10.2.0.1" || !slices.Equal(qos.QoS,
		[]row.UUID{rule.UUID}) {
		t.Errorf("got %+v and %+v", rows, qos)
	}
	qos.Switch.QoS = nil
	session, route := c.meta(), c.meta()
	putRow(&c.north.BFDs, session, &row.BFD{Meta: session, Port: "lrp-port-10.2.0.5", Peer: "10.2.0.7"})
	putRow(&c.north.Routes, route, &row.Route{Meta: route, Prefix: "172.16.0.0/12", NextHop: "10.2.0.7", BFD: session.UUID})
	rows.Router.Routes = append(rows.Router.Routes, route.UUID)
	c.refuses(t, "router clean edge", "has to stay while a route or policy")
	if p := c.plan(t, "router clean plain"); !p.Empty() {
		t.Errorf("another router's leftovers are taken: %v", p.Changes)
	}
}
