package timeline

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// losses follows the paths that are closed.
type losses struct {
	present map[api.ID]map[wayID]*loss
	// pending holds those whose closing or opening has yet to last.
	pending map[*loss]bool
	// explained is relink's last result. In a storm that is large, so the next uses the same memory.
	explained map[string]*loss
}

// loss is one closed path, from its closing to its opening.
type loss struct {
	closure
	id      wayID
	key     string
	owner   cloud.Ref
	project text.Name
	extent  Loss
	// link is the key of the finding that explains it.
	link         string
	start        Start
	began, ended sighting
	// found is whether it was closed already when watching began, and told whether its closing needs no more telling.
	found, told bool
	// gone is whether it has ended because the path was deleted. removed is whether that is itself the loss.
	gone, removed bool
}

// pathsOf is one object's paths at two moments.
type pathsOf struct {
	owner   cloud.Ref
	project text.Name
	was, is iter.Seq[way]
}

func changedPaths(before, after *check.State) iter.Seq[pathsOf] {
	return func(yield func(pathsOf) bool) {
		for was, is := range cloud.Changed(before.Balancers, after.Balancers) {
			b := cmp.Or(is, was)
			if !yield(pathsOf{b.Ref(), b.ProjectName, balancerWays(was, &before.Sources), balancerWays(is, &after.Sources)}) {
				return
			}
		}
		for was, is := range cloud.Changed(before.Routers, after.Routers) {
			r := cmp.Or(is, was)
			if !yield(pathsOf{r.Ref(), r.ProjectName, routerWays(was, &before.Sources), routerWays(is, &after.Sources)}) {
				return
			}
		}
	}
}

// observe takes nil for the state before the first. changedGroups lists the security groups that have just closed something.
func (l *losses) observe(before, after *check.State, seen sighting, changedGroups []api.ID) {
	if l.present == nil {
		l.present, l.pending, l.explained = map[api.ID]map[wayID]*loss{}, map[*loss]bool{}, map[string]*loss{}
	}
	// What the API's first answer closes was closed before.
	watched := before != nil && (before.Sources.API.State != row.Connecting || after.Sources.API.State == row.Connecting)
	before = cmp.Or(before, &check.State{Snapshot: after.Snapshot})
	// Without OpenStack's records, only the author tells a service that was destroyed from one that is no longer wanted.
	destroys := after.Sources.API.State == row.Absent && seen.who != "" && !strings.HasPrefix(seen.who, "ovnsight")
	for paths := range changedPaths(before, after) {
		for _, lost := range l.follow(paths, seen, watched, destroys) {
			if lost.culprit.Why == whyRules && len(changedGroups) > 0 && !slices.Contains(changedGroups, lost.culprit.ID) {
				lost.culprit.ID = changedGroups[0]
			}
		}
	}
}

// follow returns the losses that have begun.
func (l *losses) follow(paths pathsOf, seen sighting, watched, destroys bool) (begun []*loss) {
	known := l.present[paths.owner.ID]
	var earlier, now map[wayID]wayState
	if len(known) > 0 || destroys {
		now = statesOf(paths.is)
	}
	begin := func(id wayID) *loss {
		if known == nil {
			known = map[wayID]*loss{}
			l.present[paths.owner.ID] = known
		}
		lost := &loss{id: id, key: id.key(paths.owner.ID), began: seen, start: Start{seen.at, watched && seen.after.IsZero()}, found: !watched, told: !watched, extent: LossSome}
		known[id], begun = lost, append(begun, lost)
		if watched {
			l.pending[lost] = true
		}
		return lost
	}
	for w := range paths.is {
		if !w.state.closed() {
			continue
		}
		lost := known[w.id]
		if lost == nil {
			if earlier == nil {
				earlier = statesOf(paths.was)
			}
			if watched && !carried(earlier[w.id], w) {
				continue
			}
			lost = begin(w.id)
		}
		if lost.name == "" || !lost.told && lost.culprit.Why != whyRules {
			lost.closure = w.describe()
		}
		if !w.serving {
			lost.extent = LossAll
		}
		if lost.told {
			delete(l.pending, lost)
		}
		lost.owner, lost.project, lost.ended, lost.removed = paths.owner, paths.project, sighting{}, false
	}
	if destroys {
		for w := range paths.was {
			if w.state == wayOpen && now[w.id] == wayAbsent && known[w.id] == nil && w.id.part == "" {
				lost, name := begin(w.id), "address "+w.id.address.Addr().String()
				lost.closure = closure{name: name, service: name, reason: "its row was deleted", culprit: Culprit{Why: whyItself, ID: paths.owner.ID}}
				lost.owner, lost.project, lost.extent, lost.removed = paths.owner, paths.project, LossAll, true
			}
		}
	}
	for id, lost := range known {
		if state := now[id]; now != nil && !state.closed() && state != wayUnsure && state != wayChanging && (state != wayAbsent || !lost.removed) && lost.ended.at.IsZero() {
			lost.ended, lost.gone, l.pending[lost] = seen, state == wayAbsent, true
			if !lost.told && !lost.sudden {
				l.forget(lost)
			}
		}
	}
	return begun
}

