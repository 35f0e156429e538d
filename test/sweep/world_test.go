package sweep

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// world is what no damage of a row changes: the machines, the upstream routers, and the connections that they make.
// It is read from the sound cloud's rows.
type world struct {
	hosts []*host
	flows []flow
	// online and up hold the probes and the BFD sessions that get answers.
	online, up map[string]bool
	// parents holds the port whose machine has each virtual port's address.
	parents map[string]datum
}

// host is a machine on a port, or an upstream router on a physical network, behind which the internet lies.
type host struct {
	name string
	// port and chassis are a machine's. wire is an upstream router's physical network and VLAN.
	port, chassis, wire string
	network             string // Neutron's id
	mac                 string
	address             netip.Prefix
	// routed is whether a router is on its network.
	routed bool
	// routes are the tenants' addresses that an upstream router has a route to.
	routes []netip.Addr
}

// flow is one connection. An upstream router's comes from the internet.
type flow struct {
	from     *host
	to       netip.AddrPort
	protocol string
}

var internet = netip.MustParseAddr("203.0.113.1")

func (f flow) String() string { return fmt.Sprintf("%s > %s/%s", f.from.name, f.to, f.protocol) }

func (h *host) source() netip.Addr {
	if h.wire != "" {
		return internet
	}
	return h.address.Addr()
}

// gateway is the subnet's first address, as Neutron has it unless told otherwise.
func gatewayOf(subnet netip.Prefix) netip.Addr { return subnet.Masked().Addr().Next() }

func wireOf(port columns) string {
	return port["options"].get("network_name") + " " + port["tag"].text()
}

func probeOf(row columns) string {
	return strings.Join([]string{row["logical_port"].text(), row["ip"].text(), row["port"].text(), cmp.Or(row["protocol"].text(), "tcp")}, " ")
}

func sessionOf(row columns) string { return row["logical_port"].text() + " " + row["dst_ip"].text() }

func newWorld(north, south database) *world {
	w := &world{online: map[string]bool{}, up: map[string]bool{}, parents: map[string]datum{}}
	for _, probe := range south["Service_Monitor"] {
		w.online[probeOf(probe)] = probe["status"].text() == "online"
	}
	for _, session := range south["BFD"] {
		w.up[sessionOf(session)] = session["status"].text() == "up"
	}
	chassisOf := map[string]string{}
	for _, binding := range south["Port_Binding"] {
		chassisOf[binding["logical_port"].text()] = binding["chassis"].text()
		w.parents[binding["logical_port"].text()] = binding["virtual_parent"]
	}
	for _, uuid := range sorted(north["Logical_Switch"]) {
		w.addHosts(north, north["Logical_Switch"][uuid], chassisOf)
	}
	w.addFlows(north)
	return w
}

func (w *world) addHosts(north database, network columns, chassisOf map[string]string) {
	id := strings.TrimPrefix(network["name"].text(), "neutron-")
	var wire string
	var subnet netip.Prefix
	routed := slices.ContainsFunc(network["ports"].keys, func(ref atom) bool { return north["Logical_Switch_Port"][ref.text()]["type"].text() == "router" })
	for _, ref := range network["ports"].keys {
		port := north["Logical_Switch_Port"][ref.text()]
		name, notes := port["name"].text(), port["external_ids"]
		first, _, _ := strings.Cut(notes.get("neutron:cidrs"), " ")
		address, _ := netip.ParsePrefix(first)
		switch kind := port["type"].text(); {
		case kind == "localnet":
			wire = wireOf(port)
		case !address.Addr().Is4():
		case kind == "" && chassisOf[name] != "":
			mac, _, _ := strings.Cut(port["addresses"].text(), " ")
			w.hosts = append(w.hosts, &host{name: notes.get("neutron:port_name"), port: name, chassis: chassisOf[name], network: id, mac: mac, address: address, routed: routed})
		default:
			subnet = address
		}
	}
	if wire != "" && subnet.IsValid() {
		w.hosts = append(w.hosts, &host{
			name: network["external_ids"].get("neutron:network_name"), wire: wire, network: id,
			mac: fmt.Sprintf("02:00:00:00:00:%02x", len(w.hosts)), address: netip.PrefixFrom(gatewayOf(subnet), subnet.Bits()),
		})
	}
}

