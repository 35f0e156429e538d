package row

// Write is one guarded change to a database. Each carries the rows that it was derived from,
// and takes effect only if the columns named in its comment still hold those values.
type Write interface{ write() }

// SetMappings changes single keys of ip_port_mappings.
// Guard: Row's vips, health_check, ip_port_mappings and external_ids.
type SetMappings struct {
	Row    *LoadBalancer
	Set    map[string]string
	Delete []string
}

// SetTimers sets a session's timers; nil restores OVN's default. Guard: Row's port, peer and timers.
type SetTimers struct {
	Row                      *BFD
	MinTx, MinRx, Multiplier *int
}

// SetPriorities makes Want the chassis list of Group, or if that is nil, Port's gateway_chassis. Rows of chassis
// that stay are updated in place. Guard: the list's members, and each of Have's chassis and priority.
type SetPriorities struct {
	Port  *RouterPort
	Group *ChassisGroup
	Have  []*RankedChassis
	Want  map[string]int // priority by chassis name
}

// RemoveLeftovers removes rows that OpenStack has disowned. Router and Switch are nil where nothing of theirs goes.
// Guard: Router's ports and static_routes, Switch's qos_rules, each BFD row's port and peer, that no route
// other than Routes uses one of BFDs, and that no switch port is named as one of AbsentPeers.
type RemoveLeftovers struct {
	Router      *Router
	Ports       []UUID
	Routes      []UUID
	BFDs        []*BFD
	Switch      *Switch
	QoS         []UUID
	AbsentPeers []string
}

func (SetMappings) write()     {}
func (SetTimers) write()       {}
func (SetPriorities) write()   {}
func (RemoveLeftovers) write() {}
