package track

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// eventsKept is the least number of events that a snapshot holds, once there have been that many.
const eventsKept = 1000

// Events notes the changes that may be undone before the next snapshot, and would otherwise go unseen.
type Events struct {
	// Last is the latest snapshot, which names the objects.
	Last  *cloud.Snapshot
	store *store.Store
	list  []cloud.Event
}

// List returns the events, oldest first. Later ones leave the result as it is.
func (e *Events) List() []cloud.Event { return slices.Clip(e.list) }

func (e *Events) add(kind cloud.EventKind, object cloud.Ref, bad bool, words string) {
	if len(e.list) >= 2*eventsKept {
		e.list = slices.Clone(e.list[eventsKept:])
	}
	e.list = append(e.list, cloud.Event{At: e.store.Now, Kind: kind, Object: object, Text: words, Bad: bad})
}

// mappingsChanged notes only removals. What one means is told later, by the timeline.
func (e *Events) mappingsChanged(c store.Change[row.LoadBalancer]) {
	if !c.Edited() {
		return
	}
	balancer := e.Last.Balancer(cloud.Identify(c.New).Owner)
	for _, key := range slices.Sorted(maps.Keys(c.Old.Mappings)) {
		if _, kept := c.New.Mappings[key]; !kept && balancer != nil {
			e.add(cloud.EventMapping, balancer.Ref(), false, cloud.MappingRemoved(key))
		}
	}
}

func (e *Events) probeChanged(c store.Change[row.Probe]) {
	if !c.Edited() || c.Old.Status == c.New.Status {
		return
	}
	address, _ := row.ParseAddress(c.New.IP)
	status := cmp.Or(text.Name(c.New.Status), text.Name(cloud.ProbePending))
	for id := range e.store.Probing(api.ID(c.New.SwitchPort)) {
		balancer := e.Last.Balancer(id)
		if balancer == nil {
			continue
		}
		for member := range balancer.AllMembers() {
			if member.Address.Addr() == address && int(member.Address.Port()) == c.New.Port {
				e.add(cloud.EventProbe, balancer.Ref(), status != text.Name(cloud.ProbeOnline), fmt.Sprintf("probe of %s is %s", member.Label(), status))
				break
			}
		}
	}
}

// lastGateway finds a router port in the last snapshot. The gateway is nil for an inside port, and both for an unknown one.
func (e *Events) lastGateway(port string) (*cloud.Router, *cloud.Gateway) {
	router := e.Last.Router(e.Last.Topology.RouterOfPort.Get(port))
	if router == nil {
		return nil, nil
	}
	return router, router.GatewayAt(port)
}

// lastActive names a port's previous chassis, whose row may have gone in the same transaction.
func (e *Events) lastActive(port string, chassis row.UUID) text.Name {
	if _, gateway := e.lastGateway(port); gateway != nil && !chassis.IsZero() {
		return cmp.Or(e.store.ChassisName(chassis), gateway.Active)
	}
	return ""
}

func (e *Events) moved(port string, from, to text.Name) {
	switch router, gateway := e.lastGateway(port); {
	case gateway == nil || from == to:
	case to == "":
		// Most moves are a release and then a claim. If no claim follows, the router's health and a finding say so.
		e.add(cloud.EventMove, router.Ref(), false, fmt.Sprintf("gateway %s left %s", gateway.Label(), from))
	case from == "":
		e.add(cloud.EventMove, router.Ref(), false, fmt.Sprintf("gateway %s is now on %s", gateway.Label(), to))
	default:
		e.add(cloud.EventMove, router.Ref(), false, fmt.Sprintf("gateway %s moved from %s to %s", gateway.Label(), from, to))
	}
}

func (e *Events) sessionChanged(s *session, from, to cloud.SessionState) {
	router, _ := e.lastGateway(s.port)
	if peer, ok := row.ParseAddress(s.peer); ok && router != nil {
		e.add(cloud.EventBFD, router.Ref(), to == cloud.SessionDown, fmt.Sprintf("BFD to %s went from %s to %s", peer, from, to))
	}
}
