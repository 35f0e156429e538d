// Package plan turns an operator's request and a snapshot into a plan. It is pure: a plan lists calls and writes,
// and says how to tell when they have worked, but sends nothing.
//
// This package holds what all edits share. The edits themselves are in balancer, router and host, and catalog lists them.
package plan

import (
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Plan is an edit, ready to be previewed and applied.
type Plan struct {
	Requests []Request
	Title    string
	// Changes lists what will be different, in OpenStack and in OVN.
	Changes []Change
	Steps   []Step
	// Counts lists the reference counts that change.
	Counts []Count
	// Paths lists who loses or gains a path, worst first. It means something only if the plan was Traced.
	Paths  []Path
	Traced bool
	// Risks has the worst first.
	Risks []Risk
	// Stopped lists the listeners that are expected to stop answering. Each has its outage among the risks.
	Stopped []api.ID
	// Notes are worth knowing, and threaten nothing.
	Notes []string
	// Unmendable lists the faults that it was asked to repair and cannot. They are among the notes too.
	Unmendable []string
	// Endangered lists the addresses whose mappings the provider may delete while other members need them.
	Endangered []string
	// ShortIDs lists the words that were taken for the start of an id. They are among the notes too.
	ShortIDs []ShortID
	// Subjects lists the existing load balancers and routers that it edits.
	Subjects []cloud.Ref
	// MovesOn lists the external networks whose gateways it moves to another chassis.
	MovesOn []api.ID
	// Before and After describe the subjects' configuration. A plan whose Before no longer holds is refused.
	Before, After []Fact
	// Undo is the inverse, unless NoUndo says why there is none.
	Undo   []Request
	NoUndo string
	// Resume finishes the work from wherever it was interrupted.
	Resume []Request
	// Recovers is the id of the journal's record that this plan finishes, if any.
	Recovers string
	// Undoes is the id of the record that it takes back, or goes on taking back, if any.
	Undoes string
	// Inherited is the undo of the record that it finishes. It runs after the plan's own, so that one undo covers both.
	Inherited []Request
	// Stop forecasts whether the hosts that it empties can be stopped afterwards. It is nil for other plans.
	Stop *StopVerdict

	judgeStop    func(State) *StopVerdict
	placeholders []api.ID
	goals        []func(State) []string
	doubts       []func(State) []string
	keeps        []func(State) []row.Write
}

// Op marks a change as an addition, an update or a removal.
type Op string

// The marks of a change.
const (
	Add    Op = "+"
	Update Op = "~"
	Remove Op = "-"
)

// Change is one line of what will be different.
type Change struct {
	Op   Op     `json:"op"`
	Text string `json:"text"`
	// Summarises is how many changes the line stands for, if it sums up those that are not listed.
	Summarises int `json:"summarises,omitempty"`
}

// Count is an address's reference count before and after.
type Count struct {
	Address string `json:"address"`
	Before  int    `json:"before"`
	After   int    `json:"after"`
	// Fate says what becomes of the mapping: "kept for shop-https".
	Fate string `json:"fate"`
}

// Step is one API call or one guarded transaction.
type Step struct {
	Text string
	// Subject is the load balancer or router to read again around a call. Its ID may be a placeholder.
	Subject cloud.Ref
	// Call may hold placeholders for objects that earlier steps create. A Neutron call on Subject gets If-Match.
	Call *api.Call
	// Creates is set if the call makes an object, whose id is then in its answer.
	Creates NewObject
	// Undo joins the record's undo only if the call is sent, so that a plan which stops early takes back no more than it did.
	Undo []Request
	// Writes derives the transaction. It is asked again whenever a guard fails, and returns nothing once all is done.
	Writes func(State) ([]row.Write, error)
	// South is whether it, or its fallback, writes to the southbound database.
	South bool
	// Cures lists the follow-up calls that the cloud shows the need for. It is asked again after each, and the first
	// that may still be sent is next.
	Cures func(State) []Cure
	// OnlyIf, when set, makes this a cure that runs only if the cloud shows the need.
	OnlyIf func(State) bool
	// Until lists what the step is still waiting for. The next step starts when the list is empty.
	Until func(State) []string
	// GoOnAfterTimeout is whether the plan goes on when that wait times out, and leaves the verdict to verification.
	GoOnAfterTimeout bool
	// ExpectedWait, when set, is how long that wait should last. It is given up soon after.
	ExpectedWait time.Duration
	// Grace, when set, is how long to wait for an Until that may never hold. The step succeeds either way.
	Grace time.Duration
	// Fallback, when set, is asked what to do if the step fails or its wait runs out. It may return nil.
	Fallback func(State) *Fallback
}

// State is what a running plan can see.
type State struct {
	Cloud   *cloud.Snapshot
	Created Created
}

// ID returns the real id behind a placeholder, and any other id as it is.
func (s State) ID(id api.ID) api.ID { return s.Created.ID(id) }

// SeesOVN reports whether the northbound database can be consulted.
func (s State) SeesOVN() bool { return s.Cloud.Sources.NB.Current(row.PartsNorth) }

// Empty reports whether the cloud is already as asked.
func (p *Plan) Empty() bool { return len(p.Steps) == 0 }

// Calls reports whether a step goes to an API.
func (p *Plan) Calls() bool {
	return slices.ContainsFunc(p.Steps, func(step Step) bool { return step.Call != nil || step.Cures != nil })
}

// WritesSouth reports whether a step may write to the southbound database.
func (p *Plan) WritesSouth() bool {
	return slices.ContainsFunc(p.Steps, func(step Step) bool { return step.South })
}

// Moot reports whether there is nothing to apply. A plan that closes an interrupted record is applied even if empty.
func (p *Plan) Moot() bool { return p.Empty() && p.Recovers == "" }

// Outage returns the name to type before applying, or "" if the plan causes no outage.
func (p *Plan) Outage() text.Name {
	for _, risk := range p.Risks {
		if risk.Outage != "" {
			return risk.Outage
		}
	}
	return ""
}

// Differences lists how the cloud still differs from the plan's end state.
func (p *Plan) Differences(state State) []string {
	var differences []string
	for _, goal := range p.goals {
		differences = append(differences, goal(state)...)
	}
	return differences
}

// Salvage returns the writes that put the subjects' mappings right for whatever state a failed plan left them in.
func (p *Plan) Salvage(state State) []row.Write {
	var writes []row.Write
	for _, subject := range p.Subjects {
		writes = append(writes, state.Cloud.Mends(subject.ID)...)
	}
	return writes
}

// Keep returns the writes that put back mappings which the end state needs. It is asked after every northbound update.
func (p *Plan) Keep(state State) []row.Write {
	var writes []row.Write
	for _, keep := range p.keeps {
		writes = append(writes, keep(state)...)
	}
	return writes
}
