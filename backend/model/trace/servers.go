package trace

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
)

// servers lists the ports of a network that have a guest, those that are known to run first.
func (r resolver) servers(id api.ID) []*cloud.Port {
	network := r.Network(id)
	if network == nil {
		return nil
	}
	ports := slices.DeleteFunc(r.PortsOn(network), func(port *cloud.Port) bool {
		return port.Type != reach.PortVIF || len(port.Addresses) == 0 || !port.Enabled || port.Host.State == reach.HostNone
	})
	slices.SortStableFunc(ports, func(a, b *cloud.Port) int {
		return cmp.Compare(cloud.AnswerOf(a.Host.State == reach.HostUp), cloud.AnswerOf(b.Host.State == reach.HostUp))
	})
	return ports
}

// serversNear lists the servers of some networks, and then of those that share a router with them.
func (r resolver) serversNear(networks ...api.ID) (ports []*cloud.Port) {
	for _, id := range networks {
		for _, router := range r.RoutersOn(id) {
			for _, inside := range router.Interfaces {
				networks = append(networks, inside.Network)
			}
		}
	}
	for i, id := range networks {
		if slices.Index(networks, id) == i {
			ports = append(ports, r.servers(id)...)
		}
	}
	return ports
}

// Neighbours lists the servers around a trace's path, as other ends to try.
func (t *Trace) Neighbours() []*cloud.Port {
	r := resolver{Snapshot: t.Cloud, view: t.Cloud.View()}
	networks := []api.ID{t.Network.ID}
	for _, object := range t.Objects() {
		if port := r.Port(object.ID); port != nil {
			networks = append(networks, port.Network.ID)
		}
	}
	return r.serversNear(networks...)
}
