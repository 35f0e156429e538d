package reach

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// DropGroup holds every port that has port security, and drops what no security group allows.
const DropGroup = "neutron_pg_drop"

// SecurityGroupID returns the id of the security group behind a port group, if it is one.
func SecurityGroupID(portGroup string) (api.ID, bool) {
	id, is := strings.CutPrefix(portGroup, "pg_")
	return api.ID(strings.ReplaceAll(id, "_", "-")), is
}

// Cure is what would open a path. Either part may be empty.
type Cure struct {
	// Advice is a sentence without its full stop.
	Advice string
	// Command is ready for a shell, except for words in capitals.
	Command string
	// opens is the remote prefix of the security group rule that the command adds, if it adds one.
	opens netip.Prefix
}

// CureAll joins the cures of some causes into one line for a shell. It leaves out a rule that a wider one makes needless.
func CureAll(causes ...*Cause) (all Cure) {
	var cures []Cure
	seen := map[string]bool{"": true}
	for _, cause := range causes {
		cure := cause.Cure()
		all.Advice = cmp.Or(all.Advice, cure.Advice)
		if seen[cure.Command] {
			continue
		}
		seen[cure.Command] = true
		cures = append(cures, cure)
	}
	var commands []string
	for _, cure := range cures {
		if !cure.opens.IsValid() || !slices.ContainsFunc(cures, cure.within) {
			commands = append(commands, cure.Command)
		}
	}
	all.Command = strings.Join(commands, " && ")
	return all
}

// within reports whether another cure adds the same rule for a wider prefix.
func (c Cure) within(other Cure) bool {
	wider := other.opens.Contains(c.opens.Addr()) && other.opens.Bits() < c.opens.Bits()
	return wider && strings.Replace(c.Command, c.opens.String(), other.opens.String(), 1) == other.Command
}

func advise(advice string, command ...string) Cure {
	return Cure{Advice: text.Clean(advice), Command: text.Command(command...)}
}

