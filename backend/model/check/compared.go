package check

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

const (
	blocksVaries  = "warning if it stops nothing that is in use"
	renameTwin    = "See which row is not Neutron's, and delete it if it has no ports, or else give it back its own name: "
	printedOrSync = "Run the command that the finding prints, which writes what Neutron would. Where that cannot be told, run " +
		"`neutron-ovn-db-sync-util` in repair mode."
)

var (
	networkDiffers = &Rule{
		Code: "network-differs", Severity: Critical, Varies: blocksVaries, needs: north, wait: editWait,
		Title: "A network lacks its switch, or its link to the physical network",
		Explanation: "Each flat or VLAN segment needs a localnet port with its physical network and tag. Without it, the network's " +
			"gateways, floating IPs and servers reach nothing outside. A missing switch, or a wrong physical network or tag, is found only with Neutron.",
		Cure: printedOrSync,
	}
	portDiffers = &Rule{
		Code: "port-differs", Severity: Critical, Varies: blocksVaries, needs: north, wait: editWait,
		Title: "A port is not in OVN as Neutron asked",
		Explanation: "Only one side has it, or its network, type, state, addresses, port security, allowed pairs or host differ. " +
			"Without Neutron, this is found where a port's columns contradict each other.",
		Cure: printedOrSync, Reference: "LP 1881759",
	}
	portNotVirtual = &Rule{
		Code: "port-not-virtual", Severity: Critical, Varies: "warning for a virtual parent that is missing", needs: north, wait: editWait,
		Title: "A port that reserves a shared address is not virtual",
		Explanation: "OVN answers ARP for the address with the MAC of this port, which is bound nowhere, so the server that holds the address " +
			"gets nothing. Neutron makes a port virtual only for a pair of exactly its address, and not for a range that holds it.",
		Cure: "Give each server that may hold the address an allowed pair for that single address.", Reference: "LP 2132977",
	}
	portBindingFailed = &Rule{
		Code: "port-binding-failed", Severity: Critical, needs: north, wait: editWait,
		Title: "A port cannot be bound to its host",
		Explanation: "Its requested-chassis is no chassis's name or hostname, so no controller may claim it, even if its server runs. The host's " +
			"name has changed, or its controller has left. With Neutron, a binding that failed is found too.",
		Cure: "Start the host's ovn-controller, or give it the hostname that Neutron knows. Bind a failed port again.",
	}
	groupDiffers = &Rule{
		Code: "security-group-differs", Severity: Critical, Varies: blocksVaries, needs: north, wait: editWait,
		Title: "OVN lacks a security group, one of its rules or one of its ports",
		Explanation: "Traffic that the tenant has allowed is dropped, and a new rule does not fix it. Without Neutron, a missing rule is " +
			"not found, and a port's missing group only if it has no other, or once ports' names have been loaded.",
		Cure: printedOrSync,
	}
	groupNotEnforced = &Rule{
		Code: "security-group-not-enforced", Severity: Warning, needs: north, wait: editWait,
		Title: "Ports that should be closed are open",
		Explanation: "Security groups only allow. What they do not allow is dropped by the port group neutron_pg_drop, which lacks its row, " +
			"an ACL or a port. An ACL that Neutron does not write counts too, and with Neutron, any rule or member that only OVN has.",
		Cure: printedOrSync,
	}
	routerPortUnlinked = &Rule{
		Code: "router-port-unlinked", Severity: Critical, needs: north, wait: editWait,
		Title: "A router's port is disabled, or not joined to its network",
		Explanation: "Nothing passes between the router and that network. neutron-ovn-db-sync-util makes a lost switch port again " +
			"without its link. A port that Neutron has as disabled is ignored.",
		Cure: "For a gateway that is not linked, run `ovnsight router resync`. Otherwise run the command that the finding prints.",
	}
	routerRowDiffers = &Rule{
		Code: "router-row-differs", Severity: Critical, Varies: "warning if OVN can still use the row", needs: north, wait: editWait,
		Title: "A router's port, default route or NAT row is not as Neutron writes it",
		Explanation: "It has a value that OVN cannot use, or that contradicts Neutron's external_ids or related rows, or two routers have one name. " +
			"Neutron does not compare these columns, so they stay as they are. With Neutron, a port's MAC is compared too.",
		Cure: printedOrSync,
	}

	comparedRules = []*Rule{networkDiffers, portDiffers, portNotVirtual, portBindingFailed, groupDiffers, groupNotEnforced, routerPortUnlinked, routerRowDiffers}
)

