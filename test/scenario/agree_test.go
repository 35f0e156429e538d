package scenario_test

import (
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

// A trace loads only its neighbourhood and lists no router, so it must find the records by itself.
func TestATraceKnowsTheNATThatNeutronAsksFor(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Apply(words("gateway add tenant ext-a")...)
	floating, err := c.Demo.AddFloatingIPTo(c.Named(scenario.Neutron, "ports", "web3").ID, "ext-a")
	if err != nil {
		t.Fatal(err)
	}
	target := floating.String() + ":8080"
	c.Want(0, words("trace 203.0.113.9 "+target))
	c.Want(0, words("trace client 203.0.113.9:443"))

	c.WriteNorth(`{"op": "update", "table": "Logical_Router", "row": {"nat": ["set", []]},
		"where": [["external_ids", "includes", ["map", [["neutron:router_name", "tenant"]]]]]}`)
	reassociate := "Remedy: openstack floating ip unset --port " + floating.String() + " && openstack floating ip set"
	for _, ends := range []string{"203.0.113.9 " + target, "--via ext-a 203.0.113.9 " + target, "203.0.113.9 web3:8080", "--via dmz 10.0.1.77 " + target} {
		c.Want(2, words("trace "+ends), "DROPPED", "Finding floating-ip-missing-in-ovn", reassociate)
	}
	c.Want(2, words("trace client 203.0.113.9:443 -o json"), `"reason": "snat-missing"`, `"code": "snat-differs"`, `"command": "ovnsight router resync tenant"`)
	c.Want(2, words("check"), "as a result, tenant: servers on app cannot reach the outside", reassociate)

	c.Apply(words("router resync tenant --accept outage-between-steps")...)
	c.Want(0, words("trace client 203.0.113.9:443"))
}
