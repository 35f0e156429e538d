package hosts

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// tables is what readTables printed, less the counters.
type tables struct {
	*host.Switch
	printed  []byte
	systemID text.Name
	// ours is whether the switch serves the chassis that was asked for. If not, nothing but systemID is set.
	ours    bool
	applied host.Applied
	egress  []host.Link
}

// tableCount is how many lines readTables prints before the counters.
const tableCount = 4

type errorCounters = map[text.Name]host.Errors

func parseTables(printed []byte, chassis text.Name) (*tables, error) {
	telling := [tableCount]string{"ovs_version", "ports", "interfaces", "link_state"}
	lines := bytes.SplitN(bytes.TrimSpace(printed), []byte("\n"), len(telling)+1)
	var rows [len(telling)][]printedRow
	for i, column := range telling {
		if i >= len(lines) || len(printed) == 0 {
			return nil, errors.New("it is not the tables that were asked for")
		}
		var err error
		rows[i], err = parseRows(lines[i], column)
		if err != nil {
			return nil, err
		}
	}
	if len(rows[0]) != 1 {
		return nil, fmt.Errorf("its database has %d Open_vSwitch rows", len(rows[0]))
	}
	t := &tables{printed: printed}
	t.readSettings(rows[0][0], chassis)
	if !t.ours {
		return t, nil
	}
	ports, interfaces := byUUID(rows[2]), byUUID(rows[3])
	for _, bridge := range rows[1] {
		t.addBridge(bridge, ports, interfaces)
	}
	slices.SortFunc(t.Bridges, func(a, b host.Bridge) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(t.Tunnels, func(a, b host.Tunnel) int { return cmp.Or(cmp.Compare(a.Peer, b.Peer), cmp.Compare(a.Name, b.Name)) })
	slices.SortFunc(t.Taps, func(a, b host.Tap) int { return cmp.Or(cmp.Compare(a.Port, b.Port), cmp.Compare(a.Name, b.Name)) })
	t.findEgress(rows[3])
	return t, nil
}

func byUUID(rows []printedRow) map[string]printedRow {
	index := make(map[string]printedRow, len(rows))
	for _, r := range rows {
		index[r.text("_uuid")] = r
	}
	return index
}

// take returns the rows that a column refers to, by name. Each is given out once, so no answer can make more of it.
func take(index map[string]printedRow, references cell) (rows []printedRow) {
	for _, id := range references.atoms {
		if r, found := index[id]; found {
			rows = append(rows, r)
			delete(index, id)
		}
	}
	slices.SortFunc(rows, func(a, b printedRow) int { return cmp.Compare(a.text("name"), b.text("name")) })
	return rows
}

// readSettings follows ovn-controller: a key that ends in the chassis's name wins, which lets one switch serve several.
func (t *tables) readSettings(open printedRow, chassis text.Name) {
	ids := open.cell("external_ids")
	own := func(key string) string { return ids.raw(key + "-" + string(chassis)) }
	setting := func(key string) string { return cmp.Or(own(key), ids.raw(key)) }
	t.systemID, t.ours = ids.name("system-id"), ids.raw("system-id") == string(chassis)
	if own("ovn-encap-ip") != "" || own("ovn-bridge") != "" {
		t.systemID, t.ours = text.Name(shorten(string(chassis))), true
	}
	t.Switch = &host.Switch{Version: open.name("ovs_version"), Integration: text.Name(shorten(cmp.Or(setting("ovn-bridge"), "br-int")))}
	for _, word := range row.CommaList(setting("ovn-encap-ip")) {
		if address, err := netip.ParseAddr(word); err == nil {
			t.EncapIPs = append(t.EncapIPs, address.WithZone(""))
		}
	}
	for _, mapping := range row.CommaList(setting("ovn-bridge-mappings")) {
		physnet, bridge, _ := strings.Cut(shorten(mapping), ":")
		t.Mappings = append(t.Mappings, host.Mapping{Physnet: text.Name(physnet), Bridge: text.Name(bridge)})
	}
}

func (t *tables) addBridge(r printedRow, ports, interfaces map[string]printedRow) {
	bridge := host.Bridge{Name: r.name("name")}
	integration := bridge.Name == t.Integration
	if ids := r.cell("external_ids"); integration {
		t.applied.Sequence = int(ids.number("ovn-nb-cfg"))
		// JSON cannot hold a year of five digits.
		if at := time.UnixMilli(ids.number("ovn-nb-cfg-ts")).UTC(); at.Year() > 1970 && at.Year() < 10000 {
			t.applied.At = at
		}
	}
	for _, port := range take(ports, r.cell("ports")) {
		uplink := host.Uplink{Name: port.name("name"), BondMode: port.name("bond_mode")}
		for _, iface := range take(interfaces, port.cell("interfaces")) {
			link, ids, options := linkOf(iface), iface.cell("external_ids"), iface.cell("options")
			switch {
			case integration && ids.raw("iface-id") != "":
				t.Taps = append(t.Taps, host.Tap{Link: link, Port: api.ID(ids.text("iface-id")), Installed: ids.raw("ovn-installed") == "true"})
			case options.raw("remote_ip") != "":
				if tunnel := tunnelOf(port, iface); integration && tunnel.Peer != "" {
					t.Tunnels = append(t.Tunnels, tunnel)
				}
			case link.Type == "patch":
				bridge.Patches = append(bridge.Patches, host.Patch{Link: link, Peer: options.name("peer"), Localnet: port.cell("external_ids").name("ovn-localnet-port")})
			case link.Type == "internal":
				bridge.Internal = append(bridge.Internal, link)
			default:
				active := port.text("bond_active_slave")
				uplink.NICs = append(uplink.NICs, host.NIC{
					Link: link, Driver: iface.cell("status").name("driver_name"),
					Active: active != "" && active == iface.text("mac_in_use"), LACPExpired: iface.text("lacp_current") == "false",
				})
			}
		}
		if len(uplink.NICs) > 0 {
			bridge.Uplinks = append(bridge.Uplinks, uplink)
		}
	}
	t.Bridges = append(t.Bridges, bridge)
}

func linkOf(iface printedRow) host.Link {
	return host.Link{
		Name: iface.name("name"), Type: iface.name("type"), Carrier: carrierOf(iface.text("link_state")), Disabled: iface.text("admin_state") == "down",
		MTU: max(0, number(iface.text("mtu"))), OFPort: number(iface.text("ofport")), Error: iface.text("error"),
	}
}

func carrierOf(word string) host.Carrier {
	if carrier := host.Carrier(word); carrier == host.CarrierUp || carrier == host.CarrierDown {
		return carrier
	}
	return host.CarrierUnknown
}

func tunnelOf(port, iface printedRow) host.Tunnel {
	// The id is CHASSIS@REMOTE, and in later releases CHASSIS@REMOTE%LOCAL.
	peer := port.cell("external_ids").text("ovn-chassis-id")
	if at := strings.LastIndexByte(peer, '@'); at >= 0 {
		peer = peer[:at]
	}
	remote, _ := netip.ParseAddr(iface.cell("options").raw("remote_ip"))
	tunnel := host.Tunnel{Link: linkOf(iface), Peer: text.Name(peer), Remote: remote.WithZone(""), Egress: iface.cell("status").name("tunnel_egress_iface")}
	if status := iface.cell("bfd_status"); iface.cell("bfd").raw("enable") == "true" && status.raw("forwarding") != "" {
		diagnostic := func(key string) string { return strings.TrimPrefix(status.text(key), "No Diagnostic") }
		tunnel.BFD = host.TunnelBFD{
			Monitored: true, Forwarding: status.raw("forwarding") == "true", State: status.name("state"), RemoteState: status.name("remote_state"),
			Diagnostic: diagnostic("diagnostic"), RemoteDiagnostic: diagnostic("remote_diagnostic"), Flaps: int(status.number("flap_count")),
		}
	}
	return tunnel
}

// findEgress describes the interfaces that tunnels leave by, as far as Open vSwitch knows them.
func (t *tables) findEgress(interfaces []printedRow) {
	own, reported := map[text.Name]printedRow{}, map[text.Name]host.Carrier{}
	for _, iface := range interfaces {
		status := iface.cell("status")
		own[iface.name("name")], reported[status.name("tunnel_egress_iface")] = iface, carrierOf(status.raw("tunnel_egress_iface_carrier"))
	}
	for _, tunnel := range t.Tunnels {
		carrier, unlisted := reported[tunnel.Egress]
		if tunnel.Egress == "" || !unlisted {
			continue
		}
		delete(reported, tunnel.Egress)
		link := host.Link{Name: tunnel.Egress, Carrier: carrier}
		if iface, found := own[tunnel.Egress]; found {
			link = linkOf(iface)
		}
		t.egress = append(t.egress, link)
	}
}

// parseCounters keeps those of the NICs.
func parseCounters(line []byte, s *host.Switch) (counters errorCounters, err error) {
	rows, err := parseRows(line, "statistics")
	all := make(errorCounters, len(rows))
	for _, r := range rows {
		all[r.name("name")] = host.Errors{Received: r.cell("statistics").number("rx_errors"), Sent: r.cell("statistics").number("tx_errors")}
	}
	counters = errorCounters{}
	for _, bridge := range s.Bridges {
		for _, uplink := range bridge.Uplinks {
			for _, nic := range uplink.NICs {
				if all[nic.Name] != (host.Errors{}) {
					counters[nic.Name] = all[nic.Name]
				}
			}
		}
	}
	return counters, err
}