// reporting says how a kind of difference is reported. before introduces its cure.
type reporting struct {
	kind   cloud.Drift
	rule   *Rule
	before string
}

// reportings is in the order in which one object's cures must run.
var reportings = []reporting{
	{kind: cloud.NetworkNotInOVN, rule: networkDiffers},
	{kind: cloud.SwitchTwice, rule: networkDiffers, before: renameTwin},
	{kind: cloud.LocalnetDiffers, rule: networkDiffers},
	{kind: cloud.PortNotInOVN, rule: portDiffers},
	{kind: cloud.PortNotInAPI, rule: portDiffers, before: "If nothing uses it: "},
	{kind: cloud.PortDiffers, rule: portDiffers},
	{kind: cloud.NotVirtual, rule: portNotVirtual},
	{kind: cloud.HostUnknown, rule: portBindingFailed, before: "Start ovn-controller on that host if it is stopped. If the host has been renamed, run there: "},
	{kind: cloud.BindingFailed, rule: portBindingFailed, before: "See that the host's ovn-controller is alive and maps the network's physical network, and then bind again: "},
	{kind: cloud.GroupNotInOVN, rule: groupDiffers},
	{kind: cloud.RuleUnwanted, rule: groupNotEnforced},
	{kind: cloud.RuleMissing, rule: groupDiffers},
	{kind: cloud.MemberMissing, rule: groupDiffers},
	{kind: cloud.MemberUnwanted, rule: groupNotEnforced},
	{kind: cloud.DropMissing, rule: groupNotEnforced},
	{kind: cloud.GatewayUnlinked, rule: routerPortUnlinked},
	{kind: cloud.RouterPortDiffers, rule: routerPortUnlinked},
	{kind: cloud.RouterTwice, rule: routerRowDiffers, before: renameTwin},
	{kind: cloud.PortRowDiffers, rule: routerRowDiffers},
	{kind: cloud.RouteRowDiffers, rule: routerRowDiffers},
	{kind: cloud.NATRowDiffers, rule: routerRowDiffers},
}

func reportingOrder(d cloud.Difference) int {
	return slices.IndexFunc(reportings, func(r reporting) bool { return r.kind == d.Kind })
}

// ruleOf files a rule or a member that only OVN has with what is missing, if it stops traffic.
func ruleOf(d cloud.Difference) *Rule {
	if rule := reportings[reportingOrder(d)].rule; rule != groupNotEnforced || !d.Blocks {
		return rule
	}
	return groupDiffers
}

// differing is the differences that blame one object, from any number of comparisons.
type differing struct {
	differences []cloud.Difference
	// common and read are those of the comparison that is the least sure.
	common cloud.Common
	read   time.Time
}

func blameKey(d cloud.Difference) subject { return subject{"compared " + d.Object.Kind, d.Object.ID} }

