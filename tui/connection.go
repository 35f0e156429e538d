package tui

import (
	"cmp"
	"context"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/apply"
	"ovnsight/backend/live/watch"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn/row"
	"ovnsight/views"
)

// Backend is what the console needs of a cloud. *backend.Backend is one.
type Backend interface {
	Past

	Name() string
	ReadOnly() bool
	Close()

	Watch(pace time.Duration)
	Latest() watch.Status
	Judge(context.Context, time.Time) (*check.State, error)
	Focus(cloud.Ref)
	ReadMembers(context.Context) error
	LoadNames(context.Context) error

	Changed() <-chan struct{}
	Snapshot() *cloud.Snapshot
	AsksHosts() bool
	AskHosts(context.Context, ...text.Name)
	FollowOnHosts(context.Context, *trace.Trace) *trace.Flows
	CannotProbe() error
	ProbeUplinks(context.Context, ...api.ID)

	Unavailable(*cloud.Snapshot, plan.Name) string
	Plan(context.Context, ...plan.Request) (*plan.Plan, error)
	PlanUndo(context.Context, plan.Record) (*plan.Plan, error)
	PlanResume(context.Context, plan.Record) (*plan.Plan, error)
	Apply(*plan.Plan, apply.Consent) *apply.Job
	Jobs() []plan.Record
	Journal() ([]plan.Record, error)
}

// connection is one cloud, and its latest state. Switching context replaces it whole.
type connection struct {
	Backend
	settings config.Settings
	ctx      context.Context
	stop     context.CancelFunc
	finder   eventFinder
	// viewed is the past moment on the screens, for the commands that work on what is shown.
	viewed atomic.Pointer[timeline.Moment]

	// pressed is when the last key came, in Unix nanoseconds.
	pressed atomic.Int64

	silencer silencer

	latest taken
	facts  facts
	jobs   []plan.Record
	// recorded is the journal's file, as last read.
	recorded *views.Journal
	// loaded is when every source had first answered or failed; it is zero until then.
	loaded time.Time
	// focus is what is open. focusing keeps the commands that pass it on in order.
	focus    atomic.Pointer[cloud.Ref]
	focusing sync.Mutex
	// announced holds the records whose outcome the operator has been told.
	announced map[string]bool
}

func newConnection(ctx context.Context, opened Backend, settings config.Settings) *connection {
	ctx, stop := context.WithCancel(ctx)
	// The first frame must not wait for a state, which may have a whole cloud to judge.
	connecting := row.Link{State: row.Connecting}
	return &connection{
		Backend: opened, settings: settings, ctx: ctx, stop: stop, announced: map[string]bool{},
		finder: eventFinder{tracker: timeline.NewTracker()},
		latest: taken{State: &check.State{Snapshot: &cloud.Snapshot{
			Sources:   cloud.Sources{NB: connecting, SB: connecting, API: cloud.APILink{State: row.Connecting}},
			Directory: &cloud.Directory{},
		}}},
	}
}

// name tells the operator which cloud this is, by its address if it has no name.
func (c *connection) name() string {
	var keystone string
	if c.settings.Cloud != nil {
		if address, err := url.Parse(c.settings.Cloud.AuthURL); err == nil {
			keystone = address.Hostname()
		}
	}
	return cmp.Or(c.Name(), keystone, c.settings.NB.Source, c.settings.SB.Source)
}

// follow has the backend read the open object in detail. It is a command, because the backend may be busy with a snapshot.
func (c *connection) follow(focus cloud.Ref) tea.Cmd {
	if last := c.focus.Swap(&focus); last == nil || *last == focus {
		return nil
	}
	return func() tea.Msg {
		c.focusing.Lock()
		defer c.focusing.Unlock()
		c.Focus(*c.focus.Load())
		return nil
	}
}

// takeShown is take, unless the screens show a past moment. Its time is then zero, so that it never replaces the latest state.
func (c *connection) takeShown() taken {
	latest := c.take()
	if moment := c.viewed.Load(); moment != nil {
		return taken{State: moment.State, next: latest.next}
	}
	return latest
}

// takeFresh is take, once all that is known by now has been judged.
func (c *connection) takeFresh() taken {
	_, _ = c.Judge(c.ctx, time.Now()) // a failure shows as a model that is behind
	return c.take()
}

// cloudMsg is the result of a command on a connection. It is dropped if the context has been switched since.
type cloudMsg struct {
	from *connection
	tea.Msg
}

// ask runs work off the update loop.
func (c *connection) ask(work func() tea.Msg) tea.Cmd {
	return func() tea.Msg { return cloudMsg{c, work()} }
}

// wakeup says when a loop runs again: at the next change or at deadline, but not before rest is over.
// The zero wakeup is now.
type wakeup struct {
	changed        <-chan struct{}
	rest, deadline time.Time
}

// await reports false if the connection ended first.
func (c *connection) await(t wakeup) bool {
	var due <-chan time.Time
	if !t.deadline.IsZero() {
		due = time.After(time.Until(t.deadline))
	}
	if t.changed != nil {
		select {
		case <-t.changed:
		case <-due:
		case <-c.ctx.Done():
			return false
		}
	}
	select {
	case <-time.After(time.Until(t.rest)):
		return true
	case <-c.ctx.Done():
		return false
	}
}

type (
	published struct {
		state taken
		jobs  []plan.Record
	}
	tracked struct {
		changes
		next wakeup
	}
	journalRead struct{ journal *views.Journal }
)

// statePace is the least time between two states, or two snapshots of the facts. A lone change is drawn at once.
const statePace = 15 * time.Millisecond

// start has the cloud judged from now on.
func (c *connection) start() tea.Cmd {
	c.Watch(statePace)
	return tea.Batch(c.watch(wakeup{}), c.track(wakeup{}))
}

// watch takes the next state that the backend publishes.
func (c *connection) watch(t wakeup) tea.Cmd {
	return c.ask(func() tea.Msg {
		if !c.await(t) {
			return nil
		}
		return published{c.take(), c.Jobs()}
	})
}

// track finds the events in the latest state, and rests long enough to take only a small share of a core.
func (c *connection) track(t wakeup) tea.Cmd {
	const pace, restPerWork, longestRest = 200 * time.Millisecond, 5, time.Second
	return c.ask(func() tea.Msg {
		if !c.await(t) {
			return nil
		}
		c.joinHistory()
		began, status := time.Now(), c.Latest()
		found := c.observe(status)
		next := wakeup{changed: status.Replaced}
		if status.State != nil {
			next.rest = time.Now().Add(min(max(pace, restPerWork*time.Since(began)), longestRest))
		}
		if c.finder.tracker.Waiting() {
			next.deadline = began.Add(time.Second)
		}
		return tracked{found, next}
	})
}

func (c *connection) readJournal() tea.Cmd {
	return c.ask(func() tea.Msg {
		records, err := c.Journal()
		journal := &views.Journal{Records: records}
		if err != nil {
			journal.Problem = err.Error()
		}
		return journalRead{journal}
	})
}
