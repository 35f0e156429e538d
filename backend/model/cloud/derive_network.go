package cloud

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const (
	probePortPrefix = "ovn-lb-hm-"
	metadataOwner   = "network:distributed"
)

// networkPorts is what a switch's ports tell. It is cached until one of them changes.
type networkPorts struct {
	raw      *row.Switch
	physnet  text.Name
	provider bool
	// segments holds the physical network of each localnet port.
	segments map[api.ID]text.Name
	hosts    []host
	probes   []probeSource
	// metadata holds the metadata port's addresses, from which older providers probe.
	metadata      []netip.Prefix
	metadataPorts int
}

// host is an address of a port. An unaddressed port has it only in Neutron's notes, where OVN does not look.
type host struct {
	address     netip.Addr
	port        api.ID
	unaddressed bool
}

type probeSource struct {
	port, subnet api.ID
	prefix       netip.Prefix
}

// portsOf returns what is on a network, or nil if it has no switch. The caller notes the dependency.
func (b *Builder) portsOf(network api.ID) *networkPorts {
	raw := b.north.switchByNetwork[network]
	if cached := b.north.networks[network]; cached != nil || raw == nil {
		return cached
	}
	ports := &networkPorts{raw: raw}
	for _, id := range raw.Ports {
		if port := b.north.switchPorts[id]; port != nil {
			ports.add(port, b.north.details[id])
		}
	}
	slices.SortFunc(ports.probes, func(a, b probeSource) int { return cmp.Compare(a.port, b.port) })
	b.north.networks[network] = ports
	return ports
}

func (n *networkPorts) add(port *row.SwitchPort, detail *row.PortDetail) {
	id := api.ID(port.Name)
	var addresses []netip.Addr
	for _, entry := range port.Addresses {
		_, afterMAC, _ := strings.Cut(entry, " ")
		for word := range strings.FieldsSeq(afterMAC) {
			if address, ok := parseAddress(word); ok {
				addresses = append(addresses, address)
				n.hosts = append(n.hosts, host{address: address, port: id})
			}
		}
	}
	if detail == nil {
		return
	}
	prefixes := parsePrefixes(strings.Fields(detail.ExternalIDs["neutron:cidrs"]))
	switch detail.Type {
	case "localnet":
		n.provider, n.physnet = true, text.Name(detail.Options["network_name"])
		if n.segments == nil {
			n.segments = map[api.ID]text.Name{}
		}
		n.segments[api.ID(strings.TrimPrefix(port.Name, segmentPortPrefix))] = n.physnet
	case "localport":
		if len(prefixes) == 0 {
			for _, address := range addresses {
				prefixes = append(prefixes, netip.PrefixFrom(address, address.BitLen()))
			}
		}
		n.addLocalPort(id, detail, prefixes)
	default:
		for _, prefix := range prefixes {
			if !slices.Contains(addresses, prefix.Addr()) {
				n.hosts = append(n.hosts, host{address: prefix.Addr(), port: id, unaddressed: true})
			}
		}
	}
}

func (n *networkPorts) addLocalPort(id api.ID, detail *row.PortDetail, prefixes []netip.Prefix) {
	metadata := detail.ExternalIDs["neutron:device_owner"] == metadataOwner
	if metadata {
		n.metadataPorts++
	}
	if subnet, ok := strings.CutPrefix(detail.ExternalIDs["neutron:port_name"], probePortPrefix); ok {
		for _, prefix := range prefixes {
			n.probes = append(n.probes, probeSource{id, api.ID(subnet), prefix})
		}
	} else if metadata {
		n.metadata = append(n.metadata, prefixes...)
	}
}

func parsePrefixes(words []string) []netip.Prefix {
	var prefixes []netip.Prefix
	for _, word := range words {
		if prefix, ok := parsePrefix(word); ok {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

// parsePrefix reads a CIDR, or a bare address as a host route.
func parsePrefix(word string) (netip.Prefix, bool) {
	if prefix, err := netip.ParsePrefix(word); err == nil {
		return prefix, true
	}
	address, ok := parseAddress(word)
	return netip.PrefixFrom(address, address.BitLen()), ok
}

// networkIdentity returns a network's name and physical network, and notes the dependency.
func (b *Builder) networkIdentity(id api.ID) (name, physnet text.Name) {
	b.read(about(aboutNetwork, id))
	if ports := b.portsOf(id); ports != nil {
		name, physnet = text.Name(ports.raw.ExternalIDs["neutron:network_name"]), ports.physnet
	}
	if record := b.asked.directory.Network(id); record != nil {
		name, physnet = cmp.Or(record.Name, name), cmp.Or(physnet, record.Physnet)
	}
	return cmp.Or(name, text.Name(id.Short())), physnet
}

// qosPort finds the port in a QoS rule's match.
var qosPort = regexp.MustCompile(`(?:inport|outport) == "([^"]+)"`)

func (b *Builder) deriveNetwork(n *node) *Network {
	ports := b.portsOf(n.id)
	if ports == nil {
		return nil
	}
	name := cmp.Or(text.Name(ports.raw.ExternalIDs["neutron:network_name"]), text.Name(n.id.Short()))
	network := &Network{Ref: Ref{Kind: KindNetwork, ID: n.id, Name: name}, Raw: ports.raw, Physnet: ports.physnet, MetadataPorts: ports.metadataPorts}
	for _, h := range ports.hosts {
		if h.unaddressed {
			network.Unaddressed = append(network.Unaddressed, h.port)
		}
	}
	for _, probe := range ports.probes {
		b.read(about(aboutSubnet, probe.subnet))
		b.read(about(aboutSubnet, n.id))
		used := b.north.probedSubnets[probe.subnet]+b.north.probedSubnets[n.id] > 0 || !b.loaded.balancers.complete
		network.ProbePorts = append(network.ProbePorts, ProbePort{ID: probe.port, Subnet: probe.subnet, Address: probe.prefix.Addr(), Used: used})
	}
	for _, rule := range readRows(&b.graph, b.north.qos, ports.raw.QoS) {
		match := qosPort.FindStringSubmatch(rule.Match)
		ofGateway := rule.ExternalIDs["neutron:router_id"] != "" && rule.ExternalIDs["neutron:fip_id"] == ""
		if ofGateway && match != nil && b.switchPort(api.ID(match[1])) == nil {
			network.OrphanQoS = append(network.OrphanQoS, rule)
		}
	}
	b.wire(network)
	return network
}

// switchPort returns the switch port with this name, or nil, and notes the dependency.
func (b *Builder) switchPort(name api.ID) *row.SwitchPort {
	b.read(about(aboutSwitchPort, name))
	return b.topology.portByName.get(name)
}
