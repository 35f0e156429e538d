package plan

// The edits of load balancers.
const (
	MemberAdd     Name = "member add"
	MemberRemove  Name = "member remove"
	MemberEnable  Name = "member enable"
	MemberDisable Name = "member disable"
	MemberRename  Name = "member rename"
	MemberSetPort Name = "member set-port"
	MemberTakeOut Name = "member take-out"

	PoolCreate     Name = "pool create"
	PoolRename     Name = "pool rename"
	PoolEnable     Name = "pool enable"
	PoolDisable    Name = "pool disable"
	PoolDelete     Name = "pool delete"
	PoolSetPort    Name = "pool set-port"
	PoolSetMembers Name = "pool set-members"

	MonitorCreate   Name = "monitor create"
	MonitorSet      Name = "monitor set"
	MonitorDelete   Name = "monitor delete"
	MonitorRecreate Name = "monitor recreate"

	ListenerCreate  Name = "listener create"
	ListenerSetPool Name = "listener set-pool"
	ListenerRename  Name = "listener rename"
	ListenerEnable  Name = "listener enable"
	ListenerDisable Name = "listener disable"
	ListenerDelete  Name = "listener delete"

	BalancerCreate  Name = "lb create"
	BalancerRename  Name = "lb rename"
	BalancerEnable  Name = "lb enable"
	BalancerDisable Name = "lb disable"
	BalancerDelete  Name = "lb delete"
	// BalancerResync makes the provider serve exactly the enabled members again.
	BalancerResync Name = "lb resync"

	// Repair puts right the mappings of the load balancers in FieldBalancer, or of all.
	Repair Name = "repair"
)

// The edits of routers and chassis.
const (
	GatewayAdd        Name = "gateway add"
	GatewayRemove     Name = "gateway remove"
	GatewaySetAddress Name = "gateway set-address"
	GatewaySetFirst   Name = "gateway set-first"
	GatewayHost       Name = "gateway host"
	GatewayActivate   Name = "gateway activate"
	// GatewaySet names all of a router's gateways. It undoes and resumes the other gateway edits.
	GatewaySet Name = "gateway set"
	// GatewaySetPriorities names whole chassis lists. It undoes the edits that place gateways.
	GatewaySetPriorities Name = "gateway set-priorities"

	// RouterSet switches ECMP, BFD and SNAT.
	RouterSet Name = "router set"
	// RouterRecover gives a router that was left without a first gateway one again.
	RouterRecover Name = "router recover"
	// RouterResync makes Neutron write the router's gateways to OVN again.
	RouterResync Name = "router resync"
	// RouterClean removes the router's rows that OpenStack has disowned.
	RouterClean Name = "router clean"

	BFDSetTimers Name = "bfd set-timers"
	// BFDProve restarts sessions, so that their status is one that the hosting chassis has written.
	BFDProve Name = "bfd prove"
	// BFDClean removes the BFD sessions whose port is on no router.
	BFDClean Name = "bfd clean"

	ChassisEvacuate  Name = "chassis evacuate"
	ChassisRebalance Name = "chassis rebalance"
	// ChassisTakeOut is an evacuation that also takes the host's members out of their pools.
	ChassisTakeOut Name = "chassis take-out"
	// ChassisSet sets or removes the mark that keeps plans off a drained chassis.
	ChassisSet Name = "chassis set"
)

// Fields that several edits share. Objects go by name, id or the start of an id.
const (
	FieldBalancer Field = "lb"
	FieldListener Field = "listener"
	FieldPool     Field = "pool"
	FieldMember   Field = "member"
	FieldRouter   Field = "router"
	FieldGateway  Field = "gateway"
	FieldChassis  Field = "chassis"
	FieldNetwork  Field = "network"
	FieldSubnet   Field = "subnet"
	FieldAddress  Field = "address"
	FieldPeer     Field = "peer"
	FieldName     Field = "name"
)

// Fields of the load balancer edits.
const (
	FieldPort         Field = "port"
	FieldMemberPort   Field = "member-port"
	FieldMemberSubnet Field = "member-subnet"
	FieldNoMonitor    Field = "no-monitor"
	FieldProtocol     Field = "protocol"
	FieldProject      Field = "project"
	FieldDisabled     Field = "disabled"
	FieldNoWait       Field = "no-wait"
	FieldDelay        Field = "delay"
	FieldTimeout      Field = "timeout"
	FieldRetriesUp    Field = "retries-up"
	FieldRetriesDown  Field = "retries-down"
)

// Fields of the router and chassis edits.
const (
	FieldECMP       Field = "ecmp"
	FieldBFD        Field = "bfd"
	FieldSNAT       Field = "snat"
	FieldGateways   Field = "gateways"
	FieldPriorities Field = "priorities"
	FieldMinTx      Field = "min-tx"
	FieldMinRx      Field = "min-rx"
	FieldMultiplier Field = "multiplier"
)
