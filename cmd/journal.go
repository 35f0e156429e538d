package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/disk/journal"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/views/report"
)

func newJournalCommand(a *app) *cobra.Command {
	c := &cobra.Command{Use: "journal", Short: "List, undo and resume applied edits", Args: cobra.NoArgs}
	format := addOutputFlag(c)
	c.RunE = func(c *cobra.Command, _ []string) error {
		records, err := a.readJournal(c.Context())
		if err != nil {
			return err
		}
		return a.printJournal(records, *format)
	}
	c.AddCommand(newJournalShowCommand(a),
		newJournalEditCommand(a, "undo", "Undo an edit; the latest one, if no ID is given", plan.ToUndo, (*backend.Backend).PlanUndo),
		newJournalEditCommand(a, "resume", "Verify, finish and repair an edit that was interrupted or failed", latest(plan.Record.Resumable), (*backend.Backend).PlanResume))
	return c
}

// readJournal connects only to learn which cloud this is. The journal is most wanted when the cloud is down, so that may fail.
func (a *app) readJournal(ctx context.Context) ([]plan.Record, error) {
	b, err := a.open(ctx, backend.Scope{Parts: row.PartBalancers})
	if err != nil {
		return nil, err
	}
	defer b.Close()
	if _, err := b.Load(ctx); err != nil {
		fmt.Fprintln(a.err, "warning:", text.Clean(err.Error()))
	}
	return a.journalOf(b)
}

func (a *app) journalOf(b *backend.Backend) ([]plan.Record, error) {
	records, err := b.Journal()
	if journal.OnlySkipped(err) || (err != nil && len(records) > 0) {
		fmt.Fprintln(a.err, "warning:", text.Clean(err.Error()))
		return records, nil
	}
	return records, err
}

func (a *app) printJournal(records []plan.Record, format outputFormat) error {
	if format == formatJSON {
		return a.printJSON(map[string][]plan.Record{"records": neverNil(records)})
	}
	if len(records) == 0 {
		fmt.Fprintln(a.err, "No edit of this cloud has been applied from here.")
		return nil
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTARTED\tWHO\tOUTCOME\tEDIT")
	for _, r := range records {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", text.Name(r.ID), r.Started.Local().Format(time.DateTime), text.Name(r.User), text.Name(r.Outcome), text.Name(r.Title))
	}
	return table.Flush()
}

// recordChooser picks the record that a command means if it names none.
type recordChooser func([]plan.Record) (plan.Record, error)

func latest(fits func(plan.Record) bool) recordChooser {
	return func(records []plan.Record) (plan.Record, error) {
		if i := slices.IndexFunc(records, fits); i >= 0 {
			return records[i], nil
		}
		return plan.Record{}, plan.ErrNoEdit
	}
}

// pickRecord returns the record that the argument names, or without one, that of choose.
func pickRecord(records []plan.Record, args []string, choose recordChooser) (plan.Record, error) {
	if len(args) == 0 {
		record, err := choose(records)
		if errors.Is(err, plan.ErrNoEdit) {
			return record, errors.New("the journal has no edit of this cloud that this applies to; see ovnsight journal")
		} else if err != nil {
			return record, fmt.Errorf("%w; to take back another, give its id from ovnsight journal", err)
		}
		return record, nil
	}
	candidates := make([]cloud.Candidate[plan.Record], len(records))
	for i, record := range records {
		candidates[i] = cloud.Candidate[plan.Record]{Value: record, ID: api.ID(record.ID), Names: []text.Name{text.Name(record.ID)}, Where: text.Clean(record.Title)}
	}
	return cloud.Pick("journal record", args[0], candidates)
}

func newJournalShowCommand(a *app) *cobra.Command {
	c := &cobra.Command{Use: "show [ID]", Short: "Show an edit's steps, request ids, and the state before and after", Args: cobra.MaximumNArgs(1)}
	format := addOutputFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		records, err := a.readJournal(c.Context())
		if err != nil {
			return err
		}
		record, err := pickRecord(records, args, latest(func(plan.Record) bool { return true }))
		if err != nil {
			return err
		}
		if *format == formatJSON {
			return a.printJSON(record)
		}
		printLines(a.out, report.Record(record)...)
		return nil
	}
	return c
}

type recordPlanner func(*backend.Backend, context.Context, plan.Record) (*plan.Plan, error)

func newJournalEditCommand(a *app, verb, summary string, choose recordChooser, makePlan recordPlanner) *cobra.Command {
	c := &cobra.Command{Use: verb + " [ID]", Short: summary, Args: cobra.MaximumNArgs(1)}
	options := addApplyFlags(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		scope := backend.Everything
		scope.Networks = false
		return a.edit(c.Context(), scope, 0, options, func(ctx context.Context, b *backend.Backend) (*plan.Plan, error) {
			records, err := a.journalOf(b)
			if err != nil {
				return nil, err
			}
			record, err := pickRecord(records, args, choose)
			if err != nil {
				return nil, err
			}
			p, err := makePlan(b, ctx, record)
			if err == nil && len(args) > 0 {
				p.Named("journal record", args[0], api.ID(record.ID), text.Name(record.Title))
			}
			return p, err
		})
	}
	return c
}
