package api

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
)

const removeAction = "remove_external_gateways"

// Conditional reports whether a Neutron call may carry If-Match. One that sets the first gateway, or removes any, may not:
// Neutron checks the header again after its own first transaction, and fails with the router half changed.
func (c Call) Conditional() bool {
	var body struct {
		Router struct {
			First *Gateway `json:"external_gateway_info"`
		} `json:"router"`
	}
	return json.Unmarshal(c.Body, &body) == nil && body.Router.First == nil && !strings.HasSuffix(c.Path, removeAction)
}

// AddGateways adds gateways to a router that has a first one. It is not idempotent.
func AddGateways(router ID, gateways ...Gateway) Call {
	return gatewayAction(router, "add_external_gateways", gateways)
}

// RemoveGateways removes gateways, matched by network and address. Removing the first while others stay breaks the router.
func RemoveGateways(router ID, gateways ...Gateway) Call {
	return gatewayAction(router, removeAction, gateways)
}

func gatewayAction(router ID, action string, gateways []Gateway) Call {
	return newCall(Neutron, http.MethodPut, "routers/"+string(router)+"/"+action, "router",
		map[string][]Gateway{"external_gateways": gateways})
}

// SetFirstGateway adds, changes or replaces the first gateway, and leaves the others alone, which update_external_gateways
// does not. Without SNAT, Neutron resets it to its default.
func SetFirstGateway(router ID, gateway Gateway) Call {
	return updateRouter(router, map[string]Gateway{"external_gateway_info": gateway})
}

// ClearGateway removes a router's only gateway.
func ClearGateway(router ID) Call {
	return updateRouter(router, map[string]struct{}{"external_gateway_info": {}})
}

// RouteFlags are the switches of a router's default routes. A nil one stays as it is.
type RouteFlags struct {
	ECMP *bool `json:"enable_default_route_ecmp,omitzero"`
	BFD  *bool `json:"enable_default_route_bfd,omitzero"`
}

// SetRouteFlags switches ECMP and BFD.
func SetRouteFlags(router ID, flags RouteFlags) Call { return updateRouter(router, flags) }

func updateRouter[Fields any](router ID, fields Fields) Call {
	return newCall(Neutron, http.MethodPut, "routers/"+string(router), "router", fields)
}

// ClearPortOwner empties a port's device_owner.
func ClearPortOwner(port ID) Call {
	return newCall(Neutron, http.MethodPut, "ports/"+url.PathEscape(string(port)), "port", map[string]string{"device_owner": ""})
}

// NamedAsVIP reports whether a port has the name by which Neutron knows a load balancer's VIP.
func (p Port) NamedAsVIP() bool { return strings.HasPrefix(string(p.Name), "ovn-lb-vip-") }
