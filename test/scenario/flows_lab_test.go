//go:build lab

package scenario_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"ovnsight/test/scenario"
)

func TestTracesFollowTheHostsFlows(t *testing.T) {
	s := newCampus(t, labOnly(t, scenario.Everything))
	extA, tenant := s.Named(scenario.Neutron, "networks", "ext-a").ID, "routers/"+s.Named(scenario.Neutron, "routers", "tenant").ID
	s.Call(scenario.Neutron, http.MethodPut, tenant, fmt.Sprintf(`{"router": {"external_gateway_info": {"network_id": %q}}}`, extA))
	t.Cleanup(func() { s.Call(scenario.Neutron, http.MethodPut, tenant, `{"router": {"external_gateway_info": {}}}`) })
	floating := s.float(extA, s.Named(scenario.Neutron, "ports", "web2").ID, "10.0.0.12") + ":8080"
	edge, found := borrowRouter(t, s.Cloud, "edge")
	edge.want(found) // it gives the upstream routers their routes back
	s.Move("web2", "cmp1")
	ssh := hostWays(s.Cloud)["ssh"]
	trace := func(code int, ends string, texts ...string) {
		t.Helper()
		t.Log(s.Want(code, append(words("trace "+ends), ssh...), texts...).Out)
	}
	const web2 = "10.0.0.12:8080"
	for _, path := range []struct{ machine, to, from string }{
		{"client", "10.0.0.11:8080", "client"}, {"client", web2, "client"},
		{"isp-a", floating, internet + " --via ext-a"}, {"web2", internet + ":80", "web2"}, {"client", internet + ":80", "client"}, {"office", internet + ":80", "office"},
	} {
		s.Await(path.machine+" to reach "+path.to, func() bool { return answers(path.machine, path.to) })
		trace(0, path.from+" "+path.to, "The hosts' flows agree.")
	}
	s.Await("shop to answer", func() bool { return answers("client", "10.0.0.100:80") })
	if strings.Contains(s.Lab("run", "ovn-sbctl", "lflow-list"), "ct_proto()") {
		trace(0, "client 10.0.0.100:80", "which only a real connection has", "The hosts' flows could not confirm it.")
	} else {
		trace(0, "client 10.0.0.100:80", "The hosts' flows agree.")
	}
	trace(0, "client web2", "The hosts' flows agree.")
	trace(0, "client 192.0.2.250:80", "goes to ovn-controller first", "The hosts' flows could not confirm it.")

	mend := s.Break("flows", "cmp1")
	if answers("client", web2) {
		t.Error("web2 answers without flows")
	}
	trace(2, "client "+web2, "out by the tunnel to cmp1", "flows on cmp1  in by the tunnel from gw1, dropped in table 0 of br-int")
	mend()
	s.Await("web2 to answer", func() bool { return answers("client", web2) })

	const foreign = "table=0,priority=65000,tcp,nw_dst=10.0.0.12,tcp_dst=8080"
	ofctl := func(line string) { s.Lab(words("on cmp1 ovs-ofctl -O OpenFlow15 " + line)...) }
	t.Cleanup(func() { ofctl("--strict del-flows br-int " + foreign) })
	ofctl("add-flow br-int " + foreign + ",actions=drop")
	if answers("isp-a", floating) || !answers("client", "10.0.0.12:8443") {
		t.Error("the flow does not drop just one port")
	}
	trace(2, internet+" --via ext-a "+floating, `differ from the databases at "let in to web2"`, "priority 65000", "Restart ovn-controller on cmp1")
	trace(0, "client 10.0.0.12:8443", "The hosts' flows agree.")
}

func TestAnEvacuationOntoADeadUplinkIsRefused(t *testing.T) {
	c := labOnly(t, scenario.Everything)
	edge, found := borrowRouter(t, c, "edge")
	plain, single := borrowRouter(t, c, "plain")
	edge.want(found)
	active := edge.hosts()[found.gateways[0]]
	standby := map[string]string{"gw1": "gw2", "gw2": "gw1"}[active]
	run := func(code int, line string, texts ...string) {
		t.Helper()
		t.Log(c.Want(code, append(words(line), hostWays(c)["ssh"]...), texts...).All())
	}
	pings := func() bool {
		return scenario.LabCommand(words("run ip netns exec isp-a ping -c 1 -W 1 "+single.gateways[0])...).Run() == nil
	}
	run(0, "chassis probe", "The peers answer on")
	run(1, "chassis probe --read-only", "no probe is sent")
	// plain has no BFD, so only the probe keeps this from being unverified.
	if plain.hosts()[single.gateways[0]] == standby {
		run(0, "gateway activate plain ext-a --yes "+active, "answers a probe")
	}

	mend := c.Break("wiring", standby, "a")
	// A bridge counts in whole seconds, so to a probe the peer's last frames would still look like an answer.
	uplink := strings.TrimSpace(c.Lab("on", standby, "ovs-vsctl", "get", "Interface", "eth-a", "ofport"))
	justHeard := regexp.MustCompile(`(?m)^ *` + uplink + ` .* [01]$`)
	c.Await("the uplink to fall silent", func() bool { return !justHeard.MatchString(c.Lab("on", standby, "ovs-appctl", "fdb/show", "br-a")) })
	lists, stop := fmt.Sprint(edge.priorities(), plain.priorities()), c.TenantTraffic()
	run(1, "chassis evacuate --yes "+active, "chassis-uplink-dead", "does not answer a probe")
	if failed, sent := stop(); failed > 0 || lists != fmt.Sprint(edge.priorities(), plain.priorities()) || !pings() {
		t.Errorf("%d of %d requests were lost, or a list was written", failed, sent)
	}

	run(0, "gateway activate plain ext-a --yes --read-only --dry-run "+standby, "move-unproven")
	c.Apply(words("gateway activate plain ext-a " + standby)...)
	c.Await("plain to be lost", func() bool { return !pings() })
	wantFromHosts(t, c, "chassis-uplink-down: the uplink of "+standby+" to ext-a leads nowhere")
	mend()
	if result := c.Apply(append(words("gateway activate plain ext-a "+active), hostWays(c)["ssh"]...)...); strings.Contains(result.All(), "unverified") {
		t.Error(result.All())
	}
	c.Await("plain to be back", pings)
}
