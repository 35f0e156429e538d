package sweep

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/reach"
)

// outcome is what becomes of a flow in OVN. A path has changed if its outcome has.
type outcome struct {
	verdict reach.Verdict
	// ends says which hosts get the connections, and from which address.
	ends     string
	balanced bool
}

// connector does what the hosts would: it asks for a MAC, sends the request, and sends the reply.
type connector struct {
	*world
	tracing *tracing
	south   database
	// learning is set for the sound cloud, from which the upstream routers learn their routes.
	learning bool
	// unknown says why OVN does not decide the flow, if it does not.
	unknown string
}

func (c *connector) connect(f flow) outcome {
	var verdict reach.Verdict
	var ends []string
	c.unknown = ""
	arrivals, backends := c.send(f.from, f.from.source(), f.to, f.protocol, "")
	for _, a := range arrivals {
		if a.host == nil || !c.answered(f, a) {
			verdict = verdict.And(reach.Dropped)
			continue
		}
		verdict, ends = verdict.And(reach.Delivered), append(ends, a.host.name+" from "+a.source.String())
	}
	if c.unknown != "" {
		return outcome{verdict: reach.Unknown, ends: c.unknown}
	}
	if len(ends) == 0 {
		return outcome{verdict: reach.Dropped}
	}
	slices.Sort(ends)
	return outcome{verdict, strings.TrimSpace(strings.Join(slices.Compact(ends), ", ") + " " + backends), backends != ""}
}

// arrival is where one way ends. Its host is nil if nobody takes the packet.
type arrival struct {
	host      *host
	source    netip.Addr
	fromMAC   string
	endsAtACL bool
}

// send returns an arrival for each way. The frame goes to toMAC if that is set, and else to whoever answers ARP.
func (c *connector) send(from *host, source netip.Addr, to netip.AddrPort, protocol, toMAC string) (arrivals []arrival, backends string) {
	port := c.portOf(from)
	if port != "" && toMAC == "" {
		toMAC = c.resolve(from, port, to.Addr())
	}
	if port == "" || toMAC == "" {
		return []arrival{{}}, ""
	}
	result := c.tracing.trace(fmt.Sprintf("inport == %q && eth.src == %s && eth.dst == 0x%s && ip.ttl == 64 && ip4.src == %s && ip4.dst == %s && %s.src == 50000 && %[6]s.dst == %d",
		port, from.mac, toMAC, source, to.Addr(), protocol, to.Port()))
	for _, w := range result.ways {
		a := arrival{endsAtACL: w.endsAtACL}
		for _, f := range w.frames {
			h := c.hostAt(f.port)
			if h != nil && digits(h.mac) == cmp.Or(f.toMAC, toMAC) && !slices.ContainsFunc(w.needs, c.unclaimed) {
				a = arrival{host: h, source: netip.MustParseAddr(cmp.Or(f.source, source.String())), fromMAC: f.fromMAC}
			}
		}
		arrivals = append(arrivals, a)
	}
	return arrivals, result.backends
}

// answered reports whether the reply gets back. ovn-trace keeps no connections, so a reply is followed only as far as
// an ACL, or the gateway that would undo an SNAT.
func (c *connector) answered(f flow, a arrival) bool {
	server, source, toMAC := a.host, a.host.source(), ""
	if server.wire != "" {
		switch {
		case f.to.Addr() != internet:
			c.unknown = "it strays outside"
			return false
		case server.address.Contains(a.source):
			return c.portOf(server) != "" && c.resolve(server, c.portOf(server), a.source) != ""
		case c.learning:
			server.routes = append(server.routes, a.source)
		}
		toMAC = a.fromMAC
		if !slices.Contains(server.routes, a.source) {
			return false
		}
	} else if a.source != f.from.source() {
		return true
	}
	replies, _ := c.send(server, source, netip.AddrPortFrom(a.source, 50000), "tcp", toMAC)
	return !slices.ContainsFunc(replies, func(reply arrival) bool {
		byAnyUplink := f.from.wire != "" && reply.host != nil && reply.host.wire != ""
		return reply.host != f.from && !byAnyUplink && !reply.endsAtACL
	})
}

// resolve returns the MAC to which a host sends a packet for an address, or "".
func (c *connector) resolve(from *host, port string, address netip.Addr) string {
	if !from.address.Contains(address) {
		address = gatewayOf(from.address)
	}
	request := fmt.Sprintf("inport == %q && eth.src == %s && eth.dst == ff:ff:ff:ff:ff:ff && arp.op == 1 && arp.sha == %[2]s && arp.spa == %s && arp.tpa == %s",
		port, from.mac, from.address.Addr(), address)
	var answer, ownAnswer string
	for _, f := range c.tracing.trace(request).ways[0].frames {
		if f.port == port && f.answer != "" {
			if answer != "" && answer != f.answer {
				c.unknown = "two MACs answer ARP"
			}
			answer = f.answer
		}
		if h := c.hostAt(f.port); h != nil && h.address.Addr() == address {
			ownAnswer = digits(h.mac)
		}
	}
	if answer != "" && from.wire != "" {
		return cmp.Or(c.announced(bindingOf(c.south, port)["datapath"], address), answer)
	}
	return cmp.Or(answer, ownAnswer)
}

// announced returns the MAC that a gateway keeps announcing for an address, or "". Where a load balancer is on two
// routers, ovn-trace lets either answer ARP, and real neighbours follow the announcement.
func (c *connector) announced(network datum, address netip.Addr) (mac string) {
	for _, binding := range c.south["Port_Binding"] {
		for _, entry := range binding["nat_addresses"].keys {
			if words := strings.Fields(entry.text()); binding["datapath"].equal(network) && slices.Contains(words, address.String()) {
				if mac != "" && mac != digits(words[0]) {
					c.unknown = "two gateways announce the address"
				}
				mac = digits(words[0])
			}
		}
	}
	return mac
}

func (c *connector) unclaimed(port string) bool {
	return bindingOf(c.south, port)["chassis"].text() == ""
}

// hostAt returns the host that a switch port leads to, or nil.
func (c *connector) hostAt(port string) *host {
	binding := bindingOf(c.south, port)
	return c.hostWhere(func(h *host) bool {
		if h.wire != "" {
			return binding["type"].text() == "localnet" && wireOf(binding) == h.wire
		}
		return h.port == port && (binding["type"].text() == "localport" || (binding["type"].text() == "" && !c.unclaimed(port)))
	})
}

// portOf returns the switch port by which a host's frames come in, or "". Of several, it takes that of its own network.
func (c *connector) portOf(h *host) (port string) {
	if h.wire == "" && c.hostAt(h.port) == h {
		return h.port
	}
	for _, binding := range c.south["Port_Binding"] {
		if binding["type"].text() == "localnet" && wireOf(binding) == h.wire {
			name := binding["logical_port"].text()
			if c.south["Datapath_Binding"][binding["datapath"].text()]["external_ids"].get("name") == "neutron-"+h.network {
				return name
			}
			port = max(port, name)
		}
	}
	return port
}
