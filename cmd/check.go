package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/find"
	"ovnsight/ovn/row"
)

func newCheckCommand(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "check [NAME...]",
		Short: "Find what is wrong, and say how to put it right",
		Long: "Checks the whole cloud, or the named load balancers, routers and chassis. On a live cloud it waits\n" +
			"a few seconds before it reports what may be an edit in progress.\n\n" +
			"Exits 0 with nothing at warning or above, 2 with findings, and 1 if it could not tell.",
		Example: "  ovnsight check\n  ovnsight check shop edge\n  ovnsight check --severity critical --code mapping-missing -o json",
	}
	format := addOutputFlag(c)
	severity := c.Flags().String("severity", check.Info.String(), "only findings of this `SEVERITY` or worse: critical, warning or info")
	codes := c.Flags().StringSlice("code", nil, "only findings with one of these `CODES`, and their causes")
	listRules := c.Flags().Bool("list-rules", false, "list the rules, and check nothing")
	silenced := c.Flags().Bool("silenced", false, "also print the findings that are silenced")
	c.RunE = func(c *cobra.Command, names []string) error {
		if *listRules {
			return a.printRules(*format)
		}
		filter, err := newFindingFilter(*severity, *codes)
		if err != nil {
			return err
		}
		filter.silenced = *silenced
		return a.check(c.Context(), filter, names, *format)
	}
	return c
}

// findingFilter also lets through the cause of a finding that it would let through, since that hides it.
type findingFilter struct {
	least   check.Severity
	codes   []check.Code
	objects []cloud.Ref
	// silenced is whether to print the silenced findings too.
	silenced bool
	// noHosts is whether no host has answered.
	noHosts bool
}

func newFindingFilter(severity string, words []string) (filter findingFilter, err error) {
	filter.least, err = check.ParseSeverity(severity)
	if err != nil {
		return filter, err
	}
	for _, word := range words {
		code, err := check.ParseCode(word)
		if err != nil {
			return filter, err
		}
		filter.codes = append(filter.codes, code)
	}
	return filter, nil
}

func (f findingFilter) passes(finding *check.Finding) bool {
	named := func(object cloud.Ref) bool { return finding.Object.ID == object.ID || finding.Concerns(object.ID) }
	return finding.Severity.AtLeast(f.least) &&
		(len(f.codes) == 0 || slices.ContainsFunc(f.codes, finding.StandsFor)) &&
		(len(f.objects) == 0 || slices.ContainsFunc(f.objects, named))
}

// verdict is what check found, and what kept it from finding more.
type verdict struct {
	findings  []*check.Finding
	notRun    []check.NotRun
	ran       int
	unsettled int
	// ovn is nil unless the whole cloud was checked.
	ovn *ovnJSON
	verdictContext
	// failure is why the findings may not be all; it is nil if they are.
	failure error
}

func (a *app) check(ctx context.Context, filter findingFilter, names []string, format outputFormat) error {
	scope := backend.Everything
	scope.About, scope.Blamed = backend.AboutCheck(names...), true
	a.sifts = true
	b, err := a.open(ctx, scope)
	if err != nil {
		return err
	}
	defer b.Close()
	snapshot, loadErr := b.Load(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	a.warnOfFiles(snapshot.Sources)
	filter.objects, err = find.Objects(snapshot, names)
	if err != nil {
		return cmp.Or(loadErr, err)
	}
	if len(names) == 0 {
		b.AskHosts(ctx, snapshot.AllChassis()...)
	} else {
		b.AskHosts(ctx, snapshot.ChassisUnder(filter.objects...)...)
	}
	b.ProbeUplinks(ctx)
	readErr := readInDetail(ctx, b, snapshot, filter.objects)
	state, settleErr := b.Settle(ctx, filter.passes)
	if state == nil {
		return settleErr
	}
	answered, _ := state.HostsAsked()
	filter.noHosts = answered == 0
	v := filter.apply(state.Report)
	silencesErr := a.addContext(ctx, b, state, &v)
	v.listSilenced = filter.silenced
	if len(names) == 0 {
		v.ovn = ovnOf(state.Snapshot)
	}
	v.failure = cmp.Or(loadErr, readErr, settleErr, silencesErr, filter.blindSpot(v, snapshot))
	if v.ran > 0 {
		if err := a.printVerdict(v, format); err != nil {
			return err
		}
	}
	if v.failure == nil && slices.ContainsFunc(v.findings, func(f *check.Finding) bool { return f.Severity.AtLeast(check.Warning) }) {
		return errFindings
	}
	return v.failure
}

// readInDetail reads the members, which tell whether what is out of service should be.
func readInDetail(ctx context.Context, b *backend.Backend, snapshot *cloud.Snapshot, objects []cloud.Ref) error {
	switch link := snapshot.Sources.API; {
	case link.State != row.Live || link.Balancers.IsZero():
		return nil
	case len(objects) == 0:
		return b.ReadMembers(ctx)
	}
	return b.Read(ctx, slices.DeleteFunc(slices.Clone(objects), func(object cloud.Ref) bool { return object.Kind != cloud.KindBalancer })...)
}

func (f findingFilter) apply(report *check.Report) verdict {
	passing := func(findings []*check.Finding) []*check.Finding {
		return slices.DeleteFunc(slices.Clone(findings), func(finding *check.Finding) bool { return !f.passes(finding) })
	}
	v := verdict{findings: passing(report.Findings), unsettled: len(passing(report.Held))}
	for _, rule := range check.Rules() {
		if len(f.codes) > 0 && !slices.Contains(f.codes, rule.Code) {
			continue
		}
		if i := slices.IndexFunc(report.NotRun, func(n check.NotRun) bool { return n.Code == rule.Code }); i >= 0 {
			v.notRun = append(v.notRun, report.NotRun[i])
		} else if !f.noHosts || !rule.NeedsHosts() {
			v.ran++
		} else if len(f.codes) > 0 {
			v.notRun = append(v.notRun, check.NotRun{Code: rule.Code, Reason: "no host has answered (--hosts)"})
		}
	}
	return v
}

// blindSpot says why silence would not mean that all is well, although no source has failed.
func (f findingFilter) blindSpot(v verdict, snapshot *cloud.Snapshot) error {
	isChassis := func(object cloud.Ref) bool { return object.Kind == cloud.KindChassis }
	switch {
	case len(f.codes) > 0 && len(v.notRun) > 0:
		return fmt.Errorf("cannot check %s: %s", v.notRun[0].Code, v.notRun[0].Reason)
	case len(f.codes) == 0 && snapshot.Sources.NB.State == row.Absent:
		return errors.New("cannot tell whether traffic flows without OVN's northbound database; give --nb")
	case snapshot.Sources.SB.State == row.Absent && slices.ContainsFunc(f.objects, isChassis):
		return errors.New("cannot check a chassis without OVN's southbound database; give --sb")
	case snapshot.Mismatch != "" && !slices.ContainsFunc(v.findings, func(f *check.Finding) bool { return f.Object.Kind == cloud.KindCloud }):
		return errors.New(snapshot.Mismatch)
	}
	return nil
}
