package db

import "math"

// Tables of OVN's northbound database. BFD is in both databases.
const (
	NBGlobal       = "NB_Global"
	Switch         = "Logical_Switch"
	SwitchPort     = "Logical_Switch_Port"
	Balancer       = "Load_Balancer"
	HealthCheck    = "Load_Balancer_Health_Check"
	Router         = "Logical_Router"
	RouterPort     = "Logical_Router_Port"
	Route          = "Logical_Router_Static_Route"
	NAT            = "NAT"
	BFD            = "BFD"
	GatewayChassis = "Gateway_Chassis"
	HAChassis      = "HA_Chassis"
	HAChassisGroup = "HA_Chassis_Group"
	PortGroup      = "Port_Group"
	ACL            = "ACL"
	AddressSet     = "Address_Set"

	balancerGroup = "Load_Balancer_Group"
	policy        = "Logical_Router_Policy"
	qos           = "QoS"
)

// Tables of OVN's southbound database.
const (
	SBGlobal       = "SB_Global"
	Chassis        = "Chassis"
	ChassisPrivate = "Chassis_Private"
	Encap          = "Encap"
	ServiceMonitor = "Service_Monitor"
	PortBinding    = "Port_Binding"
	MACBinding     = "MAC_Binding"
)

type types = map[string]columnType

var (
	byName   = []string{"name"}
	priority = between(0, 32767)
	bfdState = oneOf("admin_down", "down", "init", "up")
)

// Northbound is the part of OVN 25.03's northbound schema that concerns load balancers, gateways and security groups.
func Northbound() Schema {
	return Schema{name: "OVN_Northbound", version: "7.11.0", tables: map[string]tableSchema{
		NBGlobal: {root: true, columns: types{
			"name": text, "nb_cfg": integer, "nb_cfg_timestamp": integer, "sb_cfg": integer, "sb_cfg_timestamp": integer,
			"hv_cfg": integer, "hv_cfg_timestamp": integer, "options": textMap, "external_ids": textMap,
		}},
		Switch: {root: true, key: byName, columns: types{
			"name": text, "ports": setOf(strong(SwitchPort)), "qos_rules": setOf(strong(qos)), "acls": setOf(strong(ACL)),
			"load_balancer": setOf(weak(Balancer)), "load_balancer_group": setOf(strong(balancerGroup)),
			"other_config": textMap, "external_ids": textMap,
		}},
		SwitchPort: {key: byName, unique: true, columns: types{
			"name": text, "type": text, "addresses": setOf(text), "dynamic_addresses": maybe(text), "port_security": setOf(text),
			"up": maybe(boolean), "enabled": maybe(boolean), "ha_chassis_group": maybe(strong(HAChassisGroup)),
			"tag": maybe(between(1, 4095)), "tag_request": maybe(between(0, 4095)),
			"options": textMap, "external_ids": textMap,
		}},
		PortGroup: {root: true, key: byName, unique: true, columns: types{
			"name": text, "ports": setOf(weak(SwitchPort)), "acls": setOf(strong(ACL)), "external_ids": textMap,
		}},
		ACL: {columns: types{
			"name": maybe(text), "priority": priority, "tier": between(0, 3), "direction": oneOf("from-lport", "to-lport"), "match": text,
			"action":  oneOf("allow", "allow-related", "allow-stateless", "drop", "pass", "reject"),
			"options": textMap, "external_ids": textMap,
		}},
		AddressSet: {root: true, key: byName, unique: true, columns: types{"name": text, "addresses": setOf(text), "external_ids": textMap}},
		Balancer: {root: true, key: byName, columns: types{
			"name": text, "vips": textMap, "protocol": maybe(oneOf("sctp", "tcp", "udp")),
			"health_check": setOf(strong(HealthCheck)), "ip_port_mappings": textMap, "selection_fields": setOf(text),
			"options": textMap, "external_ids": textMap,
		}},
		balancerGroup: {root: true, key: byName, unique: true, columns: types{
			"name": text, "load_balancer": setOf(weak(Balancer)),
		}},
		HealthCheck: {columns: types{"vip": text, "options": textMap, "external_ids": textMap}},
		Router: {root: true, key: byName, columns: types{
			"name": text, "ports": setOf(strong(RouterPort)), "static_routes": setOf(strong(Route)),
			"policies": setOf(strong(policy)), "enabled": maybe(boolean), "nat": setOf(strong(NAT)),
			"load_balancer": setOf(weak(Balancer)), "load_balancer_group": setOf(strong(balancerGroup)),
			"options": textMap, "external_ids": textMap,
		}},
		RouterPort: {key: byName, unique: true, columns: types{
			"name": text, "gateway_chassis": setOf(strong(GatewayChassis)), "ha_chassis_group": maybe(strong(HAChassisGroup)),
			"networks": setOf(text), "mac": text, "peer": maybe(text), "enabled": maybe(boolean), "status": textMap,
			"options": textMap, "external_ids": textMap,
		}},
		Route: {columns: types{
			"route_table": text, "ip_prefix": text, "policy": maybe(oneOf("dst-ip", "src-ip")), "nexthop": text,
			"output_port": maybe(text), "bfd": maybe(weak(BFD)), "selection_fields": setOf(text),
			"options": textMap, "external_ids": textMap,
		}},
		policy: {columns: types{
			"priority": priority, "chain": maybe(text), "match": text, "action": oneOf("allow", "drop", "jump", "reroute"), "nexthop": maybe(text),
			"nexthops": setOf(text), "bfd_sessions": setOf(weak(BFD)), "options": textMap, "external_ids": textMap,
		}},
		NAT: {columns: types{
			"type": oneOf("dnat", "dnat_and_snat", "snat"), "external_ip": text, "external_mac": maybe(text), "external_port_range": text, "logical_ip": text,
			"logical_port": maybe(text), "gateway_port": maybe(weak(RouterPort)), "match": text, "priority": priority,
			"allowed_ext_ips": maybe(strong(AddressSet)), "exempted_ext_ips": maybe(strong(AddressSet)), "options": textMap, "external_ids": textMap,
		}},
		BFD: {root: true, key: []string{"logical_port", "dst_ip"}, unique: true, columns: types{
			"logical_port": text, "dst_ip": text, "min_tx": maybe(between(1, math.MaxInt32)), "min_rx": maybe(integer),
			"detect_mult": maybe(between(1, math.MaxInt32)), "status": maybe(bfdState),
			"options": textMap, "external_ids": textMap,
		}},
		GatewayChassis: {key: byName, unique: true, columns: types{
			"name": text, "chassis_name": text, "priority": priority, "options": textMap, "external_ids": textMap,
		}},
		HAChassis: {columns: types{"chassis_name": text, "priority": priority, "external_ids": textMap}},
		HAChassisGroup: {root: true, key: byName, unique: true, columns: types{
			"name": text, "ha_chassis": setOf(strong(HAChassis)), "external_ids": textMap,
		}},
		qos: {columns: types{
			"priority": priority, "direction": oneOf("from-lport", "to-lport"), "match": text,
			"action": countMap, "bandwidth": countMap, "external_ids": textMap,
		}},
	}}
}

