package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/views/report"
)

// applyOptions are the flags of every edit.
type applyOptions struct {
	dryRun, yes bool
	accept      []string
	format      *outputFormat
}

func addApplyFlags(c *cobra.Command) *applyOptions {
	options := &applyOptions{format: addOutputFlag(c)}
	c.Flags().BoolVar(&options.dryRun, "dry-run", false, "print the plan, and change nothing")
	c.Flags().BoolVarP(&options.yes, "yes", "y", false, "apply the plan without asking; an outage that is a side effect needs --accept too")
	c.Flags().StringSliceVar(&options.accept, "accept", nil, "accept a `RISK` that the plan says must be accepted")
	return options
}

func (o *applyOptions) consent() backend.Consent {
	return backend.Consent{Accepted: mapped(o.accept, func(name string) plan.RiskName { return plan.RiskName(name) }), Unattended: o.yes}
}

// editOutput is what an edit prints with -o json. Record is null unless the plan was applied.
type editOutput struct {
	Plan   planOutput   `json:"plan"`
	Record *plan.Record `json:"record"`
}

type planOutput struct {
	Title   string        `json:"title"`
	Changes []plan.Change `json:"changes"`
	Counts  []plan.Count  `json:"counts"`
	Risks   []plan.Risk   `json:"risks"`
	Traced  bool          `json:"traced"`
	Paths   []plan.Path   `json:"paths"`
	Notes   []string      `json:"notes"`
	Steps   []string      `json:"steps"`
	// Stop is set for a plan that empties hosts.
	Stop *plan.StopVerdict `json:"stop,omitempty"`
}

func outputOf(p *plan.Plan) planOutput {
	return planOutput{
		Title: p.Title, Changes: neverNil(p.Changes), Counts: neverNil(p.Counts), Risks: neverNil(p.Risks), Notes: neverNil(p.Notes),
		Traced: p.Traced, Paths: neverNil(p.Paths), Stop: p.Stop,
		Steps: mapped(p.Steps, func(step plan.Step) string { return step.Text }),
	}
}

type planner func(context.Context, *backend.Backend) (*plan.Plan, error)

// edit is the course of every edit: plan, confirm, apply, report.
func (a *app) edit(ctx context.Context, scope backend.Scope, needs plan.Needs, options *applyOptions, makePlan planner) error {
	b, err := a.open(ctx, scope)
	if err != nil {
		return err
	}
	defer b.Close()
	// A source that failed becomes the plan's error, or a risk of it.
	if _, err := b.Load(ctx); errors.As(err, new(*backend.WordError)) {
		return err
	}
	if reason := b.Forbidden(b.Snapshot(), needs); reason != "" && !options.dryRun {
		return fmt.Errorf("%s, so nothing was changed; --dry-run shows the plan", reason)
	}
	p, err := makePlan(ctx, b)
	if err != nil {
		return err
	}
	a.mentionUnfinished(b, p)
	output, preview := editOutput{Plan: outputOf(p)}, a.out
	if *options.format == formatJSON {
		preview = a.err
	}
	printLines(preview, report.Plan(p)...)
	consent := options.consent()
	if err := b.Refusal(p, consent); err != nil && !options.dryRun {
		return refused(err)
	}
	if !options.dryRun && !p.Moot() {
		if err := a.confirm(p, consent); err != nil {
			return err
		}
		output.Record = new(a.apply(b, p, consent))
	}
	return cmp.Or(a.conclude(output, *options.format), unmended(p, options), notStoppable(p, output.Record, options))
}

// notStoppable lets a script stop a host only if taking it out exits 0. The codes are a drill's.
func notStoppable(p *plan.Plan, record *plan.Record, options *applyOptions) error {
	verdict := p.Stop
	if record != nil {
		verdict = record.Stop
	}
	takesOut := slices.ContainsFunc(p.Requests, func(request plan.Request) bool { return request.Edit == plan.ChassisTakeOut })
	switch {
	case !takesOut || options.dryRun || verdict == nil || verdict.Safe == plan.Safe:
		return nil
	case verdict.Safe == plan.Unsafe:
		return errFindings
	}
	return errReported
}

func unmended(p *plan.Plan, options *applyOptions) error {
	if len(p.Unmendable) == 0 || options.dryRun {
		return nil
	}
	return fmt.Errorf("%s could not be repaired; the notes above say why", text.Count(len(p.Unmendable), "mapping"))
}

func (a *app) mentionUnfinished(b *backend.Backend, p *plan.Plan) {
	for _, record := range b.Unfinished() {
		if record.ID != p.Recovers {
			fmt.Fprintf(a.err, "An earlier edit was left unfinished: %s. To verify and repair it: %s\n",
				text.Clean(record.Title), text.Command("ovnsight", "journal", "resume", record.ID))
		}
	}
}

// refused words a refusal, with the flag that would overrule it.
func refused(err error) error {
	if unaccepted, ok := errors.AsType[*backend.UnacceptedError](err); ok {
		var names []string
		for _, risk := range unaccepted.Risks {
			if !slices.Contains(names, string(risk.Name)) {
				names = append(names, string(risk.Name))
			}
		}
		err = fmt.Errorf("%w. Nothing was changed; to go ahead anyway, add --accept %s", err, strings.Join(names, ","))
		if cure := unaccepted.Cure(); cure != "" {
			return fmt.Errorf("%w. To let the traffic through: %s", err, cure)
		}
		return err
	}
	return fmt.Errorf("nothing was changed: %w", err)
}

// apply runs a plan to its end, whatever happens to the terminal, and shows each step as it ends.
func (a *app) apply(b *backend.Backend, p *plan.Plan, consent backend.Consent) plan.Record {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE, syscall.SIGTSTP)
	defer signal.Stop(signals)
	job := b.Apply(p, consent)
	fmt.Fprintln(a.err)
	for shown, told := 0, false; ; {
		changed, record := b.Changed(), job.Record()
		for ; shown < len(record.Steps) && record.Steps[shown].State != plan.StepWaiting && record.Steps[shown].State != plan.StepRunning; shown++ {
			printLines(a.err, report.Step(shown+1, record.Steps[shown]))
		}
		select {
		case <-changed:
		case <-job.Done():
			if record.Outcome != plan.Running {
				return record
			}
		case <-signals:
			if !told {
				told = true
				fmt.Fprintln(a.err, "Finishing the edit first: stopping half way could cut traffic.")
			}
		}
	}
}

func (a *app) conclude(output editOutput, format outputFormat) error {
	record := output.Record
	switch {
	case format == formatJSON:
		if err := a.printJSON(output); err != nil {
			return err
		}
	case record == nil:
	case record.Succeeded():
		printLines(a.out, report.Summary(*record)...)
	}
	if record == nil || record.Succeeded() {
		return nil
	}
	printLines(a.err, report.Summary(*record)...)
	return errReported
}