var openedPorts = regexp.MustCompile(`tcp\.dst == (\d+)`)

// addFlows lists a connection to each frontend and floating IP, out from each machine, and to each machine's ports.
func (w *world) addFlows(north database) {
	add := func(from *host, to netip.Addr, port uint16, protocol string) {
		if f := (flow{from, netip.AddrPortFrom(to, port), protocol}); from != nil && !slices.Contains(w.flows, f) {
			w.flows = append(w.flows, f)
		}
	}
	// A member cannot be a client, since ovn-trace does not hairpin.
	var members string
	for _, balancer := range north["Load_Balancer"] {
		members += fmt.Sprint(balancer["vips"].values)
	}
	clients := slices.DeleteFunc(slices.Clone(w.hosts), func(h *host) bool {
		return h.wire != "" || !h.routed || strings.Contains(members, h.source().String()+":")
	})
	slices.SortFunc(clients, func(a, b *host) int { return a.source().Compare(b.source()) })
	clients = slices.CompactFunc(clients, func(a, b *host) bool { return a.network == b.network })
	for _, uuid := range sorted(north["Load_Balancer"]) {
		balancer := north["Load_Balancer"][uuid]
		for _, key := range balancer["vips"].keys {
			vip := netip.MustParseAddrPort(key.text())
			from := clients
			if upstream := w.upstreamOf(vip.Addr()); upstream != nil {
				from = []*host{upstream}
			}
			for _, client := range from {
				add(client, vip.Addr(), vip.Port(), balancer["protocol"].text())
			}
		}
	}
	for _, server := range w.hosts {
		if server.wire != "" {
			continue
		}
		add(server, internet, 80, "tcp")
		for _, port := range portsOf(north, server) {
			for _, client := range clients {
				if client != server && server.routed {
					add(client, server.source(), port, "tcp")
				}
			}
			for _, uuid := range sorted(north["NAT"]) {
				if nat := north["NAT"][uuid]; nat["logical_ip"].text() == server.source().String() {
					floating := netip.MustParseAddr(nat["external_ip"].text())
					add(w.upstreamOf(floating), floating, port, "tcp")
				}
			}
		}
	}
}

// portsOf lists the TCP ports that a machine's groups name, and one that they do not.
func portsOf(north database, machine *host) []uint16 {
	var ports []uint16
	for _, group := range north["Port_Group"] {
		if !slices.ContainsFunc(group["ports"].keys, func(ref atom) bool { return north["Logical_Switch_Port"][ref.text()]["name"].text() == machine.port }) {
			continue
		}
		for _, ref := range group["acls"].keys {
			if found := openedPorts.FindStringSubmatch(north["ACL"][ref.text()]["match"].text()); found != nil {
				number, _ := strconv.ParseUint(found[1], 10, 16)
				ports = append(ports, uint16(number))
			}
		}
	}
	slices.Sort(ports)
	// The lab's web servers listen on the first two.
	others := slices.DeleteFunc([]uint16{9090, 8443, 22}, func(port uint16) bool { return slices.Contains(ports, port) })
	return append(ports, others[0])
}

func (w *world) hostWhere(wanted func(*host) bool) *host {
	if i := slices.IndexFunc(w.hosts, wanted); i >= 0 {
		return w.hosts[i]
	}
	return nil
}

func (w *world) upstreamOf(address netip.Addr) *host {
	return w.hostWhere(func(h *host) bool { return h.wire != "" && h.address.Contains(address) })
}

