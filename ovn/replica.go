package ovn

import (
	"slices"

	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

const (
	typeRedirect   = "chassisredirect"
	addressUnknown = "unknown"
)

// crossReferences names, by table, the columns that refer to rows of another part. Without that part they are of
// no use, and are not asked for: a UUID costs the server half as much as a whole row.
var crossReferences = map[string]map[string]row.Part{
	"Logical_Router": {
		"static_routes": row.PartGateways, "policies": row.PartGateways, "nat": row.PartGateways, "load_balancer": row.PartBalancers,
		"load_balancer_group": row.PartBalancers,
	},
	"Logical_Router_Port": {"gateway_chassis": row.PartGateways, "ha_chassis_group": row.PartGateways},
	"Logical_Switch": {
		"qos_rules": row.PartGateways, "load_balancer": row.PartBalancers, "load_balancer_group": row.PartBalancers, "acls": row.PartSecurity,
	},
}

// replica is the tables of some parts, in loading order.
type replica []table

func newReplica(parts row.Part) replica {
	type changes = row.Changes
	// NB_Global's one row tells whether northd keeps up, so it comes with whichever side is loaded first.
	first := row.PartBalancers
	if !parts.Has(first) {
		first = row.PartBFD
	}
	all := replica{
		newTable("NB_Global", first, func(c *changes) *row.Table[row.Global] { return &c.Global }),
		newTable("Load_Balancer", row.PartBalancers, func(c *changes) *row.Table[row.LoadBalancer] { return &c.LoadBalancers }),
		newTable("Load_Balancer_Group", row.PartBalancers, func(c *changes) *row.Table[row.BalancerGroup] { return &c.BalancerGroups }),
		newTable("Load_Balancer_Health_Check", row.PartBalancers,
			func(c *changes) *row.Table[row.HealthCheck] { return &c.HealthChecks }),
		newTable("Logical_Router", row.PartBFD, func(c *changes) *row.Table[row.Router] { return &c.Routers }),
		newTable("Logical_Router_Port", row.PartBFD, func(c *changes) *row.Table[row.RouterPort] { return &c.RouterPorts }),
		newTable("BFD", row.PartBFD, func(c *changes) *row.Table[row.BFD] { return &c.BFDs }),
		newTable("Logical_Router_Static_Route", row.PartGateways, func(c *changes) *row.Table[row.Route] { return &c.Routes }),
		newTable("Logical_Router_Policy", row.PartGateways, func(c *changes) *row.Table[row.Policy] { return &c.Policies }),
		newTable("NAT", row.PartGateways, func(c *changes) *row.Table[row.NAT] { return &c.NATs }),
		newTable("Gateway_Chassis", row.PartGateways, func(c *changes) *row.Table[row.RankedChassis] { return &c.GatewayChassis }),
		newTable("HA_Chassis_Group", row.PartGateways, func(c *changes) *row.Table[row.ChassisGroup] { return &c.ChassisGroups }),
		newTable("HA_Chassis", row.PartGateways, func(c *changes) *row.Table[row.RankedChassis] { return &c.GroupChassis }),
		newTable("QoS", row.PartGateways, func(c *changes) *row.Table[row.QoS] { return &c.QoS }),
		newTable("Logical_Switch", row.PartSwitches, func(c *changes) *row.Table[row.Switch] { return &c.Switches }),
		newTable("Logical_Switch_Port", row.PartSwitches, func(c *changes) *row.Table[row.SwitchPort] { return &c.SwitchPorts }).
			startingWith("port_security", ovsdb.OvsSet{GoSet: []any{}}),
		newTable("Logical_Switch_Port", row.PartSwitches, func(c *changes) *row.Table[row.PortDetail] { return &c.PortDetails },
			append(ofTypes(row.DetailedTypes...), ovsdb.NewCondition("addresses", ovsdb.ConditionIncludes, addressUnknown))...),
		newTable("Port_Group", row.PartSecurity, func(c *changes) *row.Table[row.PortGroup] { return &c.PortGroups }).
			startingWith("name", "neutron_pg_drop"),
		newTable("ACL", row.PartSecurity, func(c *changes) *row.Table[row.ACL] { return &c.ACLs }),
		newTable("Address_Set", row.PartSecurity, func(c *changes) *row.Table[row.AddressSet] { return &c.AddressSets }),
		newTable("Logical_Switch_Port", row.PartNames, func(c *changes) *row.Table[row.PortLabel] { return &c.PortLabels }).costly(),
		newTable("ACL", row.PartNames, func(c *changes) *row.Table[row.ACLLabel] { return &c.ACLLabels }),
		newTable("SB_Global", row.PartHosting, func(c *changes) *row.Table[row.SouthGlobal] { return &c.SouthGlobal }),
		newTable("Chassis", row.PartHosting, func(c *changes) *row.Table[row.Chassis] { return &c.Chassis }),
		newTable("Chassis_Private", row.PartHosting, func(c *changes) *row.Table[row.Heartbeat] { return &c.Heartbeats }),
		newTable("Port_Binding", row.PartHosting, func(c *changes) *row.Table[row.Binding] { return &c.Bindings },
			ofTypes(typeRedirect)...),
		newTable("BFD", row.PartHosting, func(c *changes) *row.Table[row.Session] { return &c.Sessions }),
		newTable("Connection", row.PartHosting, func(c *changes) *row.Table[row.Connection] { return &c.Connections }),
		newTable("RBAC_Permission", row.PartHosting, func(c *changes) *row.Table[row.Permission] { return &c.Permissions }),
		newTable("Service_Monitor", row.PartProbes, func(c *changes) *row.Table[row.Probe] { return &c.Probes }),
		newTable("Port_Binding", row.PartPorts, func(c *changes) *row.Table[row.PortBinding] { return &c.PortBindings },
			ofTypes(row.ClaimedTypes...)...),
		newTable("MAC_Binding", row.PartPorts, func(c *changes) *row.Table[row.MACBinding] { return &c.MACBindings }),
	}
	for _, t := range all {
		spec := t.spec()
		for column, target := range crossReferences[spec.name] {
			if !parts.Has(target) {
				delete(spec.fields, column)
			}
		}
	}
	return slices.DeleteFunc(all, func(t table) bool { return !parts.Has(t.spec().part) })
}

func ofTypes(types ...string) []ovsdb.Condition {
	var conditions []ovsdb.Condition
	for _, name := range types {
		conditions = append(conditions, ovsdb.NewCondition("type", ovsdb.ConditionEqual, name))
	}
	return conditions
}

// named returns the first table of that name, or nil.
func (r replica) named(name []byte) table {
	for _, t := range r {
		if t.spec().name == string(name) {
			return t
		}
	}
	return nil
}

// commit commits the tables of the parts, and reports whether any row changed.
func (r replica) commit(parts row.Part, changes *row.Changes) (changed bool) {
	for _, t := range r {
		if parts.Has(t.spec().part) && t.commit(changes) {
			changed = true
		}
	}
	return changed
}

func (r replica) discard() {
	for _, t := range r {
		t.discard()
	}
}

// eachRow walks an object of rows by UUID, for each to consume the row.
func eachRow(d *decoder, each func(id row.UUID) error) error {
	return d.object(func(name []byte) error {
		id, err := parseUUID(name)
		if err != nil {
			return err
		}
		return each(id)
	})
}
