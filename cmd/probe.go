package cmd

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/views/report"
)

// withProbeCommand adds "chassis probe", which is no edit, beside the edits of chassis.
func withProbeCommand(a *app, groups []*cobra.Command) []*cobra.Command {
	c := &cobra.Command{
		Use: "probe", Short: "Test whether every gateway chassis, standbys too, reaches its upstream routers", Args: cobra.NoArgs,
		Long: "Has each gateway chassis send an ARP probe, or an IPv6 neighbour solicitation, to the upstream router of each external network.\n" +
			"It needs --hosts or --host-exec, changes no neighbour table, and is refused under --read-only.\n\n" +
			"Exits 0 if all are answered, 2 if an uplink leads nowhere, and 1 if it cannot tell.",
	}
	format := addOutputFlag(c)
	c.RunE = func(c *cobra.Command, _ []string) error { return a.probe(c.Context(), *format) }
	groups[slices.IndexFunc(groups, func(group *cobra.Command) bool { return group.Name() == "chassis" })].AddCommand(c)
	return groups
}

type probeJSON struct {
	Chassis     text.Name  `json:"chassis"`
	Network     api.ID     `json:"network"`
	NetworkName text.Name  `json:"network_name"`
	Peer        netip.Addr `json:"peer,omitzero"`
	Listed      bool       `json:"listed"`
	Result      string     `json:"result"`
	Text        string     `json:"text"`
}

func probeJSONOf(p report.UplinkProbe) probeJSON {
	result := "unknown"
	if p.Answered {
		result = "answered"
	} else if p.Failed() {
		result = "silent"
	}
	return probeJSON{p.Chassis, p.Network, p.NetworkName, p.Peer, p.Listed, result, p.String()}
}

func (a *app) probe(ctx context.Context, format outputFormat) error {
	scope := backend.Scope{Parts: row.PartsNorth | row.PartsSouth}
	b, err := a.open(ctx, scope)
	if err != nil {
		return err
	}
	defer b.Close()
	if err := b.CannotProbe(); err != nil {
		return err
	}
	snapshot, err := b.Load(ctx)
	if err != nil {
		return err
	}
	if snapshot.Sources.NB.State == row.Absent {
		return errors.New("only the northbound database knows the gateways: give --nb")
	}
	b.AskHosts(ctx, snapshot.GatewayChassis()...)
	b.ProbeUplinks(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	snapshot = b.Snapshot()
	a.warnOfHosts(snapshot)
	probes := report.Probes(snapshot)
	rows := mapped(probes, probeJSONOf)
	if format == formatJSON {
		err = a.printJSON(rows)
	} else {
		fmt.Fprint(a.out, tableOf(rows, func(p probeJSON) []any { return []any{p.NetworkName, p.Chassis, p.Result, p.Text} }, "NETWORK", "CHASSIS", "RESULT", "DETAIL"))
		printLines(a.out, report.Line{}, report.ProbeVerdict(probes))
	}
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(probes, report.UplinkProbe.Failed):
		return errFindings
	case slices.ContainsFunc(probes, func(p report.UplinkProbe) bool { return !p.Answered }):
		return errReported
	}
	return nil
}