// comparisons judges each object that a changed comparison blames, or has blamed.
func (p *pass) comparisons(all bool) {
	objects := map[subject]*differing{}
	eachChanged(p.snapshot.Compared, p.next.Compared, all, func(was, is *cloud.Comparison) {
		for _, comparison := range []*cloud.Comparison{was, is} {
			for _, d := range cmp.Or(comparison, &cloud.Comparison{}).Differences {
				objects[blameKey(d)] = &differing{common: cloud.Common{Confirmed: true}}
			}
		}
	})
	// Which refusals a missing rule or member causes depends on the groups' rules and addresses.
	if p.snapshot.Topology.Groups != p.next.Topology.Groups {
		for _, comparison := range p.next.Compared {
			for _, d := range comparison.Differences {
				if d.Kind == cloud.RuleMissing || d.Kind == cloud.MemberMissing {
					objects[blameKey(d)] = &differing{common: cloud.Common{Confirmed: true}}
				}
			}
		}
	}
	if len(objects) == 0 {
		return
	}
	for _, comparison := range p.next.Compared {
		for _, d := range comparison.Differences {
			b := objects[blameKey(d)]
			if b == nil {
				continue
			}
			b.differences = append(b.differences, d)
			if d.FromAPI && (b.read.IsZero() || b.common.Confirmed) {
				b.common.Confirmed, b.read = comparison.Confirmed, comparison.Read
			}
			if comparison.Edited && comparison.Changed.After(b.common.Changed) {
				b.common.Edited, b.common.Changed = true, comparison.Changed
			}
		}
	}
	for object, b := range objects {
		p.judge(object, &b.common, b.read, func(j *judge) {
			if len(b.differences) > 0 {
				j.compared(b.differences)
			}
		})
	}
}

// routerLinks reports each of a router's ports by itself.
func (j *judge) routerLinks(r *cloud.Router) {
	for _, d := range r.Differences {
		if reportingOrder(d) < 0 {
			continue
		}
		d.Text = r.Name.String() + ": " + d.Text
		s := j.compared([]cloud.Difference{d})
		if ruleOf(d) == routerRowDiffers {
			s.about("%s %s", d.Row, d.Address)
			continue
		}
		s.about("%s", d.Port).causing(gatewayLost(d.Port))
		if d.Kind == cloud.GatewayUnlinked && !r.Headless {
			s.fixedBy(onRouter(plan.RouterResync, r.ID))
		}
	}
}

// compared makes one finding of all the differences that blame one object. It is of the rule of the worst.
func (j *judge) compared(differences []cloud.Difference) *suspect {
	const shown = 5
	slices.SortStableFunc(differences, func(a, b cloud.Difference) int {
		return cmp.Or(cmp.Compare(reportingOrder(a), reportingOrder(b)), cmp.Compare(a.Text, b.Text), cmp.Compare(a.Port, b.Port))
	})
	differences = slices.CompactFunc(differences, func(a, b cloud.Difference) bool { return a.Text == b.Text && a.Port == b.Port })
	blocks := func(d cloud.Difference) bool { return d.Blocks }
	first := differences[0]
	if i := slices.IndexFunc(differences, blocks); i > 0 && first.Kind != cloud.GroupNotInOVN {
		first = differences[i]
	}
	s := j.suspect(ruleOf(first), first.Object, "%s", first.Text).rated(Warning).advise("%s", cureOf(differences))
	if slices.ContainsFunc(differences, blocks) {
		s.rated(Critical)
	}
	others, admission := 0, j.admissionOf(differences)
	for _, d := range differences {
		if d != first && others < shown {
			s.because("%s", d.Text)
		}
		if d != first {
			others++
		}
		stopsPaths(s, d, admission)
	}
	if others > shown {
		s.because("and %s", text.Count(others-shown, "other difference"))
	}
	// Neutron commits a change before it tells OVN, and shows no pending state meanwhile.
	if !slices.ContainsFunc(differences, func(d cloud.Difference) bool { return !d.FromAPI }) {
		s.waiting(recordWait).needing(portRecords)
	}
	j.placeAmongCauses(s, first)
	return s
}

