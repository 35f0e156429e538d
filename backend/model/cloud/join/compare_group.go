package join

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Neutron's priorities. The default drop has 1001, and since 2026.2 one less, below that of a group that logs its drops.
const (
	allowPriority = 1002
	dropPriority  = 1001
)

func (j *Joiner) hasGroup(name string) bool {
	j.Reads.Add(store.KeyGroup.Of(name))
	return j.Topology.Groups.Get(name) != nil
}

// groupRecord returns the security group of a port group, or nil, and notes that it was read.
func (j *Joiner) groupRecord(name string) *api.GroupTree {
	j.Reads.Add(store.KeyGroup.Of(name))
	if !j.loaded.compared.records {
		return nil
	}
	return j.AskedGroups.Trees[api.ID(name)]
}

// CompareGroup compares a port group, by its name, with what was asked. Its ports are compared with their networks.
// It returns nil if there is nothing to say.
func (j *Joiner) CompareGroup(id api.ID) *cloud.Comparison {
	name := string(id)
	rows, record := j.Topology.Groups.Get(name), j.AskedGroups.Trees[id]
	if !j.loaded.compared.records {
		record = nil
	}
	if !j.loaded.compared.rows || (rows == nil && (record == nil || j.Cloud.Confined)) {
		return nil
	}
	c := j.newComparer(id, j.Directory.GroupRef(name), &j.AskedGroups.List)
	switch {
	case rows == nil:
		c.groupAbsent(name, true)
	case name == reach.DropGroup:
		c.compareDrop(rows)
	default:
		if record != nil {
			c.compareRules(rows, record)
		} else {
			c.compareShapes(rows)
		}
		c.compareAddressSets(rows)
	}
	return c.result()
}

// groupAbsent has a cure only with the group's record, since OVN has lost its rules.
func (c comparer) groupAbsent(name string, fromAPI bool) {
	d := cloud.Difference{Kind: cloud.GroupNotInOVN, Object: c.Directory.GroupRef(name), FromAPI: fromAPI}
	if record := c.groupRecord(name); record != nil {
		if rules, whole := askedACLs(record); whole {
			d.Cure = nbctl("pg-add", name, "--", "set", "Port_Group", name, `external_ids:"neutron:security_group_id"=`+string(record.ID))
			for _, rule := range rules {
				d.Cure += " -- " + text.Command(addACL(name, rule, "--may-exist")...)
			}
		}
	}
	c.differ(d, "OVN has no port group for security group %s, so none of its rules applies", d.Object.Name)
}

func addACL(group string, acl row.ACL, options ...string) []string {
	return slices.Concat(options, []string{"--type=port-group", "acl-add", group, acl.Direction, strconv.Itoa(acl.Priority), acl.Match, acl.Action})
}

func anchor(direction reach.Direction, group string) string {
	if direction == reach.Ingress {
		return "outport == @" + group
	}
	return "inport == @" + group
}

func (c comparer) compareDrop(rows *cloud.GroupRows) {
	if len(rows.Raw.Ports) == 0 {
		return
	}
	left := slices.Clone(rows.Rules)
	d := cloud.Difference{Kind: cloud.DropMissing, Object: c.Subject}
	var cures, open []string
	for _, direction := range []reach.Direction{reach.Ingress, reach.Egress} {
		asked := row.ACL{Direction: string(direction), Priority: dropPriority, Match: anchor(direction, reach.DropGroup) + " && ip", Action: string(reach.Drop)}
		count := len(left)
		left = slices.DeleteFunc(left, func(rule cloud.RuleRows) bool {
			return rule.ACL.Priority <= dropPriority && rule.ACL.Direction == asked.Direction && rule.ACL.Match == asked.Match && rule.ACL.Action == asked.Action &&
				rule.ACL.Options == asked.Options
		})
		if len(left) == count {
			cures, open = append(cures, nbctl(addACL(reach.DropGroup, asked)...)), append(open, directionWords[direction])
		}
	}
	if len(open) == 0 {
		return // what else an operator has added is for the paths to judge
	}
	// A changed ACL may be in the way of the right one.
	for _, rule := range left {
		cures = slices.Insert(cures, 0, nbctl("remove", "Port_Group", reach.DropGroup, "acls", rule.ACL.UUID.String()))
	}
	if len(rows.Rules) == 0 && c.anyGroupEmpty() {
		c.differ(d, "no security group is enforced: %s has no ACL, and other port groups have none either", reach.DropGroup)
		return // the drop alone would close the ports of those groups altogether
	}
	d.Cure = strings.Join(cures, " && ")
	if len(left) > 0 {
		c.differ(d, "security groups do not work as asked on %s: an ACL of %s is not as Neutron writes it", strings.Join(open, " or "), reach.DropGroup)
		return
	}
	c.differ(d, "no security group is enforced on %s: %s does not drop it", strings.Join(open, " or "), reach.DropGroup)
}

