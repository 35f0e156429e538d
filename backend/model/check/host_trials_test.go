package check

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

var hostNames = []text.Name{"gw1", "gw2", "node1"}

func link(name text.Name) host.Link {
	return host.Link{Name: name, Carrier: host.CarrierUp, MTU: 1500, OFPort: 1}
}

// soundHost is the report of a host of the healthy cloud, whose servers are on node1.
func soundHost(name text.Name, read time.Time) *host.Report {
	s := &host.Switch{Integration: "br-int"}
	r := &host.Report{Chassis: name, SystemID: name, Read: read, Switch: s, Egress: []host.Link{link("eno1")}, Controller: host.Controller{Connected: true}}
	for _, peer := range hostNames {
		if peer != name {
			s.Tunnels = append(s.Tunnels, host.Tunnel{
				Link: link("ovn-" + peer), Peer: peer, Remote: netip.MustParseAddr("172.31.0.1"), Egress: "eno1", BFD: host.TunnelBFD{Monitored: true, Forwarding: true},
			})
		}
	}
	if name == "node1" {
		s.Taps = []host.Tap{{Link: link("tap1"), Port: "web1", Installed: true}, {Link: link("tap2"), Port: "web2", Installed: true}}
		return r
	}
	for _, side := range []text.Name{"a", "b"} {
		s.Mappings = append(s.Mappings, host.Mapping{Physnet: "physnet-" + side, Bridge: "br-" + side})
		s.Bridges = append(s.Bridges, host.Bridge{Name: "br-" + side, Uplinks: []host.Uplink{{Name: "up-" + side, NICs: []host.NIC{{Link: link("eth-" + side)}}}}})
	}
	r.BFD = host.BFD{IPv4: true, Flows: []host.BFDFlow{
		{Address: netip.MustParseAddr("192.0.2.39"), Packets: 9}, {Address: netip.MustParseAddr("198.51.100.39"), Packets: 9},
	}}
	return r
}

func uplinkA(h *host.Report) *host.Uplink { return &h.Switch.Bridges[0].Uplinks[0] }

func failing(kind host.ProblemKind, cause string) func(*host.Report) {
	return func(h *host.Report) {
		*h = host.Report{Chassis: h.Chassis, Read: h.Read, Problem: host.Problem{Kind: kind, Cause: cause}}
	}
}

var unreachable = failing(host.Unreachable, "No route to host")

func bindServers(c *cloudtest.Cloud) {
	for _, port := range []string{"web1", "web2", "web3"} {
		cloudtest.Put(&c.South.PortBindings, port, row.PortBinding{Port: port, Chassis: cloudtest.IDOf(c.South.Chassis, "node1"), Up: new(true)})
	}
	c.Switch("app").ExternalIDs["neutron:mtu"], c.Switch("ext-a").ExternalIDs["neutron:mtu"] = "1442", "1500"
}

// onHost has every host answer, and one as alter leaves it.
func onHost(name text.Name, alter func(*host.Report)) change {
	return func(c *cloudtest.Cloud) {
		if c.Hosts == nil {
			bindServers(c)
			c.Hosts = map[text.Name]cloud.HostRecord{}
		}
		for _, other := range hostNames {
			if h := soundHost(other, cloudtest.Start); other == name || c.Hosts[other].Report == nil {
				if other == name {
					alter(h)
				}
				c.Hosts[other] = cloud.HostRecord{Report: h}
			}
		}
	}
}

func cutTo(peers ...text.Name) func(*host.Report) {
	return func(h *host.Report) {
		for i := range h.Switch.Tunnels {
			h.Switch.Tunnels[i].BFD.Forwarding = !slices.Contains(peers, h.Switch.Tunnels[i].Peer)
		}
	}
}

