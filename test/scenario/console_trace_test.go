package scenario_test

import (
	"fmt"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

func TestByKeysATraceTurnsGreenWhenTheRuleIsAdded(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Call(scenario.Neutron, "POST", "security-groups", `{"security_group": {"name": "strict"}}`)
	strict := c.Named(scenario.Neutron, "security-groups", "strict").ID
	c.Call(scenario.Neutron, "PUT", "ports/"+c.Named(scenario.Neutron, "ports", "web2").ID, fmt.Sprintf(`{"port": {"security_groups": [%q]}}`, strict))
	term := openConsole(t, c)
	term.goTo("10.0.0.12:8443", "Load balancers › shop")
	term.Keys("w")
	term.Await("PARTIAL: dropped on 1 of 2 ways", "openstack security group rule create")
	term.AwaitLine("▸", "✖ dropped at web2")

	term.Keys("enter")
	term.Await("Port › web2", "Group strict", "out: all IPv4 to anywhere", "member web2 10.0.0.12:8443")
	term.Keys("esc")
	term.Await("PARTIAL")
	c.Call(scenario.Neutron, "POST", "security-group-rules", fmt.Sprintf(`{"security_group_rule": {"security_group_id": %q,
		"direction": "ingress", "ethertype": "IPv4", "protocol": "tcp", "port_range_min": 8443, "port_range_max": 8443}}`, strict))
	term.Await("DELIVERED")

	term.Type("eweb3\tweb2\t23\r")
	term.Await("web3 (10.0.0.13) to web2 (10.0.0.12), TCP 23", "DROPPED")
	term.Keys("x")
	term.Await("web2 (10.0.0.12) to web3 (10.0.0.13), TCP 23", "DELIVERED")
	term.Type("e\t\t70000\r")
	term.Await(`the port "70000" in "HOST:70000" is out of range`)
}
