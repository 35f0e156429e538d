package vswitch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// columns is a row in OVSDB's notation, which is JSON of mixed types. A column that is left out is an empty set.
type columns map[string]any

func mapOf[Value string | int](entries map[string]Value) []any {
	pairs := [][]any{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		pairs = append(pairs, []any{key, entries[key]})
	}
	return []any{"map", pairs}
}

func setOf(atoms []any) any {
	if len(atoms) == 1 {
		return atoms[0]
	}
	return []any{"set", append([]any{}, atoms...)}
}

func printTable(headings string, rows ...columns) string {
	names, data := strings.Fields(headings), [][]any{}
	for _, r := range rows {
		cells := make([]any, len(names))
		for i, name := range names {
			cells[i] = cmp.Or(r[name], setOf(nil))
		}
		data = append(data, cells)
	}
	line, _ := json.Marshal(map[string]any{"headings": names, "data": data}) // it holds only strings and numbers
	return string(line) + "\n"
}

type database struct{ bridges, ports, interfaces, counters []columns }

func uuid(table, number int) []any {
	return []any{"uuid", fmt.Sprintf("%08x-0000-4000-8000-%012x", table, number)}
}

func (d *database) addPort(port columns, interfaces ...columns) any {
	var members []any
	for _, iface := range interfaces {
		d.interfaces = append(d.interfaces, iface)
		iface["_uuid"], iface["ofport"] = uuid(1, len(d.interfaces)), cmp.Or(iface["ofport"], any(len(d.interfaces)))
		members = append(members, iface["_uuid"])
	}
	d.ports = append(d.ports, port)
	port["_uuid"], port["interfaces"], port["name"] = uuid(2, len(d.ports)), setOf(members), cmp.Or(port["name"], interfaces[0]["name"])
	return port["_uuid"]
}

func device(name, kind string, mtu int, down bool) columns {
	iface := columns{"name": name, "type": kind, "admin_state": "up", "link_state": "up"}
	if mtu > 0 {
		iface["mtu"] = mtu
	}
	if down {
		iface["link_state"] = "down"
	}
	return iface
}

func (h *Host) tables() string {
	type ids = map[string]string
	var d database
	var mappings []string
	integration := []any{d.addPort(columns{}, device("br-int", "internal", 1500, true))}
	for _, uplink := range h.Uplinks {
		mappings = append(mappings, uplink.Physnet+":"+uplink.Bridge)
		if !uplink.Missing {
			d.addUplink(uplink)
		}
	}
	for _, tunnel := range h.Tunnels {
		port := columns{"external_ids": mapOf(ids{"ovn-chassis-id": tunnel.Peer + "@" + tunnel.RemoteIP + "%" + h.TunnelIP})}
		integration = append(integration, d.addPort(port, tunnel.columns()))
	}
	for _, tap := range h.Taps {
		iface, marks := device(tap.Name, "", 1442, tap.Down), ids{"iface-id": tap.Port, "ovn-installed": "true"}
		if tap.Gone {
			iface = columns{"name": tap.Name, "type": "", "ofport": -1, "error": "could not open network device " + tap.Name + " (No such device)"}
		}
		if tap.NotInstalled {
			delete(marks, "ovn-installed")
		}
		iface["external_ids"] = mapOf(marks)
		integration = append(integration, d.addPort(columns{}, iface))
	}
	d.bridges = append(d.bridges, columns{"name": "br-int", "ports": setOf(integration), "external_ids": mapOf(ids{"ovn-nb-cfg": strconv.Itoa(h.Sequence)})})
	settings := ids{"system-id": h.SystemID, "ovn-encap-ip": h.TunnelIP, "ovn-bridge-mappings": strings.Join(mappings, ",")}
	return printTable("external_ids ovs_version", columns{"external_ids": mapOf(settings), "ovs_version": "3.5.0"}) +
		printTable("name ports external_ids", d.bridges...) +
		printTable("_uuid name interfaces bond_mode bond_active_slave external_ids", d.ports...) +
		printTable("_uuid name type ofport admin_state link_state mtu error mac_in_use lacp_current options status bfd bfd_status external_ids", d.interfaces...) +
		printTable("name statistics", d.counters...)
}

func (d *database) addUplink(uplink Uplink) {
	ports, port := []any{d.addPort(columns{}, device(uplink.Bridge, "internal", 1500, false))}, columns{}
	var nics []columns
	for _, nic := range uplink.NICs {
		nics = append(nics, device(nic.Name, "", nic.MTU, nic.Down))
		d.counters = append(d.counters, columns{"name": nic.Name, "statistics": mapOf(map[string]int{"rx_errors": nic.Errors})})
	}
	if len(nics) > 1 {
		port = columns{"name": "bond-" + uplink.Bridge, "bond_mode": "balance-slb"}
	}
	if len(nics) > 0 {
		ports = append(ports, d.addPort(port, nics...))
	}
	d.bridges = append(d.bridges, columns{"name": uplink.Bridge, "ports": setOf(ports)})
}

func (t Tunnel) columns() columns {
	iface := device("ovn-"+t.Peer+"-0", "geneve", 0, false)
	iface["options"] = mapOf(map[string]string{"csum": "true", "key": "flow", "remote_ip": t.RemoteIP})
	iface["status"] = mapOf(map[string]string{"tunnel_egress_iface": tunnelDevice, "tunnel_egress_iface_carrier": "up"})
	status := map[string]string{
		"forwarding": "true", "state": "up", "remote_state": "up", "flap_count": "1", "diagnostic": "No Diagnostic", "remote_diagnostic": "No Diagnostic",
	}
	if t.Cut {
		maps.Copy(status, map[string]string{"forwarding": "false", "state": "down", "remote_state": "down", "flap_count": "2", "diagnostic": "Control Detection Time Expired"})
	}
	if t.Monitored {
		iface["bfd"], iface["bfd_status"] = mapOf(map[string]string{"enable": "true"}), mapOf(status)
	}
	return iface
}
