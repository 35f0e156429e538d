package octavia

import (
	"maps"

	"ovnsight/backend/demo/neutron"
	"ovnsight/backend/demo/rest"
)

const timeLayout = "2006-01-02T15:04:05"

var none = []string{}

// reference is how one object mentions another.
type reference struct {
	ID string `json:"id"`
}

func (o *object) reference() reference { return reference{o.id} }

func (o *object) common() *object { return o }

// summary is an object's entry in a status tree.
func (o *object) summary(own rest.Object) rest.Object {
	maps.Copy(own, rest.Object{"id": o.id, "name": o.name, "provisioning_status": o.provisioning, "operating_status": o.operating})
	return own
}

func (o *object) full(own rest.Object) rest.Object {
	maps.Copy(own, rest.Object{
		"admin_state_up": o.enabled, "project_id": o.projectID, "tenant_id": o.projectID, "tags": o.tags,
		"created_at": o.created.Format(timeLayout), "updated_at": nil,
	})
	if !o.updated.IsZero() {
		own["updated_at"] = o.updated.Format(timeLayout)
	}
	return o.summary(own)
}

func (b *balancer) view() rest.Object {
	vip := b.vips[0]
	return b.full(rest.Object{
		"description": b.description, "provider": b.providerName,
		"vip_address": vip.Address, "vip_port_id": vip.ID, "vip_subnet_id": vip.SubnetID, "vip_network_id": vip.NetworkID,
		"additional_vips": rest.Map(b.vips[1:], func(extra neutron.Port) rest.Object {
			return rest.Object{"ip_address": extra.Address, "subnet_id": extra.SubnetID, "port_id": extra.ID}
		}),
		"listeners": rest.Map(b.listeners, (*listener).reference), "pools": rest.Map(b.pools, (*pool).reference),
		"flavor_id": nil, "vip_qos_policy_id": nil, "availability_zone": nil, "vip_sg_ids": none, "vip_vnic_type": "normal",
	})
}

func (l *listener) view() rest.Object {
	return l.full(rest.Object{
		"description": l.description, "protocol": l.protocol, "protocol_port": l.port, "default_pool_id": rest.OrNull(l.poolID()),
		"loadbalancers":    []reference{l.balancer.reference()},
		"connection_limit": -1, "l7policies": none, "insert_headers": rest.Object{}, "allowed_cidrs": nil,
		"timeout_client_data": 50000, "timeout_member_connect": 5000, "timeout_member_data": 50000, "timeout_tcp_inspect": 0,
		"default_tls_container_ref": nil, "sni_container_refs": none, "client_authentication": "NONE",
	})
}

func (p *pool) view() rest.Object {
	view := p.full(rest.Object{
		"description": p.description, "protocol": p.protocol, "lb_algorithm": p.algorithm, "session_persistence": p.persistence,
		"loadbalancers": []reference{p.balancer.reference()}, "listeners": rest.Map(p.listeners(), (*listener).reference),
		"members": rest.Map(p.members, (*member).reference), "healthmonitor_id": nil, "tls_enabled": false,
	})
	if p.monitor != nil {
		view["healthmonitor_id"] = p.monitor.id
	}
	return view
}

func (m *member) view() rest.Object {
	return m.full(rest.Object{
		"address": m.backend.Addr(), "protocol_port": m.backend.Port(), "subnet_id": rest.OrNull(m.subnetID),
		"weight": m.weight, "backup": m.backup, "monitor_address": nil, "monitor_port": nil, "vnic_type": "normal",
	})
}

func (m *monitor) view() rest.Object {
	return m.full(rest.Object{
		"type": m.kind, "delay": m.delay, "timeout": m.timeout, "max_retries": m.retries, "max_retries_down": m.retriesDown,
		"pools":       []reference{m.pool.reference()},
		"http_method": nil, "url_path": nil, "expected_codes": nil, "http_version": nil, "domain_name": nil,
	})
}

// statusTree leaves out the pools that have no listener.
func (b *balancer) statusTree() rest.Object {
	return b.summary(rest.Object{"listeners": rest.Map(b.listeners, func(l *listener) rest.Object {
		pools := []rest.Object{}
		if l.pool != nil {
			pools = append(pools, l.pool.statusTree())
		}
		return l.summary(rest.Object{"pools": pools})
	})})
}

func (p *pool) statusTree() rest.Object {
	tree := p.summary(rest.Object{"members": rest.Map(p.members, func(m *member) rest.Object {
		return m.summary(rest.Object{"address": m.backend.Addr(), "protocol_port": m.backend.Port()})
	})})
	if p.monitor != nil {
		tree["health_monitor"] = p.monitor.summary(rest.Object{"type": p.monitor.kind})
	}
	return tree
}
