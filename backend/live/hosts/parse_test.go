package hosts_test

import (
	"net/netip"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/demo/vswitch"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/hosts"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
	"ovnsight/test/hosttest"
)

var gw1 = hosts.Target{Chassis: "gw1", Hostname: "gw1.example", BFD4: true, BFD6: true}

func open(t *testing.T, cfg hosts.Config) *hosts.Pool {
	t.Helper()
	pool, err := hosts.New(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return pool
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// saved asks a host whose tools print what a real release's did, after an edit.
func saved(t *testing.T, release string, edit func(file, printed string) string) *host.Report {
	t.Helper()
	files := map[string]string{"list": "tables.json", "dump-tables": "flow-tables.txt", "udp,tp_dst=3784": "bfd4.txt", "udp6,tp_dst=3784": "bfd6.txt"}
	answer := func(_ string, words []string) (string, string, int) {
		for word, file := range files {
			if slices.Contains(words, word) {
				printed, err := os.ReadFile("testdata/" + release + "/" + file)
				if err != nil {
					t.Fatal(err)
				}
				return edit(file, string(printed)), "", 0
			}
		}
		return edit("status", "connected\n"), "", 0
	}
	return open(t, hosts.Config{Hosts: config.Hosts{BuiltIn: answer}}).Ask(t.Context(), gw1)
}

func unedited(_, printed string) string { return printed }

func TestReadsOVS35(t *testing.T) {
	r := saved(t, "ovs-3.5", unedited)
	if !r.Answered() {
		t.Fatal(r.Problem)
	}
	tunnel := r.Switch.TunnelsTo("gw2")[0]
	equal(t, "tunnel", tunnel.BFD, host.TunnelBFD{Monitored: true, Forwarding: true, State: "up", RemoteState: "up", Flaps: 1})
	equal(t, "remote", tunnel.Remote.String(), "172.31.0.2")
	equal(t, "egress", *r.EgressOf(&tunnel), host.Link{Name: "br-tun", Type: "internal", Carrier: host.CarrierUp, MTU: 1500, OFPort: 65534})
	equal(t, "a tunnel without BFD", r.Switch.TunnelsTo("cmp1")[0].BFD, host.TunnelBFD{})
	_, bridge := r.Switch.BridgeFor("physnet-a")
	equal(t, "NIC", bridge.Uplinks[0].NICs[0].Link, host.Link{Name: "eth-a", Carrier: host.CarrierUp, MTU: 1500, OFPort: 1})
	equal(t, "localnet", strings.HasPrefix(string(bridge.Patches[0].Localnet), "provnet-"), true)
	equal(t, "taps", len(r.Switch.Taps), 5)
	equal(t, "installed", r.Switch.Taps[0].Installed, true)
	heard := netip.MustParseAddr("198.51.100.18")
	equal(t, "BFD flow", r.BFD.To(heard), []host.BFDFlow{{Address: heard, Datapath: 4, Packets: 27, Idle: 1}})
	equal(t, "BFD flows", len(r.BFD.Flows), 4)
	equal(t, "flows lost", r.Flows.Lost || r.Flows.Count < 500, false)
	equal(t, "controller", r.Controller, host.Controller{Connected: true})
}

func TestReadsOVS31(t *testing.T) {
	r := saved(t, "ovs-3.1", unedited)
	if !r.Answered() {
		t.Fatal(r.Problem)
	}
	equal(t, "flows", r.Flows, host.Flows{Count: 7})
	equal(t, "applied", r.Applied, host.Applied{Sequence: 7, At: time.UnixMilli(1767150000123).UTC()})
	bond := r.Switch.Bridge("br-a").Uplinks[0]
	equal(t, "bond", bond.BondMode, "active-backup")
	equal(t, "members", []bool{bond.NICs[0].Active, bond.NICs[1].Active, bond.NICs[1].Disabled}, []bool{true, false, true})
	name, bridge := r.Switch.BridgeFor("physnet-b")
	equal(t, "a mapping without its bridge", name == "br-gone" && bridge == nil, true)
	gone := r.Switch.TapsOf("p2")[0]
	equal(t, "a tap that cannot be opened", gone.OFPort == -1 && gone.Carrier == host.CarrierUnknown && strings.HasPrefix(gone.Error, "could not open"), true)
	equal(t, "cut tunnel", r.Switch.TunnelsTo("gw2")[0].BFD, host.TunnelBFD{Monitored: true, State: "down", RemoteState: "down"})
	equal(t, "IPv6 flow", len(r.BFD.To(netip.MustParseAddr("2001:db8::54"))), 1)

	empty, err := os.ReadFile("testdata/ovs-3.1/no-flows.txt")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "no flows", saved(t, "ovs-3.1", replacing("flow-tables.txt", string(empty))).Flows, host.Flows{Lost: true})
}

func replacing(file, with string) func(string, string) string {
	return func(name, printed string) string {
		if name == file {
			return with
		}
		return printed
	}
}

func TestGarbageIsUnknown(t *testing.T) {
	for _, garbage := range []string{"", "\x1b[2Jhello\n", "{}\n{}\n{}\n{}\n{}\n", strings.Repeat("[", 100_000)} {
		equal(t, "tables", saved(t, "ovs-3.5", replacing("tables.json", garbage)).Problem.Kind, host.Garbled)
		equal(t, "flows", saved(t, "ovs-3.5", replacing("flow-tables.txt", garbage)).Flows.Problem.Kind, host.Garbled)
		equal(t, "BFD", saved(t, "ovs-3.5", replacing("bfd4.txt", garbage)).BFD.IPv4, false)
		controller := saved(t, "ovs-3.5", replacing("status", garbage)).Controller
		equal(t, "controller", controller.Problem.Kind, host.Garbled)
		equal(t, "unsafe text", strings.ContainsFunc(controller.Problem.Cause, text.Unsafe), false)
	}
	for length := 0; length < 17_000; length += 499 {
		cut := func(_, printed string) string { return printed[:min(length, len(printed))] }
		equal(t, "cut off", saved(t, "ovs-3.5", cut).Problem.Kind, host.Garbled)
	}
	escaping := saved(t, "ovs-3.5", func(_, printed string) string { return strings.ReplaceAll(printed, "eth-a", `eth\u001b[2J`) })
	equal(t, "name", string(escaping.Switch.Bridge("br-a").Uplinks[0].Name), `eth\x1b[2J`)
}

func TestReadsSimulatedFaults(t *testing.T) {
	r := hosttest.Report(t, &vswitch.Host{
		SystemID: "gw1", TunnelMTU: 1300, ControllerStopped: true, FlowsLost: true, Tunnels: []vswitch.Tunnel{{Peer: "a@b", RemoteIP: "fd00::2", Monitored: true, Cut: true}},
		Uplinks: []vswitch.Uplink{{Physnet: "p", Bridge: "br-p", NICs: []vswitch.NIC{{Name: "eth0", Errors: 3}}}},
	}, time.Now())
	equal(t, "egress outside the switch", r.Egress, []host.Link{{Name: "eno1", Carrier: host.CarrierUp, MTU: 1300}})
	equal(t, "diagnostic", r.Switch.TunnelsTo("a@b")[0].BFD.Diagnostic, "Control Detection Time Expired")
	equal(t, "errors", r.Errors["eth0"], host.Errors{Received: 3})
	equal(t, "lost", r.Flows.Lost, true)
	equal(t, "controller", r.Controller.Problem.Kind, host.NoDaemon)
	equal(t, "switch", hosttest.Report(t, &vswitch.Host{SystemID: "gw1", SwitchStopped: true}, time.Now()).Flows.Problem.Kind, host.NoDaemon)
}
