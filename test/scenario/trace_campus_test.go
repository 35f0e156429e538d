//go:build lab

package scenario_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"ovnsight/test/repo"
	"ovnsight/test/scenario"
)

// campus makes networks, machines and load balancers in the lab, and removes them when the test ends.
type campus struct {
	*scenario.Cloud
	t     *testing.T
	guest string
}

func newCampus(t *testing.T, c *scenario.Cloud) campus {
	guest, err := os.ReadFile(repo.Path("test", "lab", "guest.py"))
	if err != nil {
		t.Fatal(err)
	}
	return campus{c, t, string(guest)}
}

type made struct {
	ID       string
	MAC      string `json:"mac_address"`
	VIPPort  string `json:"vip_port_id"`
	Floating string `json:"floating_ip_address"`
}

// create posts an object's fields. The collection's name gives the key: "security-groups" takes a "security_group".
func (s campus) create(service scenario.Service, collection, fields string, values ...any) made {
	s.t.Helper()
	key := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(collection, "lbaas/"), "s"), "-", "_")
	var answer map[string]made
	if err := json.Unmarshal(s.Call(service, http.MethodPost, collection, fmt.Sprintf(`{%q: {%s}}`, key, fmt.Sprintf(fields, values...))), &answer); err != nil {
		s.t.Fatal(err)
	}
	return answer[key]
}

// own is create for a Neutron object that nothing else takes with it.
func (s campus) own(collection, fields string, values ...any) made {
	s.t.Helper()
	object := s.create(scenario.Neutron, collection, fields, values...)
	s.t.Cleanup(func() { s.Call(scenario.Neutron, http.MethodDelete, collection+"/"+object.ID, "") })
	return object
}

// lan is a network with the subnets 10.77.N.0/24 and fd77:N::/64.
type lan struct {
	id, four, six string
	number        int
}

func (s campus) lan(number int, router made) lan {
	n := lan{id: s.own("networks", `"name": "trace-%d"`, number).ID, number: number}
	const subnet = `"network_id": %q, "enable_dhcp": false, "ip_version": %d, "cidr": %q, "gateway_ip": %q`
	n.four = s.create(scenario.Neutron, "subnets", subnet, n.id, 4, n.v4(0)+"/24", n.v4(1)).ID
	n.six = s.create(scenario.Neutron, "subnets", subnet, n.id, 6, n.v6(0)+"/64", n.v6(1)).ID
	for _, id := range []string{n.four, n.six} {
		body := fmt.Sprintf(`{"subnet_id": %q}`, id)
		s.Call(scenario.Neutron, http.MethodPut, "routers/"+router.ID+"/add_router_interface", body)
		s.t.Cleanup(func() {
			s.Call(scenario.Neutron, http.MethodPut, "routers/"+router.ID+"/remove_router_interface", body)
		})
	}
	return n
}

func (n lan) v4(host int) string { return fmt.Sprintf("10.77.%d.%d", n.number, host) }
func (n lan) v6(host int) string { return fmt.Sprintf("fd77:%d::%d", n.number, host) }

// group makes a security group from rules' fields. It lets everything out, unless a rule is about egress.
func (s campus) group(name string, stateful bool, rules ...string) string {
	id := s.own("security-groups", `"name": "trace-%s", "stateful": %t`, name, stateful).ID
	if strings.Contains(strings.Join(rules, ""), "egress") {
		for _, rule := range s.List(scenario.Neutron, "security-group-rules?security_group_id="+id) {
			s.Call(scenario.Neutron, http.MethodDelete, "security-group-rules/"+rule.ID, "")
		}
	}
	for i, rule := range rules {
		rules[i] = fmt.Sprintf(`{"security_group_id": %q, %s}`, id, rule)
	}
	if len(rules) > 0 {
		s.Call(scenario.Neutron, http.MethodPost, "security-group-rules", `{"security_group_rules": [`+strings.Join(rules, ",")+`]}`)
	}
	return id
}

