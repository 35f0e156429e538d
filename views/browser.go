package views

import (
	"slices"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// Browser is the screens, and the trail that leads back from the one that shows.
type Browser struct {
	state *State
	tabs  [Tabs]screen
	trail []screen
	// survey is the search for weaknesses, which several screens show.
	survey       chores
	surveyWanted atomic.Bool
	// filter is set while one is being typed.
	filter *widget.Input
	// tab and firstRow are the tab, and the line of the first row, in the last frame.
	tab      Tab
	firstRow int
	// shown is whether each tab has ever shown, and refreshed when it last took in the state.
	shown     [Tabs]bool
	refreshed [Tabs]time.Time
}

// NewBrowser opens on the overview.
func NewBrowser(state *State) *Browser {
	b := &Browser{state: state, tabs: [Tabs]screen{
		newOverview(state), newBalancers(state), newRouters(state), newSessions(state), newChassisList(state),
		newFindings(state), newOutages(state), newJournal(state),
	}}
	b.ShowTab(OverviewTab)
	return b
}

func (b *Browser) current() screen {
	top := b.trail[len(b.trail)-1]
	top.refresh()
	return top
}

// RefreshHidden lets one list that is out of sight take in the state, if it has not for a while.
// Otherwise its rows would keep alive the objects of an earlier cloud, and in time a whole one.
func (b *Browser) RefreshHidden(now time.Time) {
	const period = 10 * time.Second
	for tab, hidden := range b.tabs[:EventsTab] { // outages and records hold no objects
		if hidden == b.trail[len(b.trail)-1] {
			b.refreshed[tab] = now
		} else if b.shown[tab] && now.Sub(b.refreshed[tab]) > period {
			b.refreshed[tab] = now
			hidden.refresh()
			return
		}
	}
}

// Tab is the tab that the screen belongs to.
func (b *Browser) Tab() Tab { return b.tab }

// ShowTab goes to a tab's list, and forgets the trail.
func (b *Browser) ShowTab(tab Tab) {
	b.trail, b.tab, b.filter = []screen{b.tabs[tab]}, tab, nil
	b.shown[tab] = true
	b.current().rows().Rewind()
}

// Open goes on to a tab's list, with its worst row selected.
func (b *Browser) Open(tab Tab) {
	b.trail, b.tab, b.filter = append(b.trail, b.tabs[tab]), tab, nil
	b.shown[tab] = true
	list := b.current().rows()
	for list.Relax() {
	}
	list.Move(widget.ToTop)
}

// Rewind puts a selection that nobody chose back on the first row. Until all has loaded, that is the worst so far.
func (b *Browser) Rewind() { b.current().rows().Rewind() }

// Unmark clears the marks, once they have been acted on.
func (b *Browser) Unmark() { b.current().rows().Unmark() }

// Unprepared reports whether Prepare has work to do.
func (b *Browser) Unprepared() bool { return b.trail[len(b.trail)-1].rows().Unprepared() }

// Prepare does a little of the work that a filter will need. It changes nothing on the screen.
func (b *Browser) Prepare() { b.trail[len(b.trail)-1].rows().Prepare() }

// Typing reports whether keys go to a filter.
func (b *Browser) Typing() bool { return b.filter != nil }

// Focus is the load balancer or router that is open; it is the zero Ref on other screens.
func (b *Browser) Focus() cloud.Ref {
	switch open := b.trail[len(b.trail)-1].(type) {
	case *balancerScreen:
		return cloud.Ref{Kind: cloud.KindBalancer, ID: open.id, Owner: open.id}
	case *routerScreen:
		return cloud.Ref{Kind: cloud.KindRouter, ID: open.id, Owner: open.id}
	case *chassisScreen:
		return cloud.HostsRef(open.name)
	case *traceScreen:
		return open.hosts
	}
	return cloud.Ref{}
}

// hasScreen reports whether Visit leads anywhere.
func (s *State) hasScreen(object cloud.Ref) bool {
	return object.Kind == cloud.KindChassis || object.Kind == cloud.KindPort || object.Kind == cloud.KindNetwork ||
		object.Kind == cloud.KindFloatingIP || s.Cloud.Balancer(object.Owner) != nil || s.Cloud.Router(object.Owner) != nil
}

// Visit opens the screen that shows an object, with the object selected.
func (b *Browser) Visit(object cloud.Ref) Intent {
	snapshot := b.state.Cloud
	if object.Kind == cloud.KindFloatingIP && object.Owner == "" {
		if at := slices.IndexFunc(snapshot.Routers, func(r *check.Router) bool { return r.FloatingIP(object.ID) != nil }); at >= 0 {
			object.Owner = snapshot.Routers[at].ID
		}
	}
	var next screen
	switch {
	case object.Kind == cloud.KindPort && snapshot.Port(object.ID) != nil, object.Kind == cloud.KindNetwork && snapshot.Network(object.ID) != nil:
		next = newSheetScreen(b.state, b.tab, object)
	case object.Kind == cloud.KindChassis && snapshot.HostNamed(object.Name) != nil:
		next = newChassisScreen(b.state, object.Name)
	case snapshot.Balancer(object.Owner) != nil:
		next = newBalancerScreen(b.state, object)
	case snapshot.Router(object.Owner) != nil:
		next = newRouterScreen(b.state, object)
	case !b.state.hasScreen(object) && object.Owner == "":
		return Notify{widget.Inf(themes.Warning, "%s has no screen of its own; v shows all that is known.", object.Name)}
	default:
		return Notify{widget.Inf(themes.Warning, "%s no longer exists.", object.Name)}
	}
	b.trail, b.filter = append(b.trail, next), nil
	if open, ok := next.(*balancerScreen); ok && object.Kind == cloud.KindMember {
		if selected, _ := open.Selected(); selected.member == nil || selected.member.ID != object.ID {
			return Notify{widget.Inf(themes.Warning, "Member %s is not in this list, so another row is selected.", object.Name)}
		}
	}
	return nil
}

// Descend goes on to a screen.
func (b *Browser) Descend(intent Descend) { b.trail, b.filter = append(b.trail, intent.to), nil }

// Replace swaps the screen that shows.
func (b *Browser) Replace(intent Replace) { b.trail[len(b.trail)-1] = intent.with }

// Point moves the cursor to the first of some objects that the screen lists.
func (b *Browser) Point(objects []cloud.Ref) {
	if list, ok := b.current().(interface{ point(cloud.Ref) bool }); ok {
		_ = slices.ContainsFunc(objects, list.point)
	}
}

// Actions lists what the keys do on this screen, the most useful first.
func (b *Browser) Actions() []Action {
	current := b.current()
	list := current.rows()
	return slices.Concat(current.actions(), []Action{
		{Key: keyFilter, Run: func() Intent {
			b.filter = widget.NewInput(list.Filter())
			return nil
		}},
		{Key: keyView, Run: func() Intent {
			page := current.page()
			text := NewText(page.title.String(), slices.Concat(page.intro, page.detail))
			if page.picture != nil {
				text.picture = page.picture()
			}
			return Show{text}
		}},
	}, list.arrangeActions())
}

// Press handles a key, and reports whether it meant anything here.
func (b *Browser) Press(press tea.KeyPressMsg) (Intent, bool) {
	list, pressed := b.current().rows(), press.String()
	motion, moves := motionOf(press, b.Typing())
	switch {
	case moves:
		list.Move(motion)
	case b.Typing():
		b.typeFilter(press, list)
	case keyBack.Matches(pressed) && list.Relax():
	case keyBack.Matches(pressed) || keyLeave.Matches(pressed):
		b.trail = b.trail[:max(1, len(b.trail)-1)]
	default:
		return Perform(b.Actions(), pressed)
	}
	return nil, true
}

func (b *Browser) typeFilter(press tea.KeyPressMsg, list rows) {
	switch pressed := press.String(); {
	case keyAccept.Matches(pressed):
		b.filter = nil
	case keyCancel.Matches(pressed):
		b.filter = nil
		list.SetFilter("")
	case b.filter.Press(press):
		list.SetFilter(b.filter.Value())
	}
}

// Click selects the row on a line of the last frame. A click on the selected row opens it.
func (b *Browser) Click(line int) Intent {
	if !b.current().rows().Click(line - b.firstRow) {
		return nil
	}
	intent, _ := Perform(b.Actions(), keyOpen.Presses[0])
	return intent
}
