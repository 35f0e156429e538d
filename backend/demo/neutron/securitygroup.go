package neutron

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/rest"
)

// dropGroup holds every port that has port security, and drops what none of its groups allows.
const dropGroup = "neutron_pg_drop"

type securityGroup struct {
	resource
	rules []rest.Object
}

func portGroupName(groupID string) string { return "pg_" + strings.ReplaceAll(groupID, "-", "_") }

// Rule is a security group rule. What is left out matches anything.
type Rule struct {
	GroupID     string       `json:"security_group_id"`
	Direction   string       `json:"direction"`
	EtherType   string       `json:"ethertype"` // IPv4 when empty
	Protocol    string       `json:"protocol"`
	FirstPort   uint16       `json:"port_range_min"`
	LastPort    uint16       `json:"port_range_max"`
	Remote      netip.Prefix `json:"remote_ip_prefix"`
	RemoteGroup string       `json:"remote_group_id"`
}

// acl is the rule as the OVN driver words it.
func (r Rule) acl(id string) db.Columns {
	family := "ip" + strings.TrimPrefix(cmp.Or(r.EtherType, "IPv4"), "IPv")
	direction, side, remote := "to-lport", "outport", family+".src"
	if r.Direction == "egress" {
		direction, side, remote = "from-lport", "inport", family+".dst"
	}
	terms := []string{side + " == @" + portGroupName(r.GroupID), family}
	if r.Remote.IsValid() {
		terms = append(terms, remote+" == "+r.Remote.String())
	}
	if r.RemoteGroup != "" {
		terms = append(terms, remote+" == $"+portGroupName(r.RemoteGroup)+"_"+family)
	}
	switch protocol := strings.ToLower(r.Protocol); {
	case protocol == "icmp":
		terms = append(terms, protocol+family[2:])
	case protocol != "" && r.FirstPort == 0:
		terms = append(terms, protocol)
	case protocol != "" && r.LastPort > r.FirstPort:
		terms = append(terms, fmt.Sprintf("%s && %[1]s.dst >= %d && %[1]s.dst <= %[3]d", protocol, r.FirstPort, r.LastPort))
	case protocol != "":
		terms = append(terms, fmt.Sprintf("%s && %[1]s.dst == %d", protocol, r.FirstPort))
	}
	return db.Columns{
		"direction": db.Of(direction), "priority": db.Int(1002), "action": db.Of("allow-related"),
		"match": db.Of(strings.Join(terms, " && ")), "external_ids": {ruleKey: id},
	}
}

const ruleKey = "neutron:security_group_rule_id"

func (r Rule) view(id string) rest.Object {
	view := rest.Object{
		"id": id, "security_group_id": r.GroupID, "direction": cmp.Or(r.Direction, "ingress"), "ethertype": cmp.Or(r.EtherType, "IPv4"),
		"protocol": rest.OrNull(strings.ToLower(r.Protocol)), "port_range_min": nil, "port_range_max": nil,
		"remote_ip_prefix": nil, "remote_group_id": rest.OrNull(r.RemoteGroup), "remote_address_group_id": nil,
	}
	if r.FirstPort != 0 {
		view["port_range_min"], view["port_range_max"] = r.FirstPort, max(r.FirstPort, r.LastPort)
	}
	if r.Remote.IsValid() {
		view["remote_ip_prefix"] = r.Remote
	}
	return view
}

// CreateSecurityGroup returns the id of a new group, which lets everything out and nothing in.
func (s *Service) CreateSecurityGroup(projectID, name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.createGroup(projectID, name, "egress").id
}

// createGroup makes a group that lets everything through in these directions.
func (s *Service) createGroup(projectID, name string, directions ...string) *securityGroup {
	group := &securityGroup{resource: newResource(projectID, name)}
	s.groups.Add(group.id, group)
	s.nb.Update(func(tx db.Tx) {
		tx.Insert(db.PortGroup, db.Columns{"name": db.Of(portGroupName(group.id)), "external_ids": {"neutron:security_group_id": group.id}})
		for _, direction := range directions {
			for _, etherType := range []string{"IPv4", "IPv6"} {
				group.add(tx, Rule{GroupID: group.id, Direction: direction, EtherType: etherType})
			}
		}
	})
	return group
}

