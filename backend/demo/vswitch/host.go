// Package vswitch stands in for the tools on one chassis. A Host is plain data, and prints what ovs-vsctl, ovs-ofctl,
// ovn-appctl and ip would print of it.
package vswitch

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Host is a chassis's switch and controller. The zero value of each fault is a sound host.
type Host struct {
	SystemID, TunnelIP string
	// Sequence is the step of nb_cfg that the controller has installed.
	Sequence int
	Uplinks  []Uplink
	Tunnels  []Tunnel
	Taps     []Tap
	Sessions []Session
	// TunnelMTU is that of the device that tunnels leave by, which is no port of the switch.
	TunnelMTU int
	// Forward stands for the flows that OVN has installed. Without it, every packet goes to the controller.
	Forward func(Packet) Fate
	// DropFlow, if set, is the match of a flow that drops every packet for a tap.
	DropFlow string

	Unreachable, SwitchStopped, FlowsLost, ControllerStopped, Disconnected bool
}

// Uplink is a physical network's bridge. Several NICs make a bond.
type Uplink struct {
	Physnet, Bridge string
	NICs            []NIC
	// Missing is whether the bridge is mapped, and does not exist.
	Missing bool
	// PeerMACs are those of the upstream routers that it leads to.
	PeerMACs []string
}

// NIC is an uplink's device.
type NIC struct {
	Name        string
	MTU, Errors int
	Down        bool
}

// Tunnel leads to another chassis.
type Tunnel struct {
	Peer, RemoteIP string
	// Monitored is whether it has BFD.
	Monitored, Cut bool
}

// Tap is a machine's interface.
type Tap struct {
	Name, Port               string
	Down, Gone, NotInstalled bool
}

// Session is the flow that counts BFD packets to a gateway address.
type Session struct {
	Address       netip.Addr
	Packets, Idle int
}

const tunnelDevice = "eno1"

// Run answers one command line, as the tool that it starts with would.
func (h *Host) Run(words []string) (stdout, stderr string, status int) {
	has := func(word string) bool { return slices.Contains(words, word) }
	switch tool := words[0]; {
	case h.Unreachable:
		return "", "ssh: connect to host " + h.SystemID + " port 22: No route to host\n", 255
	case tool == "ovs-vsctl" && has("list"):
		return h.tables(), "", 0
	case tool == "ovs-ofctl" && h.SwitchStopped:
		return "", "ovs-ofctl: br-int is not a bridge or a socket\n", 1
	case tool == "ovs-appctl" && h.SwitchStopped:
		return "", `ovs-appctl: cannot read pidfile "/var/run/openvswitch/ovs-vswitchd.pid" (No such process)` + "\n", 1
	case tool == "ovs-appctl" && has("dpif/show"):
		return h.datapathPorts(), "", 0
	case tool == "ovs-appctl" && has("ofproto/trace"):
		return h.trace(words[len(words)-2], words[len(words)-1]), "", 0
	case tool == "ovs-appctl" && has("fdb/show"):
		return h.learnt(words[len(words)-1]), "", 0
	case tool == "ovs-ofctl" && has("packet-out"):
		return "", "", 0
	case tool == "ovs-ofctl" && has("dump-tables"):
		return h.flowTables(), "", 0
	case tool == "ovs-ofctl" && has("dump-flows"):
		return h.bfdFlows(has("udp6,tp_dst=3784")), "", 0
	case tool == "ovn-appctl" && h.ControllerStopped:
		return "", `ovn-appctl: cannot read pidfile "/var/run/ovn/ovn-controller.pid" (No such process)` + "\n", 1
	case tool == "ovn-appctl" && has("connection-status") && h.Disconnected:
		return "not connected\n", "", 0
	case tool == "ovn-appctl" && has("connection-status"):
		return "connected\n", "", 0
	case tool == "ip" && has(tunnelDevice):
		return fmt.Sprintf("2: %s: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu %d qdisc mq state UP mode DEFAULT\n", tunnelDevice, h.TunnelMTU), "", 0
	}
	return "", strings.Join(words, " ") + ": not found\n", 127
}

func (h *Host) flowTables() string {
	active := 12
	if h.FlowsLost {
		active = 0
	}
	return fmt.Sprintf("OFPST_TABLE reply (OF1.5) (xid=0x2):\n  table 0:\n    active=%d, lookup=0, matched=0\n\n  tables 1...65: ditto\n\n"+
		"  table 66:\n    active=0, lookup=0, matched=0\n\n  tables 67...253: ditto\n", active)
}

func (h *Host) bfdFlows(ipv6 bool) string {
	var dump strings.Builder
	dump.WriteString("OFPST_FLOW reply (OF1.5) (xid=0x2):\n")
	match := "udp,metadata=0x%x,nw_dst=%s"
	if ipv6 {
		match = "udp6,metadata=0x%x,ipv6_dst=%s"
	}
	for i, s := range h.Sessions {
		if s.Address.Is6() == ipv6 && !h.FlowsLost {
			fmt.Fprintf(&dump, " cookie=0x7d1a, duration=3600.000s, table=11, n_packets=%d, n_bytes=%d, idle_age=%d, priority=110,"+match+
				",tp_dst=3784 actions=controller(userdata=00.00.00.17.00.00.00.00)\n", s.Packets, 66*s.Packets, s.Idle, i+1, s.Address)
		}
	}
	return dump.String()
}
