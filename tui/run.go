// Package tui is the console's program. Its one model routes keys to package views, carries out their intents against
// a backend, and draws the bars around them. It never waits in Update: snapshots, checks and plans are made in commands.
//
// However it ends, it gives the terminal back first, and then waits for any edit that is running.
package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/plan"
	"ovnsight/views/report"
)

// Options is what the console needs of the world.
type Options struct {
	In       io.Reader
	Out      io.Writer
	Getenv   func(string) string
	Settings config.Settings
	// At, if set, is the past moment to start at.
	At time.Time
	// Open connects to a cloud. It is called while the terminal is in its normal mode, so it may prompt.
	Open func(context.Context, config.Settings) (Backend, error)
	// Resolve gives the settings of a named context.
	Resolve func(name string) (config.Settings, error)
}

const (
	// The wheel sends arrow keys, so that the mouse need not be captured. Right-to-left text stays in its own cells.
	setModes     = "\x1b[?1007s\x1b[?1007h\x1b[8l"
	restoreModes = "\x1b[?1007r\x1b[8h"
	// framesPerSecond bounds the wait between a key and its frame. The renderer sleeps when nothing changes.
	framesPerSecond = 120
	// deadTerminal is how long a terminal that takes no output may hold up the exit.
	deadTerminal = 2 * time.Second
)

// Run shows the console until the operator quits, ctx ends, or a signal arrives.
func Run(ctx context.Context, options Options) error {
	look, err := newAppearance(options.Settings, options.Getenv)
	if err != nil {
		return err
	}
	opened, err := options.Open(ctx, options.Settings)
	if err != nil {
		return err
	}
	// The signals stay caught until the last edit has ended.
	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()

	m := newModel(ctx, options, look, opened)
	program := tea.NewProgram(m, tea.WithInput(options.In), tea.WithOutput(options.Out),
		tea.WithColorProfile(look.profile), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	ended := make(chan error, 1)
	go func() {
		_, _ = fmt.Fprint(options.Out, setModes)
		defer context.AfterFunc(ctx, func() { program.Send(tea.Quit()) })()
		_, err := program.Run()
		_, _ = fmt.Fprint(options.Out, restoreModes)
		ended <- err
	}()
	select {
	case err = <-ended:
	case <-ctx.Done():
		select {
		case <-ended:
		case <-time.After(deadTerminal):
		}
	}
	if ctx.Err() != nil || errors.Is(err, syscall.EIO) {
		err = nil // the terminal hung up, which is one way to leave
	}
	return errors.Join(err, finish(m.inUse.Load(), options.Out))
}

// finish closes the backend, and gives an account of the edits that it had to wait for.
func finish(last *connection, out io.Writer) error {
	last.stop()
	awaited := map[string]bool{}
	for _, job := range last.Jobs() {
		if job.Outcome == plan.Running {
			awaited[job.ID] = true
			say(out, report.Verdict(job).Text+"\nWaiting for it to end, so that no mapping is lost.")
		}
	}
	last.Close()
	var err error
	for _, job := range last.Jobs() {
		switch {
		case !awaited[job.ID]:
		case job.Succeeded():
			say(out, report.Verdict(job).Text)
		default:
			err = errors.Join(err, fmt.Errorf("%s; for details, run: ovnsight journal", report.Verdict(job).Text))
		}
	}
	return err
}

// say prints a line, unless the terminal has stopped taking output.
func say(out io.Writer, line string) {
	written := make(chan struct{})
	go func() {
		_, _ = fmt.Fprintln(out, line)
		close(written)
	}()
	select {
	case <-written:
	case <-time.After(deadTerminal):
	}
}
