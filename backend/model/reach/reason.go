package reach

// Reason is a kind of Cause. The values appear in JSON.
type Reason string

// Why a branch is dropped. The comment names Cause.Object, then the other fields that are set.
const (
	NoPort           Reason = "no-port"           // network: no port has Address
	PortDisabled     Reason = "port-disabled"     // port
	PortUnbound      Reason = "port-unbound"      // port
	VirtualUnclaimed Reason = "virtual-unclaimed" // port: it is virtual, and no parent holds its Address
	ChassisDown      Reason = "chassis-down"      // chassis; Other is the port or router on it
	PhysnetMissing   Reason = "physnet-missing"   // chassis: it has no bridge mapping for Detail, the physical network of Other
	TapDown          Reason = "tap-down"          // port; Other is the chassis, whose host shows that its interface is down or gone
	TunnelDown       Reason = "tunnel-down"       // chassis; Other is the tunnel's other end, if that is known
	LinkDown         Reason = "link-down"         // chassis: its host shows that its link to Other, a provider network, is dead
	FlowsDiffer      Reason = "flows-differ"      // chassis: Detail says what its installed flows do with the packet. No walk gives it
	NoLocalnet       Reason = "no-localnet"       // network: no working localnet port joins it to the outside
	DefaultACLDrop   Reason = "default-acl-drop"  // network: no ACL of stage Detail matches, and NB_Global says to drop then
	PortSecurity     Reason = "port-security"     // port: it may not use Address
	EgressBlocked    Reason = "egress-blocked"    // port; Rule, Groups
	IngressBlocked   Reason = "ingress-blocked"   // port; Rule, Groups

	NoRouter          Reason = "no-router"           // port, or network; Other is the network, where no router serves Address
	NoRoute           Reason = "no-route"            // router: to Address; Route if it discards
	NextHopMissing    Reason = "next-hop-missing"    // router; Route; Other is the network, where no port has Address; Detail if it is a gateway's
	RoutesWithdrawn   Reason = "routes-withdrawn"    // router: BFD is down on every route that fits; Route, Address
	PeerDown          Reason = "peer-down"           // router; Other is the network, where BFD says that Address is down
	PolicyDrop        Reason = "policy-drop"         // router; Row, Detail
	RoutingLoop       Reason = "routing-loop"        // router; Other is the router that sent it back; Route
	RouterDisabled    Reason = "router-disabled"     // router; Detail if it is only one port, and Other if it is that port's switch port
	RouterPortMissing Reason = "router-port-missing" // router: NAT leads to Address, and no port or route does
	PortUnlinked      Reason = "port-unlinked"       // port: it has the type router, and leads to none
	RouterUnplugged   Reason = "router-unplugged"    // router: its port Detail is on no switch
	SNATMissing       Reason = "snat-missing"        // router: it Lacks NAT, and sends out untranslated by port Detail
	FloatingIPMissing Reason = "floating-ip-missing" // router: it Lacks NAT, the row for Address
	NotForwarded      Reason = "not-forwarded"       // router: Address is its own, and nothing forwards this port
	NoFloatingIP      Reason = "no-floating-ip"      // router: it hides Address behind SNAT, so Other, the network, has no way to it
	GatewayUnhosted   Reason = "gateway-unhosted"    // router; Other is the network; Detail is the port
	GatewayIsolated   Reason = "gateway-isolated"    // router; Other is the chassis, which lacks physical network Detail
	UplinkDown        Reason = "uplink-down"         // router; Other is the chassis, which BFD or its host shows to be cut off from network Detail
	LastChassis       Reason = "last-chassis"        // chassis: it has no live tunnel, and releases the port or gateway of Other
	GatewayBridged    Reason = "gateway-bridged"     // router: port Detail redirects by bridging, and Other is tunnelled
	StaleMAC          Reason = "stale-mac"           // router; Row binds Address to MAC Detail, and Other owns it

	VIPAnswered      Reason = "vip-answered"      // port: it answers ARP for Address, the VIP of load balancer Other
	VIPUnanswered    Reason = "vip-unanswered"    // load balancer: Row tells routers not to answer ARP for Address
	BalancerDetached Reason = "balancer-detached" // load balancer: Row is not on Other, a network or router, or if that is unset on any router
	StatelessClient  Reason = "stateless-client"  // load balancer: a stateless rule keeps the packet from it
	NoListener       Reason = "no-listener"       // load balancer: nothing listens on that port
	NoBackend        Reason = "no-backend"        // load balancer: every backend is left out
	Elsewhere        Reason = "elsewhere"         // where Address leads from here; Other is the question's goal
	ReplyAstray      Reason = "reply-astray"      // port or network: the reply comes from Address, or ends at the wrong place; Other is the router that sent it out
)

// behindRouter ends the addresses of a set that another router inside has, or has been given. No answer shows it.
const behindRouter Reason = "behind-router"

// Why a fork is unused.
const (
	BackendOffline  Reason = "backend-offline"  // load balancer; Other is the port, if it is known
	BackendUnmapped Reason = "backend-unmapped" // load balancer
	SessionDown     Reason = "session-down"     // router; Route, Address
)

// Why a branch is unknown.
const (
	UnreadableRule   Reason = "unreadable-rule"   // port or network; Row, Rule, Detail
	UnreadablePolicy Reason = "unreadable-policy" // router; Row, Detail
	UnreadableNAT    Reason = "unreadable-nat"    // router; Row, NAT, Detail
	UnknownPortType  Reason = "unknown-port-type" // port; Detail
	UnlistedAddress  Reason = "unlisted-address"  // network: no port lists Address, and Other may hold any
	TooLarge         Reason = "too-large"         // any: Detail says which limit it is past
	Unseen           Reason = "unseen"            // any: Detail says which state no source shows
)

// Verdict is what the reason makes of a branch.
func (r Reason) Verdict() Verdict {
	switch r {
	case BackendOffline, BackendUnmapped, SessionDown:
		return Unused
	case UnreadableRule, UnreadablePolicy, UnreadableNAT, UnknownPortType, UnlistedAddress, TooLarge, Unseen:
		return Unknown
	}
	return Dropped
}

// Filtered reports whether a rule that a tenant chose is the reason, which need not be a fault.
func (r Reason) Filtered() bool { return r == EgressBlocked || r == IngressBlocked }