func statesOf(ways iter.Seq[way]) map[wayID]wayState {
	states := map[wayID]wayState{}
	for w := range ways {
		states[w.id] = w.state
	}
	return states
}

// carried reports whether a path that is now closed has cost any traffic. One that is still being set up has not.
func carried(was wayState, is way) bool {
	return was == wayOpen || was == wayUnsure || is.serving && (was == wayStarting || was == wayChanging || is.state == wayDropping)
}

func (l *losses) forget(lost *loss) {
	delete(l.pending, lost)
	delete(l.present[lost.owner.ID], lost.id)
	if len(l.present[lost.owner.ID]) == 0 {
		delete(l.present, lost.owner.ID)
	}
}

// settle tells what has lasted until now, or with the zero time, all. A path that opens only briefly stays one loss.
func (l *losses) settle(events []Event, now time.Time, explainer *explainer) []Event {
	lasts := func(seen sighting, least time.Duration) bool { return now.IsZero() || now.Sub(seen.at) >= least }
	for lost := range l.pending {
		over := !lost.ended.at.IsZero()
		if !lost.told {
			if !over && !lasts(lost.began, Settle) {
				continue
			}
			finding, held := explainer.of(lost)
			if held && !lost.sudden && !lasts(lost.began, longestSettle) {
				continue
			}
			if finding != nil {
				lost.link = finding.Key()
			}
			lost.told, events = true, append(events, lost.began.date(lost.closing()))
		}
		switch {
		case !over:
			delete(l.pending, lost)
		case lasts(lost.ended, Settle):
			l.forget(lost)
			events = append(events, lost.ended.date(lost.opening()))
		}
	}
	return events
}

// relink gives each closed path the finding that now explains it, and returns one path for each of those findings.
// A finding about a chassis or a network replaces one about the path alone, and never the reverse.
func (l *losses) relink(explainer *explainer) map[string]*loss {
	explained := l.explained
	clear(explained)
	for _, known := range l.present {
		for _, lost := range known {
			finding, _ := explainer.of(lost)
			if finding == nil {
				continue
			}
			key := finding.Key()
			if lost.link == "" || finding.Object.Owner != lost.owner.ID {
				lost.link = key
			}
			if other := explained[key]; other == nil || cmp.Or(lost.start.At.Compare(other.start.At), cmp.Compare(lost.key, other.key)) > 0 {
				explained[key] = lost
			}
		}
	}
	return explained
}

func (id wayID) key(owner api.ID) string {
	key := fmt.Sprint("path ", owner, " ", id.part)
	if id.address.IsValid() {
		key += " " + id.address.String()
	}
	return key
}

func (l *loss) closing() Event {
	words := l.name + " is closed: " + l.reason
	return Event{
		Event:   cloud.Event{Kind: KindPath, Object: l.owner, Text: text.Clean(words), Bad: true},
		Trouble: Trouble{Key: l.key, Link: l.link, Loss: l.extent, Service: l.service, Reason: text.Clean(words), Project: l.project, Culprit: l.culprit},
	}
}

func (l *loss) opening() Event {
	e, words := l.closing(), " is open again"
	switch {
	case l.gone:
		words = ", which was closed, has been removed or disabled"
	case l.found && l.link == "":
		words = " is open"
	}
	if l.start.Exact && l.ended.after.IsZero() && !l.gone {
		words += ", after " + lasted(l.ended.at.Sub(l.start.At))
	}
	e.Text, e.Bad = text.Clean(l.name+words), false
	e.Trouble.Over, e.Trouble.Gone, e.Trouble.Since = true, l.gone, l.start
	if l.found && l.link == "" {
		e.Trouble.Loss = "" // nothing shows that it ever was open, or was meant to be
	}
	return e
}
