package join

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const (
	probePortPrefix = "ovn-lb-hm-"
	probeOwner      = "ovn-lb-hm:distributed"
	metadataOwner   = "network:distributed"
)

// networkPorts is what a switch's ports tell.
type networkPorts struct {
	raw      *row.Switch
	physnet  text.Name
	provider bool
	// segments holds the physical network of each localnet port.
	segments map[api.ID]text.Name
	hosts    []host // by address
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

// portsOf returns what is on a network, or nil if it has no switch. The caller notes what it reads of that.
func (j *Joiner) portsOf(network api.ID) *networkPorts { return j.ports[network] }

func (j *Joiner) surveyPorts(raw *row.Switch) *networkPorts {
	ports := &networkPorts{raw: raw}
	for _, id := range raw.Ports {
		if port := j.Topology.Ports.Get(id); port.Raw != nil {
			ports.add(port.Raw, port.Detail)
		}
	}
	ports.hosts = slices.Clone(ports.hosts) // without the room that appending left
	slices.SortStableFunc(ports.hosts, func(a, b host) int { return a.address.Compare(b.address) })
	slices.SortFunc(ports.probes, func(a, b probeSource) int { return cmp.Compare(a.port, b.port) })
	return ports
}

func (n *networkPorts) hostsAt(address netip.Addr) []host {
	first, _ := slices.BinarySearchFunc(n.hosts, address, func(h host, address netip.Addr) int { return h.address.Compare(address) })
	end := first
	for end < len(n.hosts) && n.hosts[end].address == address {
		end++
	}
	return n.hosts[first:end]
}

func (n *networkPorts) add(port *row.SwitchPort, detail *row.PortDetail) {
	id := api.ID(port.Name)
	var addresses []netip.Addr
	for _, entry := range port.Addresses {
		_, afterMAC, _ := strings.Cut(entry, " ")
		for word := range strings.FieldsSeq(afterMAC) {
			if address, ok := row.ParseAddress(word); ok {
				addresses = append(addresses, address)
				n.hosts = append(n.hosts, host{address: address, port: id})
			}
		}
	}
	if detail == nil {
		return
	}
	prefixes := row.ParsePrefixes(strings.Fields(detail.ExternalIDs.CIDRs))
	switch detail.Type {
	case "localnet":
		physnet := text.Name(detail.Options["network_name"])
		n.provider, n.physnet = true, cmp.Or(physnet, n.physnet)
		if n.segments == nil {
			n.segments = map[api.ID]text.Name{}
		}
		n.segments[api.ID(row.SegmentID(port.Name))] = physnet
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
	metadata := detail.ExternalIDs.Owner == metadataOwner
	if metadata {
		n.metadataPorts++
	}
	if subnet, ok := strings.CutPrefix(detail.ExternalIDs.Name, probePortPrefix); ok {
		for _, prefix := range prefixes {
			n.probes = append(n.probes, probeSource{id, api.ID(subnet), prefix})
		}
	} else if metadata {
		n.metadata = append(n.metadata, prefixes...)
	}
}

// networkIdentity returns a network's name and physical network, and notes that they were read.
func (j *Joiner) networkIdentity(id api.ID) (name, physnet text.Name) {
	j.Reads.Add(store.KeyNetwork.Of(id))
	if ports := j.portsOf(id); ports != nil {
		name, physnet = text.Name(ports.raw.ExternalIDs["neutron:network_name"]), ports.physnet
	}
	if record := j.Directory.Network(id); record != nil {
		name, physnet = cmp.Or(record.Name, name), cmp.Or(physnet, record.Physnet)
	}
	return cmp.Or(name, text.Name(id.Short())), physnet
}

// qosPort finds the port in a QoS rule's match.
var qosPort = regexp.MustCompile(`(?:inport|outport) == "([^"]+)"`)

// Network joins a network. It returns nil for one that has no switch.
func (j *Joiner) Network(id api.ID) *cloud.Network {
	raw := j.North.SwitchByNetwork[id]
	if raw == nil {
		delete(j.ports, id)
		return nil
	}
	ports := j.surveyPorts(raw)
	j.ports[id] = ports
	name := cmp.Or(text.Name(ports.raw.ExternalIDs["neutron:network_name"]), text.Name(id.Short()))
	network := &cloud.Network{Ref: cloud.Ref{Kind: cloud.KindNetwork, ID: id, Name: name}, Raw: ports.raw, Physnet: ports.physnet, MetadataPorts: ports.metadataPorts}
	for _, h := range ports.hosts {
		if h.unaddressed {
			network.Unaddressed = append(network.Unaddressed, h.port)
		}
	}
	for _, probe := range ports.probes {
		j.Reads.Add(store.KeySubnet.Of(probe.subnet))
		j.Reads.Add(store.KeySubnet.Of(id))
		used := j.North.ProbedSubnets[probe.subnet]+j.North.ProbedSubnets[id] > 0 || !j.loaded.balancers.complete
		network.ProbePorts = append(network.ProbePorts, cloud.ProbePort{ID: probe.port, Subnet: probe.subnet, Address: probe.prefix.Addr(), Used: used})
	}
	for _, rule := range store.Rows(j.Store, j.North.QoS, ports.raw.QoS) {
		match := qosPort.FindStringSubmatch(rule.Match)
		ofGateway := rule.ExternalIDs["neutron:router_id"] != "" && rule.ExternalIDs["neutron:fip_id"] == ""
		if ofGateway && match != nil && j.SwitchPort(api.ID(match[1])) == nil {
			network.OrphanQoS = append(network.OrphanQoS, rule)
		}
	}
	j.wire(network)
	return network
}
