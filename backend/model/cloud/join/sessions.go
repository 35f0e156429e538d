package join

import (
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func (r *routerJoin) addSessions() {
	router := r.router
	for _, gateway := range router.Gateways {
		if gateway.Raw != nil {
			hosted := gateway.Hosted
			if gateway.Frozen {
				hosted = cloud.No // BFD runs in the controller, and not in the switch
			}
			gateway.Sessions = r.sessionsOn(gateway.Raw, gateway.Active, hosted)
			for _, session := range gateway.Sessions {
				session.Gateway = gateway
			}
			router.Sessions = append(router.Sessions, gateway.Sessions...)
		}
	}
	for _, inside := range router.Interfaces {
		active, hosted := r.host(inside.Raw)
		router.Sessions = append(router.Sessions, r.sessionsOn(inside.Raw, active, hosted)...)
	}
}

func (r *routerJoin) sessionsOn(port *row.RouterPort, active text.Name, hosted cloud.Answer) []*cloud.Session {
	router, gateway := r.router, r.router.GatewayAt(port.Name)
	sessions := r.tracker.Sessions.On(port.Name, active, hosted)
	for _, session := range sessions {
		session.Owner, session.RouterName = router.ID, router.Name
		session.Foreign = (gateway != nil && gateway.Foreign) || (gateway == nil && foreignPort(router, port))
		if !session.Peer.IsValid() {
			router.Unreadable = append(router.Unreadable, cloud.CannotRead("the BFD peer", string(session.Name)))
		}
	}
	return sessions
}

// StraySessions lists the sessions whose port belongs to no router.
func (j *Joiner) StraySessions() []*cloud.Session {
	if j.tracker.Sessions.Loading() {
		return nil
	}
	var sessions []*cloud.Session
	for _, port := range j.tracker.Sessions.StrayPorts() {
		var active text.Name
		if binding := j.South.BindingOf[port]; binding != nil {
			active = j.ChassisName(binding.Chassis)
		}
		for _, session := range j.tracker.Sessions.On(port, active, cloud.AnswerOf(active != "" && j.running(active))) {
			session.Foreign = !namedByNeutron(port)
			if j.loaded.routers.current {
				session.Used = cloud.No
			}
			sessions = append(sessions, session)
		}
	}
	return sessions
}
