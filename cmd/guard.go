package cmd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"ovnsight/backend/disk/history"
	"ovnsight/backend/live/guard"
)

type guardFlags struct {
	dryRun             bool
	metrics, logFormat string
	record             recordFlags
}

func newGuardCommand(a *app) *cobra.Command {
	var flags guardFlags
	c := &cobra.Command{
		Use:   "guard",
		Short: "Put back the mappings that other tools' edits lose, and retest BFD sessions that have moved",
		Long: "guard repairs the entries of ip_port_mappings that are already lost, and then restores each needed one as it\n" +
			"vanishes. That needs only the northbound database. With the southbound one, it also restarts BFD sessions that have\n" +
			"moved to another chassis, so that OVN withdraws a dead route. It logs one line for each action to standard output.",
		Example: "  ovnsight guard --demo\n  ovnsight guard --nb tcp:192.0.2.10:6641 --metrics 127.0.0.1:9477",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return a.runGuard(c.Context(), flags) },
	}
	c.Flags().BoolVar(&flags.dryRun, "dry-run", false, "only report what would be restored or proven")
	c.Flags().StringVar(&flags.metrics, "metrics", "", "serve Prometheus metrics on this `ADDRESS`, such as 127.0.0.1:9477")
	c.Flags().StringVar(&flags.logFormat, "log-format", "text", "the log's `FORMAT`: text or json")
	flags.record.add(c)
	return c
}

func (a *app) runGuard(ctx context.Context, flags guardFlags) (err error) {
	options := guard.Options{DryRun: flags.dryRun, Demo: a.demo}
	switch flags.logFormat {
	case "text":
		options.Log = slog.New(slog.NewTextHandler(a.out, nil))
	case "json":
		options.Log = slog.New(slog.NewJSONHandler(a.out, nil))
	default:
		return fmt.Errorf("--log-format is text or json, not %q", flags.logFormat)
	}
	options.Settings, err = a.settings()
	if err != nil {
		return err
	}
	if !a.at.IsZero() || options.Settings.From != "" {
		return errors.New("guard works on the present; leave out --at and --from")
	}
	options.Settings.History = ""
	if !a.demo && options.Settings.NB.Source == "" {
		return errors.New("guard needs the northbound database; give --nb tcp:HOST:6641, or set OVN_NB_DB")
	}
	if flags.metrics != "" {
		options.Metrics, err = new(net.ListenConfig).Listen(ctx, "tcp", flags.metrics)
		if err != nil {
			return fmt.Errorf("cannot serve metrics: %w; give --metrics a free HOST:PORT, such as 127.0.0.1:9477", err)
		}
		defer func() { _ = options.Metrics.Close() }()
	}
	// A read-only guard that records has a use, and repairs nothing.
	options.DryRun = options.DryRun || flags.record.folder != "" && options.Settings.ReadOnly
	if err := options.Check(); err != nil {
		return err
	}
	options.Settings.ReadOnly = options.DryRun
	if flags.record.folder != "" {
		options.Recorder, err = flags.record.open(options.Settings)
		if err != nil {
			return err
		}
		defer options.Recorder.Close()
		a.tape = history.NewTape(history.Parts)
		options.Tape = a.tape
	}

	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer release()
	// Caught, so that a log whose reader has gone is a failed write and not the end of the guard.
	_, releasePipe := signal.NotifyContext(ctx, syscall.SIGPIPE)
	defer releasePipe()
	a.staysWith = guardWeight
	b, err := a.openWith(ctx, options.Settings, options.Scope())
	if err != nil {
		return err
	}
	defer b.Close()
	defer flags.record.recall(ctx, b, options.Log)()
	return guard.Run(ctx, b, options)
}