// machine binds a namespace to a new port.
func (s campus) machine(name string, n lan, host int, group string) made {
	port := s.own("ports", `"name": %q, "network_id": %q, "security_groups": [%q], "fixed_ips": [{"ip_address": %q}, {"ip_address": %q}]`,
		name, n.id, group, n.v4(host), n.v6(host))
	s.t.Cleanup(func() {
		s.Lab("run", "sh", "-c", fmt.Sprintf("OVS_RUNDIR=/run/gw1 ovs-vsctl --if-exists del-port %s; ip -n gw1 link del %[1]s; ip netns del %[1]s", name))
	})
	s.Lab("run", "sh", "-ec", fmt.Sprintf(`ip netns add %s
		ip -n gw1 link add %[1]s up type veth peer name eth0 netns %[1]s
		ip -n %[1]s link set eth0 address %[2]s mtu 1400 up
		ip -n %[1]s addr add %[3]s/24 dev eth0; ip -n %[1]s route add default via %[4]s
		ip -n %[1]s addr add %[5]s/64 dev eth0 nodad; ip -n %[1]s route add default via %[6]s
		ip netns exec %[1]s ethtool -K eth0 tx off
		OVS_RUNDIR=/run/gw1 ovs-vsctl add-port br-int %[1]s -- set Interface %[1]s external_ids:iface-id=%[7]s`,
		name, port.MAC, n.v4(host), n.v4(1), n.v6(host), n.v6(1), port.ID))
	return port
}

func (s campus) serve(machine string, ports ...string) {
	server := scenario.LabCommand(append([]string{"run", "ip", "netns", "exec", machine, "python3", "-c", s.guest, "serve"}, ports...)...)
	server.Stderr = os.Stderr
	input, _ := server.StdinPipe()
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		input.Close()
		_ = server.Wait()
	})
	if !bufio.NewScanner(output).Scan() {
		s.t.Fatalf("%s does not serve", machine)
	}
}

// listener describes a listener with its pool, whose members are each "SUBNET ADDRESS".
func listener(protocol string, port, memberPort int, members ...string) string {
	for i, member := range members {
		subnet, address, _ := strings.Cut(member, " ")
		members[i] = fmt.Sprintf(`{"subnet_id": %q, "address": %q, "protocol_port": %d}`, subnet, address, memberPort)
	}
	return fmt.Sprintf(`{"protocol": %q, "protocol_port": %d, "default_pool": {"name": "trace-%[2]d", "protocol": %[1]q, "lb_algorithm": "SOURCE_IP_PORT", "members": [%[3]s]}}`,
		protocol, port, strings.Join(members, ","))
}

func (s campus) balancer(name, subnet, vip string, listeners ...string) made {
	lb := s.create(scenario.Octavia, "lbaas/loadbalancers", `"name": %q, "vip_subnet_id": %q, "vip_address": %q, "listeners": [%s]`,
		name, subnet, vip, strings.Join(listeners, ","))
	s.t.Cleanup(func() {
		s.settle(lb)
		s.Call(scenario.Octavia, http.MethodDelete, "lbaas/loadbalancers/"+lb.ID+"?cascade=true", "")
		s.Await(name+" to go", func() bool { return len(s.List(scenario.Octavia, "lbaas/loadbalancers?name="+name)) == 0 })
	})
	return lb
}

// settle waits for a load balancer, and keeps its VIP's port from answering ARP, as it does on some releases.
func (s campus) settle(lb made) {
	s.Await("the load balancer to settle", func() bool {
		return !strings.Contains(string(s.Call(scenario.Octavia, http.MethodGet, "lbaas/loadbalancers/"+lb.ID+"/status", "")), "PENDING")
	})
	s.Call(scenario.Neutron, http.MethodPut, "ports/"+lb.VIPPort, `{"port": {"device_owner": ""}}`)
}
