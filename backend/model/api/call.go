package api

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Service is an OpenStack service, by its name.
type Service string

// The services that ovnsight calls.
const (
	Keystone Service = "Keystone"
	Octavia  Service = "Octavia"
	Neutron  Service = "Neutron"
)

// Call is one request that changes something.
type Call struct {
	Service Service
	Method  string
	Path    string // below the service's versioned root: "lbaas/pools/ID", "routers/ID"
	Body    json.RawMessage
	// IfRevision, when set, is sent as If-Match.
	IfRevision *int
}

// Reply is the answer to a Call that succeeded.
type Reply struct {
	RequestID string
	ID        ID // of the object in the answer, if it holds one
	// Router is the router as the call left it, if the answer holds one.
	Router *Router
}

// Error is a service's refusal or failure. Any other error from a Call leaves its outcome unknown.
type Error struct {
	Service   Service
	Status    int
	Reason    string // the service's own words
	RequestID string
	// NoSuchObject is whether the service itself says that the object does not exist. A proxy answers 404 too.
	NoSuchObject bool
}

func (e *Error) Error() string {
	message := fmt.Sprintf("%s answered %d %s: %s", e.Service, e.Status, http.StatusText(e.Status), e.Reason)
	if e.Status == http.StatusNotFound && !e.NoSuchObject && e.Service != Keystone {
		message += " (that is no answer about an object: check the endpoint, and any proxy in between)"
	}
	return message
}

// newCall wraps fields in the one-key object that the APIs expect.
func newCall[Fields any](service Service, method, path, key string, fields Fields) Call {
	body, err := json.Marshal(map[string]Fields{key: fields})
	if err != nil {
		panic(err) // the fields are this package's own plain types
	}
	return Call{Service: service, Method: method, Path: path, Body: body}
}
