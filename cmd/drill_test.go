package cmd_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

type drilled struct {
	Kind, Name                     string
	Dark, Unknown, Degraded, Moves []struct{ Name string }
}

func TestDrillSaysWhatGoesDark(t *testing.T) {
	t.Parallel()
	const shop = "{TCP 10.0.0.100:443} {TCP 10.0.0.100:80} {UDP 10.0.0.100:53}"
	// The lab has no compute host, so when either chassis fails, the other gives its gateways up.
	// Each forecast is what is dark, unknown, degraded and moved.
	for line, want := range map[string]string{
		"healthy chassis gw1":                   "[{plain} " + shop + " {edge}] [] [] []",
		"healthy chassis gw2.lab":               "[{plain} {edge}] [] [] []",
		"healthy peer 192.0.2.1":                "[{plain}] [] [{edge}] []",
		"healthy peer 198.51.100.1":             "[] [] [{edge}] []",
		"uplink-down peer 192.0.2.1":            "[{plain} {edge}] [] [] []",
		"floating-ip-ecmp peer 192.0.2.1":       "[{192.0.2.111 to 10.0.1.11} {192.0.2.112 to 10.0.4.12} {TCP 192.0.2.100:80} {plain}] [] [{edge}] []",
		"next-external-port-left chassis gw2":   "[{plain} {sriov on dmz} {edge}] [] [] []",
		"next-shared-group-physnet chassis gw2": "[{plain} {sriov on dmz} {edge}] [] [] []",
	} {
		name, failure, _ := strings.Cut(line, " ")
		exit := map[bool]int{true: 0, false: 2}[strings.HasPrefix(want, "[] ")]
		var f drilled
		savedFiles(name).run(t, "drill -o json "+failure).exits(exit).into(&f)
		if got := fmt.Sprint(f.Dark, f.Unknown, f.Degraded, f.Moves); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestDrillRanksEverySingleFailure(t *testing.T) {
	t.Parallel()
	var all struct{ Failures []drilled }
	savedFiles("healthy").run(t, "drill -o json").exits(2).into(&all)
	var names []string
	for _, failure := range all.Failures {
		names = append(names, failure.Name)
	}
	if !slices.Equal(names, []string{"gw1", "gw2", "192.0.2.1", "198.51.100.1"}) {
		t.Errorf("got %q", names)
	}
	savedFiles("healthy").run(t, "drill").exits(2).has("chassis gw1 5 0 0 0 3 listeners")
	cloudEnv{}.run(t, "drill --demo").exits(2).has("chassis node1", "zone az1")
	cloudEnv{}.run(t, "drill --demo zone az1").has("gw1 and gw3", "fails over to")
}

func TestDrillSaysWhenItCannotTell(t *testing.T) {
	t.Parallel()
	healthy := savedFiles("healthy")
	healthy.with("OVN_SB_DB", "").run(t, "drill chassis gw1").exits(1).remarks("--sb")
	healthy.run(t, "drill chassis gw9").exits(1).remarks("gw1")
	healthy.run(t, "drill zone az1").exits(1).remarks(`no chassis is in zone "az1"`)
	healthy.run(t, "drill peer 192.0.2.9").exits(1).remarks("192.0.2.1 and 198.51.100.1")
	healthy.run(t, "drill peer gw1").exits(1).remarks("not an address")
	healthy.run(t, "drill router edge").exits(1).remarks("chassis, zone, peer")
	// The only standby's controller is dead.
	savedFiles("controller-killed").run(t, "drill chassis gw1").has("unknown router edge")
}
