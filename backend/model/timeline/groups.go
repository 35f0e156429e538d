package timeline

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// groupSubject has the rules. The ports that join and leave are told apart.
func groupSubject(snapshot *cloud.Snapshot) func(*subject, *cloud.SecurityGroup) {
	return func(s *subject, group *cloud.SecurityGroup) {
		s.ref, s.facts[itself] = named(snapshot, group.Ref), fact{kind: KindGroup, noun: "security group"}
		for _, rule := range group.Rules {
			words := rule.Describe(func(name string) string { return snapshot.Directory.GroupRef(name).Name.String() })
			if !allows(rule) {
				words = string(rule.Action) + " " + words
			}
			s.facts[ruleKey(rule)] = fact{kind: KindGroup, noun: text.Clean("rule (" + words + ")"), admits: allows(rule)}
		}
	}
}

// ruleKey is not the rule's words, which are the same for IPv4 and IPv6.
func ruleKey(rule *reach.Rule) string {
	return fmt.Sprint(rule.Direction, rule.Tier, " ", rule.Priority, " ", rule.Action, " ", rule.Match.Text)
}

func allows(rule *reach.Rule) bool {
	return slices.Contains([]reach.Action{reach.Allow, reach.AllowRelated, reach.AllowStateless}, rule.Action)
}

// named calls a security group whose name is not known after a port that it holds.
func named(snapshot *cloud.Snapshot, group cloud.Ref) cloud.Ref {
	rows := snapshot.Topology.Groups.Get(row.PortGroupName(group.ID))
	if string(group.Name) != group.ID.Short() {
		return group
	}
	group.Name = "group " + group.Name
	if rows == nil || len(rows.Raw.Ports) == 0 {
		return group
	}
	if raw := snapshot.Topology.Ports.Get(rows.Raw.Ports[0]).Raw; raw != nil {
		if port := snapshot.Port(api.ID(raw.Name)); port != nil && len(port.Addresses) > 0 {
			group.Name = text.Name("group of " + port.Addresses[0].String())
			if others := len(rows.Raw.Ports) - 1; others > 0 {
				group.Name += text.Name(fmt.Sprint(" +", others))
			}
		}
	}
	return group
}

// closings holds, for each security group that has changed, the services that it has closed to some clients.
type closings map[api.ID][]string

func (c closings) effect(group api.ID) string {
	const most = 3
	switch services := c[group]; {
	case len(services) == 0:
		return ""
	case len(services) > most:
		return fmt.Sprintf("it shuts clients out of %s and %d more", services[0], len(services)-1)
	default:
		return "it shuts clients out of " + text.List(services)
	}
}

