// Package drill forecasts what a failure would take down. It takes the thing away in a view of the cloud, lets OVN's
// failover play out there, and asks the evaluator again. It is pure.
//
// Every question is asked once of the cloud as it is, noting which chassis and peers the answer depended on. It is asked
// again only for the failures of those, and at once, so that nothing of one service's paths is kept for the next.
package drill

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Outcome is what a failure does to a service. The values appear in JSON.
type Outcome string

// The outcomes.
const (
	Dark     Outcome = "dark"     // nothing gets through
	Unknown  Outcome = "unknown"  // it depends on the lost thing, and a part of its path cannot be read
	Degraded Outcome = "degraded" // a share of its requests fails, or it loses an uplink or some of its clients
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

// Unsure reports whether more may go down than is listed as such.
func (f *Forecast) Unsure() bool { return f.Unplaced > 0 || len(f.With(Unknown)) > 0 }

// Outlook is what each of some failures would do.
type Outlook struct {
	// Forecasts lists the costliest first.
	Forecasts []*Forecast
	// Services counts those that work now, and so have something to lose.
	Services int
	// Down lists the services that nothing gets through to even now. No forecast has them.
	Down []*Service
}

// drill is an outlook in the making.
type drill struct {
	Outlook
	view *view
	// taking lists, for each chassis and peer, the forecasts of the failures that take it.
	taking   map[dependency][]*Forecast
	unplaced int
}

// dependency is a chassis or a peer. The zero value is a chassis that nothing names.
type dependency struct {
	chassis text.Name
	peer    netip.Addr
}

// ErrBlind refuses a drill without the rows that say what runs where.
var ErrBlind = errors.New("a drill needs both of OVN's databases, and needs them current: give --nb and --sb")

// Ready reports why a snapshot cannot be drilled, if it cannot.
func Ready(snapshot *cloud.Snapshot) error {
	if !snapshot.Sources.NB.Current(row.PartsNorth) || !snapshot.Sources.SB.Current(row.PartsSouth) {
		return ErrBlind
	}
	return nil
}

// Run plays each failure out by itself. It follows every service's paths, which costs more than a check of the cloud.
// pause, if set, is called between services, and its error ends the drill.
func Run(snapshot *cloud.Snapshot, failures []Failure, pause func() error) (*Outlook, error) {
	if err := Ready(snapshot); err != nil {
		return nil, err
	}
	d := &drill{view: newView(snapshot), taking: map[dependency][]*Forecast{}}
	for _, failure := range failures {
		forecast := &Forecast{Failure: failure}
		d.Forecasts = append(d.Forecasts, forecast)
		for _, lost := range failure.dependencyList() {
			d.taking[lost] = append(d.taking[lost], forecast)
		}
	}
	for service := range servicesOf(snapshot, d.view.View) {
		d.view.Trim()
		if pause != nil {
			if err := pause(); err != nil {
				return nil, err
			}
		}
		d.play(service)
		service.parts = nil
	}
	for _, forecast := range d.Forecasts {
		slices.SortFunc(forecast.Effects, worstFirst)
		if len(forecast.Failure.Chassis) > 0 {
			forecast.Unplaced = d.unplaced
		}
	}
	rank(d.Forecasts)
	return new(d.Outlook), nil
}

// play tries on one service the failures that its paths depend on.
func (d *drill) play(service *Service) {
	asked, exitsDown := len(service.parts), false
	service.parts = slices.DeleteFunc(service.parts, func(s *part) bool {
		s.before, s.dependencies = d.view.record(s.ask)
		exitsDown = exitsDown || (s.whole && len(s.before) > 0 && !s.before.mayBeOpen())
		return !s.before.mayBeOpen() // what is down already cannot be lost
	})
	if len(service.parts) == 0 || exitsDown {
		if asked > 0 {
			d.Down = append(d.Down, service)
		}
		return
	}
	var hitting []*Forecast
	unplaced := 0
	for _, s := range service.parts {
		for _, on := range s.dependencyList() {
			if on == (dependency{}) {
				unplaced = 1
			}
			for _, forecast := range d.taking[on] {
				hitting = including(hitting, forecast)
			}
		}
	}
	d.Services, d.unplaced = d.Services+1, d.unplaced+unplaced
	for _, forecast := range hitting {
		d.view.failure = forecast.Failure
		if effect := d.view.try(service); effect.Outcome != "" {
			forecast.Effects = append(forecast.Effects, effect)
		}
	}
	d.view.failure = Failure{}
}

func worstFirst(a, b Effect) int {
	if a.Outcome != b.Outcome {
		return cmp.Compare(slices.Index(Outcomes, a.Outcome), slices.Index(Outcomes, b.Outcome))
	}
	return cmp.Or(
		cmp.Compare(a.ProjectName, b.ProjectName), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name),
		a.Address.Compare(b.Address), cmp.Compare(a.ID, b.ID),
	)
}

func rank(forecasts []*Forecast) {
	costs := map[*Forecast][]int{}
	for _, forecast := range forecasts {
		for _, outcome := range Outcomes {
			costs[forecast] = append(costs[forecast], len(forecast.With(outcome)))
		}
	}
	slices.SortStableFunc(forecasts, func(a, b *Forecast) int { return slices.Compare(costs[b], costs[a]) })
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