// Cure says what to do about the cause.
func (c *Cause) Cure() Cure {
	object, other, address := string(c.Object.ID), string(c.Other.ID), c.Address.String()
	switch c.Reason {
	case EgressBlocked, IngressBlocked:
		return c.ruleCure()
	case NoPort:
		return advise("Check the address: its server may have been deleted")
	case PortDisabled:
		return advise("Enable the port", "openstack", "port", "set", "--enable", object)
	case PortUnbound:
		return advise("Start its server, or see why Neutron could not bind it", "openstack", "port", "show", object)
	case VirtualUnclaimed:
		return advise("Have a server announce the address. If this is a server's own port, take " + address + " out of other ports' allowed address pairs")
	case ChassisDown:
		return advise("Bring the chassis back", "ovnsight", "list", "chassis")
	case PhysnetMissing:
		return advise("Add " + c.Detail + " to external_ids:ovn-bridge-mappings on " + c.Object.Label() + ", or move what it runs to a host that has it")
	case TapDown:
		return advise("See what the host shows", "ovnsight", "check", other)
	case TunnelDown, LinkDown:
		return advise("See what the host shows", "ovnsight", "check", object)
	case FlowsDiffer:
		return advise("Restart ovn-controller on " + c.Object.Label() + ", which installs its flows afresh. If that does not help, look there for " +
			"what else writes flows, and then at ovn-northd's log")
	case NoLocalnet:
		return advise("See what the network lacks", "ovnsight", "check")
	case DefaultACLDrop:
		return advise("Remove the option, for which Neutron writes no ACLs", "ovn-nbctl", "remove", "NB_Global", ".", "options", "default_acl_drop")
	case VIPUnanswered:
		return advise("Remove the option", "ovn-nbctl", "remove", "Load_Balancer", c.Row.String(), "options", "neighbor_responder")
	case PortSecurity:
		return advise("Allow the address on the port", "openstack", "port", "set", "--allowed-address", "ip-address="+c.prefix(c.Address).String(), object)
	case NoRouter:
		return advise("Join the subnet to a router", "openstack", "router", "add", "subnet", "ROUTER", "SUBNET")
	case NoRoute:
		if c.Route != nil {
			return advise("Remove the route if it is not meant", "ovn-nbctl", "remove", "Logical_Router", "neutron-"+object, "static_routes", c.Row.String())
		}
		return advise("Give the router that subnet, a route or a gateway", "ovnsight", "show", "router", object)
	case NextHopMissing, RoutingLoop:
		return c.routeCure()
	case LastChassis:
		return advise("Evacuate the other chassis before it stops", "ovnsight", "list", "chassis")
	case UplinkDown:
		return advise("Repair the uplink, or move the gateways away", "ovnsight", "chassis", "evacuate", string(c.Other.ID))
	case RoutesWithdrawn, PeerDown:
		return advise("Bring "+address+" back, or the link to it", "ovnsight", "list", "bfd")
	case PolicyDrop, UnreadablePolicy:
		return advise("Read the policy", "ovn-nbctl", "list", "Logical_Router_Policy", c.Row.String())
	case RouterDisabled:
		if other != "" {
			return advise("Enable the port", "openstack", "port", "set", "--enable", other)
		}
		if c.Detail != "" { // Neutron never writes that column
			return advise("Enable the router port", "ovn-nbctl", "lrp-set-enabled", c.Detail, "enabled")
		}
		return advise("Enable the router", "openstack", "router", "set", "--enable", object)
	case RouterPortMissing:
		return advise("Have Neutron write the interface again: neutron-ovn-db-sync-util does in repair mode", "openstack", "port", "list", "--router", object)
	case RouterUnplugged, PortUnlinked:
		return advise("Have Neutron write the port again: take it off the router, and put it back")
	case SNATMissing:
		return advise("Have Neutron write the gateway again", "ovnsight", "router", "resync", object)
	case FloatingIPMissing:
		return Reassociate(c.Address, c.NAT.Port, c.NAT.Logical.Addr())
	case GatewayUnhosted, GatewayIsolated:
		return advise("See what the gateway lacks", "ovnsight", "check", object)
	case NoFloatingIP:
		return advise("Trace to its floating IP, or give it one", "openstack", "floating", "ip", "create", "--port", "PORT", other)
	case Elsewhere:
		return advise("Join the two networks with a router, or use a floating IP")
	case GatewayBridged:
		return advise("Remove the option", "ovn-nbctl", "remove", "Logical_Router_Port", c.Detail, "options", "redirect-type")
	case StaleMAC:
		return advise("Delete the binding, and the router learns the right one", "ovn-sbctl", "destroy", "MAC_Binding", c.Row.String())
	case VIPAnswered:
		return advise("If that is the VIP's own port, clear its device owner. If not, give it another address", "ovnsight", "check", other)
	case BalancerDetached:
		return c.attachCure()
	case StatelessClient:
		return advise("Give the client a stateful security group")
	case NoListener, NoBackend:
		return advise("See its listeners and members", "ovnsight", "show", "lb", object)
	case BackendUnmapped:
		return advise("Restore the mapping", "ovnsight", "repair", object)
	case ReplyAstray:
		return advise("The server's route to the client must lead through the router that the request came by")
	case UnreadableRule:
		return advise("Read the rule", "ovn-nbctl", "list", "ACL", c.Row.String())
	case TooLarge:
		if c.among != nil {
			return advise("Ask about one connection with ovnsight trace")
		}
		return advise("Follow the packet with ovn-trace")
	case Unseen:
		if c.HostDoubt == DoubtOldFlows {
			return advise("Start ovn-controller there, or read its log: a changed system-id or a northd of another version stops it", "ovnsight", "list", "chassis")
		}
	case NotForwarded, BackendOffline, SessionDown, UnreadableNAT, UnknownPortType, UnlistedAddress, behindRouter:
	}
	return Cure{}
}

