package northd

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/demo/db"
)

const (
	online  = "online"
	offline = "offline"
)

// Machine is a server behind a switch port. It listens on its Ports for both TCP and UDP.
type Machine struct {
	Address netip.Addr
	Ports   []uint16

	down bool
	// host is set once it has been moved.
	host string
}

// AddMachine plugs a running machine into a switch port.
func (n *Northd) AddMachine(switchPort string, m Machine) {
	n.alter(func() { n.machines[switchPort] = &m })
}

// SetMachine starts or stops the machine on a switch port, and reports whether there is one.
func (n *Northd) SetMachine(switchPort string, up bool) (found bool) {
	n.alter(func() {
		if m := n.machines[switchPort]; m != nil {
			m.down, found = !up, true
		}
	})
	return found
}

// MoveMachine plugs the machine on a switch port into another chassis, and reports whether there is one.
func (n *Northd) MoveMachine(switchPort, chassis string) (found bool) {
	n.alter(func() {
		if m := n.machines[switchPort]; m != nil {
			m.host, found = chassis, true
		}
	})
	return found
}

// Probe identifies a service monitor.
type Probe struct {
	SwitchPort string
	Backend    netip.AddrPort
	Protocol   string
	Source     string // the address that probes come from
}

// ProbeEvent tells that a service monitor changed or went.
type ProbeEvent struct {
	Probe
	Offline, Deleted bool
}

func (p Probe) find(sb db.Tx) *db.Row {
	return sb.Find(db.ServiceMonitor, p.SwitchPort, p.Backend.Addr().String(), strconv.Itoa(int(p.Backend.Port())), p.Protocol)
}

func probeOf(monitor *db.Row) Probe {
	address, _ := netip.ParseAddr(monitor.Text("ip"))
	port, _ := strconv.ParseUint(monitor.Text("port"), 10, 16)
	return Probe{
		SwitchPort: monitor.Text("logical_port"), Backend: netip.AddrPortFrom(address, uint16(port)),
		Protocol: monitor.Text("protocol"), Source: monitor.Text("src_ip"),
	}
}

// healthCheck returns the check that monitors a key of vips, or nil. The two are compared as strings.
func healthCheck(balancer *db.Row, vip string) *db.Row {
	for _, check := range balancer.Refs("health_check") {
		if check.Text("vip") == vip && balancer.Text("protocol") != "sctp" {
			return check
		}
	}
	return nil
}

func backends(list string) []netip.AddrPort {
	var parsed []netip.AddrPort
	for field := range strings.SplitSeq(list, ",") {
		if backend, err := netip.ParseAddrPort(field); err == nil {
			parsed = append(parsed, backend)
		}
	}
	return parsed
}

// mappedProbe follows a backend's mapping. Without a usable one, the backend is neither probed nor served.
func mappedProbe(nb db.Tx, balancer *db.Row, backend netip.AddrPort) (Probe, bool) {
	key := backend.Addr().String()
	if backend.Addr().Is6() {
		key = "[" + key + "]"
	}
	name, source, complete := strings.Cut(balancer.Get("ip_port_mappings")[key], ":")
	port := nb.Find(db.SwitchPort, name)
	if !complete || port == nil || port.Text("enabled") == "false" {
		return Probe{}, false
	}
	protocol := cmp.Or(balancer.Text("protocol"), "tcp")
	return Probe{SwitchPort: name, Backend: backend, Protocol: protocol, Source: strings.Trim(source, "[]")}, true
}

func (n *Northd) runProbes(nb, sb db.Tx) {
	for name, m := range n.machines {
		if port := nb.Find(db.SwitchPort, name); port != nil {
			port.Set("up", db.Bool(!m.down))
		}
	}
	wanted := map[*db.Row]bool{}
	for _, balancer := range nb.Rows(db.Balancer) {
		vips := balancer.Get("vips")
		for _, vip := range vips.Keys() {
			check := healthCheck(balancer, vip)
			if check == nil {
				continue
			}
			for _, backend := range backends(vips[vip]) {
				if probe, ok := mappedProbe(nb, balancer, backend); ok && !wanted[probe.find(sb)] {
					wanted[n.runProbe(nb, sb, probe, check.Get("options"))] = true
				}
			}
		}
	}
	for _, monitor := range sb.Rows(db.ServiceMonitor) {
		if !wanted[monitor] {
			n.onProbe(nb, ProbeEvent{Probe: probeOf(monitor), Offline: true, Deleted: true})
			monitor.Delete()
		}
	}
}

func (n *Northd) runProbe(nb, sb db.Tx, probe Probe, options db.Datum) *db.Row {
	monitor := probe.find(sb)
	if monitor == nil {
		monitor = sb.Insert(db.ServiceMonitor, db.Columns{
			"logical_port": db.Of(probe.SwitchPort), "ip": db.Of(probe.Backend.Addr().String()),
			"port": db.Int(int(probe.Backend.Port())), "protocol": db.Of(probe.Protocol),
			"src_mac": db.Of(monitorMAC), "options": options,
		})
	}
	retuned := !maps.Equal(monitor.Get("options"), options)
	monitor.Set("options", options)
	monitor.Set("src_ip", db.Of(probe.Source))
	monitor.Set("chassis_name", db.Of(n.hostOf(probe.SwitchPort)))
	if n.approach(monitor, n.probeStatus(probe)) || retuned {
		n.onProbe(nb, ProbeEvent{Probe: probe, Offline: monitor.Text("status") == offline})
	}
	return monitor
}

func (n *Northd) probeStatus(probe Probe) string {
	m := n.machines[probe.SwitchPort]
	switch {
	case m == nil || m.down:
		return offline
	case m.Address == probe.Backend.Addr() && slices.Contains(m.Ports, probe.Backend.Port()):
		return online
	case m.Address != probe.Backend.Addr() && probe.Protocol == "udp":
		return online // the wrong machine stays silent, and for UDP only an ICMP error counts as a failure
	}
	return offline
}

// Served returns the backends that would get traffic sent to this port of any VIP of the named rows.
func (n *Northd) Served(balancerName string, port uint16) []netip.AddrPort {
	var served []netip.AddrPort
	n.nb.View(func(nb db.Tx) {
		n.sb.View(func(sb db.Tx) {
			for _, balancer := range nb.FindAll(db.Balancer, balancerName) {
				for vip, list := range balancer.Get("vips") {
					if front, err := netip.ParseAddrPort(vip); err != nil || front.Port() != port {
						continue
					}
					served = append(served, slices.DeleteFunc(backends(list), func(backend netip.AddrPort) bool {
						return healthCheck(balancer, vip) != nil && !passes(nb, sb, balancer, backend)
					})...)
				}
			}
		})
	})
	return served
}

// passes reports whether a monitored backend is served; one that has not been probed yet is.
func passes(nb, sb db.Tx, balancer *db.Row, backend netip.AddrPort) bool {
	probe, ok := mappedProbe(nb, balancer, backend)
	if !ok {
		return false
	}
	monitor := probe.find(sb)
	return monitor == nil || monitor.Text("status") == "" || monitor.Text("status") == online
}

// Answering reports whether a running machine listens at a backend's address and port.
func (n *Northd) Answering(backend netip.AddrPort) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for port, m := range n.machines {
		if !m.down && n.running(n.hostOf(port)) && m.Address == backend.Addr() && slices.Contains(m.Ports, backend.Port()) {
			return true
		}
	}
	return false
}
