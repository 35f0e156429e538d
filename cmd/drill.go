package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/drill"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

var errCannotTell = errors.New("cannot tell whether anything would go down: some paths cannot be followed")

func newDrillCommand(a *app) *cobra.Command {
	c := &cobra.Command{
		Use: "drill", Short: "Forecast what a failure would take down",
		Long: "Takes a chassis, a zone or an upstream router away in the model, and lets OVN's failover play out. It writes nothing.\n" +
			"Alone, it tries every single failure, and ranks them.\n\n" +
			"Exits 2 if something would go down, 0 if not, and 1 if it cannot tell.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("ovnsight drill has no %q; it has: chassis, zone, peer", args[0])
			}
			return nil
		},
	}
	format := addOutputFlag(c)
	c.RunE = func(c *cobra.Command, _ []string) error { return a.drillAll(c.Context(), *format) }
	c.AddCommand(
		a.drillCommand(drill.OfChassis, "NAME", "Take a gateway chassis or a compute host away, with all that runs on it"),
		a.drillCommand(drill.OfZone, "NAME", "Take away every chassis in an availability zone"),
		a.drillCommand(drill.OfPeer, "ADDRESS", "Take an upstream router away"),
	)
	return c
}

func (a *app) drillCommand(kind drill.FailureKind, hint, summary string) *cobra.Command {
	c := &cobra.Command{Use: string(kind) + " " + hint, Short: summary}
	c.Args = func(c *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one %s; ovnsight drill lists them", c.CommandPath(), hint)
		}
		return nil
	}
	format := addOutputFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		// Ports' names cost as much as the rest, and without the API only they tell of projects.
		state, err := a.openDrill(c.Context(), row.PartNames)
		if err != nil {
			return err
		}
		failure, err := drill.Find(state.Snapshot, kind, args[0])
		if err != nil {
			return err
		}
		outlook, err := a.drill(state, failure)
		if err != nil {
			return err
		}
		forecast := outlook.Forecasts[0]
		if *format == formatJSON {
			err = a.printJSON(forecastOf(forecast))
		} else {
			err = a.printForecast(forecast)
		}
		return a.drillVerdict(err, forecast)
	}
	return c
}

func (a *app) openDrill(ctx context.Context, more row.Part) (*check.State, error) {
	scope := backend.Everything
	scope.Networks, scope.Probe = false, true
	scope.Parts |= more
	state, err := a.look(ctx, scope, (*cloud.Snapshot).AllChassis)
	if err != nil {
		return nil, err
	}
	return state, drill.Ready(state.Snapshot)
}

func (a *app) drill(state *check.State, failures ...drill.Failure) (*drill.Outlook, error) {
	outlook, err := drill.Run(state.Snapshot, failures, nil)
	if err == nil {
		a.remarkOnDatabases(state.Snapshot)
	}
	if err == nil && len(outlook.Down) > 0 {
		a.remark("already down, and so left out: %s; ovnsight check says why", text.List(outlook.Down))
	}
	return outlook, err
}

func (a *app) drillVerdict(err error, forecasts ...*drill.Forecast) error {
	unplaced := 0
	for _, forecast := range forecasts {
		unplaced = max(unplaced, forecast.Unplaced)
	}
	if unplaced > 0 {
		a.remark("no binding tells the chassis of a port on the path of %s, which may be hit too", text.Count(unplaced, "service"))
	}
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(forecasts, func(f *drill.Forecast) bool { return len(f.With(drill.Dark)) > 0 }):
		return errFindings
	case slices.ContainsFunc(forecasts, (*drill.Forecast).Unsure):
		return errCannotTell
	}
	return nil
}

func (a *app) printForecast(forecast *drill.Forecast) error {
	heading := fmt.Sprintf("If %s fails, %s.\n", forecast.Failure, forecast.Summary())
	if forecast.Failure.Kind == drill.OfZone {
		heading += fmt.Sprintf("The zone holds chassis %s.\n", text.List(forecast.Failure.Chassis))
	}
	return printSections(a.out, heading, tableOf(forecast.Effects, func(e drill.Effect) []any {
		return []any{e.Outcome, e.Kind, e.Name, e.ProjectName, e.Why}
	}, "OUTCOME", "KIND", "NAME", "PROJECT", "WHY"))
}

func (a *app) drillAll(ctx context.Context, format outputFormat) error {
	state, err := a.openDrill(ctx, 0)
	if err != nil {
		return err
	}
	outlook, err := a.drill(state, drill.Failures(state.Snapshot)...)
	if err != nil {
		return err
	}
	ranked := outlook.Forecasts
	if len(ranked) == 0 {
		return errors.New("there is nothing to take away: no chassis is registered, and no gateway has a next hop")
	}
	if format == formatJSON {
		return a.drillVerdict(a.printJSON(map[string][]forecastJSON{"failures": mapped(ranked, forecastOf)}), ranked...)
	}
	felt := slices.DeleteFunc(slices.Clone(ranked), func(f *drill.Forecast) bool { return len(f.Effects) == 0 })
	err = printSections(a.out, tableOf(felt, func(f *drill.Forecast) []any {
		cells := []any{f.Failure.Kind, f.Failure.Name}
		for _, outcome := range drill.Outcomes {
			cells = append(cells, len(f.With(outcome)))
		}
		return append(cells, drill.Tally(f.With(drill.Dark)))
	}, slices.Concat([]any{"FAILURE", "NAME"}, mapped(drill.Outcomes, func(o drill.Outcome) any { return strings.ToUpper(string(o)) }), []any{"GOES DARK"})...))
	a.remark("tried %s on %s; %d touch nothing", text.Count(len(ranked), "failure"), text.Count(outlook.Services, "service"), len(ranked)-len(felt))
	return a.drillVerdict(err, ranked...)
}

type forecastJSON struct {
	Kind     drill.FailureKind `json:"kind"`
	Name     text.Name         `json:"name"`
	Chassis  []text.Name       `json:"chassis"`
	Summary  string            `json:"summary"`
	Dark     []effectJSON      `json:"dark"`
	Unknown  []effectJSON      `json:"unknown"`
	Degraded []effectJSON      `json:"degraded"`
	Moves    []effectJSON      `json:"moves"`
	Unplaced int               `json:"unplaced"`
}

type effectJSON struct {
	Kind        service.Kind `json:"kind"`
	ID          api.ID       `json:"id"`
	Name        text.Name    `json:"name"`
	Owner       api.ID       `json:"owner"`
	Address     string       `json:"address"`
	Port        uint16       `json:"port"`
	Project     api.ID       `json:"project_id"`
	ProjectName text.Name    `json:"project_name"`
	Reason      string       `json:"reason"`
}

func forecastOf(f *drill.Forecast) forecastJSON {
	with := func(outcome drill.Outcome) []effectJSON { return mapped(f.With(outcome), effectOf) }
	return forecastJSON{
		Kind: f.Failure.Kind, Name: f.Failure.Name, Chassis: neverNil(f.Failure.Chassis), Summary: f.Summary(), Unplaced: f.Unplaced,
		Dark: with(drill.Dark), Unknown: with(drill.Unknown), Degraded: with(drill.Degraded), Moves: with(drill.Moves),
	}
}

func effectOf(e drill.Effect) effectJSON {
	shape := effectJSON{
		Kind: e.Kind, ID: e.ID, Name: e.Name, Owner: e.Owner, Port: e.Address.Port(), Project: e.Project, ProjectName: e.ProjectName, Reason: e.Why,
	}
	if e.Address.IsValid() {
		shape.Address = e.Address.Addr().String()
	}
	return shape
}