// defaultGroup is for a project's ports that are given no other. Unlike the one that Neutron makes, it admits everyone.
func (s *Service) defaultGroup(projectID string) string {
	if s.defaultGroups[projectID] == "" {
		s.defaultGroups[projectID] = s.createGroup(projectID, "default", "egress", "ingress").id
	}
	return s.defaultGroups[projectID]
}

func (g *securityGroup) add(tx db.Tx, rule Rule) (id string) {
	id = uuid.NewString()
	g.rules = append(g.rules, rule.view(id))
	if row := tx.Find(db.PortGroup, portGroupName(g.id)); row != nil {
		row.Link("acls", tx.Insert(db.ACL, rule.acl(id)))
	}
	return id
}

// AddRule returns the id of a new rule.
func (s *Service) AddRule(rule Rule) (id string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	group := s.groups.Get(rule.GroupID)
	if group == nil {
		return "", notFound("SecurityGroup", rule.GroupID)
	}
	s.nb.Update(func(tx db.Tx) { id = group.add(tx, rule) })
	return id, nil
}

// SetSecurityGroups makes these a port's only groups.
func (s *Service) SetSecurityGroups(portID string, groupIDs ...string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.ports.Get(portID)
	if p == nil {
		return notFound("Port", portID)
	}
	if at := slices.IndexFunc(groupIDs, func(id string) bool { return s.groups.Get(id) == nil }); at >= 0 {
		return notFound("SecurityGroup", groupIDs[at])
	}
	s.nb.Update(func(tx db.Tx) {
		for _, id := range p.groups {
			if group, row := tx.Find(db.PortGroup, portGroupName(id)), tx.Find(db.SwitchPort, p.id); group != nil && row != nil {
				group.Remove("ports", row.ID)
			}
		}
		p.groups = groupIDs
		p.writeSwitchPort(tx)
	})
	return nil
}

// joinGroups puts a port that has port security into its groups.
func (p *port) joinGroups(tx db.Tx, row *db.Row) {
	for _, id := range p.groups {
		if group := tx.Find(db.PortGroup, portGroupName(id)); group != nil {
			group.Link("ports", row)
		}
	}
	dropGroupRow(tx).Link("ports", row)
}

func dropGroupRow(tx db.Tx) *db.Row {
	if row := tx.Find(db.PortGroup, dropGroup); row != nil {
		return row
	}
	row := tx.Insert(db.PortGroup, db.Columns{"name": db.Of(dropGroup)})
	for direction, side := range map[string]string{"to-lport": "outport", "from-lport": "inport"} {
		row.Link("acls", tx.Insert(db.ACL, db.Columns{
			"direction": db.Of(direction), "priority": db.Int(1001), "action": db.Of("drop"), "match": db.Of(side + " == @" + dropGroup + " && ip"),
		}))
	}
	return row
}

func (s *Service) securityGroupRoutes() []rest.Route {
	type named struct {
		Name string `json:"name"`
	}
	made := func(kind, id string, err error) (rest.Object, error) {
		return rest.Object{kind: rest.Object{"id": id}}, err
	}
	return []rest.Route{
		{Pattern: "GET /v2.0/security-groups", Handle: func(c *rest.Call) (rest.Object, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			seen := s.groups.Where(func(group *securityGroup) bool { return c.Who.Sees(group.projectID) })
			return c.List("security_groups", rest.Map(seen, func(group *securityGroup) rest.Object {
				return group.view(rest.Object{"stateful": true, "security_group_rules": slices.Clone(group.rules)})
			}), nil)
		}},
		{Pattern: "POST /v2.0/security-groups", Status: http.StatusCreated, Handle: func(c *rest.Call) (rest.Object, error) {
			body, err := rest.Decode[named](c, "security_group")
			if err != nil {
				return nil, err
			}
			return made("security_group", s.CreateSecurityGroup(c.Who.ProjectID, body.Name), nil)
		}},
		{Pattern: "POST /v2.0/security-group-rules", Status: http.StatusCreated, Handle: func(c *rest.Call) (rest.Object, error) {
			rule, err := rest.Decode[Rule](c, "security_group_rule")
			if err != nil {
				return nil, err
			}
			id, err := s.AddRule(rule)
			return made("security_group_rule", id, err)
		}},
	}
}
