package row

// Global is the NB_Global row.
type Global struct {
	Meta
	// Sequence is copied to SouthGlobal's by northd, once it has handled everything before it.
	Sequence int               `ovsdb:"nb_cfg"`
	Options  map[string]string `ovsdb:"options"`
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

// HealthCheck is a Load_Balancer_Health_Check row.
type HealthCheck struct {
	Meta
	VIP         string            `ovsdb:"vip"`
	Options     map[string]string `ovsdb:"options"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

// Router is a Logical_Router row.
type Router struct {
	Meta
	Name          string            `ovsdb:"name"`
	Ports         []UUID            `ovsdb:"ports"`
	Routes        []UUID            `ovsdb:"static_routes"`
	Policies      []UUID            `ovsdb:"policies"`
	NATs          []UUID            `ovsdb:"nat"`
	LoadBalancers []UUID            `ovsdb:"load_balancer"`
	Enabled       *bool             `ovsdb:"enabled"`
	Options       map[string]string `ovsdb:"options"`
	ExternalIDs   map[string]string `ovsdb:"external_ids"`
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
	Networks       []string          `ovsdb:"networks"`
	GatewayChassis []UUID            `ovsdb:"gateway_chassis"`
	ChassisGroup   UUID              `ovsdb:"ha_chassis_group"`
	Status         map[string]string `ovsdb:"status"`
	ExternalIDs    map[string]string `ovsdb:"external_ids"`
}

// Route is a Logical_Router_Static_Route row.
type Route struct {
	Meta
	Prefix      string            `ovsdb:"ip_prefix"`
	NextHop     string            `ovsdb:"nexthop"`
	OutputPort  string            `ovsdb:"output_port"`
	BFD         UUID              `ovsdb:"bfd"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

// Policy is a Logical_Router_Policy row. It matters only as a user of BFD sessions.
type Policy struct {
	Meta
	BFDs []UUID `ovsdb:"bfd_sessions"`
}

// NAT is a NAT row.
type NAT struct {
	Meta
	Type        string `ovsdb:"type"`
	ExternalIP  string `ovsdb:"external_ip"`
	LogicalIP   string `ovsdb:"logical_ip"`
	ExternalMAC string `ovsdb:"external_mac"`
	GatewayPort UUID   `ovsdb:"gateway_port"`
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
	Name    string `ovsdb:"name"`
	Members []UUID `ovsdb:"ha_chassis"`
}

// QoS is a QoS row.
type QoS struct {
	Meta
	Match       string            `ovsdb:"match"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

// Switch is a Logical_Switch row.
type Switch struct {
	Meta
	Name          string            `ovsdb:"name"`
	Ports         []UUID            `ovsdb:"ports"`
	LoadBalancers []UUID            `ovsdb:"load_balancer"`
	QoS           []UUID            `ovsdb:"qos_rules"`
	ExternalIDs   map[string]string `ovsdb:"external_ids"`
}

// SwitchPort holds the cheap columns of every Logical_Switch_Port.
type SwitchPort struct {
	Meta
	Name      string   `ovsdb:"name"`
	Addresses []string `ovsdb:"addresses"`
	Enabled   *bool    `ovsdb:"enabled"`
}

// PortDetail holds the costly columns of the few Logical_Switch_Port rows that need them: those of type
// localport (probe and metadata ports) or localnet, and those whose addresses include "unknown".
type PortDetail struct {
	Meta
	Type        string            `ovsdb:"type"`
	Options     map[string]string `ovsdb:"options"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}
