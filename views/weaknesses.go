package views

import (
	"errors"
	"fmt"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/drill"
	"ovnsight/backend/model/text"
	"ovnsight/views/report"
)

// Weaknesses is what a drill of every single failure found. That follows every path in the cloud, so do it off the update loop.
type Weaknesses struct {
	// Worst lists the failures that make something go down, the costliest first.
	Worst []Weakness
	// Otherwise stands in for an empty list.
	Otherwise report.Line
	// ofChassis holds each chassis's forecast, in words.
	ofChassis map[text.Name][]report.Line
}

// Weakness is one thing whose failure cuts something off.
type Weakness struct {
	// Object is the chassis, or else the first thing that would go down.
	Object cloud.Ref
	ID     api.ID
	Text   string
	Detail []report.Line
}

// findWeaknesses returns nil if pause has ended it with errUnwanted.
func findWeaknesses(snapshot *cloud.Snapshot, pause func() error) *Weaknesses {
	outlook, err := drill.Run(snapshot, drill.Failures(snapshot), pause)
	if errors.Is(err, errUnwanted) {
		return nil
	}
	if err != nil {
		return &Weaknesses{Otherwise: report.Line{Text: "not known: that needs both of OVN's databases", Tone: report.Warning}}
	}
	found := &Weaknesses{
		Otherwise: report.Line{Text: "no single failure would make anything go down", Tone: report.Muted}, ofChassis: map[text.Name][]report.Line{},
	}
	for _, forecast := range outlook.Forecasts {
		failure, dark := forecast.Failure, forecast.With(drill.Dark)
		chassis := snapshot.HostNamed(failure.Name)
		if failure.Kind != drill.OfChassis {
			chassis = nil
		}
		if chassis != nil {
			found.ofChassis[chassis.Name] = report.Forecast(forecast)
		}
		if forecast.Unsure() {
			found.Otherwise = report.Line{Text: "none is known, but some paths cannot be followed", Tone: report.Warning}
		}
		if len(dark) == 0 {
			continue
		}
		weakness := Weakness{
			ID: api.ID(failure.String()), Text: fmt.Sprintf("if %s fails, %s", failure, forecast.Summary()),
			Object: ownerOf(snapshot, dark[0].Service), Detail: report.Forecast(forecast),
		}
		if chassis != nil {
			weakness.Object = chassis.Ref()
		}
		found.Worst = append(found.Worst, weakness)
	}
	return found
}

func ownerOf(snapshot *cloud.Snapshot, service *drill.Service) cloud.Ref {
	if lb := snapshot.Balancer(service.Owner); lb != nil {
		return lb.Ref()
	}
	if router := snapshot.Router(service.Owner); router != nil {
		return router.Ref()
	}
	return cloud.Ref{Kind: cloud.KindPort, ID: service.ID, Name: service.Name}
}
