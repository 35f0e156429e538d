package scenario

import "slices"

// Feature is something that only some releases of OpenStack have.
type Feature string

// The features. Each is told by what the APIs or the seeded rows show.
const (
	Multihoming    Feature = "several gateways on a router, with ECMP and BFD"
	OwnLists       Feature = "a list of chassis for each gateway"
	ChassisGroups  Feature = "a group of chassis that a router's gateways share"
	MemberSwitches Feature = "a provider that takes a disabled member out"
)

// Has reports whether the cloud has a feature.
func (c *Cloud) Has(feature Feature) bool {
	c.t.Helper()
	switch feature {
	case MemberSwitches:
		return slices.ContainsFunc(c.North("Load_Balancer_Health_Check"), func(check Row) bool {
			return check.Map("external_ids")["octavia:pool_id"] != ""
		})
	case OwnLists:
		return !c.Has(ChassisGroups)
	case ChassisGroups:
		return slices.ContainsFunc(c.North("Logical_Router_Port"), func(port Row) bool { return port.Text("ha_chassis_group") != "" })
	case Multihoming:
		type extension struct{ Alias string }
		var offered struct{ Extensions []extension }
		c.Get(Neutron, "extensions", &offered)
		return slices.Contains(offered.Extensions, extension{"external-gateway-multihoming"})
	}
	return false
}

// Need ends a scenario that does not apply without these features.
func (c *Cloud) Need(features ...Feature) {
	c.t.Helper()
	for _, feature := range features {
		if !c.Has(feature) {
			c.NotApplicable("this release lacks " + string(feature))
		}
	}
}

// NotApplicable ends a scenario that this release gives nothing to try. Every scenario applies to the demo.
func (c *Cloud) NotApplicable(why string) {
	c.t.Helper()
	if c.Demo != nil {
		c.t.Fatal(why)
	}
	c.t.Skip("not applicable: " + why)
}
