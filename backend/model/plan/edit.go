package plan

import (
	"strings"
	"unicode"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// Needs is what an edit must have to run.
type Needs uint8

// The things that an edit may need.
const (
	NeedsOctavia Needs = 1 << iota
	NeedsNeutron
	NeedsMultihoming
	NeedsAdmin
	NeedsNB // it writes the northbound database
	NeedsSB
)

// Edit is an entry of the catalog.
type Edit struct {
	Name Name
	// Summary is one line in the imperative; Details, if any, continues it in the command's help.
	Summary, Details string
	Needs            Needs
	Fields           []FieldSpec

	Build Build
}

// Build adds one request to a plan.
type Build func(*Maker, Request) error

// FieldSpec describes an argument or flag, and its place in a form.
type FieldSpec struct {
	Name Field
	// Label is a form's caption; Hint is the placeholder in the command's usage, such as ADDRESS:PORT.
	Label, Hint string
	Help        string
	Positional  bool
	Required    bool
	Repeated    bool
	Switch      bool
	// Hidden fields are for undo and scripts. Forms leave them out.
	Hidden bool
	// Check, when set, says what is wrong with one value by itself. A form asks it at every key.
	Check func(value string) error
	// Commas is whether a value of a Repeated field may hold commas. Otherwise a form takes them to part values.
	Commas bool
	// Choices, when set, offers values. With Open, other values may be typed too.
	Choices func(*cloud.Snapshot, Request) []Choice
	Open    bool
	// Network, when set, names a network whose ports must be read for Choices.
	Network func(*cloud.Snapshot, Request) api.ID
	// NeededIf, when set, makes a form insist on a field that is not Required, given the other answers.
	NeededIf func(*cloud.Snapshot, Request) bool
	// Current, when set, gives the values that a form starts with.
	Current func(*cloud.Snapshot, Request) []string
}

// CheckWith makes a FieldSpec's Check of the function that will parse its values.
func CheckWith[T any](parse func(string) (T, error)) func(string) error {
	return func(value string) error {
		_, err := parse(value)
		return err
	}
}

// Split parts a list as people type one: by commas, spaces or both.
func Split(words ...string) []string {
	return strings.FieldsFunc(strings.Join(words, ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// Choice is a value that a form offers.
type Choice struct {
	Value, Label string
}

// Unavailable says why the sources at hand cannot even plan the edit; it is empty if they can.
func (e *Edit) Unavailable(snapshot *cloud.Snapshot) string {
	sources := snapshot.Sources
	identity := sources.API.Identity
	needs := func(what Needs) bool { return e.Needs&what != 0 }
	switch {
	case snapshot.Mismatch != "":
		return snapshot.Mismatch
	case needs(NeedsOctavia|NeedsNeutron) && sources.API.State == row.Absent:
		return "it needs OpenStack credentials: give --os-cloud, or source an openrc"
	case needs(NeedsOctavia|NeedsNeutron) && sources.API.State != row.Live:
		return "the OpenStack APIs are not answering"
	case needs(NeedsOctavia) && !identity.Octavia:
		return "this cloud's catalog has no Octavia"
	case needs(NeedsNeutron) && !identity.Neutron:
		return "this cloud's catalog has no Neutron"
	case needs(NeedsMultihoming) && !identity.Multihoming:
		return "this Neutron lacks the external-gateway-multihoming extension (2024.1 and later), so a router has one gateway"
	case needs(NeedsNB) && sources.NB.State == row.Absent:
		return "it needs OVN's northbound database: give --nb"
	case needs(NeedsNB) && !sources.NB.Current(row.PartsNorth):
		return "OVN's northbound database is not connected"
	case needs(NeedsSB) && sources.SB.State == row.Absent:
		return "it needs OVN's southbound database: give --sb"
	case needs(NeedsSB) && !sources.SB.Current(row.PartHosting):
		return "OVN's southbound database is not connected"
	}
	return ""
}

// OnBalancers reports whether it edits load balancers, and not routers.
func (e *Edit) OnBalancers() bool { return e.Needs&NeedsOctavia != 0 || e.Name == Repair }
