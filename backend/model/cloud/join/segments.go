package join

import (
	"maps"
	"slices"

	"ovnsight/backend/model/cloud"
)

// findSegment corrects the physical network of a gateway on a routed provider network, which has one for each segment.
// Only Neutron knows which segment a subnet is on.
func (r *routerJoin) findSegment(gateway *cloud.Gateway) {
	ports := r.portsOf(gateway.Network)
	if ports == nil || len(ports.segments) < 2 {
		return
	}
	for _, id := range gateway.Subnets() {
		if subnet := r.Directory.Subnet(id); subnet != nil && ports.segments[subnet.Segment] != "" {
			gateway.Physnet = ports.segments[subnet.Segment]
			return
		}
	}
	if physnets := slices.Compact(slices.Sorted(maps.Values(ports.segments))); len(physnets) > 1 {
		gateway.Physnet, gateway.Segments = "", physnets
	}
}
