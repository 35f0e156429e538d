package api

import (
	"net/netip"

	"ovnsight/backend/model/text"
)

// Project is a Keystone project.
type Project struct {
	ID   ID        `json:"id"`
	Name text.Name `json:"name"`
}

// Network is a Neutron network.
type Network struct {
	ID       ID        `json:"id"`
	Name     text.Name `json:"name"`
	Project  ID        `json:"project_id"`
	External bool      `json:"router:external"`
	Physnet  text.Name `json:"provider:physical_network"`
}

// Subnet is a Neutron subnet.
type Subnet struct {
	ID      ID           `json:"id"`
	Name    text.Name    `json:"name"`
	Network ID           `json:"network_id"`
	Project ID           `json:"project_id"`
	CIDR    netip.Prefix `json:"cidr"`
	Gateway netip.Addr   `json:"gateway_ip"`
	// Segment is set on a routed provider network.
	Segment ID `json:"segment_id"`
}

// FixedIP is an address on a subnet. A request may give either half.
type FixedIP struct {
	Subnet  ID         `json:"subnet_id,omitzero"`
	Address netip.Addr `json:"ip_address,omitzero"`
}

// GatewayOwner is the device_owner of a router's gateway ports.
const GatewayOwner = "network:router_gateway"

// InterfaceOwners are the device_owners of a router's ports on its own networks.
var InterfaceOwners = []string{"network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface"}

// SecurityGroup is the name of a Neutron security group. A GroupTree has its rules too.
type SecurityGroup struct {
	ID   ID        `json:"id"`
	Name text.Name `json:"name"`
}

// Port is a Neutron port.
type Port struct {
	ID       ID        `json:"id"`
	Name     text.Name `json:"name"`
	Network  ID        `json:"network_id"`
	Project  ID        `json:"project_id"`
	Device   ID        `json:"device_id"`
	Owner    text.Name `json:"device_owner"`
	FixedIPs []FixedIP `json:"fixed_ips"`
	// Secured is nil on a Neutron without the port security extension.
	Secured *bool `json:"port_security_enabled"`
	// Enabled is nil in older recordings.
	Enabled *bool `json:"admin_state_up"`
}

// FloatingIP is a Neutron floating IP.
type FloatingIP struct {
	ID           ID         `json:"id"`
	Address      netip.Addr `json:"floating_ip_address"`
	Network      ID         `json:"floating_network_id"`
	Router       ID         `json:"router_id"`
	Port         ID         `json:"port_id"`
	FixedAddress netip.Addr `json:"fixed_ip_address"`
}

// Gateway is an external gateway, in a router or in a request. Only external_gateway_info reports SNAT.
type Gateway struct {
	Network   ID        `json:"network_id"`
	FixedIPs  []FixedIP `json:"external_fixed_ips,omitempty"`
	SNAT      *bool     `json:"enable_snat,omitzero"`
	QoSPolicy ID        `json:"qos_policy_id,omitzero"`
}

// Route is a route that a user added to a router.
type Route struct {
	Destination netip.Prefix `json:"destination"`
	NextHop     netip.Addr   `json:"nexthop"`
}

// Router is a Neutron router. Without the multihoming extension, Gateways is filled from First.
type Router struct {
	ID       ID          `json:"id"`
	Name     text.Name   `json:"name"`
	Project  ID          `json:"project_id"`
	Enabled  bool        `json:"admin_state_up"`
	Revision int         `json:"revision_number"`
	First    *Gateway    `json:"external_gateway_info"`
	Gateways []Gateway   `json:"external_gateways"`
	ECMP     bool        `json:"enable_default_route_ecmp"`
	BFD      bool        `json:"enable_default_route_bfd"`
	Routes   []Route     `json:"routes"`
	Zones    []text.Name `json:"availability_zone_hints"`
	Flavor   ID          `json:"flavor_id"`
}