// closedByGroups follows the services behind the groups that now admit less, before the change and after it.
func closedByGroups(before, after *check.State, moves []cloud.Regrouping) closings {
	// Each such group lists what a floating IP is tried on: any port, and that of each rule that has gone.
	tightened := map[api.ID][]reach.Service{}
	for was, is := range cloud.ChangedGroups(before.Snapshot, after.Snapshot) {
		if was == nil || was.Ports == 0 {
			continue
		}
		is = cmp.Or(is, &cloud.SecurityGroup{})
		for _, rule := range slices.Concat(rulesOnlyIn(was, is, true), rulesOnlyIn(is, was, false)) {
			tightened[was.ID] = append(tightened[was.ID], triedOn(rule))
		}
	}
	for _, move := range moves {
		if group := before.SecurityGroup(move.Group.ID); group != nil && !move.Joined {
			for _, rule := range group.Rules {
				tightened[group.ID] = append(tightened[group.ID], triedOn(rule))
			}
		}
	}
	if len(tightened) == 0 {
		return nil
	}
	closed, earlier, later := closings{}, before.View(), after.View()
	try := func(s service.Service, port api.ID, name func(reach.Service) string) {
		behind := before.Port(port)
		if behind == nil {
			return
		}
		for _, group := range behind.Groups {
			for _, tried := range tightened[group.ID] {
				if s.Kind == service.KindFloatingIP {
					s.Target.Protocol, s.Target.Address = tried.Protocol, netip.AddrPortFrom(s.Target.Address.Addr(), tried.Address.Port())
				}
				if words := name(s.Target); !slices.Contains(closed[group.ID], words) && refusesMore(s.Follow(earlier), s.Follow(later)) {
					closed[group.ID] = append(closed[group.ID], words)
				}
			}
		}
	}
	for was, is := range cloud.Changed(before.Balancers, after.Balancers) {
		if was == nil || is == nil {
			continue
		}
		for _, s := range service.OfBalancer(earlier, was.ID, was.VIPs) {
			listener := s.Listener(was.Facts())
			if listener == nil || listener.Pool == nil || s.Target.Network == "" {
				continue
			}
			for _, member := range listener.Pool.Members {
				s.Target.Backend = member.Address
				try(s, member.Target.Port, func(at reach.Service) string { return at.Protocol.Title(at.Address.Port()) + " of " + is.Name.String() })
			}
		}
	}
	for was, is := range cloud.Changed(before.Routers, after.Routers) {
		if was == nil || is == nil {
			continue
		}
		for _, s := range service.OfRouter(earlier, was.Facts()) {
			if s.Kind == service.KindFloatingIP && s.Target.Network != "" {
				try(s, s.FloatingIP.Port, floatingWords)
			}
		}
	}
	return closed
}

func floatingWords(at reach.Service) string {
	if at.Protocol == 0 {
		return "floating IP " + at.Address.Addr().String()
	}
	return at.Protocol.Title(at.Address.Port()) + " of floating IP " + at.Address.Addr().String()
}

func triedOn(rule *reach.Rule) reach.Service {
	protocol, port := rule.FirstPort()
	return reach.Service{Protocol: protocol, Address: netip.AddrPortFrom(netip.Addr{}, port)}
}

// rulesOnlyIn lists the rules of one version of a group that the other lacks: those that allow, or those that do not.
func rulesOnlyIn(one, other *cloud.SecurityGroup, allowing bool) []*reach.Rule {
	shared := make(map[string]bool, len(other.Rules))
	for _, rule := range other.Rules {
		shared[ruleKey(rule)] = true
	}
	return slices.DeleteFunc(slices.Clone(one.Rules), func(rule *reach.Rule) bool { return allows(rule) != allowing || shared[ruleKey(rule)] })
}

func refusesMore(before, after reach.Shares) bool {
	return slices.ContainsFunc(service.Compare(before, after), func(change service.Change) bool {
		return (change.Effect == service.Loses || change.Effect == service.LosesSome) && change.Cause != nil && change.Cause.Reason.Filtered()
	})
}

func groupMembershipEvents(before, after *cloud.Snapshot) (events []Event) {
	for _, move := range cloud.Regrouped(before, after) {
		events = append(events, regrouping(after, move))
	}
	return events
}

func regrouping(snapshot *cloud.Snapshot, move cloud.Regrouping) Event {
	words := fmt.Sprintf("port %s", move.Port.Name)
	if len(move.Port.Addresses) > 0 {
		words += fmt.Sprintf(" (%s)", move.Port.Addresses[0])
	}
	words += map[bool]string{true: " joined it", false: " left it"}[move.Joined]
	return Event{Event: cloud.Event{Kind: KindGroup, Object: named(snapshot, move.Group), Text: words}}
}

// NameGroups gives security groups the names that OpenStack has told since their events. It lists them only now and then.
func NameGroups(events []Event, directory *cloud.Directory) {
	for i := range events {
		object := &events[i].Object
		if object.Kind == cloud.KindSecurityGroup && string(directory.SecurityGroupName(object.ID)) != object.ID.Short() {
			object.Name = directory.SecurityGroupName(object.ID)
		}
	}
}
