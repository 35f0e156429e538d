package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn/row"
	"ovnsight/views/report"
)

func newTraceCommand(a *app) *cobra.Command {
	var words trace.Words
	c := &cobra.Command{
		Use:   "trace FROM TO[:PORT][/PROTOCOL]",
		Short: "Follow a connection through OVN, and say whether it gets through",
		Long: "Follow a connection and its reply through security groups, load balancers, routers and NAT. No packet is sent.\n" +
			"With --hosts, it also looks the first packet up in the installed flows of the hosts on the path.\n\n" +
			"FROM and TO are a port's name or id, an address, or a load balancer. PROTOCOL is tcp, udp, sctp or icmp;\n" +
			"it is tcp with a port, and icmp without.\n\n" +
			"Exits 0 if it is delivered, 2 if some or all of it is dropped, and 1 if that is unknown.",
		Example: "  ovnsight trace client shop:80\n  ovnsight trace 10.0.0.5 10.0.0.100:53/udp\n" +
			"  ovnsight trace 203.0.113.9 192.0.2.100:443 --via ext-a\n  ovnsight trace web1 '[fd00::12]:22'",
		Args: func(c *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("%s needs FROM and TO, as in: ovnsight trace client shop:80", c.CommandPath())
			}
			return nil
		},
	}
	c.Flags().StringVar(&words.Via, "via", "", "the `NETWORK` that FROM is on, or comes in by from outside")
	format := addOutputFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		words.From, words.To = args[0], args[1]
		t, err := a.trace(c.Context(), words)
		if err != nil {
			return err
		}
		return a.printTrace(t, *format)
	}
	return c
}

func (a *app) trace(ctx context.Context, words trace.Words) (*trace.Trace, error) {
	scope := backend.Scope{Parts: row.PartsNorth | row.PartsSouth | row.PartNames, Login: true, About: backend.AboutTrace(words)}
	b, err := a.open(ctx, scope)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	snapshot, err := b.Load(ctx)
	_, onlyAPI := errors.AsType[*backend.APIError](err)
	switch {
	case snapshot.Sources.NB.State == row.Absent:
		return nil, errors.New("only OVN knows the path: give --nb and --sb")
	case onlyAPI:
		a.remark("OpenStack's names are missing: %v", err) // the path is OVN's alone
	case err != nil:
		return nil, err
	}
	if err := a.requireSources(snapshot, scope); err != nil {
		return nil, err
	}
	t, err := b.Trace(ctx, words)
	if err == nil && len(t.Chassis()) > 0 {
		a.remarkOnDatabases(t.Cloud)
		a.warnOfHosts(t.Cloud)
	}
	if err == nil && t.Unread != nil {
		a.remark("the path was not compared with what OpenStack asks for: %v", t.Unread)
	}
	return t, err
}

func (a *app) printTrace(t *trace.Trace, format outputFormat) error {
	if format == formatJSON {
		if err := a.printJSON(traceJSONOf(t)); err != nil {
			return err
		}
	} else {
		gap := []report.Line{{}}
		printLines(a.out, slices.Concat([]report.Line{report.TraceTitle(t)}, gap, a.pen().Lines(report.Trace(t)), gap, []report.Line{report.TraceVerdict(t)})...)
	}
	switch t.Verdict {
	case reach.Delivered:
		return nil
	case reach.Partial, reach.Dropped:
		return errFindings
	default:
		return errReported
	}
}
