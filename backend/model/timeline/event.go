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
	"ovnsight/backend/model/plan"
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
	// Code is that of a finding.
	Code check.Code
	// Trouble is set for a path, a finding, and a gateway that failed over.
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
func (e Event) Mentions(word string) bool {
	return slices.ContainsFunc(strings.Fields(e.Line()), func(field string) bool {
		field = strings.Trim(field, ",;:()")
		return field == word || strings.HasPrefix(field, word+":")
	})
}

// madeByHand reports whether events of this kind come from someone's edit, and not from OVN's own work.
func madeByHand(kind cloud.EventKind) bool {
	return slices.Contains([]cloud.EventKind{KindObject, KindMember, KindRoute, KindGroup, KindChassis, cloud.EventMapping}, kind)
}

// Sort puts events in order of time, and causes before their consequences.
func Sort(events []Event) {
	place := func(e Event) int {
		return slices.Index([]cloud.EventKind{KindCoverage, KindObject, KindMember, "", KindHealth, KindFinding}, e.Kind)
	}
	const others = 3
	rank := func(e Event) int {
		if at := place(e); at >= 0 {
			return at
		}
		return others
	}
	slices.SortStableFunc(events, func(a, b Event) int {
		if order := a.At.Compare(b.At); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Object.Name, b.Object.Name), cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Text, b.Text))
	})
}

// Author returns who a transaction's comment names, or nothing for OVN's own daemons.
func Author(comment string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(comment), "\n")
	for _, daemon := range []string{"ovn-northd", "ovn-controller", "ovn-ic", "compacting database", "produced by"} {
		if strings.HasPrefix(first, daemon) {
			return ""
		}
	}
	const longest = 200
	return strings.ToValidUTF8(first[:min(len(first), longest)], "")
}

// Credit names the author of an edit from the journal: that of a plan which was running on the object at the time.
func Credit(e Event, journal []plan.Record) Event {
	if e.Who != "" || !e.After.IsZero() || !madeByHand(e.Kind) {
		return e
	}
	for _, record := range journal {
		running := !e.At.Before(record.Started) && (record.Outcome == plan.Running || e.At.Before(record.Ended.Add(time.Second)))
		if running && record.Outcome != plan.Refused &&
			slices.ContainsFunc(record.Subjects, func(subject cloud.Ref) bool { return cmp.Or(subject.Owner, subject.ID) == e.Object.ID }) {
			e.Who = "ovnsight (" + record.User + "): " + record.Title
		}
	}
	return e
}

// Start is when a finding began.
type Start struct {
	At time.Time
	// Exact is false if it was already there when watching began, and so may be older.
	Exact bool
}

// Starts holds the starts of a report's findings, by their keys. It is immutable.
type Starts map[string]Start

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
	// Dropped counts the earliest events, of which there were too many to keep.
	Dropped int
	End     *Moment
	// Identity tells the cloud's northbound database from another's.
	Identity string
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