// controllers returns what the ovn-controllers would write to the southbound database: their claims, the results of
// probes and of BFD, and the neighbours that routers learn.
func (w *world) controllers(north, south database) (operations []operation) {
	want := func(table, uuid, column string, values ...atom) {
		if !south[table][uuid][column].equal(setOf(values...)) {
			operations = append(operations, update(table, uuid, column, setOf(values...)))
		}
	}
	claimed := map[string]bool{}
	for uuid, binding := range south["Port_Binding"] {
		if binding["type"].text() == "virtual" { // a binding that northd has made again has lost its parent
			want("Port_Binding", uuid, "virtual_parent", w.parents[binding["logical_port"].text()].keys...)
		}
		chassis := w.claimant(south, binding)
		claimed[binding["logical_port"].text()] = chassis != ""
		if chassis != "" {
			want("Port_Binding", uuid, "chassis", refAtom(chassis))
			want("Port_Binding", uuid, "up", "true")
		} else if len(binding["chassis"].keys) > 0 {
			want("Port_Binding", uuid, "chassis")
			want("Port_Binding", uuid, "up", "false")
		}
	}
	for uuid, probe := range south["Service_Monitor"] {
		status := map[bool]atom{true: `"online"`, false: `"offline"`}[w.online[probeOf(probe)] && claimed[probe["logical_port"].text()]]
		want("Service_Monitor", uuid, "status", status)
	}
	for uuid, session := range south["BFD"] {
		if session["status"].text() != "admin_down" {
			status := map[bool]atom{true: `"up"`, false: `"down"`}[w.up[sessionOf(session)] && claimed["cr-"+session["logical_port"].text()]]
			want("BFD", uuid, "status", status)
		}
	}
	return append(operations, w.neighbours(north, south)...)
}

// claimant returns the chassis that would claim a binding, or "".
func (w *world) claimant(south database, binding columns) (chassis string) {
	named := func(name string) string {
		for uuid, row := range south["Chassis"] {
			if row["name"].text() == name || row["hostname"].text() == name {
				return uuid
			}
		}
		return ""
	}
	switch binding["type"].text() {
	case "":
		machine := w.hostWhere(func(h *host) bool { return h.port == binding["logical_port"].text() })
		requested := binding["options"].get("requested-chassis")
		if machine != nil && binding["parent_port"].text() == "" && (requested == "" || named(requested) == machine.chassis) {
			return machine.chassis
		}
	case "l3gateway":
		return named(binding["options"].get("l3gateway-chassis"))
	case "chassisredirect":
		best := -1
		for _, ref := range south["HA_Chassis_Group"][binding["ha_chassis_group"].text()]["ha_chassis"].keys {
			member := south["HA_Chassis"][ref.text()]
			if priority, _ := strconv.Atoi(member["priority"].text()); priority > best && member["chassis"].text() != "" {
				best, chassis = priority, member["chassis"].text()
			}
		}
	}
	return chassis
}

// notAgeing is a time to come, in milliseconds, so that northd removes no MAC binding as old while a trace needs it.
var notAgeing = setOf(atom(strconv.FormatInt(time.Now().Add(24*time.Hour).UnixMilli(), 10)))

// neighbours gives each router port the MACs of the hosts on its subnets, since ovn-trace cannot wait for an ARP reply.
func (w *world) neighbours(north, south database) (operations []operation) {
	learnt := map[string]string{}
	for uuid, binding := range south["MAC_Binding"] {
		learnt[binding["logical_port"].text()+binding["ip"].text()] = uuid
	}
	for _, port := range north["Logical_Router_Port"] {
		name := port["name"].text()
		subnet, _ := netip.ParsePrefix(port["networks"].text())
		binding := bindingOf(south, name)
		for _, h := range w.hosts {
			if binding == nil || !subnet.Contains(h.address.Addr()) {
				continue
			}
			address := h.address.Addr().String()
			row := columns{"logical_port": port["name"], "ip": setOf(textAtom(address)), "mac": setOf(textAtom(h.mac)), "datapath": binding["datapath"], "timestamp": notAgeing}
			switch uuid := learnt[name+address]; {
			case uuid == "":
				operations = append(operations, operation{Op: "insert", Table: "MAC_Binding", Row: row})
			case !south["MAC_Binding"][uuid]["timestamp"].equal(notAgeing) || !south["MAC_Binding"][uuid]["datapath"].equal(binding["datapath"]):
				operations = append(operations, operation{Op: "update", Table: "MAC_Binding", UUID: uuid, Row: row})
			}
		}
	}
	return operations
}

func bindingOf(south database, port string) columns {
	for _, binding := range south["Port_Binding"] {
		if binding["logical_port"].text() == port {
			return binding
		}
	}
	return nil
}
