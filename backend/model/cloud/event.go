package cloud

import (
	"time"

	"ovnsight/backend/model/text"
)

// EventKind is a kind of change on the timeline.
type EventKind string

// The kinds of event.
const (
	EventBFD     EventKind = "bfd"
	EventProbe   EventKind = "probe"
	EventMove    EventKind = "gateway"
	EventMapping EventKind = "mapping"
	EventLeader  EventKind = "leader"
)

// Event is one observed change.
type Event struct {
	At     time.Time
	Kind   EventKind
	Object Ref // the load balancer, router or database
	Text   string
	Bad    bool
}

// MappingRemoved is the text of the event for a key that has left ip_port_mappings.
func MappingRemoved(key string) string { return "mapping of " + text.Clean(key) + " removed" }