// Southbound is the part of OVN 25.03's southbound schema that tells what is running, and where.
func Southbound() Schema {
	return Schema{name: "OVN_Southbound", version: "20.41.0", tables: map[string]tableSchema{
		SBGlobal: {root: true, columns: types{"nb_cfg": integer, "options": textMap, "external_ids": textMap}},
		Chassis: {root: true, key: byName, unique: true, columns: types{
			"name": text, "hostname": text, "encaps": setOf(strong(Encap)), "nb_cfg": integer,
			"other_config": textMap, "external_ids": textMap,
		}},
		ChassisPrivate: {root: true, key: byName, unique: true, columns: types{
			"name": text, "chassis": maybe(weak(Chassis)), "nb_cfg": integer, "nb_cfg_timestamp": integer, "external_ids": textMap,
		}},
		Encap: {columns: types{"type": oneOf("geneve", "stt", "vxlan"), "ip": text, "chassis_name": text, "options": textMap}},
		BFD: {root: true, key: []string{"logical_port", "dst_ip"}, columns: types{
			"logical_port": text, "dst_ip": text, "src_port": integer, "disc": integer, "min_tx": integer, "min_rx": integer,
			"detect_mult": integer, "status": bfdState, "chassis_name": text, "options": textMap, "external_ids": textMap,
		}},
		ServiceMonitor: {root: true, key: []string{"logical_port", "ip", "port", "protocol"}, unique: true, columns: types{
			"logical_port": text, "ip": text, "port": between(0, 65535), "protocol": maybe(oneOf("tcp", "udp")),
			"src_mac": text, "src_ip": text, "chassis_name": text, "status": maybe(oneOf("error", "offline", "online")),
			"options": textMap, "external_ids": textMap,
		}},
		"Connection":      {columns: types{"target": text, "role": text, "read_only": boolean}},
		"RBAC_Permission": {root: true, columns: types{"table": text, "authorization": setOf(text), "update": setOf(text)}},
		PortBinding: {root: true, key: []string{"logical_port"}, unique: true, columns: types{
			"logical_port": text, "type": text, "chassis": maybe(weak(Chassis)), "mac": setOf(text), "up": maybe(boolean),
			"virtual_parent": maybe(text), "options": textMap, "external_ids": textMap,
		}},
		MACBinding: {root: true, key: []string{"logical_port", "ip"}, unique: true, columns: types{"logical_port": text, "ip": text, "mac": text, "timestamp": integer}},
	}}
}

// serverSchema is that of the _Server database, in which a server describes the databases that it holds.
func serverSchema() Schema {
	return Schema{name: "_Server", version: "1.2.0", tables: map[string]tableSchema{
		"Database": {root: true, columns: types{
			"name": text, "model": oneOf("clustered", "relay", "standalone"), "connected": boolean, "leader": boolean,
			"cid": maybe(anyUUID), "sid": maybe(anyUUID), "index": maybe(integer),
		}},
	}}
}
