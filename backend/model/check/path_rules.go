package check

const (
	keepsClient = "The OVN provider keeps the client's address, so members must admit the clients, and not the VIP's subnet. " +
		"Probes skip security groups, so the members stay online."
	openTheWay = "Add the rule that the finding prints, with `openstack security group rule create`."
)

var (
	listenerUnreachable = &Rule{
		Code: "listener-unreachable", Severity: Critical, needs: north, wait: editWait,
		Title:       "No client can reach a listener",
		Explanation: "The security groups of every member in service refuse the member's port to every client. " + keepsClient,
		Cure:        openTheWay,
	}
	memberUnreachable = &Rule{
		Code: "member-unreachable", Severity: Critical, needs: north, wait: editWait,
		Title:       "No client can reach a member",
		Explanation: "The member gets its share of the connections, and its security groups refuse them all. " + keepsClient,
		Cure:        openTheWay,
	}
	memberAdmitsFewer = &Rule{
		Code: "member-admits-fewer", Severity: Warning, needs: north, wait: editWait,
		Title:       "The members of a pool admit different clients",
		Explanation: "Some clients are admitted by one member and refused by another, so their connections fail at random.",
		Cure:        "Give the members the same security groups.",
	}
	memberCannotAnswer = &Rule{
		Code: "member-cannot-answer", Severity: Critical, Varies: "warning while OVN leaves the member out", needs: north, wait: editWait,
		Title: "A member cannot answer",
		Explanation: "Its port is bound to no chassis or is virtual with no parent, or no router joins its subnet to the VIP's. " +
			"Without a monitor nothing takes it out, and a probe, which is sent from the member's own subnet, does not notice a missing route.",
		Cure: "Start the server, join its subnet to the router, or remove the member.", Reference: "LP 1881759",
	}
	floatingIPClosed = &Rule{
		Code: "floating-ip-closed", Severity: Warning, Varies: "info for a server's, which may be only for going out", needs: north, wait: editWait,
		Title:       "A floating IP admits no outside client",
		Explanation: "The path from outside is open as far as the security groups, which admit only inside addresses.",
		Cure:        openTheWay,
	}
	floatingIPDistributed = &Rule{
		Code: "floating-ip-distributed", Severity: Critical, needs: north, wait: editWait,
		Title: "A load balancer's floating IP is distributed",
		Explanation: "Its NAT row has an external_mac, so OVN expects the VIP's port on some chassis. That port is bound nowhere, " +
			"and the address does not answer. Older Neutron put the MAC back at each restart.",
		Cure: "Clear `external_mac` of the NAT row with `ovn-nbctl`, and upgrade Neutron.", Reference: "LP 2042938",
	}
	vipUnreachable = &Rule{
		Code: "vip-unreachable", Severity: Critical, needs: north, wait: editWait,
		Title:       "Some clients get no answer from a VIP",
		Explanation: "Something other than a security group drops the request or the reply: a gateway, a route or a router. The evidence names it.",
		Cure:        "Follow the path with `ovnsight trace`.",
	}
	vipPortGone = &Rule{
		Code: "vip-port-gone", Severity: Warning, needs: north, wait: editWait,
		Title:       "A VIP's port has been deleted",
		Explanation: "The load balancer still answers, but nothing reserves its address. The next port that Neutron gives it to takes the traffic.",
		Cure:        "Make the load balancer again, with the same address.", Reference: "LP 2150682",
	}
	vipPortReplaced = &Rule{
		Code: "vip-port-replaced", Severity: Critical, needs: north, wait: editWait,
		Title:       "Another port has a VIP's address",
		Explanation: "That port answers ARP for the VIP, so clients send it their packets, and none reaches a member.",
		Cure:        "Give the other port another address, and make the load balancer again.", Reference: "LP 2150682",
	}
	vipPortAnswers = &Rule{
		Code: "vip-port-answers-arp", Severity: Critical, needs: north, wait: editWait,
		Title: "A VIP's port answers ARP",
		Explanation: "The port lists its address in OVN, so clients on the VIP's subnet send their packets to a port that is bound nowhere. " +
			"Neutron lists the address once the port has a device_owner.",
		Cure: "Clear the port's `device_owner`: `ovnsight lb resync` does.", Reference: "LP 1863893",
	}
	forwardingUnreachable = &Rule{
		Code: "port-forwarding-unreachable", Severity: Warning, needs: north, wait: editWait,
		Title:       "No client gets through a port forwarding",
		Explanation: "Its server is off, or refuses the port, or the path to it is broken. The evidence says which.",
		Cure:        "Follow the path with `ovnsight trace`.",
	}
	pathUnreadable = &Rule{
		Code: "path-unreadable", Severity: Info, needs: north, wait: editWait,
		Title:       "A row on a path cannot be traced",
		Explanation: "An ACL, a policy, a NAT row or a port is of a kind that ovnsight does not evaluate, or the paths are past a limit of its traces, so the health is unknown.",
		Cure:        "Read the row that the finding names, or follow the packet with `ovn-trace`.",
	}

	balancerPathRules = []*Rule{
		listenerUnreachable, memberUnreachable, memberAdmitsFewer, memberCannotAnswer, floatingIPClosed, floatingIPDistributed, floatingIPReleased,
		vipUnreachable, vipPortGone, vipPortReplaced, vipPortAnswers, forwardingUnreachable, pathUnreadable,
	}

	nextHopMissing = &Rule{
		Code: "route-next-hop-missing", Severity: Critical, needs: north, wait: editWait,
		Title:       "A route's next hop belongs to no port",
		Explanation: "The next hop is on a tenant subnet, where no port has it. All that takes the route is lost, replies to floating IPs included.",
		Cure:        "Correct the route, or remove it with `openstack router remove route`.",
	}
	routingLoop = &Rule{
		Code: "routing-loop", Severity: Critical, needs: north, wait: editWait,
		Title:       "Routes make a loop",
		Explanation: "A packet comes back to a router that it has already passed, and goes round until its TTL runs out.",
		Cure:        "Correct one of the routes, or remove it with `openstack router remove route`.",
	}
	routerPortMissing = &Rule{
		Code: "router-port-missing", Severity: Critical, needs: north, wait: editWait,
		Title:       "A router lacks the port that its NAT needs",
		Explanation: "Its floating IPs lead to a subnet on which it has no port, so none of them answers.",
		Cure:        "Have Neutron write the interface again: `neutron-ovn-db-sync-util` does in repair mode.",
	}
	gatewayBridged = &Rule{
		Code: "gateway-redirect-bridged", Severity: Critical, needs: north, wait: editWait,
		Title: "A gateway has redirect-type=bridged on a tunnelled network",
		Explanation: "With `redirect-type=bridged`, packets go to the gateway's chassis over a localnet port, which a Geneve network lacks. " +
			"SNAT and the floating IPs that are not distributed are dead.",
		Cure: "Remove the option from the router port with `ovn-nbctl`.", Reference: "LP 2012712",
	}
	macBindingStale = &Rule{
		Code: "mac-binding-stale", Severity: Critical, Varies: "info for a switch port's address, for which the router does not use the binding",
		needs: north | south, wait: editWait,
		Title:       "A MAC binding contradicts the address's owner",
		Explanation: "The router has learnt a MAC for an address that has since moved, and sends there still. With ageing off, it does so for good.",
		Cure:        "Delete the row with `ovn-sbctl destroy MAC_Binding`. The router then learns the right one.", Reference: "LP 1954771",
	}

	routerPathRules = []*Rule{pathBroken, nextHopMissing, routingLoop, routerPortMissing, gatewayBridged, macBindingStale}
)
