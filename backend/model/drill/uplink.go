package drill

import (
	"fmt"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
)

// uplink follows one default route as far as its next hop.
func (v *view) uplink(router *cloud.Router, route *cloud.Route) answer {
	gateway, session := route.Gateway, reach.BFDNone
	host, peer := v.GatewayHost(router.ID, gateway.Raw.Name), v.Peer(gateway.Network, route.NextHop)
	if route.Session != nil {
		session = v.Session(gateway.Raw.Name, route.Session.Peer)
	}
	switch state := reach.JudgeUplink(host, session, peer); {
	case state == reach.UplinkAlive:
		return only(reach.Delivered, "")
	case state == reach.UplinkUnknown && host.State == reach.HostUnknown:
		return only(reach.Unknown, fmt.Sprintf("nothing shows that %s would run gateway %s", host.Chassis, gateway.Name))
	case state == reach.UplinkUnknown:
		return only(reach.Unknown, fmt.Sprintf("BFD does not show that gateway %s reaches %s", gateway.Name, route.NextHop))
	case state == reach.UplinkWithdrawn || host.State == reach.HostUp || host.State == reach.HostUnknown:
		return only(reach.Dropped, fmt.Sprintf("its next hop %s on %s is down", route.NextHop, gateway.Name))
	case host.State == reach.HostIsolated:
		return only(reach.Dropped, fmt.Sprintf("gateway %s goes to %s, which lacks its physical network", gateway.Name, host.Chassis))
	case host.State == reach.HostReleased:
		return only(reach.Dropped, fmt.Sprintf("%s is left with no live tunnel, and releases gateway %s", host.Chassis, gateway.Name))
	case host.State == reach.HostCutOff:
		return only(reach.Dropped, fmt.Sprintf("gateway %s goes to %s, whose uplink is down", gateway.Name, host.Chassis))
	}
	return only(reach.Dropped, fmt.Sprintf("gateway %s has no standby for %s", gateway.Name, host.Chassis))
}
