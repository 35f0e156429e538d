package scenario_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

func setPort(c *scenario.Cloud, name, columns string) {
	id := c.Named(scenario.Neutron, "ports", name).ID
	c.WriteNorth(fmt.Sprintf(`{"op":"update","table":"Logical_Switch_Port","where":[["name","==",%q]],"row":{%s}}`, id, columns))
}

// Only Neutron's record shows that the port was not meant to be disabled.
func TestAPortIsComparedWithItsRecord(t *testing.T) {
	t.Parallel()
	const differs = "port web3 has state enabled in Neutron, and disabled in OVN"
	c := scenario.Demo(t, demo.Options{})
	setPort(c, "web3", `"enabled":false`)
	c.Want(0, words("find web3"), differs)
	saved := filepath.Join(t.TempDir(), "cloud.snap")
	c.Want(0, []string{"snapshot", saved})
	c.Want(2, []string{"check", "--from", saved}, "port-differs", differs, "ovn-nbctl lsp-set-enabled")
}

func TestATenantIsNotToldThatOthersPortsAreUnasked(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{Tenants: 2})
	c.Env["OS_USERNAME"] = demo.Reader
	c.Want(0, words("check"))
}

func TestThePrintedCommandGivesAPortItsTrafficBack(t *testing.T) {
	if !scenario.InLab {
		t.Skip("lab only: it runs ovn-nbctl, and sends packets")
	}
	c := scenario.Open(t, scenario.Everything)
	web3 := c.Named(scenario.Neutron, "ports", "web3").ID
	answers := func() bool {
		return scenario.LabCommand("run", "ip", "netns", "exec", "client", "curl", "-sm1", "10.0.0.13:8080").Run() == nil
	}
	c.Lab("run", "ovn-nbctl", "lsp-set-addresses", web3, "fa:16:3e:00:00:01 10.0.0.99", "--", "lsp-set-enabled", web3, "disabled")
	c.Await("web3 to fall silent", func() bool { return !answers() })
	var report struct{ Findings []struct{ Remedy string } }
	if err := json.Unmarshal([]byte(c.Want(2, words("check --code port-differs -o json")).Out), &report); err != nil || len(report.Findings) != 1 ||
		!strings.HasPrefix(report.Findings[0].Remedy, "ovn-nbctl ") {
		t.Fatalf("found %+v, %v", report, err)
	}
	c.Lab("run", "sh", "-c", report.Findings[0].Remedy)
	c.Await("web3 to answer", answers)
	c.Want(0, words("check --code port-differs"))
}
