package cloud

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// Directory holds the API's projects, networks, subnets and security groups, and the ports that have been read for a form or a plan.
type Directory struct {
	api.Directory
	// Ports holds ports by network. A network is absent until its ports have been read.
	Ports map[api.ID][]api.Port
	// PortsRead is when each network's ports were requested.
	PortsRead map[api.ID]time.Time
	projects  map[api.ID]text.Name
	networks  map[api.ID]*api.Network
	subnets   map[api.ID]*api.Subnet
	groups    map[api.ID]text.Name
}

// NewDirectory indexes the records.
func NewDirectory(records api.Directory) *Directory {
	// The APIs list by id, which is no order to offer them in.
	records.Projects = slices.SortedStableFunc(slices.Values(records.Projects), func(a, b api.Project) int { return cmp.Compare(a.Name, b.Name) })
	records.Networks = slices.SortedStableFunc(slices.Values(records.Networks), func(a, b api.Network) int { return cmp.Compare(a.Name, b.Name) })
	d := &Directory{
		Directory: records,
		projects:  make(map[api.ID]text.Name, len(records.Projects)),
		networks:  make(map[api.ID]*api.Network, len(records.Networks)),
		subnets:   make(map[api.ID]*api.Subnet, len(records.Subnets)),
		groups:    make(map[api.ID]text.Name, len(records.SecurityGroups)),
	}
	for _, project := range records.Projects {
		d.projects[project.ID] = project.Name
	}
	for _, group := range records.SecurityGroups {
		d.groups[group.ID] = group.Name
	}
	for i := range records.Networks {
		d.networks[records.Networks[i].ID] = &records.Networks[i]
	}
	for i := range records.Subnets {
		d.subnets[records.Subnets[i].ID] = &records.Subnets[i]
	}
	return d
}

// WithPorts returns a copy in which some networks have these ports.
func (d *Directory) WithPorts(networks []api.ID, ports []api.Port, read time.Time) *Directory {
	next := *d
	next.Ports = make(map[api.ID][]api.Port, len(d.Ports)+len(networks))
	next.PortsRead = make(map[api.ID]time.Time, len(next.Ports))
	maps.Copy(next.Ports, d.Ports)
	maps.Copy(next.PortsRead, d.PortsRead)
	for _, network := range networks {
		next.PortsRead[network] = read
		next.Ports[network] = slices.DeleteFunc(slices.Clone(ports), func(port api.Port) bool { return port.Network != network })
	}
	return &next
}

// ProjectName returns a project's name, or the start of its id.
func (d *Directory) ProjectName(id api.ID) text.Name {
	return cmp.Or(d.projects[id], text.Name(id.Short()))
}

// SecurityGroupName returns a security group's name, or the start of its id.
func (d *Directory) SecurityGroupName(id api.ID) text.Name {
	return cmp.Or(d.groups[id], text.Name(id.Short()))
}

// Network returns the API's record of a network, or nil.
func (d *Directory) Network(id api.ID) *api.Network { return d.networks[id] }

// Subnet returns the API's record of a subnet, or nil.
func (d *Directory) Subnet(id api.ID) *api.Subnet { return d.subnets[id] }
