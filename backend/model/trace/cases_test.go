package trace_test

import (
	"net/netip"
	"os"
	"slices"
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/test/cloudtest"
	"ovnsight/test/repo"
)

// Every port of each saved cloud tries every address that something there answers on, and the internet.
func TestNoTraceIsUnknownOnACloudThatNeutronBuilt(t *testing.T) {
	t.Parallel()
	cases, err := os.ReadDir(repo.Path("test", "cases"))
	if err != nil {
		t.Fatal(err)
	}
	traces := 0
	for _, saved := range cases {
		if !saved.IsDir() {
			continue
		}
		snapshot := cloudtest.Case(t, saved.Name())
		view, told := snapshot.View(), map[string]bool{}
		// A chassis whose controller is in doubt leaves the state of what it hosts in doubt.
		chassisInDoubt := slices.ContainsFunc(snapshot.Chassis, func(chassis *cloud.Chassis) bool { return !chassis.Running() || chassis.Behind })
		targets := []netip.Addr{netip.MustParseAddr("203.0.113.1")}
		origins := map[reach.Origin]netip.Addr{}
		for port := range snapshot.Ports() {
			targets = append(targets, port.Addresses...)
			if port.Type == reach.PortLocalnet && len(snapshot.RoutersOn(port.Network.ID)) == 0 {
				origins[reach.Origin{Network: port.Network.ID, Outside: true}] = targets[0]
			} else if port.Type == reach.PortVIF && len(port.Addresses) > 0 {
				origins[reach.Origin{Network: port.Network.ID, Port: port.ID}] = port.Addresses[0]
			}
		}
		// A server that calls its own floating IP gets an answer in one lab and none in another, so that must stay unknown.
		serverOf := map[netip.Addr]netip.Addr{}
		for _, router := range snapshot.Routers {
			for _, ip := range router.FloatingIPs {
				targets, serverOf[ip.Address] = append(targets, ip.Address), ip.Fixed
			}
		}
		for from, source := range origins {
			for _, target := range targets {
				for _, port := range []uint16{80, 8080} {
					if source.Is6() != target.Is6() {
						continue
					}
					traces++
					mayBeUnseen := chassisInDoubt || serverOf[target] == source
					for branch := range reach.Trace(view, reach.Question{From: from, Source: source, To: netip.AddrPortFrom(target, port), Protocol: reach.TCP}).Branches() {
						if branch.Verdict == reach.Unknown && (!mayBeUnseen || branch.Cause.Reason != reach.Unseen) && !told[branch.Cause.Text()] {
							told[branch.Cause.Text()] = true
							t.Errorf("%s: %s to %s:%d: %s", saved.Name(), source, target, port, branch.Cause.Text())
						}
					}
				}
			}
		}
	}
	t.Logf("%d traces", traces)
	if traces == 0 {
		t.Error("nothing was traced")
	}
}
