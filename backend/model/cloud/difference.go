package cloud

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// Drift is a way in which OVN differs from what was asked.
type Drift string

// The kinds of difference.
const (
	OnlyInAPI         Drift = "only-in-api"
	OnlyInOVN         Drift = "only-in-ovn"
	SettingDiffers    Drift = "setting-differs" // a flag, port, default pool or monitor timing
	AddressDiffers    Drift = "address-differs"
	DisabledButServed Drift = "disabled-but-served"
	EnabledNotServed  Drift = "enabled-not-served"
	StrayBackend      Drift = "stray-backend" // in vips, but no member of the listener's pool
	CheckMissing      Drift = "check-missing" // a VIP of a monitored pool has no health check
	CheckMisplaced    Drift = "check-misplaced"
	FloatingIPMissing Drift = "floating-ip-missing"
	Detached          Drift = "detached"           // the row is missing from a switch or router that needs it
	OnProviderSwitch  Drift = "on-provider-switch" // the row is on a switch with a localnet port
	RouteMissing      Drift = "route-missing"      // a gateway lacks its default route, or a user's route is absent
	RouteUnwanted     Drift = "route-unwanted"     // a default route without its gateway, or one that ECMP off should remove
	RouteWrong        Drift = "route-wrong"        // a default route whose next hop is outdated, or of the other family
	RouteHopless      Drift = "route-hopless"      // a default route with no next hop
	BFDMissing        Drift = "bfd-missing"
	BFDUnwanted       Drift = "bfd-unwanted"
	SNATDiffers       Drift = "snat-differs"
)

// Difference is one disagreement.
type Difference struct {
	Kind   Drift
	Object Ref
	// Text is a clause that names the object and both sides.
	Text string
	// FromAPI is whether it rests on an API record, and so counts only once its owner is Confirmed.
	FromAPI bool
	// Address is the floating IP of FloatingIPMissing.
	Address netip.Addr
	// Row and Holder are the row, and the network or router, of Detached and OnProviderSwitch.
	Row    row.UUID
	Holder Ref
	// The rest is set for the kinds that a Comparison has, and for a router's ports.
	// Holder and Address are then the port's network and its first address, or Holder the router that has lost it.
	// Port is the switch port that it concerns, if any, and Blocks whether it stops traffic that is meant to flow.
	Port   api.ID
	Blocks bool
	// Unclear is whether the rows leave open what OVN does, so that a path by Object or Holder is neither delivered nor dropped.
	Unclear bool
	// Direction and Match are those of the ACL that RuleMissing is about, if it can be told.
	Direction reach.Direction
	Match     string
	// Cure is the narrowest command that gives OVN what was asked. It is empty if that cannot be told.
	Cure string
}

// The differences in what a router does for its own networks. No edit of its gateways causes or cures them.
const (
	FloatingIPNotInOVN Drift = "floating-ip-only-in-api"
	FloatingIPNotInAPI Drift = "floating-ip-only-in-ovn"
	InterfaceNotInOVN  Drift = "interface-only-in-api"
	InterfaceNotInAPI  Drift = "interface-only-in-ovn"
	RouteNotInAPI      Drift = "route-only-in-ovn"
)

var insideDrifts = []Drift{
	FloatingIPNotInOVN, FloatingIPNotInAPI, InterfaceNotInOVN, InterfaceNotInAPI, RouteNotInAPI, RouterPortDiffers, PortRowDiffers, RouteRowDiffers, NATRowDiffers,
}

// Inside reports whether the difference is about a router's floating IPs, interfaces or a route that Neutron does not know.
func (d Difference) Inside() bool { return slices.Contains(insideDrifts, d.Kind) }

// GatewayDifferences lists the differences that an edit of the router's gateways answers for.
func (r *Router) GatewayDifferences() []Difference {
	return slices.DeleteFunc(slices.Clone(r.Differences), Difference.Inside)
}
