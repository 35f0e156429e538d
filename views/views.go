// Package views holds the console's screens and dialogs. Each draws a State, and answers a key with an Intent.
// None does I/O: what an intent asks for is carried out by package tui.
package views

import (
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
	"ovnsight/backend/model/trace"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// State is all that screens and dialogs know. The program owns it, and replaces its parts between frames.
type State struct {
	// Cloud has no report until it has first been judged.
	Cloud *check.State
	// Facts, if set, may be newer than those of Cloud. The list of sessions shows them.
	Facts *cloud.Snapshot
	// Behind is whether changes have long been waiting to be judged, so that Cloud is out of date.
	Behind bool
	// Journal is nil until it has been read.
	Journal *Journal
	// Unavailable says why an edit cannot be applied, or returns "".
	Unavailable func(plan.Name) string
	// FollowOnHosts asks the hosts about a trace, and so is for chores alone. It is nil if no host is asked.
	FollowOnHosts func(*trace.Trace) *trace.Flows
	// CannotProbe says why the uplinks cannot be probed; it is empty if they can.
	CannotProbe string
	Clock       Clock
	// Today is the present, whatever time the screens show, and Past that time if they show a past moment.
	Today, Past time.Time
	Timeline    *Timeline
	Starts      timeline.Starts
	// Weaknesses is nil until they have been looked for.
	Weaknesses *Weaknesses
	// NamesProblem says why the ports' names could not be read.
	NamesProblem string

	// tab, height and wide describe the last frame. A wide one has a side pane.
	tab    Tab
	height int
	wide   bool
}

// Journal is this cloud's records, newest first, with the running ones.
type Journal struct {
	Records []plan.Record
	// Problem says why the file could not be read.
	Problem string
}

// Clock tells a frame the time, and learns from it when it must be drawn again, so that an idle console sleeps.
type Clock struct {
	Now time.Time
	// Expires is when something that was drawn goes out of date; it is zero if nothing does.
	Expires time.Time
}

// Age words the time since a moment.
func (c *Clock) Age(since time.Time) string { return c.age(since, time.Second) }

// AtLeast words a lower bound on an age. It moves in coarser steps, because a whole screen of them starts at once.
func (c *Clock) AtLeast(since time.Time) string { return ">" + c.age(since, 10*time.Second) }

func (c *Clock) age(since time.Time, step time.Duration) string {
	age := max(c.Now.Sub(since), 0)
	if age >= time.Minute {
		step = time.Minute
	}
	age = age.Truncate(step)
	c.Until(since.Add(age + step))
	return text.Age(age)
}

// Until notes that the frame holds no longer than a moment.
func (c *Clock) Until(moment time.Time) {
	if c.Expires.IsZero() || moment.Before(c.Expires) {
		c.Expires = moment
	}
}

// Tab is a numbered screen.
type Tab int

// The tabs. Each one's key is its number.
const (
	OverviewTab Tab = iota
	BalancersTab
	RoutersTab
	SessionsTab
	ChassisTab
	FindingsTab
	EventsTab
	JournalTab
	Tabs
)

func (t Tab) String() string {
	return [Tabs]string{"Overview", "Load balancers", "Routers", "BFD", "Chassis", "Findings", "History", "Journal"}[t]
}

// screen is one list with its pane of details.
type screen interface {
	// refresh takes in the state. It is called before every frame and key while the screen shows, and rarely otherwise.
	refresh()
	page() page
	actions() []Action
	rows() rows
}

// page is what a screen shows around its rows.
type page struct {
	tab            Tab
	title, summary widget.Line
	intro          []widget.Line
	// empty stands in for the rows if there are none, and says what to do.
	empty  []widget.Line
	detail []widget.Line
	// vital is how many of the details' first lines say why the selection is faulty. The pane grows to show them whole.
	vital int
	// picture, when set, draws the selection. It shows under the details where there is room.
	picture func() report.Path
	// detailShare is the part of the height that the details may take: 4 for a quarter.
	detailShare int
	// growing is whether rows keep coming, so that the details must not take the room that is left.
	growing bool
}

// Action is a key, and what it does here and now.
type Action struct {
	Key Key
	// Label, when set, is more exact than the key's own.
	Label string
	// Unavailable says why it cannot run; it is empty if it can.
	Unavailable string
	Run         func() Intent
}

// Caption is the action's name in hints and help.
func (a Action) Caption() string {
	if a.Label != "" {
		return a.Label
	}
	return a.Key.Label
}

// Perform runs the action that a key press names, and reports whether there is one.
func Perform(actions []Action, pressed string) (Intent, bool) {
	for _, action := range actions {
		switch {
		case !action.Key.Matches(pressed):
		case action.Unavailable != "":
			return refusal(action.Caption(), action.Unavailable), true
		default:
			return action.Run(), true
		}
	}
	return nil, false
}