func (c comparer) anyGroupEmpty() bool {
	c.Reads.Add(store.KeyAnyACLs)
	for name, group := range c.Topology.Groups.All() {
		if name != reach.DropGroup && len(group.Raw.Ports) > 0 && len(group.Rules) == 0 {
			return true
		}
	}
	return false
}

var directionWords = map[reach.Direction]string{reach.Ingress: "ingress", reach.Egress: "egress"}

// compareRules goes by what the ACLs do, and not by the rule ids that they carry.
func (c comparer) compareRules(rows *cloud.GroupRows, record *api.GroupTree) {
	name, inUse := rows.Raw.Name, len(rows.Raw.Ports) > 0
	asked, whole := askedACLs(record)
	wanted := make(map[string]bool, len(asked))
	for _, acl := range asked {
		wanted[aclMeaning(&acl)] = true
	}
	running := make(map[string]bool, len(rows.Rules))
	for _, rule := range rows.Rules {
		acl := rule.ACL
		meaning := aclMeaning(acl)
		running[meaning] = true
		if !wanted[meaning] && whole && !logsDrops(acl) {
			c.differ(cloud.Difference{
				Kind: cloud.RuleUnwanted, Object: c.Subject, FromAPI: true, Blocks: refuses(acl) && inUse, Row: acl.UUID,
				Cure: nbctl("remove", "Port_Group", name, "acls", acl.UUID.String()),
			}, "security group %s has a rule in OVN that Neutron lacks: %s", c.Name, c.ruleWords(name, acl))
		}
	}
	for _, acl := range asked {
		if !running[aclMeaning(&acl)] {
			running[aclMeaning(&acl)] = true
			c.differ(cloud.Difference{
				Kind: cloud.RuleMissing, Object: c.Subject, FromAPI: true, Blocks: inUse, Cure: nbctl(addACL(name, acl)...),
				Direction: reach.Direction(acl.Direction), Match: acl.Match,
			}, "security group %s has a rule in Neutron that OVN lacks: %s", c.Name, c.ruleWords(name, &acl))
		}
	}
}

func refuses(acl *row.ACL) bool {
	return acl.Action == string(reach.Drop) || acl.Action == string(reach.Reject)
}

// logsDrops reports whether an ACL is the drop that Neutron gives a logged group, below its rules.
func logsDrops(acl *row.ACL) bool { return refuses(acl) && acl.Priority <= dropPriority }

// compareShapes finds the ACLs that Neutron writes for no rule at all. What they should be, only its record tells.
func (c comparer) compareShapes(rows *cloud.GroupRows) {
	// The firewall service names its port groups alike, and puts routers' ports in them.
	secured := func(id row.UUID) bool {
		port := c.Topology.Ports.Get(id).Raw
		return port != nil && len(port.PortSecurity) > 0
	}
	for _, rule := range rows.Rules {
		acl := rule.ACL
		allows := acl.Action == string(reach.AllowRelated) || acl.Action == string(reach.AllowStateless)
		usual := allows && acl.Priority == allowPriority && acl.Tier == 0 && acl.Options == row.ACLOptions{} && !slices.Contains(rows.SwitchWide, rule)
		if !usual && !logsDrops(acl) && slices.ContainsFunc(rows.Raw.Ports, secured) {
			c.differ(cloud.Difference{Kind: cloud.RuleUnwanted, Object: c.Subject, Row: acl.UUID},
				"security group %s has an ACL that Neutron does not write: %s", c.Name, c.ruleWords(rows.Raw.Name, acl))
		}
	}
}

func (c comparer) ruleWords(group string, acl *row.ACL) string {
	rule := reach.Rule{Group: group, Direction: reach.Direction(acl.Direction), Match: reach.ParseMatch(acl.Match)}
	words := directionWords[rule.Direction] + " " + rule.Describe(func(other string) string { return c.Directory.GroupRef(other).Name.String() })
	if acl.Action != string(reach.AllowRelated) || acl.Priority != allowPriority || acl.Tier != 0 {
		words += fmt.Sprintf(" (%s, priority %d, tier %d)", acl.Action, acl.Priority, acl.Tier)
	}
	return words
}

// compareAddressSets finds a rule whose address group has lost its row. OVN then ignores the whole ACL.
func (c comparer) compareAddressSets(rows *cloud.GroupRows) {
	for _, rule := range rows.Rules {
		_, rest, found := strings.Cut(rule.ACL.Match, "$ag_")
		if !found {
			continue
		}
		set, _, _ := strings.Cut("ag_"+rest, " ")
		c.Reads.Add(store.KeyGroup.Of(set))
		if c.Topology.AddressSets.Get(set) == nil {
			c.differ(cloud.Difference{
				Kind: cloud.RuleMissing, Object: c.Subject, Blocks: len(rows.Raw.Ports) > 0, Direction: reach.Direction(rule.ACL.Direction), Match: rule.ACL.Match,
			}, "security group %s has a rule whose address set OVN lacks: %s", c.Name, c.ruleWords(rows.Raw.Name, rule.ACL))
		}
	}
}

