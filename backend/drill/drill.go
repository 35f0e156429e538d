// Package drill forecasts what a failure would take down. It takes the thing away in a view of the cloud, lets OVN's
// failover play out there, and asks the evaluator again. It is pure.
//
// Every question is asked once of the cloud as it is, noting which chassis and peers the answer leaned on. A failure
// then costs only the questions that leaned on it.
package drill

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
	"ovnsight/ovn/row"
)

// Outcome is what a failure does to a service. The values appear in JSON.
type Outcome string

// The outcomes.
const (
	Dark     Outcome = "dark"     // nothing gets through
	Unknown  Outcome = "unknown"  // it depends on the lost thing, and a part of its path cannot be read
	Degraded Outcome = "degraded" // it loses a member, an uplink or some of its clients
	Moves    Outcome = "moves"    // it fails over, with a short interruption
)

// Outcomes lists them, worst first.
var Outcomes = []Outcome{Dark, Unknown, Degraded, Moves}

// Effect is what becomes of one service.
type Effect struct {
	*Service
	Outcome Outcome
	Why     string
}

// Forecast is all that one failure does.
type Forecast struct {
	Failure Failure
	// Effects lists the worst first.
	Effects []Effect
	// Unplaced counts the services that use a port of which nothing tells the chassis, so that they may be hit too.
	Unplaced int
}

// With lists the effects that have an outcome.
func (f *Forecast) With(outcome Outcome) []Effect {
	first := slices.IndexFunc(f.Effects, func(e Effect) bool { return e.Outcome == outcome })
	if first < 0 {
		return nil
	}
	end := first
	for end < len(f.Effects) && f.Effects[end].Outcome == outcome {
		end++
	}
	return f.Effects[first:end]
}

// Unsure reports whether more may go dark than is listed as such.
func (f *Forecast) Unsure() bool { return f.Unplaced > 0 || len(f.With(Unknown)) > 0 }

// Drill tries failures on one snapshot. It is for one goroutine.
type Drill struct {
	cloud *cloud.Snapshot
	view  *view
	// services counts those that work now, and down those that do not.
	services, down int
	// leaning lists, for each chassis and peer, the services whose paths it is on.
	leaning  map[support][]*Service
	unplaced int
}

// support is a chassis or a peer. The zero value is a chassis that nothing names.
type support struct {
	chassis text.Name
	peer    netip.Addr
}

// ErrBlind refuses a drill without the rows that say what runs where.
var ErrBlind = errors.New("a drill needs both of OVN's databases, and needs them current: give --nb and --sb")

// New follows every service's paths, which costs about what a check of the cloud does.
func New(snapshot *cloud.Snapshot) (*Drill, error) {
	if !snapshot.Sources.NB.Current(row.PartsNorth) || !snapshot.Sources.SB.Current(row.PartsSouth) {
		return nil, ErrBlind
	}
	d := &Drill{cloud: snapshot, view: newView(snapshot), leaning: map[support][]*Service{}}
	for service := range servicesOf(snapshot) {
		d.add(service)
	}
	return d, nil
}

func (d *Drill) add(service *Service) {
	var supports []support
	asked := len(service.strands)
	exitsDown := false
	service.strands = slices.DeleteFunc(service.strands, func(s *strand) bool {
		s.before, s.leaning = d.view.record(s.ask)
		exitsDown = exitsDown || (s.whole && len(s.before) > 0 && !s.before.mayBeOpen())
		return !s.before.mayBeOpen() // what is down already cannot be lost
	})
	if len(service.strands) == 0 || exitsDown {
		d.down += min(asked, 1)
		return
	}
	for _, s := range service.strands {
		for _, on := range s.supports() {
			if !slices.Contains(supports, on) {
				supports, d.leaning[on] = append(supports, on), append(d.leaning[on], service)
			}
		}
	}
	if slices.Contains(supports, support{}) {
		d.unplaced++
	}
	d.services++
}

// Services counts those that work now, and so have something to lose.
func (d *Drill) Services() int { return d.services }

// Down counts the services that nothing gets through to even now. No forecast lists them.
func (d *Drill) Down() int { return d.down }

// Forecast plays one failure out.
func (d *Drill) Forecast(failure Failure) *Forecast {
	forecast, tried := &Forecast{Failure: failure}, map[*Service]bool{}
	if len(failure.Chassis) > 0 {
		forecast.Unplaced = d.unplaced
	}
	d.view.failure = failure
	for _, lost := range failure.supports() {
		for _, service := range d.leaning[lost] {
			if tried[service] {
				continue
			}
			tried[service] = true
			if effect := d.try(service); effect.Outcome != "" {
				forecast.Effects = append(forecast.Effects, effect)
			}
		}
	}
	d.view.failure = Failure{}
	slices.SortFunc(forecast.Effects, func(a, b Effect) int {
		return cmp.Or(
			cmp.Compare(slices.Index(Outcomes, a.Outcome), slices.Index(Outcomes, b.Outcome)), cmp.Compare(a.ProjectName, b.ProjectName),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), a.Address.Compare(b.Address), cmp.Compare(a.ID, b.ID),
		)
	})
	return forecast
}

// Rank tries every single failure, and lists the costliest first.
func (d *Drill) Rank() []*Forecast {
	type ranked struct {
		*Forecast
		cost []int
	}
	var all []ranked
	for _, failure := range Failures(d.cloud) {
		r := ranked{Forecast: d.Forecast(failure)}
		for _, outcome := range Outcomes {
			r.cost = append(r.cost, len(r.With(outcome)))
		}
		all = append(all, r)
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return slices.Compare(b.cost, a.cost) })
	forecasts := make([]*Forecast, len(all))
	for i, r := range all {
		forecasts[i] = r.Forecast
	}
	return forecasts
}

// Projects lists the projects that own some of the effects, as far as they are known.
func Projects(effects []Effect) []api.ID {
	var projects []api.ID
	for _, effect := range effects {
		if effect.Project != "" {
			projects = append(projects, effect.Project)
		}
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}
