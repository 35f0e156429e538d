package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"ovnsight/cmd"
	"ovnsight/test/ovsdbtest"
)

// sharedCloud is the case interconnect, with another system's router and BFD sessions added.
type sharedCloud struct {
	t      *testing.T
	nb, sb *ovsdbtest.Server
}

func newSharedCloud(t *testing.T) sharedCloud {
	nb, sb := ovsdbtest.Case(t, "interconnect")
	nb.Transact(t, `
		{"op": "insert", "table": "Gateway_Chassis", "uuid-name": "a", "row": {"name": "bgp-gw1", "chassis_name": "gw1", "priority": 20}},
		{"op": "insert", "table": "Gateway_Chassis", "uuid-name": "b", "row": {"name": "bgp-gw2", "chassis_name": "gw2", "priority": 20}},
		{"op": "insert", "table": "Logical_Router_Port", "uuid-name": "port", "row": {"name": "lrp-bgp", "mac": "aa:aa:aa:aa:aa:02",
			"networks": "169.254.7.1/24", "gateway_chassis": ["set", [["named-uuid", "a"], ["named-uuid", "b"]]]}},
		{"op": "insert", "table": "Logical_Router", "row": {"name": "bgp-main", "ports": ["named-uuid", "port"]}},
		{"op": "insert", "table": "Load_Balancer", "row": {"name": "kube-dns", "ip_port_mappings": ["map", [["10.7.0.1", "pod:10.7.0.2"]]]}},
		{"op": "insert", "table": "BFD", "row": {"logical_port": "lrp-bgp", "dst_ip": "169.254.7.2", "status": "admin_down"}},
		{"op": "insert", "table": "BFD", "row": {"logical_port": "lrp-edge-ts1", "dst_ip": "169.254.100.2", "status": "admin_down"}},
		{"op": "insert", "table": "BFD", "row": {"logical_port": "lrp-edge-ts2", "dst_ip": "169.254.101.2", "status": "admin_down"}}`)
	return sharedCloud{t, nb, sb}
}

func (c sharedCloud) run(line string) (exit int, output string) {
	variables := map[string]string{"HOME": c.t.TempDir(), "OVN_RUNDIR": c.t.TempDir()}
	var out strings.Builder
	args := append(strings.Fields(line), "--nb", c.nb.Remote(), "--sb", c.sb.Remote())
	exit = cmd.Run(c.t.Context(), args, nil, &out, &out, func(name string) string { return variables[name] })
	return exit, out.String()
}

// edit does not wait for OVN to follow: no northd or chassis runs here.
func (c sharedCloud) edit(line string, phrases ...string) {
	c.t.Helper()
	_, output := c.run(line + " --yes --patience 200ms")
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), phrase) {
			c.t.Errorf("%s does not say %q:\n%s", line, phrase, output)
		}
	}
}

func (c sharedCloud) rows(table, column string, values ...string) (rows string) {
	for _, value := range values {
		rows += c.nb.Transact(c.t, fmt.Sprintf(`{"op": "select", "table": %q, "where": [[%q, "==", %q]], "columns": ["_version"]}`, table, column, value))
	}
	return rows
}

func (c sharedCloud) foreignRows() string {
	return c.rows("Logical_Router_Port", "name", "lrp-edge-ts1", "lrp-bgp") + c.rows("Load_Balancer", "name", "kube-dns") +
		c.rows("Gateway_Chassis", "name", "lrp-edge-ts1-gw1", "lrp-edge-ts1-gw2", "bgp-gw1", "bgp-gw2") +
		c.rows("BFD", "logical_port", "lrp-bgp", "lrp-edge-ts1", "lrp-edge-ts2") + c.rows("Logical_Router_Static_Route", "ip_prefix", "10.9.0.0/24")
}

func TestASweepLeavesForeignRowsAndNamesThem(t *testing.T) {
	const left = "Left alone, as not OpenStack's:"
	for line, phrases := range map[string][]string{
		"router clean edge":                {left, "lrp-edge-ts1"},
		"router clean bgp-main":            {left, "router bgp-main"},
		"bfd clean":                        {left, "lrp-edge-ts2"},
		"bfd set-timers edge --min-tx 300": {left, "169.254.100.2", "2 to change"},
		"repair":                           {left, "kube-dns"},
		"chassis evacuate gw1":             {left, "lrp-edge-ts1", "router bgp-main", "moves to gw2", "[not-openstack-stays]"},
		"chassis rebalance":                {left, "lrp-edge-ts1", "router bgp-main"},
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			c := newSharedCloud(t)
			before := c.foreignRows()
			c.edit(line, phrases...)
			if after := c.foreignRows(); after != before || strings.Count(before, "_version") != 11 {
				t.Errorf("the foreign rows were\n%s\nand are\n%s", before, after)
			}
		})
	}
}

func TestAnEditThatNamesAForeignPortWorksWithARisk(t *testing.T) {
	for _, line := range []string{
		"gateway activate edge lrp-edge-ts1 gw2",
		"gateway set-priorities --router edge 169.254.100.1=gw2:2,gw1:1",
		"gateway host bgp-main lrp-bgp",
		"bfd set-timers edge --peer 169.254.100.2 --min-tx 300",
		"bfd set-timers bgp-main --min-tx 300",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			c := newSharedCloud(t)
			before := c.foreignRows()
			c.edit(line, "[not-openstack]")
			if c.foreignRows() == before {
				t.Error("it changed nothing")
			}
		})
	}
}

func TestAnInterconnectPortIsSound(t *testing.T) {
	nb, sb := ovsdbtest.Case(t, "interconnect")
	if exit, output := (sharedCloud{t, nb, sb}).run("check"); exit != 0 || strings.Contains(output, "edge") {
		t.Errorf("check exits %d:\n%s", exit, output)
	}
}