// aclMeaning is the same for ACLs that Neutron's releases have written for one rule.
func aclMeaning(acl *row.ACL) string {
	terms := []string{acl.Direction, acl.Action, strconv.Itoa(acl.Priority), strconv.Itoa(acl.Tier), acl.Options.AfterBalancing}
	for term := range strings.SplitSeq(acl.Match, " && ") {
		field, value, _ := strings.Cut(term, " == ")
		if strings.HasPrefix(field, "ip4.") || strings.HasPrefix(field, "ip6.") {
			if prefix, ok := row.ParsePrefix(value); ok && prefix.Bits() == 0 {
				continue
			} else if ok {
				term = field + " == " + prefix.Masked().String()
			}
		}
		if !strings.HasSuffix(term, ".dst >= 1") && !strings.HasSuffix(term, ".dst <= 65535") {
			terms = append(terms, term)
		}
	}
	return strings.Join(terms, " && ")
}

// protocolNumbers holds the names that Neutron takes for a rule's protocol.
var protocolNumbers = map[string]string{
	"ip": "0", "hopopt": "0", "icmp": "1", "igmp": "2", "ipip": "4", "tcp": "6", "egp": "8", "udp": "17", "dccp": "33", "ipv6-encap": "41",
	"ipv6-route": "43", "ipv6-frag": "44", "rsvp": "46", "gre": "47", "esp": "50", "ah": "51", "ipv6-icmp": "58", "icmpv6": "58",
	"ipv6-nonxt": "59", "ipv6-opts": "60", "ospf": "89", "vrrp": "112", "pgm": "113", "sctp": "132", "udplite": "136",
}

// askedACLs returns the ACLs that Neutron writes for a group, and whether it could word every rule.
func askedACLs(group *api.GroupTree) (acls []row.ACL, whole bool) {
	name, action := row.PortGroupName(group.ID), reach.AllowRelated
	if isOff(group.Stateful) {
		action = reach.AllowStateless
	}
	for _, rule := range group.Rules {
		direction, family := reach.Egress, map[string]string{"IPv4": "ip4", "IPv6": "ip6"}[rule.EtherType]
		remote := family + ".dst == "
		if rule.Direction == "ingress" {
			direction, remote = reach.Ingress, family+".src == "
		}
		terms := []string{anchor(direction, name), family}
		prefix, readable := row.ParsePrefix(rule.Remote)
		switch {
		case readable:
			terms = append(terms, remote+prefix.Masked().String())
		case rule.RemoteGroup != "":
			terms = append(terms, remote+"$"+row.PortGroupName(rule.RemoteGroup)+"_"+family)
		case rule.RemoteAddressGroup != "":
			terms = append(terms, remote+"$ag_"+strings.ReplaceAll(string(rule.RemoteAddressGroup), "-", "_")+"_"+family)
		}
		if protocol, known := protocolTerms(rule, family); known && family != "" && (readable || rule.Remote == "") {
			acls = append(acls, row.ACL{Direction: string(direction), Priority: allowPriority, Action: string(action), Match: strings.Join(append(terms, protocol...), " && ")})
		}
	}
	return acls, len(acls) == len(group.Rules)
}

func protocolTerms(rule api.GroupRule, family string) (terms []string, known bool) {
	if rule.Protocol == "" {
		return nil, true
	}
	number, err := strconv.Atoi(cmp.Or(protocolNumbers[strings.ToLower(rule.Protocol)], rule.Protocol))
	name, low, high := map[int]string{6: "tcp", 17: "udp", 132: "sctp"}[number], ".dst >= ", ".dst <= "
	switch {
	case err != nil:
		return nil, false
	case number == 1 || number == 58:
		name, low, high = "icmp"+strings.TrimPrefix(family, "ip"), ".type == ", ".code == "
	case name == "":
		return []string{"ip.proto == " + strconv.Itoa(number)}, true
	case rule.Low != nil && rule.High != nil && *rule.Low == *rule.High:
		return []string{name, name + ".dst == " + strconv.Itoa(*rule.Low)}, true
	}
	terms = []string{name}
	if rule.Low != nil {
		terms = append(terms, name+low+strconv.Itoa(*rule.Low))
	}
	if rule.High != nil {
		terms = append(terms, name+high+strconv.Itoa(*rule.High))
	}
	return terms, true
}
