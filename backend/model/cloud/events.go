package cloud

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// eventsKept is the least number of events that the timeline holds, once it has had that many.
const eventsKept = 1000

// note appends to a slice that snapshots share. They hold it clipped, so what they see never changes.
func (b *Builder) note(kind EventKind, object Ref, bad bool, format string, arguments ...any) {
	if len(b.events) >= 2*eventsKept {
		b.events = slices.Clone(b.events[eventsKept:])
	}
	b.events = append(b.events, Event{At: b.now, Kind: kind, Object: object, Text: fmt.Sprintf(format, arguments...), Bad: bad})
}

// noteMappings notes only removals: one may be undone before the next snapshot, and what it means is told later.
func (b *Builder) noteMappings(id api.ID, old, now map[string]string) {
	balancer := b.last.Balancer(id)
	if balancer == nil {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		if _, kept := now[key]; !kept {
			b.note(EventMapping, balancer.Ref(), false, "%s", MappingRemoved(key))
		}
	}
}

// MappingRemoved is the text of the event for a key that has left ip_port_mappings.
func MappingRemoved(key string) string { return "mapping of " + text.Clean(key) + " removed" }

func (b *Builder) noteProbe(probe *row.Probe) {
	address, _ := parseAddress(probe.IP)
	for n := range b.readers.of(about(aboutProbes, probe.SwitchPort)) {
		balancer := b.last.Balancer(n.id)
		if balancer == nil {
			continue
		}
		for member := range balancer.AllMembers() {
			if member.Address.Addr() == address && int(member.Address.Port()) == probe.Port {
				status := cmp.Or(text.Name(probe.Status), text.Name(ProbePending))
				b.note(EventProbe, balancer.Ref(), status != text.Name(ProbeOnline), "probe of %s is %s", member.Label(), status)
				break
			}
		}
	}
}

// lastGateway finds a router port in the last snapshot. The gateway is nil for an inside port, and both for an unknown one.
func (b *Builder) lastGateway(port string) (*Router, *Gateway) {
	for n := range b.readers.of(about(aboutHosting, port)) {
		if router := b.last.Router(n.id); router != nil {
			for _, gateway := range router.Gateways {
				if gateway.Raw != nil && gateway.Raw.Name == port {
					return router, gateway
				}
			}
			return router, nil
		}
	}
	return nil, nil
}

// lastActive names a port's previous chassis, whose row may have gone in the same transaction.
func (b *Builder) lastActive(port string, chassis row.UUID) text.Name {
	if _, gateway := b.lastGateway(port); gateway != nil && !chassis.IsZero() {
		return cmp.Or(b.chassisName(chassis), gateway.Active)
	}
	return ""
}

func (b *Builder) noteMove(port string, from, to text.Name) {
	switch router, gateway := b.lastGateway(port); {
	case gateway == nil || from == to:
	case to == "":
		// Most moves are a release and then a claim. If no claim follows, the router's health and a finding say so.
		b.note(EventMove, router.Ref(), false, "gateway %s left %s", gateway.Label(), from)
	case from == "":
		b.note(EventMove, router.Ref(), false, "gateway %s is now on %s", gateway.Label(), to)
	default:
		b.note(EventMove, router.Ref(), false, "gateway %s moved from %s to %s", gateway.Label(), from, to)
	}
}

func (b *Builder) noteSession(t *track, from, to SessionState) {
	router, _ := b.lastGateway(t.port)
	peer, _ := parseAddress(t.peer)
	if router != nil && peer != (netip.Addr{}) {
		b.note(EventBFD, router.Ref(), to == SessionDown, "BFD to %s went from %s to %s", peer, from, to)
	}
}
