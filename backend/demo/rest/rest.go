// Package rest is what the demo's OpenStack services share: routing, tokens, request ids, lists
// with filters and pages, and the injection of faults.
package rest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Object is a JSON document on its way to a client.
type Object = map[string]any

// Error is a refusal. Each service words its body in its own way.
type Error struct {
	Status  int
	Type    string // Neutron's name for the exception
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error.
func Errorf(status int, kind, format string, args ...any) error {
	return &Error{Status: status, Type: kind, Message: fmt.Sprintf(format, args...)}
}

// Identity is the holder of a token. Only an admin may write, or see other projects.
type Identity struct {
	ProjectID string
	Admin     bool
}

// Sees reports whether objects of the project are visible.
func (who Identity) Sees(projectID string) bool { return who.Admin || who.ProjectID == projectID }

// Call is one request.
type Call struct {
	*http.Request
	Who         Identity
	Fault       Fault // the one injected for this request, if any
	ReplyHeader http.Header

	body     []byte
	pageSize int
}

// BaseURL is the root of the service that was called.
func (c *Call) BaseURL() string { return "http://" + c.Host }

// UnknownAttributeError names a field of a request that the service does not have.
type UnknownAttributeError string

func (e UnknownAttributeError) Error() string { return "unknown attribute " + string(e) }

// Decode reads the body's one top-level member, and refuses fields that T lacks.
func Decode[T any](c *Call, member string) (T, error) {
	var value T
	var envelope map[string]json.RawMessage
	if err := json.Unmarshal(c.body, &envelope); err != nil || envelope[member] == nil {
		return value, fmt.Errorf("the request body has no %q", member)
	}
	decoder := json.NewDecoder(bytes.NewReader(envelope[member]))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&value)
	if err != nil {
		if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
			return value, UnknownAttributeError(strings.Trim(field, `"`))
		}
	}
	return value, err
}

// Nullable is a field of a request for which null and absent mean different things.
type Nullable[T any] struct {
	Given bool
	Value *T
}

// UnmarshalJSON notes that the field was given.
func (n *Nullable[T]) UnmarshalJSON(data []byte) error {
	n.Given = true
	return json.Unmarshal(data, &n.Value)
}

// Assign overwrites a field if the request gave a value for it.
func Assign[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

// OrNull turns the empty string into JSON's null.
func OrNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// Map converts each element. The result is never nil, so it is never encoded as null.
func Map[T, U any](elements []T, convert func(T) U) []U {
	converted := make([]U, len(elements))
	for i, element := range elements {
		converted[i] = convert(element)
	}
	return converted
}
