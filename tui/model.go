package tui

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/views"
	"ovnsight/views/widget"
)

// model is the root of the console. It only routes.
type model struct {
	ctx     context.Context
	options Options
	look    *appearance
	cloud   *connection
	// inUse is cloud, for Run to close even if the update loop is stuck on a dead terminal.
	inUse atomic.Pointer[connection]

	state   *views.State
	browser *views.Browser
	dialogs []views.Dialog
	notice  widget.Line
	past    pastState
	// frozen is when the display was frozen; it is zero while it runs.
	frozen time.Time
	mouse  bool
	// touched is whether a key has been pressed, after which no dialog opens unasked.
	touched  bool
	keyboard keyboard

	// preparing is whether an idle message is on its way.
	preparing bool
	// naming is whether the ports' names have been asked for.
	naming bool

	width, height int
	frame         frame
	// alarm is when the next tick is due; it is zero if none is.
	alarm time.Time
}

// tick redraws a frame that has gone out of date.
type tick time.Time

// idle comes after the messages that are waiting, so that long work can be done in slices between keys.
type idle struct{}

func (m *model) prepareIfDue() tea.Cmd {
	if m.preparing || !m.browser.Unprepared() {
		return nil
	}
	m.preparing = true
	return func() tea.Msg { return idle{} }
}

func newModel(ctx context.Context, options Options, look *appearance, opened Backend) *model {
	m := &model{ctx: ctx, options: options, look: look, mouse: options.Settings.Mouse}
	m.adopt(opened, options.Settings)
	return m
}

// adopt starts afresh on a cloud.
func (m *model) adopt(opened Backend, settings config.Settings) {
	c := newConnection(m.ctx, opened, settings)
	m.cloud = c
	m.inUse.Store(c)
	m.state = &views.State{Cloud: c.latest.State, Timeline: &views.Timeline{}}
	m.state.Unavailable = func(edit plan.Name) string { return cmp.Or(m.inThePast(), c.Unavailable(c.latest.Snapshot, edit)) }
	c.offerHosts(m.state)
	m.naming, m.past = false, pastState{}
	m.browser, m.dialogs, m.frozen, m.touched = views.NewBrowser(m.state), nil, time.Time{}, false
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd {
	cmds := []tea.Cmd{m.cloud.start()}
	if at := m.options.At; !at.IsZero() {
		m.options.At, cmds = time.Time{}, append(cmds, m.open([]time.Time{at}, nil))
	}
	return tea.Batch(cmds...)
}

// Update implements tea.Model. It also draws, because only the drawing knows when the next tick is needed.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if _, ok := msg.(idle); ok {
		m.preparing = false
		m.browser.Prepare()
		return m, m.prepareIfDue()
	}
	cmd := m.route(msg)
	m.draw()
	return m, tea.Batch(cmd, m.cloud.follow(m.focus()), m.followFacts(), m.startChore(), m.fetchNames(), m.prepareIfDue(), m.setAlarm())
}

func (m *model) route(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		return m.receive(msg)
	case tea.PasteMsg:
		return m.paste(msg.Content)
	case quiet:
		return m.quiet()
	case tea.MouseWheelMsg:
		return m.wheel(msg)
	case tea.MouseClickMsg:
		return m.click(msg)
	case tick:
		if m.alarm.Equal(time.Time(msg)) {
			m.alarm = time.Time{}
		}
	case switched:
		return m.switched(msg)
	case cloudMsg:
		if msg.from == m.cloud {
			return m.handle(msg.Msg)
		}
	}
	return nil
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case published:
		return m.published(msg)
	case facts:
		m.cloud.facts = msg
		m.show()
	case tracked:
		return m.tracked(msg)
	case journalRead:
		m.journalRead(msg)
	case planned:
		return m.planned(msg)
	case probed:
		m.probed(msg)
	case choreDone:
		msg.finish()
		return msg.next
	case namesLoaded:
		return m.namesLoaded(msg)
	case historyRead:
		return m.historyRead(msg)
	case momentOpened:
		return m.momentOpened(msg)
	case silenced:
		m.notice = warning("%v", msg.err)
	case indexed:
		return m.indexed(msg)
	}
	return nil
}

// carryOut does what a view has asked for.
func (m *model) carryOut(intent views.Intent) tea.Cmd {
	switch intent := intent.(type) {
	case views.Show:
		m.dialogs = append(m.dialogs, intent.Dialog)
	case views.Close:
		m.closeDialog()
		return m.carryOut(intent.Then)
	case views.Visit:
		return m.carryOut(m.browser.Visit(intent.Object))
	case views.Open:
		m.browser.Open(intent.Tab)
	case views.Descend:
		m.browser.Descend(intent)
	case views.Replace:
		m.browser.Replace(intent)
	case views.Notify:
		m.notice = intent.Line
	case views.Copy:
		m.notice = widget.Concat(widget.Muted("Copied: "), widget.Plain(intent.Value))
		return tea.SetClipboard(intent.Value)
	case views.Prepare, views.Undo, views.Resume:
		if reason := m.inThePast(); reason != "" {
			m.notice = warning("No edit is possible: %s.", reason)
			return nil
		}
		return m.prepare(intent)
	case views.Probe:
		return m.probe()
	case views.Travel:
		return m.travel(intent)
	case views.Silence:
		return m.silence(intent)
	case views.Apply:
		m.apply(intent)
	case views.SwitchTheme:
		_ = m.look.use(intent.Theme, m.look.badge) // the badge is known to be valid
	case views.SwitchContext:
		return m.switchContext(intent.Name)
	}
	return nil
}

// dialog returns the dialog on top, or nil.
func (m *model) dialog() views.Dialog {
	if len(m.dialogs) == 0 {
		return nil
	}
	return m.dialogs[len(m.dialogs)-1]
}

func (m *model) closeDialog() { m.dialogs = m.dialogs[:len(m.dialogs)-1] }

// setAlarm ticks on whole seconds, so that all the ages on a screen move in one frame.
func (m *model) setAlarm() tea.Cmd {
	if m.frame.expires.IsZero() {
		return nil
	}
	due := m.frame.expires.Add(time.Second - 1).Truncate(time.Second)
	if !m.alarm.IsZero() && !due.Before(m.alarm) {
		return nil
	}
	m.alarm = due
	return tea.Tick(time.Until(due), func(time.Time) tea.Msg { return tick(due) })
}

// View implements tea.Model.
func (m *model) View() tea.View {
	view := tea.NewView(m.frame.painted)
	view.AltScreen = true
	if m.mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	return view
}

// focus is what the API is to be read for first.
func (m *model) focus() cloud.Ref {
	if form, open := m.dialog().(*views.Form); open {
		return cmp.Or(form.Focus(), m.browser.Focus())
	}
	return m.browser.Focus()
}
