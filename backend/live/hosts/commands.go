package hosts

import (
	"fmt"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// This file is the closed list of what is run on a host: no other makes a Command. A name that a host gave goes in only
// after plainName has passed it. Each tool has a timeout of its own, so that none outlives a lost connection for long.

// Command is one run of a stock tool.
type Command struct {
	tool   tool
	family family
	args   []string
	// database is nb or sb for a command that runs beside that database's server.
	database string
	// sendsPacket marks a command that does more than read. A read-only Pool refuses it.
	sendsPacket bool
}

type tool string

const (
	ovsVsctl  tool = "ovs-vsctl"
	ovsOfctl  tool = "ovs-ofctl"
	ovsAppctl tool = "ovs-appctl"
	ovnAppctl tool = "ovn-appctl"
	ip        tool = "ip"
)

// family says which prefix a tool takes.
type family uint8

const (
	ofOVS family = iota
	ofOVN
	ofSystem // needs no privilege and no container, where a preset can tell
	families
)

// readTables asks ovsdb-server alone. It prints a line for each table, and the counters last, since only they always change.
func readTables(counters bool) Command {
	args := []string{
		"--timeout=5", "--format=json",
		"--", "--columns=external_ids,ovs_version", "list", "Open_vSwitch",
		"--", "--columns=name,ports,external_ids", "list", "Bridge",
		"--", "--columns=_uuid,name,interfaces,bond_mode,bond_active_slave,external_ids", "list", "Port",
		"--", "--columns=_uuid,name,type,ofport,admin_state,link_state,mtu,error,mac_in_use,lacp_current,options,status,bfd,bfd_status,external_ids", "list", "Interface",
	}
	if counters {
		args = append(args, "--", "--columns=name,statistics", "find", "Interface", "type!=geneve", "type!=vxlan", "type!=patch", "type!=internal")
	}
	return Command{tool: ovsVsctl, args: args}
}

// ofctl speaks the version that ovn-controller does, which a bridge therefore allows.
func ofctl(args ...string) Command {
	return Command{tool: ovsOfctl, args: append([]string{"--timeout=3", "-O", "OpenFlow15"}, args...)}
}

// countFlows reads a counter for each table, and visits no flow.
func countFlows(bridge text.Name) Command { return ofctl("dump-tables", string(bridge)) }

// readBFDFlows visits only the flows that match on a UDP port: the switch passes over every other mask. The protocol
// must be named, or the port is dropped from the filter and all flows are dumped.
func readBFDFlows(bridge text.Name, ipv6 bool) Command {
	filter := "udp,tp_dst=3784"
	if ipv6 {
		filter = "udp6,tp_dst=3784"
	}
	return ofctl("--no-names", "dump-flows", string(bridge), filter)
}

func readConnection() Command {
	return Command{tool: ovnAppctl, family: ofOVN, args: []string{"--timeout=2", "-t", "ovn-controller", "connection-status"}}
}

// readCluster is run on a database's host, which need not be a chassis.
func readCluster(folder string, database cloud.Database) Command {
	socket := folder + "/ovn" + database.ID + "_db.ctl"
	return Command{tool: ovnAppctl, family: ofOVN, database: database.ID, args: []string{"--timeout=3", "-t", socket, "cluster/status", database.Schema}}
}

// readDevice is for the MTU of a tunnel's egress interface that is no port of Open vSwitch.
func readDevice(name text.Name) Command {
	return Command{tool: ip, family: ofSystem, args: []string{"-o", "link", "show", "dev", string(name)}}
}

func appctl(args ...string) Command {
	return Command{tool: ovsAppctl, args: append([]string{"--timeout=3"}, args...)}
}

// readDatapathPorts is for the numbers by which a trace names the ports that a packet leaves by.
func readDatapathPorts() Command { return appctl("dpif/show") }

// traceFlows looks a packet up in the tables. Without --generate no packet is made, and nothing is learnt or counted.
func traceFlows(entry host.Entry) Command {
	protocol, address := reach.Protocol(entry.Protocol), "nw"
	flow := protocol.String()
	if entry.Destination.Addr().Is6() {
		flow, address = flow+"6", "ipv6"
	}
	flow += fmt.Sprintf(",in_port=%d,dl_src=%s,dl_dst=%s,%[4]s_src=%[5]s,%[4]s_dst=%[6]s,nw_ttl=%[7]d,dp_hash=%[8]d", entry.OFPort,
		reach.MAC(entry.SourceMAC), reach.MAC(entry.DestinationMAC), address, entry.Source.Addr().WithZone(""), entry.Destination.Addr().WithZone(""), entry.TTL, entry.Hash)
	switch {
	case protocol.HasPorts():
		flow += fmt.Sprintf(",%[1]s_src=%[2]d,%[1]s_dst=%[3]d", protocol, entry.Source.Port(), entry.Destination.Port())
	case address == "nw":
		flow += ",icmp_type=8"
	default:
		flow += ",icmpv6_type=128"
	}
	if entry.VLAN != 0 {
		flow += fmt.Sprint(",dl_vlan=", entry.VLAN)
	}
	if entry.TunnelID != 0 {
		flow += fmt.Sprintf(",tun_id=%#x", entry.TunnelID)
	}
	if entry.TunnelPorts != 0 {
		flow += fmt.Sprintf(",tun_metadata0=%#x", entry.TunnelPorts)
	}
	return appctl("ofproto/trace", string(entry.Bridge), flow)
}

// readLearnt lists the MACs that a bridge has heard, with the seconds since.
func readLearnt(bridge text.Name) Command { return appctl("fdb/show", string(bridge)) }

// sendProbe has the bridge switch a frame as it would a gateway's, so that bonds and the ports' VLAN settings apply.
func sendProbe(bridge text.Name, frame []byte) Command {
	command := ofctl("packet-out", string(bridge), fmt.Sprintf("in_port=controller packet=%x actions=NORMAL", frame))
	command.sendsPacket = true
	return command
}
