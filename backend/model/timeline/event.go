// Package timeline tells changes in meaning, by comparing models of a cloud. It is pure, and is told the time.
//
// An edit passes through states that mean nothing, so a change counts once it has lasted. It is dated by its start.
package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/text"
)

// The kinds of event, beside those that the model notes itself. The values appear in JSON output.
const (
	KindObject   cloud.EventKind = "object" // a load balancer, a router or a part of one came or went
	KindMember   cloud.EventKind = "member"
	KindRoute    cloud.EventKind = "route"
	KindGroup    cloud.EventKind = "group" // a security group, or the chassis that may host a gateway
	KindChassis  cloud.EventKind = "chassis"
	KindPath     cloud.EventKind = "path" // a way for traffic closed, or opened again
	KindHealth   cloud.EventKind = "health"
	KindFinding  cloud.EventKind = "finding"
	KindCoverage cloud.EventKind = "gap" // the history lost sight of the cloud, or found it again
)

// Event is one change in meaning. It is plain data, and holds all that Outages needs, so it can be stored whole.
type Event struct {
	cloud.Event
	// After is set for a change that was not seen: it happened between After and At.
	After time.Time
	// Effect is what it did to traffic, and Who made it. Either is empty where it is not known.
	Effect, Who string
	// Via is the service whose marks the change bears: Octavia or Neutron.
	Via string
	// Gateway is set for a change of its chassis list, and for a move that followed from one.
	Gateway api.ID
	// Code is that of a finding.
	Code check.Code
	// Trouble is set for a path, a finding, a chassis, and a gateway that failed over.
	Trouble Trouble `json:",omitzero"`
}

// Loss is how much of a service's traffic is lost. The values appear in JSON output.
type Loss string

// The degrees of loss.
const (
	LossBrief Loss = "failover" // what was under way while a gateway moved
	LossSome  Loss = "some"
	LossAll   Loss = "all"
)

// Trouble is what an event tells of a closed path or a finding. The event of its end repeats it, for a span that lacks its start.
type Trouble struct {
	// Key is shared by the events of one path or finding. Link is the key of a path's finding, or of a finding's path.
	Key, Link string `json:",omitzero"`
	// Over marks its end, and Gone an end because the path was deleted. Since is then when it began.
	Over, Gone bool  `json:",omitzero"`
	Since      Start `json:",omitzero"`
	// Repeats counts how often it came back before the next event of its key, where a storm's events are left out.
	Repeats int `json:",omitzero"`
	// Loss is empty for what is no outage by itself, such as a warning.
	Loss Loss `json:",omitzero"`
	// Service names what a path belongs to, within the event's object. Reason says what is wrong.
	Service, Reason string    `json:",omitzero"`
	Project         text.Name `json:",omitzero"`
	Culprit         Culprit   `json:",omitzero"`
}

// Culprit is where a path stops, and why. It is equal for the paths that one fault closes.
type Culprit struct {
	Why string
	ID  api.ID
	// Word is how other events speak of it, such as by its address.
	Word string
}

// Line is the change together with its effect.
func (e Event) Line() string {
	if e.Effect == "" {
		return e.Text
	}
	return e.Text + "; " + e.Effect
}

// Mentions reports whether a word, such as a name or an address, stands on its own in the event's text.
func (e Event) Mentions(word string) bool { return mentions(e.Line(), word) }

func mentions(words, word string) bool {
	if word == "" || !strings.Contains(words, word) {
		return false
	}
	for field := range strings.FieldsSeq(words) {
		field = strings.Trim(field, ",;:()")
		if field == word || strings.HasPrefix(field, word+":") || strings.HasPrefix(field, "["+word+"]:") {
			return true
		}
	}
	return false
}

// madeByHand reports whether events of this kind come from someone's edit, and not from OVN's own work.
func madeByHand(kind cloud.EventKind) bool {
	return slices.Contains([]cloud.EventKind{KindObject, KindMember, KindRoute, KindGroup, KindChassis, cloud.EventMapping}, kind)
}

// MayCause reports whether an outage could be put down to it.
func (e *Event) MayCause() bool {
	return madeByHand(e.Kind) && e.Kind != KindChassis || e.Kind == cloud.EventMove
}

// kindOrder puts causes before their consequences. The kinds that it lacks are OVN's own work, which the model notes.
var kindOrder = map[cloud.EventKind]int{
	KindCoverage: -7, KindObject: -6, KindMember: -5, KindGroup: -4, KindRoute: -3, cloud.EventMapping: -2, KindChassis: -1,
	KindPath: 1, KindHealth: 2, KindFinding: 3,
}

// Sort puts events in order of time. Within an instant, causes come first, and what the model noted keeps its order.
func Sort(events []Event) {
	slices.SortStableFunc(events, func(a, b Event) int {
		if order := a.At.Compare(b.At); order != 0 {
			return order
		}
		order := cmp.Or(cmp.Compare(kindOrder[a.Kind], kindOrder[b.Kind]), cmp.Compare(a.Object.Name, b.Object.Name), cmp.Compare(a.Object.ID, b.Object.ID))
		if order != 0 || kindOrder[a.Kind] == 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Text, b.Text), cmp.Compare(a.Trouble.Key, b.Trouble.Key))
	})
}

// Start is when a finding began.
type Start struct {
	At time.Time
	// Exact is false if it was already there when watching began, and so may be older.
	Exact bool
}

// Starts holds the starts of a report's findings, by their keys. It is immutable.
type Starts = deps.Map[string, Start]

// Moment is a cloud as it was at one time.
type Moment struct {
	At time.Time
	*check.State
	Starts Starts
}

// Past is all that a history tells, up to its end.
type Past struct {
	From, Until time.Time
	Events      []Event
	// Dropped counts the events that there was no room for. Incomplete is whether an outage or its cause may be among them.
	Dropped    int
	Incomplete bool
	End        *Moment
	// Identity tells the cloud's northbound database from another's.
	Identity cloud.Identity
}

// Stops lists the times of the changes. A cause and what follows from it at once are one, at its end.
func Stops(events []Event) []time.Time {
	const together = 400 * time.Millisecond
	var times []time.Time
	var first time.Time
	for _, event := range events {
		if len(times) > 0 && event.At.Sub(first) < together {
			times[len(times)-1] = event.At
		} else {
			times, first = append(times, event.At), event.At
		}
	}
	return times
}
