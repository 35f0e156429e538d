package cloud

import (
	"maps"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
)

// segmentPortPrefix and a segment's id name the localnet port that Neutron makes for it.
const segmentPortPrefix = "provnet-"

func (g *Gateway) subnets() []api.ID {
	var ids []api.ID
	if g.Raw != nil {
		for id := range strings.FieldsSeq(g.Raw.ExternalIDs["neutron:subnet_ids"]) {
			ids = append(ids, api.ID(id))
		}
	} else {
		for _, ip := range g.Asked.FixedIPs {
			ids = append(ids, ip.Subnet)
		}
	}
	return ids
}

// findSegment corrects the physical network of a gateway on a routed provider network, which has one for each segment.
// Only Neutron knows which segment a subnet is on.
func (r *routing) findSegment(gateway *Gateway) {
	ports := r.portsOf(gateway.Network)
	if ports == nil || len(ports.segments) < 2 {
		return
	}
	for _, id := range gateway.subnets() {
		if subnet := r.asked.directory.Subnet(id); subnet != nil && ports.segments[subnet.Segment] != "" {
			gateway.Physnet = ports.segments[subnet.Segment]
			return
		}
	}
	if physnets := slices.Compact(slices.Sorted(maps.Values(ports.segments))); len(physnets) > 1 {
		gateway.Physnet, gateway.Segments = "", physnets
	}
}
