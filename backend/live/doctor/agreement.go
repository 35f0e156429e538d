package doctor

import (
	"context"
	"slices"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/source"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// checkAgreement follows hops that have all answered. Each may still be another cloud's, or be shown nothing,
// which only a comparison can tell. It returns a check only for a failure.
func checkAgreement(ctx context.Context, settings config.Settings, way route) []Check {
	if settings.Cloud == nil && (settings.NB.Source == "" || settings.SB.Source == "") {
		return nil
	}
	settings.ReadOnly = true
	listed := settings.Cloud != nil && settings.Cloud.SystemScope
	sources, err := source.Open(ctx, source.Config{Settings: settings, Dial: way.dial, Patience: patience, Scope: source.Scope{
		Parts: row.PartBalancers | row.PartBFD | row.PartSwitches | row.PartHosting | row.PartPorts,
		Login: true, Balancers: listed, Routers: listed,
	}})
	if err != nil {
		return []Check{check(HopAgreement, "", Failed, "%v", err)}
	}
	defer sources.Close()
	sources.Start()
	snapshot, err := sources.Load(ctx)
	if err == nil && snapshot.Mismatch != "" {
		return []Check{check(HopAgreement, "", Failed, "%s", snapshot.Mismatch)}
	}
	if err == nil && settings.Cloud != nil {
		err = sources.Read(ctx, samples(snapshot)...)
	}
	if err != nil {
		return []Check{check(HopAgreement, "", Failed, "%v", err)}
	}
	return nil
}

// samples picks an object of each kind to read singly, since a proxy may pass the lists and nothing else.
func samples(snapshot *cloud.Snapshot) []cloud.Ref {
	var objects []cloud.Ref
	if !snapshot.Sources.API.Identity.Admin() {
		return nil // another project's would be refused
	}
	if i := slices.IndexFunc(snapshot.Balancers, func(lb *cloud.Balancer) bool { return lb.Origin == cloud.OVNProvider }); i >= 0 {
		objects = append(objects, snapshot.Balancers[i].Ref())
	}
	if len(snapshot.Routers) > 0 {
		objects = append(objects, snapshot.Routers[0].Ref())
	}
	return objects
}