func hostTrials() []trial {
	bond := func(carrier host.Carrier) func(*host.Report) {
		return func(h *host.Report) {
			uplinkA(h).NICs = append(uplinkA(h).NICs, host.NIC{Link: host.Link{Name: "eth-c", Carrier: carrier}})
		}
	}
	stopped := func(h *host.Report) { h.Flows.Problem.Kind = host.NoDaemon }
	return []trial{{
		rule: flowsLost, fault: onHost("node1", func(h *host.Report) { h.Flows.Lost = true }), want: []string{"critical flows-lost"},
		says: []string{"node1 forwards nothing", "10.0.0.11:8080 gets connections"}, nearMiss: onHost("node1", unreachable),
	}, {
		rule: flowsLost, name: "and BFD with them", fault: all(onHost("gw1", func(h *host.Report) { h.Flows.Lost = true }), setBFD("down", "edge-a")),
		says: []string{"edge: BFD to 192.0.2.1"},
	}, {
		rule: switchStopped, fault: onHost("node1", stopped), want: []string{"critical switch-stopped"},
		nearMiss: all(onHost("node1", stopped), onHost("gw1", stopped), onHost("gw2", stopped)), // a wrong prefix
	}, {
		rule: tunnelDown, name: "one host", want: []string{"critical tunnel-down"}, says: []string{"node1 is cut off", "gw1 and gw2"},
		fault:    all(onHost("node1", cutTo("gw1", "gw2")), onHost("gw1", cutTo("node1")), onHost("gw2", cutTo("node1"))),
		nearMiss: onHost("node1", func(h *host.Report) { h.Switch.Tunnels[0].BFD = host.TunnelBFD{} }),
	}, {
		rule: tunnelDown, name: "seen only by the others", want: []string{"critical tunnel-down"}, says: []string{"node1 is cut off", "No route to host"},
		fault: all(onHost("node1", unreachable), onHost("gw1", cutTo("node1")), onHost("gw2", cutTo("node1"))),
	}, {
		rule: tunnelDown, name: "one tunnel", fault: all(onHost("gw1", cutTo("gw2")), onHost("gw2", cutTo("gw1"))), says: []string{"between gw1 and gw2"},
	}, {
		rule: chassisUplinkDown, name: "no carrier", fault: onHost("gw1", func(h *host.Report) { uplinkA(h).NICs[0].Carrier = host.CarrierDown }),
		want: []string{"critical chassis-uplink-down"}, says: []string{"eth-a has no carrier", "edge loses"},
	}, {
		rule: chassisUplinkDown, name: "a standby's bridge", fault: onHost("gw2", func(h *host.Report) { h.Switch.Bridges = h.Switch.Bridges[1:] }),
		says: []string{"no such bridge", "add-br br-a"}, nearMiss: onHost("gw2", func(h *host.Report) { h.Switch.Bridges[0].Uplinks = nil }),
	}, {
		rule: bondDegraded, fault: onHost("gw1", bond(host.CarrierDown)), says: []string{"eth-c has no carrier"}, nearMiss: onHost("gw1", bond(host.CarrierUp)),
	}, {
		rule: mtuTooSmall, fault: onHost("node1", func(h *host.Report) { h.Egress[0].MTU = 1499 }), says: []string{"too small for app", "mtu 1500", "--mtu 1441"},
		nearMiss: onHost("gw1", func(h *host.Report) { h.Egress[0].MTU = 1300 }), // app has no router with a gateway
	}, {
		rule: mtuTooSmall, name: "uplink", fault: onHost("gw2", func(h *host.Report) { uplinkA(h).NICs[0].MTU = 1400 }), says: []string{"uplink to physnet-a", "ext-a"},
	}, {
		rule: tapDown, fault: onHost("node1", func(h *host.Report) { h.Switch.Taps[0].OFPort = -1 }), want: []string{"critical tap-down"}, says: []string{"tap1", "10.0.0.11:8080 gets connections"},
		nearMiss: onHost("gw1", func(h *host.Report) {
			h.Switch.Taps = []host.Tap{{Link: host.Link{Name: "tap1", OFPort: -1}, Port: "web1"}}
		}), // it migrates there
	}, {
		rule: tapNotInstalled, fault: onHost("node1", func(h *host.Report) { h.Switch.Taps[0].Installed = false }),
		nearMiss: onHost("gw1", func(h *host.Report) { h.Switch.Taps = []host.Tap{{Link: link("tap1"), Port: "web1"}} }),
	}, {
		rule: tapLeftBehind, fault: onHost("node1", func(h *host.Report) { h.Switch.Taps[0].Port = "deleted" }), says: []string{"del-port tap1"},
		nearMiss: onHost("node1", func(*host.Report) {}),
	}, {
		rule: bfdDown, name: "says up", fault: onHost("gw2", func(h *host.Report) { h.BFD.Flows[1].Idle = 30 }), want: []string{"critical bfd-down"},
		says: []string{"gw2 hears nothing", "still uses its route"}, nearMiss: onHost("gw1", func(h *host.Report) { h.BFD.Flows[1].Idle = 30 }), // a standby
	}, {
		rule: chassisNotRunning, name: "by its host", fault: onHost("node1", func(h *host.Report) { h.Controller = host.Controller{Stopped: true} }), says: []string{"ovn-controller is not running"},
	}}
}