// admissionOf returns what a group's missing rules would let through, with all its rules if a port is missing too.
// It is nil if that cannot be told.
func (j *judge) admissionOf(differences []cloud.Difference) *reach.Admission {
	if differences[0].Object.Kind != cloud.KindSecurityGroup {
		return nil
	}
	var rules []*reach.Rule
	for _, d := range differences {
		if d.Kind == cloud.RuleMissing {
			rules = append(rules, &reach.Rule{Direction: d.Direction, Action: reach.AllowRelated, Match: reach.ParseMatch(d.Match)})
		}
	}
	if slices.ContainsFunc(differences, func(d cloud.Difference) bool { return d.Kind == cloud.MemberMissing }) {
		group := j.cloud.SecurityGroup(differences[0].Object.ID)
		if group == nil {
			return nil
		}
		rules = append(rules, group.Rules...)
	}
	return reach.Admitting(j.cloud.View(), rules...)
}

// stopsPaths says which paths a difference may be the cause of.
func stopsPaths(s *suspect, d cloud.Difference, admission *reach.Admission) {
	refusals := []reach.Reason{reach.IngressBlocked, reach.EgressBlocked}
	switch d.Kind {
	case cloud.GroupNotInOVN, cloud.PortNotInAPI, cloud.DropMissing: // a missing group's ports are differences too
	case cloud.SwitchTwice, cloud.RouterTwice, cloud.NATRowDiffers: // a path by these is unknown
	case cloud.RuleMissing, cloud.MemberMissing:
		s.blamed(blame{site: site{id: cmp.Or(d.Port, d.Object.ID)}, reasons: refusals, admission: admission})
	case cloud.RuleUnwanted, cloud.MemberUnwanted:
		// What only lets more through stops nothing. Of an ACL of another shape, that is not known.
		if d.Blocks || !d.FromAPI {
			s.stopping(cmp.Or(d.Port, d.Object.ID), refusals...)
		}
		// The rules of a router's or a segment's port are applied as its owner's.
		if d.Blocks && !d.FromAPI {
			s.stopping(d.Holder.ID, refusals...)
		}
	case cloud.PortRowDiffers:
		s.stopping(d.Holder.ID, reach.NoRouter).stopping(d.Object.ID, reach.NoRoute, reach.RouterPortMissing)
	case cloud.RouteRowDiffers:
		s.stopping(d.Object.ID, reach.NoRoute, reach.ReplyAstray)
	default:
		s.stopping(cmp.Or(d.Port, d.Object.ID))
		if d.Kind == cloud.RouterPortDiffers && d.Object.Kind == cloud.KindRouter {
			s.stopping(d.Holder.ID, reach.NoRouter)
		}
		if d.Holder.Kind == cloud.KindRouter {
			s.stopping(d.Holder.ID, reach.RouterPortMissing)
		} else if d.Address.IsValid() {
			s.stoppingAt(d.Holder.ID, d.Address)
		}
	}
}

func (j *judge) placeAmongCauses(s *suspect, first cloud.Difference) {
	switch {
	case first.Kind == cloud.HostUnknown:
		short, _, _ := strings.Cut(string(first.Object.Name), ".")
		s.following(chassisDown(""), chassisDown(first.Object.Name), chassisDown(text.Name(short))).needing(south)
		for _, chassis := range j.cloud.Hosts {
			if chassis.Raw != nil && strings.HasPrefix(chassis.Raw.Hostname+".", short+".") {
				s.because("chassis %s has the hostname %s", chassis.Name, chassis.Raw.Hostname)
			}
		}
		s.because("the port has the id %s", first.Port)
	case first.Port != "" && first.Port != first.Object.ID:
		s.because("the port has the id %s", first.Port)
	default:
		s.because("%s has the id %s", first.Object.Name, first.Object.ID)
	}
}

// cureOf joins the differences' commands. If one has none, or they are too many to check, only a full sync is left.
func cureOf(differences []cloud.Difference) string {
	const most = 12
	var commands []string
	for _, d := range differences {
		if !slices.Contains(commands, d.Cure) {
			commands = append(commands, d.Cure)
		}
		if d.Cure == "" || len(commands) > most {
			return strings.ReplaceAll(syncCure, "`", "")
		}
	}
	return reportings[reportingOrder(differences[0])].before + strings.Join(commands, " && ")
}
