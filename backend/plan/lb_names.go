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
