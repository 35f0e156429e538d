package cluster_test

import (
	"encoding/json"
	"strings"
	"testing"

	"ovnsight/test/ovsdbtest"
)

func TestDetachingFromAProviderNetworkSaysWhomItCutsOff(t *testing.T) {
	const localnet = `{"op": "insert", "table": "Logical_Switch_Port", "uuid-name": "uplink",
			"row": {"name": "provnet-app", "type": "localnet", "addresses": "unknown", "options": ["map", [["network_name", "physnet-a"]]]}},
		{"op": "mutate", "table": "Logical_Switch", "where": [["external_ids", "includes", ["map", [["neutron:network_name", "app"]]]]],
			"mutations": [["ports", "insert", ["named-uuid", "uplink"]]]}`
	attached := func(nb *ovsdbtest.Server) string {
		var found []struct {
			Rows []struct {
				UUID json.RawMessage `json:"_uuid"`
			}
		}
		rows := nb.Transact(t, `{"op": "select", "table": "Load_Balancer", "where": [["protocol", "==", "tcp"]], "columns": ["_uuid"]}`)
		if err := json.Unmarshal([]byte(rows), &found); err != nil {
			t.Fatal(err)
		}
		var operations []string
		for _, row := range found[0].Rows {
			operations = append(operations, `{"op": "mutate", "table": "Logical_Switch", "mutations": [["load_balancer", "insert", `+string(row.UUID)+`]],
				"where": [["external_ids", "includes", ["map", [["neutron:network_name", "ext-a"]]]]]}`)
		}
		return strings.Join(operations, ",")
	}
	for _, c := range []struct {
		name, saved string
		change      func(*ovsdbtest.Server) string
		cutsOff     string
	}{
		{"the VIP's own VLAN", "healthy", func(*ovsdbtest.Server) string { return localnet }, "10.0.0.0/24 on app from TCP 80 of"},
		{"the VIP's own external network", "provider-vip-off-router", attached, "may cut off clients on ext-a"},
		{"a network with no client", "healthy", attached, ""},
	} {
		nb, sb := ovsdbtest.Case(t, c.saved)
		nb.Transact(t, c.change(nb))
		_, output := sharedCloud{t, nb, sb}.run("check -o json")
		var report struct {
			Findings []struct{ Code, Remedy string }
		}
		if err := json.NewDecoder(strings.NewReader(output[max(0, strings.Index(output, "{")):])).Decode(&report); err != nil {
			t.Fatal(err)
		}
		var remedies string
		for _, finding := range report.Findings {
			if finding.Code == "lb-on-provider-network" {
				remedies += finding.Remedy + "\n"
			}
		}
		if !strings.Contains(remedies, "ls-lb-del") || !strings.Contains(remedies, c.cutsOff) || strings.Contains(remedies, "This remedy") != (c.cutsOff != "") {
			t.Errorf("%s:\n%s", c.name, remedies)
		}
	}
}
