package row

// Global is the NB_Global row.
type Global struct {
	Meta
	// ExternalIDs holds a DrainedKey for each chassis that has been evacuated.
	ExternalIDs map[string]string `ovsdb:"external_ids"`
	// Sequence is copied to SouthGlobal's by northd, once it has handled everything before it.
	Sequence int `ovsdb:"nb_cfg"`
	// Stamp is when northd took up Sequence, in milliseconds since the epoch.
	Stamp int `ovsdb:"nb_cfg_timestamp"`
	// Compiled is the last Sequence that northd has committed to the southbound database, and CompiledStamp when it did.
	Compiled      int               `ovsdb:"sb_cfg"`
	CompiledStamp int               `ovsdb:"sb_cfg_timestamp"`
	Options       map[string]string `ovsdb:"options"`
}

// LoadBalancer is a Load_Balancer row: one protocol of an Octavia load balancer, or a port forwarding.
type LoadBalancer struct {
	Meta
	Name         string            `ovsdb:"name"`
	Protocol     string            `ovsdb:"protocol"`
	VIPs         map[string]string `ovsdb:"vips"`
	HealthChecks []UUID            `ovsdb:"health_check"`
	Mappings     map[string]string `ovsdb:"ip_port_mappings"`
	Options      map[string]string `ovsdb:"options"`
	ExternalIDs  map[string]string `ovsdb:"external_ids"`
}

// BalancerGroup is a Load_Balancer_Group row. OpenStack makes none.
type BalancerGroup struct {
	Meta
	LoadBalancers []UUID `ovsdb:"load_balancer"`
}

// HealthCheck is a Load_Balancer_Health_Check row.
type HealthCheck struct {
	Meta
	VIP         string            `ovsdb:"vip"`
	Options     map[string]string `ovsdb:"options"`
	ExternalIDs CheckIDs          `ovsdb:"external_ids"`
}

// CheckIDs is what Octavia notes on a health check.
type CheckIDs struct {
	Monitor string `key:"octavia:healthmonitor"`
	Pool    string `key:"octavia:pool_id"`
	VIP     string `key:"octavia:vip"`
	OtherKeys
}

// Router is a Logical_Router row.
type Router struct {
	Meta
	Name           string            `ovsdb:"name"`
	Ports          []UUID            `ovsdb:"ports"`
	Routes         []UUID            `ovsdb:"static_routes"`
	Policies       []UUID            `ovsdb:"policies"`
	NATs           []UUID            `ovsdb:"nat"`
	LoadBalancers  []UUID            `ovsdb:"load_balancer"`
	BalancerGroups []UUID            `ovsdb:"load_balancer_group"`
	Enabled        *bool             `ovsdb:"enabled"`
	Options        map[string]string `ovsdb:"options"`
	ExternalIDs    map[string]string `ovsdb:"external_ids"`
}

// BFD is a northbound BFD row. A timer is nil while OVN's default applies.
type BFD struct {
	Meta
	Port       string `ovsdb:"logical_port"`
	Peer       string `ovsdb:"dst_ip"`
	Status     string `ovsdb:"status"`
	MinTx      *int   `ovsdb:"min_tx"`
	MinRx      *int   `ovsdb:"min_rx"`
	Multiplier *int   `ovsdb:"detect_mult"`
}

// RouterPort is a Logical_Router_Port row.
type RouterPort struct {
	Meta
	Name           string            `ovsdb:"name"`
	MAC            string            `ovsdb:"mac"`
	Networks       []string          `ovsdb:"networks"`
	Enabled        *bool             `ovsdb:"enabled"`
	Peer           string            `ovsdb:"peer"`
	Options        RouterPortOptions `ovsdb:"options"`
	GatewayChassis []UUID            `ovsdb:"gateway_chassis"`
	ChassisGroup   UUID              `ovsdb:"ha_chassis_group"`
	Status         map[string]string `ovsdb:"status"`
	ExternalIDs    RouterPortIDs     `ovsdb:"external_ids"`
}

// RouterPortIDs is what Neutron notes on a router port.
type RouterPortIDs struct {
	IsGateway string `key:"neutron:is_ext_gw"`
	Network   string `key:"neutron:network_name"`
	Revision  string `key:"neutron:revision_number"`
	Router    string `key:"neutron:router_name"`
	Subnets   string `key:"neutron:subnet_ids"`
	OtherKeys
}

// RouterPortOptions holds the options of a router port that bear on its traffic.
type RouterPortOptions struct {
	RedirectType     string `key:"redirect-type"`
	ResideOnRedirect string `key:"reside-on-redirect-chassis"`
	RouteTable       string `key:"route_table"`
}

// Route is a Logical_Router_Static_Route row.
type Route struct {
	Meta
	Prefix      string            `ovsdb:"ip_prefix"`
	NextHop     string            `ovsdb:"nexthop"`
	OutputPort  string            `ovsdb:"output_port"`
	BFD         UUID              `ovsdb:"bfd"`
	Policy      string            `ovsdb:"policy"` // src-ip, or else dst-ip
	Table       string            `ovsdb:"route_table"`
	Options     map[string]string `ovsdb:"options"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

// Policy is a Logical_Router_Policy row.
type Policy struct {
	Meta
	Priority int      `ovsdb:"priority"`
	Chain    string   `ovsdb:"chain"`
	Match    string   `ovsdb:"match"`
	Action   string   `ovsdb:"action"`
	NextHop  string   `ovsdb:"nexthop"` // what NextHops replaced
	NextHops []string `ovsdb:"nexthops"`
	BFDs     []UUID   `ovsdb:"bfd_sessions"`
}

// NAT is a NAT row.
type NAT struct {
	Meta
	Type        string `ovsdb:"type"`
	ExternalIP  string `ovsdb:"external_ip"`
	LogicalIP   string `ovsdb:"logical_ip"`
	ExternalMAC string `ovsdb:"external_mac"`
	PortRange   string `ovsdb:"external_port_range"`
	GatewayPort UUID   `ovsdb:"gateway_port"`
	LogicalPort string `ovsdb:"logical_port"`
	Match       string `ovsdb:"match"`
	Priority    int    `ovsdb:"priority"`
	// Allowed and Exempted are address sets that limit the rule to some outside addresses.
	Allowed     UUID              `ovsdb:"allowed_ext_ips"`
	Exempted    UUID              `ovsdb:"exempted_ext_ips"`
	Options     map[string]string `ovsdb:"options"`
	ExternalIDs NATIDs            `ovsdb:"external_ids"`
}

// NATIDs is what Neutron notes on a NAT row.
type NATIDs struct {
	FloatingIP string `key:"neutron:fip_id"`
}

// RankedChassis is a Gateway_Chassis or an HA_Chassis row. The highest priority wins.
type RankedChassis struct {
	Meta
	Chassis  string `ovsdb:"chassis_name"`
	Priority int    `ovsdb:"priority"`
}

// ChassisGroup is an HA_Chassis_Group row.
type ChassisGroup struct {
	Meta
	Name        string            `ovsdb:"name"`
	Members     []UUID            `ovsdb:"ha_chassis"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

// QoS is a QoS row.
type QoS struct {
	Meta
	Match       string            `ovsdb:"match"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}
