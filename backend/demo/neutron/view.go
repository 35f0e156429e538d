package neutron

import (
	"maps"
	"strings"
	"time"

	"ovnsight/backend/demo/rest"
)

var none = []string{}

func (r *resource) view(own rest.Object) rest.Object {
	maps.Copy(own, rest.Object{
		"id": r.id, "name": r.name, "description": r.description, "project_id": r.projectID, "tenant_id": r.projectID,
		"revision_number": r.revision, "tags": none,
		"created_at": r.created.Format(time.RFC3339), "updated_at": r.updated.Format(time.RFC3339),
	})
	return own
}

// Each view returns nil for an object that the caller may not see.

func networkView(n *network, who rest.Identity) rest.Object {
	if !who.Sees(n.projectID) && !n.external() {
		return nil
	}
	view := n.view(rest.Object{
		"admin_state_up": true, "status": "ACTIVE", "mtu": n.mtu(), "shared": false, "router:external": n.external(),
		"subnets":               rest.Map(n.subnets, func(sub *subnet) string { return sub.id }),
		"port_security_enabled": true, "qos_policy_id": nil, "availability_zones": none, "availability_zone_hints": none,
	})
	if who.Admin {
		view["provider:network_type"], view["provider:physical_network"] = n.kind(), rest.OrNull(n.physnet)
		view["provider:segmentation_id"] = nil
	}
	return view
}

func subnetView(sub *subnet, who rest.Identity) rest.Object {
	if !who.Sees(sub.projectID) && !sub.network.external() {
		return nil
	}
	version := 4
	if sub.cidr.Addr().Is6() {
		version = 6
	}
	return sub.view(rest.Object{
		"network_id": sub.network.id, "ip_version": version, "cidr": sub.cidr, "gateway_ip": sub.gateway(), "enable_dhcp": false,
		"allocation_pools": []rest.Object{{"start": sub.first, "end": sub.last}}, "router:external": sub.network.external(),
		"subnetpool_id": nil, "ipv6_ra_mode": nil, "ipv6_address_mode": nil,
		"host_routes": none, "dns_nameservers": none, "service_types": none,
	})
}

func portView(p *port, who rest.Identity) rest.Object {
	if !who.Sees(p.projectID) && !who.Sees(p.network.projectID) {
		return nil
	}
	status := "DOWN"
	if p.ofRouter() || strings.HasPrefix(p.deviceOwner, "compute:") {
		status = "ACTIVE"
	}
	return p.view(rest.Object{
		"network_id": p.network.id, "mac_address": p.mac, "admin_state_up": true, "status": status,
		"device_id": p.deviceID, "device_owner": p.deviceOwner, "fixed_ips": rest.Map(p.addresses, allocation.describe),
		"port_security_enabled": p.secured(), "binding:vnic_type": "normal",
		"allowed_address_pairs": none, "extra_dhcp_opts": none, "security_groups": append([]string{}, p.groups...), "qos_policy_id": nil,
	})
}

func gatewayView(p *port) rest.Object {
	return rest.Object{"network_id": p.network.id, "external_fixed_ips": rest.Map(p.addresses, allocation.describe)}
}

func (s *Service) routerView(r *router, who rest.Identity) rest.Object {
	if !who.Sees(r.projectID) {
		return nil
	}
	view := r.view(rest.Object{
		"admin_state_up": r.enabled, "status": "ACTIVE", "external_gateway_info": nil, "routes": append([]Route{}, r.routes...),
		"availability_zones": none, "availability_zone_hints": none, "flavor_id": nil,
	})
	ordered := r.gateways
	if r.first != nil {
		info := gatewayView(r.first)
		info["enable_snat"] = r.snat
		view["external_gateway_info"] = info
		ordered = append([]*port{r.first}, rest.Without(r.gateways, r.first)...)
	}
	if !s.options.NoMultihoming {
		view["external_gateways"] = rest.Map(ordered, gatewayView)
		view["enable_default_route_ecmp"], view["enable_default_route_bfd"] = r.ecmp, r.bfd
	}
	if who.Admin {
		view["ha"] = true
	}
	return view
}

func floatingIPView(f *floatingIP, who rest.Identity) rest.Object {
	if !who.Sees(f.projectID) {
		return nil
	}
	view := f.view(rest.Object{
		"floating_ip_address": f.address(), "floating_network_id": f.port.network.id, "status": "DOWN",
		"router_id": nil, "port_id": nil, "fixed_ip_address": nil, "qos_policy_id": nil,
	})
	delete(view, "name")
	if f.router != nil {
		view["router_id"], view["status"] = f.router.id, "ACTIVE"
	}
	if f.target != nil {
		view["port_id"], view["fixed_ip_address"] = f.target.id, f.target.addresses[0].address
	}
	return view
}
