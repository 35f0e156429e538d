package plan

import "maps"

// Name is an edit's name: the words of its command, such as "member add".
type Name string

// Field is the name of an edit's argument or flag.
type Field string

// Values holds what the operator typed, by field. A switch is "true" when on.
type Values map[Field][]string

// Request is an edit as the operator asked for it. The journal stores it, so its names must never change.
type Request struct {
	Edit   Name   `json:"edit"`
	Values Values `json:"values"`
	// Resumed is whether parts that are already done are passed over, and not refused.
	Resumed bool `json:"resumed,omitempty"`
}

// Ask starts a request.
func Ask(edit Name) Request { return Request{Edit: edit, Values: Values{}} }

// With returns a copy with a field set.
func (r Request) With(field Field, values ...string) Request {
	next := make(Values, len(r.Values)+1)
	maps.Copy(next, r.Values)
	next[field] = values
	r.Values = next
	return r
}

// Value returns a field's first value, or "".
func (r Request) Value(field Field) string {
	if values := r.Values[field]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// On reports whether a switch is set.
func (r Request) On(field Field) bool { return r.Value(field) == "true" }
