package reach

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"go4.org/netipx"

	"ovnsight/backend/model/text"
)

var nouns = map[Kind]string{KindBalancer: "load balancer", KindFloatingIP: "floating IP"}

// Label is the object's name, or else the start of its id.
func (r Ref) Label() string { return text.Clean(cmp.Or(string(r.Name), r.ID.Short())) }

func (r Ref) String() string { return cmp.Or(nouns[r.Kind], string(r.Kind)) + " " + r.Label() }

// Title is the protocol as people write it, with its port if it has one: "TCP 80".
func (p Protocol) Title(port uint16) string {
	switch {
	case p.HasPorts():
		return fmt.Sprintf("%s %d", strings.ToUpper(p.String()), port)
	case p == ICMP:
		return "ping"
	}
	return "IP protocol " + p.String()
}

// Describe words a set of addresses: "no one", "10.0.0.0/24 and 10.0.2.5", "addresses outside".
func Describe(set *netipx.IPSet) string {
	ranges := set.Ranges()
	if len(ranges) == 0 {
		return "no one"
	}
	if Everyone(set) {
		return "addresses outside"
	}
	words := make([]string, len(ranges))
	for i, r := range ranges {
		if prefix, is := r.Prefix(); is {
			words[i] = prefixWords(prefix)
		} else {
			words[i] = r.String()
		}
	}
	return text.List(words)
}

// Everyone reports whether a set runs from the first address outside to the last, whatever holes it has.
func Everyone(set *netipx.IPSet) bool {
	ranges := set.Ranges()
	if len(ranges) == 0 {
		return false
	}
	all := everyone[ranges[0].From().Is6()]
	return ranges[0].From() == all[0].From() && ranges[len(ranges)-1].To() == all[len(all)-1].To()
}

func prefixWords(prefix netip.Prefix) string {
	if prefix.IsSingleIP() {
		return prefix.Addr().String()
	}
	return prefix.String()
}

// words writes an address of the cause's packet, or the set that it stands for.
func (c *Cause) words(address netip.Addr) string {
	if c.among != nil && c.classSide != neither && address == (header{Packet: c.Packet}).address(c.classSide) {
		return Describe(c.among)
	}
	return address.String()
}

// Text says what is wrong, in one clause that is safe for a terminal.
func (c *Cause) Text() string {
	clause := c.clause()
	if c.Leg == Reply && c.Reason.Verdict() == Dropped && c.Reason != ReplyAstray && !c.Reason.Filtered() {
		clause = "the reply is lost: " + clause
	}
	return text.Clean(clause)
}

