//go:build lab

package scenario_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"testing"

	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/trace"
	"ovnsight/test/scenario"
)

// flow is a connection from a machine, with what both it and its trace must do.
type flow struct {
	to   string
	want reach.Verdict
}

const (
	delivered = reach.Delivered
	partial   = reach.Partial
	dropped   = reach.Dropped
)

const internet = "203.0.113.1"

func rule(direction, protocol string, port int, more string) string {
	fields := fmt.Sprintf(`"direction": %q, "protocol": %q`, direction, protocol)
	if port != 0 {
		fields += fmt.Sprintf(`, "port_range_min": %d, "port_range_max": %[1]d`, port)
	}
	return strings.TrimSuffix(fields+", "+more, ", ")
}

func remote(prefix string) string { return fmt.Sprintf(`"remote_ip_prefix": %q`, prefix) }

func TestTracesAgreeWithRealConnections(t *testing.T) {
	s := newCampus(t, scenario.Open(t, scenario.Routers))
	s.Need(scenario.Multihoming) // and the releases without it have an Open vSwitch that aborts under this traffic
	extA := s.Named(scenario.Neutron, "networks", "ext-a").ID
	snat := s.own("routers", `"name": "trace-snat", "external_gateway_info": {"network_id": %q}`, extA)
	one, two := s.lan(1, snat), s.lan(2, snat)

	const six = `"ethertype": "IPv6"`
	clients := s.group("clients", true)
	s.machine("ann", one, 5, clients)
	s.machine("bob", two, 5, clients)
	web := s.machine("web", one, 11, s.group("web", true,
		rule("ingress", "tcp", 8080, ""), rule("ingress", "udp", 8080, remote("10.77.1.0/24")), rule("ingress", "icmp", 0, fmt.Sprintf(`"remote_group_id": %q`, clients)),
		rule("ingress", "tcp", 8080, six), rule("ingress", "ipv6-icmp", 0, six+", "+remote("fd77:1::/64"))))
	s.machine("db", two, 12, s.group("db", true, rule("ingress", "tcp", 8080, remote("10.77.2.0/24")), rule("ingress", "tcp", 8081, remote("10.77.1.100/32"))))
	s.machine("tied", one, 6, s.group("tied", true, rule("egress", "tcp", 80, ""), rule("egress", "udp", 53, ""), rule("egress", "udp", 8080, "")))
	s.machine("less", one, 13, s.group("less", false, `"direction": "ingress", "protocol": "tcp"`))
	s.machine("mute", one, 14, s.group("mute", false, rule("ingress", "tcp", 8080, ""), rule("egress", "tcp", 8080, "")))

	lb := s.balancer("trace-four", one.four, one.v4(100),
		listener("TCP", 80, 8080, one.four+" "+one.v4(11), two.four+" "+two.v4(12)), listener("TCP", 81, 8081, two.four+" "+two.v4(12)),
		listener("TCP", 82, 8080, one.four+" "+one.v4(13)), listener("UDP", 53, 8080, one.four+" "+one.v4(11)))
	lb6 := s.balancer("trace-six", one.six, one.v6(100), listener("TCP", 80, 8080, one.six+" "+one.v6(11)))
	for _, machine := range []string{"web", "db", "less", "mute", "isp-a", "isp-b"} {
		s.serve(machine, "8080", "8081")
	}
	s.settle(lb)
	s.settle(lb6)
	webIP, lbIP := s.float(extA, web.ID, one.v4(11)), s.float(extA, lb.VIPPort, one.v4(100))
	farIP := s.behindTwoGateways(extA, s.Named(scenario.Neutron, "networks", "ext-b").ID)

	// A stateless client passes its switch's row by. The router's serves it only if the gateway is on another chassis.
	byGateway := partial
	if strings.Contains(s.Want(0, words("trace ann 192.0.2.1")).Out, "gateway of trace-snat on ext-a  chassis gw1") {
		byGateway = dropped
	}
	flows := map[string][]flow{
		"ann": {
			{"10.77.1.11:8080", delivered}, {"10.77.1.11:8081", dropped}, {"10.77.1.11:8080/udp", delivered}, {"10.77.1.11", delivered},
			{"10.77.2.12:8080", dropped}, {"10.77.2.1", delivered}, {"10.77.1.99:8080", dropped},
			{"[fd77:1::11]:8080", delivered}, {"[fd77:1::11]:8080/udp", dropped}, {"fd77:1::11", delivered}, {"[fd77:2::12]:8080", dropped},
			{"10.77.1.100:80", partial}, {"10.77.1.100:81", dropped}, {"10.77.1.100:82", delivered}, {"10.77.1.100:83", dropped},
			{"10.77.1.100:53/udp", delivered}, {"10.77.1.100", dropped}, {"[fd77:1::100]:80", delivered},
			{"10.77.1.13:8080", delivered}, {"10.77.1.14:8080", dropped},
			{webIP + ":8080", delivered}, {lbIP + ":80", partial}, {"203.0.113.1:8080", delivered}, {"192.0.2.1:8080/udp", delivered}, {"203.0.113.1", delivered},
		},
		"bob": {
			{"10.77.1.100:80", delivered}, {"10.77.1.100:53/udp", dropped}, {"10.77.1.11", delivered},
			{"[fd77:1::11]:8080", delivered}, {"fd77:1::11", dropped}, {"[fd77:1::100]:80", delivered},
		},
		"db":    {{"10.77.1.100:81", delivered}, {"10.77.1.100:80", partial}, {"10.77.1.11", dropped}},
		"web":   {{"[fd77:1::100]:80", delivered}, {"203.0.113.1:8080", delivered}},
		"tied":  {{"10.77.1.100:80", dropped}, {"10.77.1.100:53/udp", delivered}, {"10.77.1.11:8080", dropped}},
		"less":  {{"10.77.1.11:8080", delivered}, {"10.77.1.11:8080/udp", dropped}, {"10.77.1.100:82", dropped}, {lbIP + ":80", byGateway}},
		"isp-a": {{webIP + ":8080", delivered}, {webIP + ":8081", dropped}, {webIP, dropped}, {lbIP + ":80", partial}, {lbIP + ":83", dropped}, {farIP + ":8080", partial}},
		"far":   {{"203.0.113.1:8080", delivered}, {"198.51.100.1:8080/udp", delivered}, {"198.51.100.1", delivered}},
	}
	s.wantFlows(flows)
}

