package oracle

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/reach"
	"ovnsight/test/ovsdbtest"
)

const outsideMAC = "02:00:00:00:00:01"

// compile has a real ovn-northd turn the plan into logical flows.
func compile(t *testing.T, p *plan) (nb, sb *ovsdbtest.Server) {
	nb, sb = ovsdbtest.Empty(t, "/usr/share/ovn/ovn-nb.ovsschema"), ovsdbtest.Empty(t, "/usr/share/ovn/ovn-sb.ovsschema")
	ovsdbtest.Northd(t, nb, sb)
	ovsdbtest.Run(t, "ovn-nbctl", slices.Concat([]string{"--db=" + nb.Remote(), "--wait=sb", "--timeout=300"}, p.commands)...)

	// ovn-trace cannot wait for an ARP reply, so the routers are told what they would learn.
	learnt := []string{"--db=" + sb.Remote(), "--", "init"}
	for _, r := range p.routers {
		if len(r.gateways) > 0 {
			learnt = append(learnt, "--", "--id=@"+r.id, "get", "Datapath_Binding", "neutron-"+r.id)
		}
		for _, g := range r.gateways {
			learn := func(address fmt.Stringer, mac string) {
				learnt = append(learnt, "--", "create", "MAC_Binding", "datapath=@"+r.id, "logical_port="+g.port, fmt.Sprintf("ip=%q", address), fmt.Sprintf("mac=%q", mac))
			}
			learn(g.network.host(0, 1), outsideMAC)
			learn(g.network.host(1, 1), outsideMAC)
			for address, mac := range g.network.owners {
				learn(address, mac)
			}
		}
	}
	ovsdbtest.Run(t, "ovn-sbctl", learnt...)
	return nb, sb
}

type tracer struct {
	*ovsdbtest.Tracer
	t *testing.T
}

func newTracer(t *testing.T, sb *ovsdbtest.Server, state string) *tracer {
	daemon := ovsdbtest.NewTracer(t, sb, state, 30000)
	t.Cleanup(daemon.Close)
	return &tracer{daemon, t}
}

// frame is a packet at a switch port.
type frame struct {
	network, port  string
	fromMAC, toMAC string
	reach.Packet
	reply bool
}

func (f frame) microflow() string {
	ip, icmp, types := "ip4", "icmp4", map[bool]int{false: 8, true: 0}
	if f.Source.Addr().Is6() {
		ip, icmp, types = "ip6", "icmp6", map[bool]int{false: 128, true: 129}
	}
	flow := fmt.Sprintf("inport == %q && eth.src == %s && eth.dst == %s && ip.ttl == 64 && %s.src == %s && %[4]s.dst == %[6]s",
		f.port, f.fromMAC, f.toMAC, ip, f.Source.Addr(), f.Destination.Addr())
	if f.Protocol == reach.ICMP {
		return flow + fmt.Sprintf(" && %s.type == %d && %[1]s.code == 0", icmp, types[f.reply])
	}
	return flow + fmt.Sprintf(" && %s.src == %d && %[1]s.dst == %[3]d", f.Protocol, f.Source.Port(), f.Destination.Port())
}

const nowhere = "nowhere"

var (
	outputs     = regexp.MustCompile(`output to "([^"]+)", type "(|localnet)"`)
	newSources  = regexp.MustCompile(`ct_snat\w*\(ip4.src=([\d.]+)\)`)
	routerSpeak = regexp.MustCompile(`(?m)^\s*(arp|nd_ns|icmp4|icmp6|tcp_reset|sctp_abort)( \{)?$`)
)

// follow says where a frame ends, and with what source: "vm3 from 10.0.0.11", or nowhere. ovn-trace picks a backend
// or a route at random.
func (d *tracer) follow(f frame) (end, output string) {
	output = d.Trace("--detailed", "neutron-"+f.network, f.microflow())
	if strings.Contains(output, "error parsing") {
		d.t.Fatalf("ovn-trace could not follow %s:\n%s", f.microflow(), output)
	}
	// What a router sends of its own accord, such as an ARP request, is not the packet.
	own := routerSpeak.Split(output, 2)[0]
	found := outputs.FindStringSubmatch(own)
	if found == nil {
		return nowhere, output
	}
	source := f.Source.Addr().String()
	for _, translation := range newSources.FindAllStringSubmatch(own, -1) {
		source = translation[1]
	}
	return found[1] + " from " + source, output
}
