package cmd

import (
	"context"
	"errors"
	"fmt"

	"ovnsight/backend"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// look loads a scope once, for list and show. Differences that may be only the lag between the sources are read again.
// hosts names the chassis to ask.
func (a *app) look(ctx context.Context, scope backend.Scope, hosts func(*cloud.Snapshot) []text.Name) (*check.State, error) {
	b, err := a.open(ctx, scope)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	snapshot, err := b.Load(ctx)
	if err != nil {
		return nil, err
	}
	b.AskHosts(ctx, hosts(snapshot)...)
	if scope.Probe {
		b.ProbeUplinks(ctx)
	}
	if err := b.Confirm(ctx); err != nil {
		return nil, err
	}
	state, err := b.Look(ctx)
	if err == nil && scope.Blamed && b.NameBlamedPorts(ctx, state, mapped(state.Routers, func(router *check.Router) api.ID { return router.ID })...) {
		state, err = b.Look(ctx)
	}
	if err != nil {
		return nil, err
	}
	return state, a.requireSources(state.Snapshot, scope)
}

// requireSources refuses to show nothing for want of a source, and says what is missing from what is shown.
func (a *app) requireSources(snapshot *cloud.Snapshot, scope backend.Scope) error {
	sources, fromAPI := snapshot.Sources, scope.UsesAPI()
	switch {
	case sources.NB.State == row.Absent && fromAPI && sources.API.State == row.Absent:
		return errors.New("this needs OVN's northbound database or OpenStack's credentials: give --nb or --os-cloud")
	case sources.NB.State == row.Absent && !fromAPI && sources.SB.State == row.Absent:
		return errors.New("only OVN knows this: give --nb and --sb")
	case sources.NB.State == row.Absent:
		a.remark("no northbound database was given (--nb), so what OVN runs is not known in full")
	case sources.SB.State == row.Absent:
		a.remark("no southbound database was given (--sb), so the state of probes and chassis is not known")
	}
	a.warnOfFiles(sources)
	a.warnOfHosts(snapshot)
	if snapshot.Mismatch != "" {
		a.remark("%s", snapshot.Mismatch)
	}
	if check.NorthdFarBehind(snapshot) {
		a.remark("warning: %s", check.NorthdWarning)
	}
	return nil
}

func (a *app) warnOfFiles(sources cloud.Sources) {
	for _, link := range []row.Link{sources.NB, sources.SB} {
		if link.State == row.File && link.Problem != "" {
			a.remark("warning: %s", link.Problem)
		}
	}
}

// remark writes a line that is no part of the result.
func (a *app) remark(format string, arguments ...any) {
	fmt.Fprintln(a.err, "ovnsight:", text.Clean(fmt.Sprintf(format, arguments...)))
}
