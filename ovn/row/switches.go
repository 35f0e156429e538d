package row

// Switch is a Logical_Switch row.
type Switch struct {
	Meta
	Name           string            `ovsdb:"name"`
	Ports          []UUID            `ovsdb:"ports"`
	LoadBalancers  []UUID            `ovsdb:"load_balancer"`
	BalancerGroups []UUID            `ovsdb:"load_balancer_group"`
	ACLs           []UUID            `ovsdb:"acls"`
	QoS            []UUID            `ovsdb:"qos_rules"`
	Config         SwitchConfig      `ovsdb:"other_config"`
	ExternalIDs    map[string]string `ovsdb:"external_ids"`
}

// SwitchConfig holds the keys of a switch's other_config.
type SwitchConfig struct {
	// Transit is set on an interconnect switch.
	Transit string `key:"interconn-ts"`
}

// SwitchPort holds the cheap columns of every Logical_Switch_Port.
type SwitchPort struct {
	Meta
	Name      string   `ovsdb:"name"`
	Type      string   `ovsdb:"type"`
	Addresses []string `ovsdb:"addresses"`
	// Dynamic is what northd chose for the word "dynamic" in Addresses.
	Dynamic      string   `ovsdb:"dynamic_addresses"`
	PortSecurity []string `ovsdb:"port_security"`
	Enabled      *bool    `ovsdb:"enabled"`
	// Up is northd's copy of whether a chassis has bound the port.
	Up      *bool             `ovsdb:"up"`
	Options SwitchPortOptions `ovsdb:"options"`
}

// RouterPort names the router port that it leads to, if any. northd reads the option only on a port of that type.
func (p *SwitchPort) RouterPort() string {
	if p.Type != "router" {
		return ""
	}
	return p.Options.RouterPort
}

// SwitchPortOptions holds the options that are needed of every switch port.
type SwitchPortOptions struct {
	RouterPort string `key:"router-port"`
	// Chassis lists the names or hostnames of the only chassis that may bind the port.
	Chassis string `key:"requested-chassis"`
}

// PortDetail holds the costly columns of the few Logical_Switch_Port rows that need them: those of type
// localport (probe and metadata ports), localnet, virtual or external, and those whose addresses include "unknown".
type PortDetail struct {
	Meta
	Type         string            `ovsdb:"type"`
	ChassisGroup UUID              `ovsdb:"ha_chassis_group"`
	Tag          *int              `ovsdb:"tag"`
	TagRequest   *int              `ovsdb:"tag_request"`
	Options      map[string]string `ovsdb:"options"`
	ExternalIDs  PortIDs           `ovsdb:"external_ids"`
}

// PortLabel is what Neutron notes on a Logical_Switch_Port.
type PortLabel struct {
	Meta
	ExternalIDs PortIDs `ovsdb:"external_ids"`
}

// PortIDs is the keys of a PortLabel or a PortDetail.
type PortIDs struct {
	Name    string `key:"neutron:port_name"`
	Owner   string `key:"neutron:device_owner"`
	Device  string `key:"neutron:device_id"`
	Project string `key:"neutron:project_id"`
	CIDRs   string `key:"neutron:cidrs"`
	Network string `key:"neutron:network_name"`
	Groups  string `key:"neutron:security_group_ids"`
}

// PortGroup is a Port_Group row. Neutron names that of a security group pg_ and its id.
type PortGroup struct {
	Meta
	Name  string `ovsdb:"name"`
	Ports []UUID `ovsdb:"ports"`
	ACLs  []UUID `ovsdb:"acls"`
}

// ACL is an ACL row.
type ACL struct {
	Meta
	Direction string     `ovsdb:"direction"`
	Priority  int        `ovsdb:"priority"`
	Tier      int        `ovsdb:"tier"`
	Match     string     `ovsdb:"match"`
	Action    string     `ovsdb:"action"`
	Options   ACLOptions `ovsdb:"options"`
}

// ACLOptions holds the options of an ACL that bear on its verdict.
type ACLOptions struct {
	AfterBalancing string `key:"apply-after-lb"`
}

// ACLLabel is what Neutron notes on an ACL.
type ACLLabel struct {
	Meta
	ExternalIDs ACLIDs `ovsdb:"external_ids"`
}

// ACLIDs is the keys of an ACLLabel.
type ACLIDs struct {
	Rule string `key:"neutron:security_group_rule_id"`
}

// AddressSet is an Address_Set row. The sets that northd makes of port groups are not among them.
type AddressSet struct {
	Meta
	Name      string   `ovsdb:"name"`
	Addresses []string `ovsdb:"addresses"`
}