// Reassociate has Neutron write a floating IP's row again. The fixed address may be unset.
func Reassociate(floating netip.Addr, port api.ID, fixed netip.Addr) Cure {
	attach := []string{"openstack", "floating", "ip", "set", "--port", string(port)}
	if fixed.IsValid() {
		attach = append(attach, "--fixed-ip-address", fixed.String())
	}
	cure := advise("Take the floating IP off its port, and put it back", "openstack", "floating", "ip", "unset", "--port", floating.String())
	cure.Command += " && " + text.Command(append(attach, floating.String())...)
	return cure
}

// routeCure never has a default route removed: that would leave the router with no way out at all.
func (c *Cause) routeCure() Cure {
	router := c.Blamed()
	switch {
	case c.Route == nil:
		return advise("Correct the next hop of the router's policy")
	case c.Detail != "":
		return advise("The route is right if "+c.Other.Label()+" leads outside: it then needs its localnet port back. If it is tunnelled, a port on it needs "+c.Address.String(),
			"openstack", "network", "show", string(c.Other.ID))
	case c.Route.Prefix.Bits() == 0:
		return advise("Give the default route of " + router.String() + " a next hop that leads on")
	}
	route := fmt.Sprintf("destination=%s,gateway=%s", c.Route.Prefix, c.Route.NextHop)
	return advise("Correct the route, or remove it", "openstack", "router", "remove", "route", "--route", route, string(router.ID))
}

func (c *Cause) attachCure() Cure {
	verb := map[Kind]string{KindNetwork: "ls-lb-add", KindRouter: "lr-lb-add"}[c.Other.Kind]
	if verb == "" {
		return advise("Attach the row to the router of its members", "ovn-nbctl", "lr-lb-add", "ROUTER", c.Row.String())
	}
	return advise("Attach the row", "ovn-nbctl", verb, "neutron-"+string(c.Other.ID), c.Row.String())
}

// prefix returns the address, or the smallest prefix around the set that it stands for.
func (c *Cause) prefix(address netip.Addr) netip.Prefix {
	last := address
	if c.words(address) != address.String() {
		ranges := c.among.Ranges()
		last = ranges[len(ranges)-1].To()
	}
	for bits := address.BitLen(); ; bits-- {
		if prefix, _ := address.Prefix(bits); bits == 0 || prefix.Contains(last) {
			return prefix
		}
	}
}

// ruleCure writes the security group rule that would let the packet pass.
func (c *Cause) ruleCure() Cure {
	if !c.byDefault() {
		return advise("No security group rule overrides it. Read the ACL", "ovn-nbctl", "list", "ACL", c.Row.String())
	}
	advice, group := "Give the port a security group with this rule", "GROUP"
	for _, name := range c.Groups {
		if id, is := SecurityGroupID(name); is {
			advice, group = "Add a rule, which applies to every port of the group", string(id)
			break
		}
	}
	direction, remote := "--ingress", c.Packet.Source.Addr()
	if c.Reason == EgressBlocked {
		direction, remote = "--egress", c.Packet.Destination.Addr()
	}
	command := []string{"openstack", "security", "group", "rule", "create", direction}
	protocol := c.Packet.Protocol.String()
	if remote.Is6() {
		command = append(command, "--ethertype", "IPv6")
		if c.Packet.Protocol == ICMP {
			protocol = "ipv6-icmp"
		}
	}
	command = append(command, "--protocol", protocol)
	if ports := strconv.Itoa(int(c.Packet.Destination.Port())); c.Packet.Protocol.HasPorts() {
		if c.Leg == Reply {
			ports = "1024:65535" // a client's own port may be any of these
		} else if c.AnyPort {
			advice, ports = advice+", for the PORT that the server offers", "PORT"
		}
		command = append(command, "--dst-port", ports)
	}
	cure := advise(advice, append(command, "--remote-ip", c.prefix(remote).String(), group)...)
	cure.opens = c.prefix(remote)
	return cure
}
