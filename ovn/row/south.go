package row

// SouthGlobal is the SB_Global row.
type SouthGlobal struct {
	Meta
	Sequence int          `ovsdb:"nb_cfg"`
	Options  SouthOptions `ovsdb:"options"`
}

// SouthOptions holds the one option of SB_Global that is needed.
type SouthOptions struct {
	ChassisAnswer string `key:"enable_chassis_nb_cfg_update"`
}

// Chassis is a Chassis row.
type Chassis struct {
	Meta
	Name        string            `ovsdb:"name"`
	Hostname    string            `ovsdb:"hostname"`
	OtherConfig map[string]string `ovsdb:"other_config"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

// Heartbeat is a Chassis_Private row. A running ovn-controller keeps Sequence level with SouthGlobal's.
type Heartbeat struct {
	Meta
	Name     string `ovsdb:"name"`
	Sequence int    `ovsdb:"nb_cfg"`
	// Stamp is when the controller took up Sequence, by its own clock, in milliseconds since the epoch.
	Stamp int `ovsdb:"nb_cfg_timestamp"`
}

// Binding is a Port_Binding row of type chassisredirect.
type Binding struct {
	Meta
	Port    string `ovsdb:"logical_port"`
	Chassis UUID   `ovsdb:"chassis"`
}

// PortBinding is a Port_Binding row of a switch port that a chassis can claim: a machine's, or a virtual, external or remote one.
type PortBinding struct {
	Meta
	Port    string `ovsdb:"logical_port"`
	Chassis UUID   `ovsdb:"chassis"`
	Up      *bool  `ovsdb:"up"`
	// VirtualParent is the port that holds a virtual port's address at present.
	VirtualParent string `ovsdb:"virtual_parent"`
}

// MACBinding is a MAC_Binding row: the MAC that a router port has learnt for a neighbour.
type MACBinding struct {
	Meta
	Port string `ovsdb:"logical_port"`
	IP   string `ovsdb:"ip"`
	MAC  string `ovsdb:"mac"`
	// Stamp is when it was learnt or last confirmed, in milliseconds since the epoch.
	Stamp int `ovsdb:"timestamp"`
}

// Session is a southbound BFD row.
type Session struct {
	Meta
	Port       string `ovsdb:"logical_port"`
	Peer       string `ovsdb:"dst_ip"`
	Status     string `ovsdb:"status"`
	MinTx      int    `ovsdb:"min_tx"`
	MinRx      int    `ovsdb:"min_rx"`
	Multiplier int    `ovsdb:"detect_mult"`
	Chassis    string `ovsdb:"chassis_name"`
	SourcePort int    `ovsdb:"src_port"`
}

// Probe is a Service_Monitor row.
type Probe struct {
	Meta
	IP         string `ovsdb:"ip"`
	Port       int    `ovsdb:"port"`
	Protocol   string `ovsdb:"protocol"`
	SwitchPort string `ovsdb:"logical_port"`
	Status     string `ovsdb:"status"`
	Chassis    string `ovsdb:"chassis_name"`
}

// Connection is a southbound Connection row. RBAC limits the clients of one that has a Role.
type Connection struct {
	Meta
	Role string `ovsdb:"role"`
}

// Permission is an RBAC_Permission row: clients with a role may write to Table.
type Permission struct {
	Meta
	Table string `ovsdb:"table"`
}
