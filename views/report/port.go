package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/find"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// Fact is one line about an object. Several in a row may share a heading.
type Fact struct {
	Heading, Text string
	// Health is set where Judged is.
	Health cloud.Health
	Judged bool
	// Object is what it leads to, if anything.
	Object cloud.Ref
}

// UsedBy is the heading of all that relies on a port.
const UsedBy = "Used by"

type sheet []Fact

func (s *sheet) add(heading string, object cloud.Ref, words string) {
	if words != "" {
		*s = append(*s, Fact{Heading: heading, Text: text.Clean(words), Object: object})
	}
}

func (s *sheet) judge(heading string, object cloud.Ref, health cloud.Health, words string) {
	*s = append(*s, Fact{Heading: heading, Text: text.Clean(words), Object: object, Health: health, Judged: true})
}

// differences adds how an object differs from what Neutron asked for. Of a group, those of its ports are left out.
func (s *sheet) differences(state *check.State, id api.ID) {
	for _, d := range state.DifferencesAbout(id) {
		health := cloud.Degraded
		if d.Blocks {
			health = cloud.Down
		}
		if d.Port == "" || d.Port == id {
			s.judge("Differs", cloud.Ref{}, health, d.Text)
		}
	}
}

// PortHost says whether a port can send and receive, and where.
func PortHost(port *cloud.Port) (cloud.Health, string) {
	chassis := port.Host.Chassis.String()
	switch state := port.Host.State; {
	case port.Type == reach.PortRouter:
		return cloud.Idle, "none: it is a router's"
	case port.Type == reach.PortLocal || port.Type == reach.PortLocalnet:
		return cloud.Idle, "every chassis"
	case !port.Enabled:
		return cloud.Idle, strings.TrimPrefix(chassis+", and the port is disabled", ", and ")
	case state == reach.HostUp:
		return cloud.Good, cmp.Or(chassis, "up; its chassis is not known")
	case state == reach.HostNone:
		return cloud.Idle, "bound to no chassis"
	case state == reach.HostTapDown:
		return cloud.Down, chassis + ", where its interface is down"
	case state == reach.HostUnknown:
		return cloud.Unknown, strings.TrimPrefix(chassis+", not known to run", ", ")
	}
	return cloud.Down, chassis + ", which forwards nothing"
}

// PortFacts says where a port is, what uses it, and what its security groups allow.
func PortFacts(s *check.State, port find.Port) []Fact {
	var facts sheet
	facts.differences(s, port.ID)
	for _, group := range port.Groups {
		facts.differences(s, group.ID)
	}
	facts.add("Addresses", cloud.Ref{}, Words(port.Addresses))
	facts.add("Allowed pairs", cloud.Ref{}, Words(port.Pairs))
	if port.MAC != (reach.MAC{}) {
		facts.add("MAC", cloud.Ref{}, port.MAC.String())
	}
	facts.add("Device", cloud.Ref{}, strings.TrimSpace(fmt.Sprint(port.DeviceOwner, " ", port.Device)))
	if port.Project != "" {
		facts.add("Project", cloud.Ref{}, s.Directory.ProjectName(port.Project).String())
	}
	var host cloud.Ref
	if chassis := s.HostNamed(port.Host.Chassis); chassis != nil {
		host = chassis.Ref()
	}
	health, where := PortHost(port.Port)
	facts.judge("Host", host, health, where)
	if parent := s.Port(port.Host.Parent); parent != nil {
		facts.add("Held by", parent.Ref, parent.Name.String())
	}
	facts.add("Network", port.Network, port.Network.Name.String())
	for _, router := range port.Routers {
		facts.judge("Router", router.Ref(), router.Health, router.Name.String())
	}
	for _, use := range port.Uses {
		facts.judge(UsedBy, use.Object, use.Health, use.Text)
	}
	if len(port.Uses) == 0 {
		facts.add(UsedBy, cloud.Ref{}, "no load balancer, floating IP or route")
	}
	return append(facts, GroupFacts(s, port.Port)...)
}

// GroupFacts lists the rules of a port's security groups.
func GroupFacts(s *check.State, port *cloud.Port) []Fact {
	var facts sheet
	for _, ref := range port.Groups {
		heading := "Group " + ref.Name.String()
		rules := GroupRules(s, ref)
		for _, rule := range rules {
			facts.add(heading, cloud.Ref{}, rule)
		}
		if len(rules) == 0 {
			facts.add(heading, cloud.Ref{}, "no rules")
		}
	}
	switch {
	case len(port.Groups) > 0 || port.Type == reach.PortRouter:
	case port.Secured:
		facts.add("Groups", cloud.Ref{}, "none")
	default:
		facts.add("Groups", cloud.Ref{}, "none, and port security is off")
	}
	return facts
}

// GroupRules words a security group's rules, those that let in first.
func GroupRules(s *check.State, ref cloud.Ref) []string {
	group := s.SecurityGroup(ref.ID)
	if group == nil {
		return nil
	}
	var rules []string
	for _, rule := range group.Rules {
		verb := map[reach.Direction]string{reach.Ingress: "in: ", reach.Egress: "out: "}[rule.Direction]
		words := verb + rule.Describe(func(other string) string { return s.Directory.GroupRef(other).Name.String() })
		if rule.Action != reach.AllowRelated {
			words += " (" + text.Clean(string(rule.Action)) + ")"
		}
		rules = append(rules, words)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// NetworkFacts lists a network's subnets, routers and ports.
func NetworkFacts(s *check.State, network *cloud.Network) []Fact {
	var facts sheet
	facts.differences(s, network.ID)
	facts.add("Subnets", cloud.Ref{}, Words(network.Subnets()))
	facts.add("Physical", cloud.Ref{}, network.Physnet.String())
	for _, router := range s.RoutersOn(network.ID) {
		facts.judge("Routers", router.Ref(), s.Router(router.ID).Health, router.Name.String())
	}
	for _, port := range s.PortsOn(network) {
		health, _ := PortHost(port)
		facts.judge("Ports", port.Ref, health, strings.Join(strings.Fields(fmt.Sprint(port.Name, " ", Words(port.Addresses), " ", port.DeviceOwner)), "  "))
	}
	return facts
}

// Words joins values with spaces.
func Words[T any](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return strings.Join(words, " ")
}

// Noun is a kind of object as people write it.
func Noun(kind cloud.Kind) string {
	nouns := map[cloud.Kind]string{cloud.KindBalancer: "load balancer", cloud.KindFloatingIP: "floating IP", cloud.KindSession: "BFD session"}
	return cmp.Or(nouns[kind], string(kind))
}
