package cmd

import (
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/find"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/views/report"
)

type foundJSON struct {
	Ports   []portJSON   `json:"ports"`
	Uses    []useJSON    `json:"used_by"`
	Objects []objectJSON `json:"objects"`
}

type portJSON struct {
	ID          api.ID         `json:"id"`
	Name        text.Name      `json:"name"`
	Type        reach.PortType `json:"type"`
	Enabled     bool           `json:"enabled"`
	MAC         string         `json:"mac"`
	Addresses   []netip.Addr   `json:"addresses"`
	Pairs       []netip.Prefix `json:"allowed_address_pairs"`
	Secured     bool           `json:"port_security"`
	DeviceOwner text.Name      `json:"device_owner"`
	Device      api.ID         `json:"device_id"`
	Project     api.ID         `json:"project_id"`
	Host        text.Name      `json:"host"`
	Up          string         `json:"up"`
	NetworkID   api.ID         `json:"network_id"`
	NetworkName text.Name      `json:"network_name"`
	Routers     []objectJSON   `json:"routers"`
	Groups      []groupJSON    `json:"security_groups"`
	Uses        []useJSON      `json:"used_by"`
}

type groupJSON struct {
	ID    api.ID    `json:"id"`
	Name  text.Name `json:"name"`
	Rules []string  `json:"rules"`
}

type useJSON struct {
	Role    find.Role  `json:"role"`
	Object  objectJSON `json:"object"`
	Owner   objectJSON `json:"owner"`
	Health  string     `json:"health"`
	Summary string     `json:"summary"`
}

func foundOf(state *check.State, found *find.Found) foundJSON {
	ports := mapped(found.Ports, func(port find.Port) portJSON { return portOf(state, port) })
	return foundJSON{ports, mapped(found.Uses, useOf), mapped(found.Objects, objectOf)}
}

func portOf(state *check.State, port find.Port) portJSON {
	shape := portJSON{
		ID: port.ID, Type: port.Type, Enabled: port.Enabled, Addresses: neverNil(port.Addresses), Pairs: neverNil(port.Pairs),
		Secured: port.Secured, DeviceOwner: port.DeviceOwner, Device: port.Device, Project: port.Project, Host: port.Host.Chassis,
		Up: cloud.AnswerOf(port.Host.State == reach.HostUp).String(), NetworkID: port.Network.ID, NetworkName: port.Network.Name,
		Routers: mapped(port.Routers, func(r *check.Router) objectJSON { return objectOf(r.Ref()) }),
		Groups: mapped(port.Groups, func(group cloud.Ref) groupJSON {
			return groupJSON{group.ID, group.Name, neverNil(report.GroupRules(state, group))}
		}),
		Uses: mapped(port.Uses, useOf),
	}
	if port.Named {
		shape.Name = port.Name
	}
	if port.MAC != (reach.MAC{}) {
		shape.MAC = port.MAC.String()
	}
	if port.Host.State == reach.HostUnknown {
		shape.Up = cloud.Unsure.String()
	}
	return shape
}

func useOf(use find.Use) useJSON {
	return useJSON{use.Role, objectOf(use.Object), objectOf(use.Owner), use.Health.String(), use.Text}
}