func (c *Cause) clause() string {
	object, other, address := c.Object, c.Other, c.words(c.Address)
	say := fmt.Sprintf
	switch c.Reason {
	case NoPort:
		if c.NAT != nil {
			return say("the port of floating IP %s is gone", c.NAT.External)
		}
		return say("no port on %s has %s", object, address)
	case PortDisabled:
		return say("%s is disabled", object)
	case PortUnbound:
		return say("%s is bound to no chassis", object)
	case VirtualUnclaimed:
		return say("%s is virtual, and no other port has claimed %s", object, address)
	case ChassisDown:
		return say("%s is on %s, which forwards nothing", other, object)
	case PhysnetMissing:
		return say("%s has no bridge mapping for %s, the physical network of %s", object, c.Detail, other)
	case TapDown:
		return say("the interface of %s on %s is down", object, other)
	case TunnelDown:
		if other.Kind == "" {
			return say("the tunnels of %s are down", object)
		}
		return say("the tunnel between %s and %s is down", object, other)
	case LinkDown:
		return say("the uplink of %s to %s is down", object, other)
	case FlowsDiffer:
		return say("the flows on %s %s", object, c.Detail)
	case NoLocalnet:
		return say("no working localnet port joins %s to a physical network", object)
	case DefaultACLDrop:
		return say("no %s ACL on %s matches, and NB_Global has default_acl_drop", c.Detail, object)
	case PortSecurity:
		return say("port security does not let %s use %s", object, address)
	case EgressBlocked, IngressBlocked:
		return c.refusal()
	case NoRouter:
		return say("no router joins the subnet of %s on %s", address, other)
	case NoRoute:
		if c.Route != nil {
			return say("%s discards what goes to %s", object, c.Route.Prefix)
		}
		return say("%s has no route to %s", object, address)
	case NextHopMissing:
		if c.Detail != "" {
			return say("external %s leads to no physical network, and no port on it has next hop %s", other, address)
		}
		return say("%s routes %s by %s, which no port on %s has", object, c.routed(), address, other)
	case RoutesWithdrawn:
		return say("%s has no route left: BFD with %s is down", object, address)
	case PeerDown:
		return say("%s needs %s on %s, and BFD says that it is down", object, address, other)
	case PolicyDrop:
		return say("a policy of %s drops it: %s", object, c.Detail)
	case RoutingLoop:
		return say("routing loop: %s sends %s back to %s", other, c.routed(), object)
	case RouterDisabled:
		if c.Detail != "" {
			return say("port %s of %s is disabled", c.Detail, object)
		}
		return say("%s is disabled", object)
	case RouterPortMissing:
		return say("%s has no port on the subnet of %s, to which %s leads", object, address, c.NAT.External)
	case PortUnlinked:
		return say("%s is a router's port, and is linked to no router", object)
	case RouterUnplugged:
		return say("port %s of %s is on no network", c.Detail, object)
	case SNATMissing:
		return say("Neutron has %s translate %s, and OVN has no SNAT row for it, so no reply finds the way back", object, c.NAT.Logical)
	case FloatingIPMissing:
		return say("Neutron has floating IP %s on %s, and OVN has no NAT row for it", address, object)
	case NotForwarded:
		return say("%s is the address of %s, which does not forward %s", address, object, c.service())
	case NoFloatingIP:
		return say("%s hides %s behind SNAT, so the outside reaches it only by a floating IP", object, address)
	case Elsewhere:
		return say("from here %s leads to %s, and not to %s", address, object, other)
	case GatewayUnhosted:
		if c.resident {
			return say("no chassis hosts the gateway of %s, and %s is routed only there", object, other)
		}
		return say("no chassis hosts the gateway of %s", object)
	case LastChassis:
		return say("%s is left with no live tunnel, and releases what it runs for %s", object, other)
	case UplinkDown:
		return say("the gateway of %s is on %s, whose uplink to %s is down", object, other, c.Detail)
	case GatewayIsolated:
		return say("the gateway of %s is on %s, which lacks physical network %s", object, other, c.Detail)
	case GatewayBridged:
		return say("the gateway of %s has redirect-type=bridged, which cannot work from tunnelled %s", object, other)
	case StaleMAC:
		return say("%s sends %s to the old MAC %s, and not to %s (MAC_Binding %s)", object, address, c.Detail, other, c.Row)
	case VIPAnswered:
		return say("%s answers ARP for %s, the VIP of %s, and so gets its packets", object, address, other)
	case VIPUnanswered:
		return say("%s has neighbor_responder=none, so no router answers ARP for %s", object, address)
	case BalancerDetached:
		if other.Kind == "" {
			return say("%s is on no router, so nothing answers for %s", object, address)
		}
		return say("%s is not attached to %s", object, other)
	case StatelessClient:
		return say("the client's security group is stateless, and such packets pass %s by", object)
	case NoListener:
		return say("%s does not serve %s", object, c.service())
	case NoBackend:
		return say("%s has no member in service for %s", object, c.service())
	case ReplyAstray:
		return say("the reply from %s reaches %s without passing where the request was translated", address, object)
	case BackendOffline:
		return strings.TrimSuffix("its probe fails, so it gets no connections: "+c.Detail, ": ")
	case BackendUnmapped:
		return "it has no usable port mapping, so it gets no connections"
	case SessionDown:
		return say("BFD with %s is down, so this route is withdrawn", address)
	case UnreadableRule:
		return say("ACL %s on %s cannot be read: %s", c.Row, object, c.Detail)
	case UnreadablePolicy:
		return say("policy %s of %s cannot be read: %s", c.Row, object, c.Detail)
	case UnreadableNAT:
		if c.NAT == nil {
			return say("%s: %s", object, c.Detail)
		}
		return say("NAT row %s of %s may apply: %s", c.Row, object, c.Detail)
	case UnknownPortType:
		return say("%s has the type %q, which a trace does not follow", object, c.Detail)
	case UnlistedAddress:
		if other.Kind == "" {
			return say("no port has the member's address %s, and %s leads to where ovnsight cannot see", address, object)
		}
		return say("no port on %s lists %s, though %s may hold it", object, address, other)
	case TooLarge:
		return say("%s is not followed: %s", object, c.Detail)
	case Unseen, behindRouter:
	}
	if object.Kind == "" {
		return c.Detail
	}
	return say("%s: %s", object, c.Detail)
}

func (c *Cause) service() string {
	if c.AnyPort {
		return "any connection"
	}
	return c.Packet.Protocol.Title(c.Packet.Destination.Port())
}

func (c *Cause) routed() string {
	if c.Route != nil {
		return c.Route.Prefix.String()
	}
	return c.words(c.Packet.Destination.Addr())
}

// allowPriority is that of the ACL of a security group's rule.
const allowPriority = 1002

// byDefault reports whether a packet was refused for want of a rule that allows it, as security groups do. A logged group
// has a drop of its own for that, which such a rule outranks too.
func (c *Cause) byDefault() bool {
	if c.Rule == nil || c.Rule.Group == DropGroup {
		return true
	}
	_, ofSecurityGroup := SecurityGroupID(c.Rule.Group)
	return ofSecurityGroup && c.Rule.Priority < allowPriority && !c.Rule.AfterBalancing
}

func (c *Cause) refusal() string {
	what, verb := c.service(), "lets in"
	if c.Leg == Reply && c.AnyPort {
		what = "the reply"
	} else if c.Leg == Reply {
		what = "the reply of " + c.Packet.Protocol.Title(c.Packet.Source.Port())
	}
	if c.Reason == IngressBlocked {
		what += " from " + c.words(c.Packet.Source.Addr())
	} else {
		what, verb = what+" to "+c.words(c.Packet.Destination.Addr()), "lets out"
	}
	clause := fmt.Sprintf("no security group rule of %s %s %s", c.Object, verb, what)
	if !c.byDefault() {
		return fmt.Sprintf("ACL %s on %s refuses %s: %s", c.Row, c.Object, what, c.Rule.Match.Text)
	}
	switch c.Leg {
	case Reply:
		clause += ", and a stateless group needs one"
	case Later:
		clause += ", which its rules see after the first packet"
	case Request:
	}
	return clause
}
