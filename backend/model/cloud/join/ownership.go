package join

import (
	"github.com/google/uuid"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// OVN is shared: interconnect, the BGP and EVPN plugins and other systems keep routers and ports in it that look like
// Neutron's. A row is OpenStack's only if an API lists it or it bears Neutron's marks. For load balancers, see Origin.

// namedByNeutron is all that tells Neutron's BFD rows from others once their port is gone: they bear no marks.
func namedByNeutron(routerPort string) bool {
	id, prefixed := row.RouterPortID(routerPort)
	parsed, err := uuid.Parse(id)
	return prefixed && err == nil && parsed.String() == id
}

func neutronsRouter(raw *row.Router) bool {
	_, named := raw.ExternalIDs["neutron:router_name"]
	_, revised := raw.ExternalIDs["neutron:revision_number"]
	_, prefixed := row.NeutronID(raw.Name)
	return prefixed && (named || revised)
}

func neutronsPort(raw *row.RouterPort) bool {
	_, prefixed := row.RouterPortID(raw.Name)
	return prefixed && raw.NetworkID() != ""
}

// markForeign decides whose the router and its ports are, once it has them all.
func markForeign(r *cloud.Router) {
	r.Foreign = r.Asked == nil && !neutronsRouter(r.Raw)
	for _, gateway := range r.Gateways {
		gateway.Foreign = gateway.Asked == nil && foreignPort(r, gateway.Raw)
		if gateway.Foreign {
			// Only Neutron names a switch port after its router port, and says which network it is on.
			gateway.Peered = cloud.Unsure
			if gateway.Network == "" {
				gateway.Name = text.Name(gateway.Raw.Name)
			}
		}
	}
}

func foreignPort(r *cloud.Router, raw *row.RouterPort) bool { return r.Foreign || !neutronsPort(raw) }