// float gives a port a floating IP. The upstream calls it from its address on the internet, so that the reply takes a default route.
func (s campus) float(network, port, fixed string) string {
	address := s.own("floatingips", `"floating_network_id": %q, "port_id": %q, "fixed_ip_address": %q`, network, port, fixed).Floating
	s.Lab("run", "ip", "-n", "isp-a", "route", "replace", address, "dev", "uplink", "src", internet)
	s.t.Cleanup(func() { s.Lab("run", "ip", "-n", "isp-a", "route", "del", address) })
	return address
}

// behindTwoGateways makes the machine far behind a router with ECMP and no SNAT, and returns its floating IP.
func (s campus) behindTwoGateways(extA, extB string) string {
	router := s.own("routers", `"name": "trace-ecmp", "enable_default_route_ecmp": true`)
	s.Call(scenario.Neutron, http.MethodPut, "routers/"+router.ID+"/add_external_gateways",
		fmt.Sprintf(`{"router": {"external_gateways": [{"network_id": %q, "enable_snat": false}, {"network_id": %q, "enable_snat": false}]}}`, extA, extB))
	three := s.lan(3, router)
	s.routeBack(router, three)
	far := s.machine("far", three, 5, s.group("far", true, rule("ingress", "tcp", 8080, "")))
	s.serve("far", "8080")
	return s.float(extA, far.ID, three.v4(5))
}

// routeBack gives each upstream a route to a subnet that its router does not translate.
func (s campus) routeBack(router made, n lan) {
	for _, port := range s.List(scenario.Neutron, "ports?device_owner=network:router_gateway&device_id="+router.ID) {
		address, upstream := port.FixedIPs[0].Address, "isp-b"
		if strings.HasPrefix(address, "192.0.2.") {
			upstream = "isp-a"
		}
		s.Lab("run", "ip", "-n", upstream, "route", "replace", n.v4(0)+"/24", "via", address)
		s.t.Cleanup(func() { s.Lab("run", "ip", "-n", upstream, "route", "del", n.v4(0)+"/24") })
	}
}

// wantFlows waits until real connections do what is wanted, since ovn-controller lags behind the APIs, and then traces them.
func (s campus) wantFlows(flows map[string][]flow) {
	s.Await("real connections to do as expected", func() bool {
		var wrong []string
		var group sync.WaitGroup
		var lock sync.Mutex
		for machine, list := range flows {
			group.Go(func() {
				differences := s.connect(machine, list)
				lock.Lock()
				defer lock.Unlock()
				wrong = append(wrong, differences...)
			})
		}
		group.Wait()
		s.t.Logf("%d differ: %q", len(wrong), wrong)
		return len(wrong) == 0
	})
	delete(s.Env, "OS_AUTH_URL") // a login for each trace would add nothing
	for machine, list := range flows {
		from := []string{"trace", machine}
		if machine == "isp-a" {
			from = []string{"trace", "--via", "ext-a", internet}
		}
		for _, f := range list {
			result := s.Run(append(from, f.to, "-o", "json")...)
			var traced struct {
				Verdict reach.Verdict
				Summary string
			}
			if err := json.Unmarshal([]byte(result.Out), &traced); err != nil || traced.Verdict != f.want {
				s.t.Errorf("%s to %s is %s, and its trace says %s: %s%s", machine, f.to, f.want, traced.Verdict, traced.Summary, result.Err)
			}
		}
	}
}

// connect tries each flow, and lists those that differ from what is wanted.
func (s campus) connect(machine string, flows []flow) (wrong []string) {
	const tries = 8
	args := []string{"run", "ip", "netns", "exec", machine, "python3", "-c", s.guest, "try", strconv.Itoa(tries)}
	for _, f := range flows {
		target, _ := trace.ParseTarget(f.to)
		args = append(args, fmt.Sprintf("%s,%d,%s", netip.MustParseAddr(strings.Trim(target.Host, "[]")), target.Port, target.Protocol))
	}
	output, err := scenario.LabCommand(args...).CombinedOutput()
	counts := strings.Fields(string(output))
	if err != nil || len(counts) != len(flows) {
		return []string{fmt.Sprintf("%s: %v\n%s", machine, err, output)}
	}
	for i, f := range flows {
		got, whole := map[string]reach.Verdict{"0": dropped, strconv.Itoa(tries): delivered}[counts[i]]
		if !whole {
			got = partial
		}
		if got != f.want {
			wrong = append(wrong, fmt.Sprintf("%s to %s: %s of %d, want %s", machine, f.to, counts[i], tries, f.want))
		}
	}
	return wrong
}
