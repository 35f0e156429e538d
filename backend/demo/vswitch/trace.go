package vswitch

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Packet is what a trace is asked about.
type Packet struct {
	SourceMAC, DestinationMAC string
	Source                    netip.Addr
	Destination               netip.AddrPort
	Protocol                  string
	Hash                      int
	// Datapath counts the switches and routers that it has entered.
	Datapath int
}

// Fate is what OVN's flows do with a packet. It leaves by one of Port, Chassis and Physnet, or else goes to the controller.
type Fate struct {
	Packet
	Port, Chassis, Physnet string
	// Chose is whether a group took one of its buckets.
	Chose bool
}

// The datapath's ports are the tunnels' one, and then the devices.
const tunnelPort, firstDevice = 1, 2

// devices lists the taps, and then the NICs.
func (h *Host) devices() (names []string) {
	for _, tap := range h.Taps {
		names = append(names, tap.Name)
	}
	for _, uplink := range h.Uplinks {
		for _, nic := range uplink.NICs {
			names = append(names, nic.Name)
		}
	}
	return names
}

func (h *Host) datapathPorts() string {
	var out strings.Builder
	devices := h.devices()
	list := func(name string) {
		fmt.Fprintf(&out, "    %s 1/%d: (system)\n", name, firstDevice+slices.Index(devices, name))
	}
	out.WriteString("system@ovs-system: hit:0 missed:0\n  br-int:\n    br-int 65534/0: (internal)\n")
	for _, tunnel := range h.Tunnels {
		fmt.Fprintf(&out, "    ovn-%s-0 1/%d: (geneve: csum=true, key=flow, remote_ip=%s)\n", tunnel.Peer, tunnelPort, tunnel.RemoteIP)
	}
	for _, tap := range h.Taps {
		list(tap.Name)
	}
	for _, uplink := range h.Uplinks {
		fmt.Fprintf(&out, "  %s:\n", uplink.Bridge)
		for _, nic := range uplink.NICs {
			list(nic.Name)
		}
	}
	return out.String()
}

func parsePacket(flow string) Packet {
	fields := map[string]string{}
	protocol, rest, _ := strings.Cut(flow, ",")
	protocol = strings.TrimSuffix(protocol, "6")
	for field := range strings.SplitSeq(rest, ",") {
		name, value, _ := strings.Cut(field, "=")
		fields[strings.Replace(name, "ipv6_", "nw_", 1)] = value
	}
	// What is missing or malformed stays zero.
	source, _ := netip.ParseAddr(fields["nw_src"])
	destination, _ := netip.ParseAddr(fields["nw_dst"])
	port, _ := strconv.ParseUint(fields[protocol+"_dst"], 10, 16)
	hash, _ := strconv.Atoi(fields["dp_hash"])
	datapath, _ := strconv.ParseInt(fields["tun_id"], 0, 24)
	return Packet{fields["dl_src"], fields["dl_dst"], source, netip.AddrPortFrom(destination, uint16(port)), protocol, hash, max(1, int(datapath))}
}

// trace prints one pass, with far fewer tables than OVN has.
func (h *Host) trace(bridge, flow string) string {
	packet := parsePacket(flow)
	head := "Flow: " + strings.ReplaceAll(flow, packet.Protocol+"_", "tp_") + "\n\n"
	if bridge != "br-int" {
		head += fmt.Sprintf("bridge(%q)\n 0. priority 0\n    NORMAL\n     -> forwarding to learned port\n\n", bridge)
	}
	pass := func(flows, actions string) string {
		return head + "bridge(\"br-int\")\n" + flows + "\nFinal flow: unchanged\nDatapath actions: " + actions + "\n"
	}
	if h.FlowsLost {
		return pass(" 0. No match.\n    drop\n", "drop")
	}
	var fate Fate
	if h.Forward != nil {
		fate = h.Forward(packet)
	}
	flows := " 0. in_port=1, priority 100\n    resubmit(,8)\n"
	for key := packet.Datapath; key <= fate.Datapath; key++ {
		flows += fmt.Sprintf(" 8. metadata=%#x, priority 50\n    resubmit(,65)\n", key)
	}
	if fate.Chose {
		flows += "    group:1\n     -> using bucket 0\n"
	}
	if fate.Port != "" && h.DropFlow != "" {
		return pass(flows+"65. "+h.DropFlow+"\n    drop\n", "drop")
	}
	return pass(flows+"65. reg15=0x2, priority 100\n    output:1\n", h.actions(fate))
}

func (h *Host) actions(fate Fate) string {
	family := "ipv4"
	if fate.Source.Is6() {
		family = "ipv6"
	}
	set := fmt.Sprintf("set(eth(src=%s,dst=%s)),set(%s(src=%s,dst=%s)),set(%s(dst=%d)),",
		fate.SourceMAC, fate.DestinationMAC, family, fate.Source, fate.Destination.Addr(), fate.Protocol, fate.Destination.Port())
	for _, tunnel := range h.Tunnels {
		if tunnel.Peer == fate.Chassis {
			return set + fmt.Sprintf("set(tunnel(tun_id=%#x,src=%s,dst=%s,ttl=64,tp_dst=6081,geneve({class=0x102,type=0x80,len=4,0x10002}),flags(df|csum|key))),%d",
				fate.Datapath, h.TunnelIP, tunnel.RemoteIP, tunnelPort)
		}
	}
	if i := slices.IndexFunc(h.Taps, func(tap Tap) bool { return tap.Port == fate.Port }); i >= 0 {
		return set + strconv.Itoa(firstDevice+i)
	}
	for _, uplink := range h.Uplinks {
		if uplink.Physnet == fate.Physnet && len(uplink.NICs) > 0 {
			return set + strconv.Itoa(firstDevice+slices.Index(h.devices(), uplink.NICs[0].Name))
		}
	}
	return "userspace(pid=1,controller(reason=1,dont_send=0,continuation=0,recirc_id=1,rule_cookie=0,controller_id=0,max_len=65535))"
}

// learnt has the peers talk all the time, so they are heard wherever an uplink leads to them.
func (h *Host) learnt(bridge string) string {
	table := " port  VLAN  MAC                Age\n"
	for _, uplink := range h.Uplinks {
		for _, mac := range uplink.PeerMACs {
			if uplink.Bridge == bridge && slices.ContainsFunc(uplink.NICs, func(nic NIC) bool { return !nic.Down }) {
				table += "    1     0  " + mac + "    0\n"
			}
		}
	}
	return table
}