// watchedHosts is a cloud whose hosts are asked as the console asks them.
type watchedHosts struct {
	*cloudtest.Cloud
	feed  *cloudtest.Feed
	judge *Judge
}

func watchHosts() watchedHosts {
	c := cloudtest.Healthy()
	bindServers(c)
	w := watchedHosts{c, cloudtest.NewFeed(c), NewJudge()}
	w.ask(0, "gw1", func(*host.Report) {})
	return w
}

func (w watchedHosts) ask(second int, name text.Name, alter func(*host.Report)) *State {
	now := cloudtest.Start.Add(time.Duration(second) * time.Second)
	report := soundHost(name, now)
	alter(report)
	report.Recheck = slices.Contains(w.feed.Snapshot(now).Recheck, name)
	w.feed.Builder().SetHostReport(report)
	return w.judge.Check(w.feed.Snapshot(now), now)
}

func TestAFaultCountsOnlyOnceTheHostShowsItAgain(t *testing.T) {
	for code, alter := range map[string]func(*host.Report){
		"critical tap-down":         func(h *host.Report) { h.Switch.Taps[0].Carrier = host.CarrierDown },
		"critical flows-lost":       func(h *host.Report) { h.Flows.Lost = true },
		"warning tap-not-installed": func(h *host.Report) { h.Switch.Taps[0].Installed = false },
		"warning chassis-down":      func(h *host.Report) { h.Controller.Connected = false },
	} {
		t.Run(code, func(t *testing.T) {
			w := watchHosts()
			for second := range 3 {
				if state := w.ask(1+second, "node1", alter); len(state.Report.Findings)+len(state.Report.Held) > 0 || len(state.Recheck) != 1 {
					t.Fatalf("after %d s the findings are %q, and %q are to be asked again", second, briefly(state.Report.Findings), state.Recheck)
				}
			}
			expect(t, w.ask(20, "gw1", func(*host.Report) {}).Report) // time alone confirms nothing
			expect(t, w.ask(21, "node1", func(*host.Report) {}).Report)
			expect(t, w.ask(22, "node1", alter).Report)
			w.ask(32, "node1", alter)
			expect(t, w.ask(40, "node1", alter).Report, code)
			expect(t, w.ask(41, "node1", unreachable).Report)
		})
	}
}

func TestAMovedSessionIsJudgedByItsPackets(t *testing.T) {
	for idle, want := range map[int]cloud.SessionState{0: cloud.SessionUp, 600: cloud.SessionDown} {
		w, hear := watchHosts(), func(h *host.Report) { h.BFD.Flows[0].Idle = idle }
		w.Place("edge-a", "gw2", "gw1")
		session := func(s *State) *cloud.Session { return s.Snapshot.Router("edge").Gateway("edge-a").Sessions[0] }
		if got := session(w.ask(10, "gw2", hear)).State; got != cloud.SessionUnproven {
			t.Errorf("at the move, it is %s", got)
		}
		w.ask(18, "gw2", hear)
		state := w.ask(21, "gw2", hear)
		uplink := state.Snapshot.Router("edge").Gateway("edge-a").Routes[0].Uplink()
		if got := session(state); got.State != want || got.Withdrawn || (uplink == reach.UplinkDead) != (want == cloud.SessionDown) {
			t.Errorf("with idle_age %d it is %s, and its uplink %d", idle, got.State, uplink)
		}
	}
}

func TestAStandbyWithoutCarrierIsCutOff(t *testing.T) {
	state := watchHosts().ask(1, "gw2", func(h *host.Report) { uplinkA(h).NICs[0].Carrier = host.CarrierDown })
	if state.CutOff("ext-a", "gw2") == nil || state.CutOff("ext-b", "gw2") != nil || state.CutOff("ext-a", "gw1") != nil {
		t.Error("only gw2's uplink to ext-a should be dead")
	}
}

func TestASilentChassisIsExplainedByItsHostsID(t *testing.T) {
	report := settled(onHost("node1", failing(host.OtherChassis, "its system-id is fresh")), func(c *cloudtest.Cloud) {
		cloudtest.Get(c.South.Heartbeats, "node1").Sequence = 1
	})
	expect(t, report, "critical chassis-down")
	if words := wording(report.Findings[0]); !strings.Contains(words, "system-id=node1") {
		t.Error(words)
	}
}
