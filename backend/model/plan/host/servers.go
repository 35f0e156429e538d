package host

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// serversOn lists the machines that have a port bound to one of the hosts, by project and name.
func serversOn(snapshot *cloud.Snapshot, hosts []text.Name) []plan.Server {
	var ports []*cloud.Port
	for id, binding := range snapshot.Topology.Bindings.All() {
		if slices.Contains(hosts, snapshot.Topology.ChassisNames.Get(binding.Chassis)) {
			if port := snapshot.Port(id); port != nil && isServers(port) {
				ports = append(ports, port)
			}
		}
	}
	slices.SortFunc(ports, func(a, b *cloud.Port) int { return cmp.Or(cloud.TrueFirst(a.Named, b.Named), cmp.Compare(a.ID, b.ID)) })
	servers, places := []plan.Server{}, map[api.ID]int{}
	for _, port := range ports {
		at, known := places[cmp.Or(port.Device, port.ID)]
		if !known {
			server := plan.Server{ID: port.Device, Name: port.Name, Addresses: []netip.Addr{}}
			if port.Project != "" {
				server.Project = snapshot.Directory.ProjectName(port.Project)
			}
			at, servers = len(servers), append(servers, server)
			places[cmp.Or(port.Device, port.ID)] = at
		}
		servers[at].Ports, servers[at].Addresses = append(servers[at].Ports, port.ID), append(servers[at].Addresses, port.Addresses...)
	}
	slices.SortStableFunc(servers, func(a, b plan.Server) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Name, b.Name))
	})
	return servers
}

// isServers leaves out external and virtual ports, Neutron's own, and a trunk's subports.
func isServers(port *cloud.Port) bool {
	owner := string(port.DeviceOwner)
	return port.Type == "" && !strings.HasPrefix(owner, "network:") && !strings.HasPrefix(owner, "trunk:")
}
