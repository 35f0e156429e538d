package paths

import (
	"cmp"

	"go4.org/netipx"

	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

func (w *WhatIf) networkName(from reach.Origin) text.Name {
	if network := w.Switch(from.Network); network != nil {
		return cmp.Or(network.Name, text.Name(network.ID.Short()))
	}
	return text.Name(from.Network.Short())
}

// clients words a set of clients: "10.0.0.0/24 on app".
func (w *WhatIf) clients(from reach.Origin, addresses *netipx.IPSet) string {
	if from.Outside && !from.Adjacent {
		return reach.Describe(addresses) + " via " + w.networkName(from).String()
	}
	return reach.Describe(addresses) + " on " + w.networkName(from).String()
}

// toService gives one line to all the clients that meet the same fate for the same kind of reason.
func (w *WhatIf) toService(label string, target reach.Service, changes []service.Change) []plan.Path {
	var found []plan.Path
	who := map[plan.Path][]string{}
	for _, change := range changes {
		line := plan.Path{Effect: change.Effect, To: label, Target: target, Why: change.Why()}
		if who[line] == nil {
			found = append(found, line)
		}
		who[line] = append(who[line], w.clients(change.From, change.Addresses))
	}
	for i, line := range found {
		found[i].From = text.List(who[line])
	}
	return found
}
