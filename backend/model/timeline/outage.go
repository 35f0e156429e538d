package timeline

import (
	"cmp"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

const (
	// together is the most time between the first signs of one fault on two paths. Probes and chassis are slow to tell.
	together = time.Minute
	// recurring is how soon a fault that nobody made must come back to be the same outage.
	recurring = 2 * time.Minute
	// instant is the most time between a change and what follows from it in the rows.
	instant = 400 * time.Millisecond
)

// Outage is all that one cause did to traffic.
type Outage struct {
	Start, End Bound
	// Ongoing is whether it stands at the end of the history. Without it, a zero End was lost in a gap.
	Ongoing bool
	// Times counts how often it came back, the first time included.
	Times int
	// Hits lists the worst first.
	Hits []Hit
	// Cause is the change that caused it, or else what was found wrong, and Object is what that happened to.
	Cause  string
	Object cloud.Ref
	// By is who made the change; it is empty if that is not known.
	By string
	// Code is that of the finding which explains it, if there is one.
	Code check.Code

	// first is when its first event was. edited is whether its cause is someone's change.
	first  time.Time
	edited bool
	// key tells it from the others that start at the same time.
	key string
}

// Bound is an outage's start or end.
type Bound struct {
	At time.Time
	// After is set if it fell in a gap, between After and At. Earlier is for a start that may be older than At.
	After   time.Time
	Earlier bool
}

// Hit is a service that lost traffic.
type Hit struct {
	Object cloud.Ref
	// Service is empty where only a finding tells of the loss.
	Service string
	Project text.Name
	Loss    Loss
}

// Gap is a time of which the history knows nothing. Until is zero if it lasts to the end.
type Gap struct{ From, Until time.Time }

// Gaps lists those among some events.
func Gaps(events []Event) (gaps []Gap) {
	for _, e := range events {
		switch open := len(gaps) > 0 && gaps[len(gaps)-1].Until.IsZero(); {
		case e.Kind != KindCoverage:
		case e.Bad && !open:
			gaps = append(gaps, Gap{From: e.At})
		case !e.Bad && open:
			gaps[len(gaps)-1].Until = e.At
		case !e.Bad:
			gaps = append(gaps, Gap{Until: e.At})
		}
	}
	return gaps
}

// Events are those that tell of a gap which has ended.
func (g Gap) Events(why string) []Event {
	return []Event{gapEvent(g.From, true, "unknown from here: "+why), gapEvent(g.Until, false, "known again, after "+lasted(g.Until.Sub(g.From)))}
}

// Outages tells the outages among ordered events, oldest first. standing is the result of Standing at their end.
//
// An outage is a path that closed, a critical finding, or the loss of a chassis from which gateways failed over. They
// are one outage if they have the same finding, the same culprit, or the same change as their cause.
func Outages(events, standing []Event) []*Outage {
	spells, byKey := spellsOf(events, standing)
	joinByFindings(spells, byKey)
	changes := indexChanges(events)
	joinByCulprits(spells, changes)
	caused := map[*Event]*spell{}
	for _, group := range groupsOf(spells) {
		if edit := changes.causeOf(group).edit; edit != nil {
			caused[edit] = cmp.Or(caused[edit], group[0])
			group[0].join(caused[edit])
		}
	}
	gaps := Gaps(events)
	blind := len(gaps) > 0 && gaps[len(gaps)-1].Until.IsZero()
	var outages []*Outage
	latest := map[[2]string]*Outage{}
	for _, group := range groupsOf(spells) {
		o := outageFrom(group, changes.causeOf(group), blind)
		// A gateway that comes and goes is explained now by its session, now by its flapping, now by its uplink.
		same, path := [2]string{string(o.Object.ID), o.Cause}, [2]string{group[0].Trouble.Key}
		if earlier := cmp.Or(o.repeats(latest[same]), o.repeats(latest[path])); earlier != nil {
			earlier.End, earlier.Ongoing, earlier.Times = o.End, o.Ongoing, earlier.Times+o.Times
			earlier.Hits, o = worstHits(append(earlier.Hits, o.Hits...)), earlier
		} else {
			outages = append(outages, o)
		}
		latest[same] = o
		if !o.edited && group[0].Kind == KindPath && group[0].Object.Kind == cloud.KindRouter {
			latest[path] = o
		}
	}
	return outages
}

// repeats returns the earlier outage, if this one began soon after its end and is nobody's edit.
func (o *Outage) repeats(earlier *Outage) *Outage {
	if earlier == nil || o.edited || earlier.End.At.IsZero() || o.Start.At.Sub(earlier.End.At) > recurring {
		return nil
	}
	return earlier
}

// outageFrom takes whether the history ends in a gap.
func outageFrom(group []*spell, cause cause, blind bool) *Outage {
	o := &Outage{
		Start: group[0].start, Times: 1, Cause: cause.words, Object: cause.object, By: cause.by, Code: cause.code,
		first: group[0].start.At, edited: cause.edit != nil, key: group[0].Trouble.Key + string(group[0].Object.ID),
	}
	open := false
	for _, s := range group {
		if s.harmful || s.Kind == KindChassis {
			o.Times = max(o.Times, 1+s.Trouble.Repeats)
		}
		if !s.harmful {
			continue
		}
		o.Hits = append(o.Hits, Hit{s.Object, s.Trouble.Service, s.Trouble.Project, s.Trouble.Loss})
		open = open || s.end.At.IsZero()
		if s.end.At.After(o.End.At) {
			o.End = s.end
		}
	}
	if open {
		o.End, o.Ongoing = Bound{}, !blind
	}
	if cause.edit != nil && cause.edit.At.Before(o.first) {
		o.first = cause.edit.At
	}
	o.Hits = worstHits(o.Hits)
	return o
}

// worstHits lists each service once, with its worst loss.
func worstHits(hits []Hit) []Hit {
	order := []Loss{LossAll, LossSome, LossBrief}
	slices.SortFunc(hits, func(a, b Hit) int {
		return cmp.Or(slices.Index(order, a.Loss)-slices.Index(order, b.Loss), cmp.Compare(a.Object.Name, b.Object.Name),
			cmp.Compare(a.Object.ID, b.Object.ID), cmp.Compare(len(a.Service), len(b.Service)), cmp.Compare(a.Service, b.Service))
	})
	type service struct {
		object api.ID
		name   string
	}
	listed := map[service]bool{}
	return slices.DeleteFunc(hits, func(hit Hit) bool {
		s := service{hit.Object.ID, hit.Service}
		repeats := listed[s]
		listed[s] = true
		return repeats
	})
}

// ID tells it from the others, also when they are derived again.
func (o *Outage) ID() string { return o.Start.At.Format(time.RFC3339Nano) + o.key }

// Projects lists those that it hit, where they are known.
func (o *Outage) Projects() (projects []text.Name) {
	for _, hit := range o.Hits {
		if hit.Project != "" {
			projects = append(projects, hit.Project)
		}
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}

// Events picks, from ordered events, those of its objects from just before it began until just after it ended.
func (o *Outage) Events(events []Event) (own []Event) {
	objects := map[api.ID]bool{o.Object.ID: true}
	for _, hit := range o.Hits {
		objects[hit.Object.ID] = true
	}
	first, _ := slices.BinarySearchFunc(events, o.first.Add(-Settle), func(e Event, at time.Time) int { return e.At.Compare(at) })
	for _, e := range events[first:] {
		if !o.End.At.IsZero() && e.At.After(o.End.At.Add(Settle)) {
			break
		}
		if objects[e.Object.ID] || e.Kind == KindCoverage {
			own = append(own, e)
		}
	}
	return own
}
