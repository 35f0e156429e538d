package plan

// The edits of routers and chassis.
const (
	GatewayAdd        Name = "gateway add"
	GatewayRemove     Name = "gateway remove"
	GatewaySetAddress Name = "gateway set-address"
	GatewaySetFirst   Name = "gateway set-first"
	GatewayHost       Name = "gateway host"
	GatewayActivate   Name = "gateway activate"

	// RouterSet switches ECMP, BFD and SNAT.
	RouterSet Name = "router set"
	// RouterRecover gives a router that was left without a first gateway one again.
	RouterRecover Name = "router recover"
	// RouterResync makes Neutron write the router's gateways to OVN again.
	RouterResync Name = "router resync"
	// RouterClean removes the router's rows that OpenStack has disowned.
	RouterClean Name = "router clean"

	BFDSetTimers Name = "bfd set-timers"

	ChassisEvacuate  Name = "chassis evacuate"
	ChassisRebalance Name = "chassis rebalance"
)

// routing is what the requests of one plan have decided so far about routers and chassis.
type routing struct{}

func routerEdits() []*Edit { return nil }
