package plan

import (
	"maps"
	"slices"
	"strings"

	"ovnsight/backend/text"
)

// Name is an edit's name: the words of its command, such as "member add".
type Name string

// Field is the name of an edit's argument or flag.
type Field string

// Fields that several edits share. Objects go by name, id or the start of an id.
const (
	FieldBalancer Field = "lb"
	FieldListener Field = "listener"
	FieldPool     Field = "pool"
	FieldMember   Field = "member"
	FieldRouter   Field = "router"
	FieldGateway  Field = "gateway"
	FieldChassis  Field = "chassis"
	FieldNetwork  Field = "network"
	FieldSubnet   Field = "subnet"
	FieldAddress  Field = "address"
	FieldPeer     Field = "peer"
	FieldName     Field = "name"
)

// Values holds what the operator typed, by field. A switch is "true" when on.
type Values map[Field][]string

// Request is an edit as the operator asked for it. The journal stores it, so it is as lasting as the command line.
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

// Command spells the request as a shell command.
func (r Request) Command() string {
	words := append([]string{"ovnsight"}, strings.Fields(string(r.Edit))...)
	var arguments, flags []string
	if edit := Lookup(r.Edit); edit != nil {
		for _, spec := range edit.Fields {
			for _, value := range r.Values[spec.Name] {
				switch {
				case spec.Positional:
					arguments = append(arguments, value)
				case spec.Switch && value == "true":
					flags = append(flags, "--"+string(spec.Name))
				case !spec.Switch && value != "":
					flags = append(flags, "--"+string(spec.Name), value)
				}
			}
		}
	}
	// A tenant's name may start with a dash, and must not be read as a flag.
	if slices.ContainsFunc(arguments, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		return text.Command(slices.Concat(words, flags, []string{"--"}, arguments)...)
	}
	return text.Command(slices.Concat(words, arguments, flags)...)
}
