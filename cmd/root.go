// Package cmd is the command line: flags, wiring, and text and JSON output.
// Results go to standard output, and all else to standard error.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"ovnsight/backend/model/text"
)

// The exit codes.
const (
	exitOK       = 0
	exitFailure  = 1
	exitFindings = 2
)

var (
	// errFindings makes a command exit with exitFindings.
	errFindings = errors.New("there are findings")
	// errReported makes a command that has already said why exit with exitFailure.
	errReported = errors.New("failed")
)

// Run runs one command line, and returns its exit code.
func Run(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer, getenv func(string) string) int {
	a := &app{in: in, out: out, err: errOut, getenv: getenv, endTuning: func() {}}
	defer func() { a.endTuning() }()
	root := newRoot(a)
	root.SetArgs(append([]string{}, args...)) // nil would make cobra read os.Args
	err := root.ExecuteContext(ctx)
	a.endLog(err)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errFindings):
		return exitFindings
	case !errors.Is(err, errReported):
		lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(err.Error(), "\t", "  ")), "\n")
		for i, line := range lines {
			lines[i] = text.Clean(line)
		}
		fmt.Fprintln(errOut, "ovnsight:", strings.Join(lines, "\n"))
	}
	return exitFailure
}

// NewRoot returns the command tree, for making the manual and the completions.
func NewRoot() *cobra.Command {
	return newRoot(&app{in: os.Stdin, out: os.Stdout, err: os.Stderr, getenv: os.Getenv, endTuning: func() {}})
}

// The groups of the help.
const (
	groupLook = "look"
	groupPast = "past"
	groupEdit = "edit"
	groupRun  = "run"
)

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "ovnsight",
		Short: "A console for load balancers, routers and BFD on OpenStack with OVN",
		Long: "ovnsight shows what OpenStack asked for beside what OVN runs, and makes edits safe.\n" +
			"Without a command it opens the console. Try it with: ovnsight --demo",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(c *cobra.Command, _ []string) error { return a.runConsole(c.Context()) },
	}
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.err)
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error { return fmt.Errorf("%w; see %s --help", err, c.CommandPath()) })
	a.addFlags(root)
	a.endLog = addDebugFlag(root)
	add := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
		}
		root.AddCommand(commands...)
	}
	add(groupLook, "Look:", newListCommand(a), newShowCommand(a), newFindCommand(a), newTraceCommand(a), newCheckCommand(a), newDrillCommand(a))
	add(groupPast, "Look back, and hand over:", newOutagesCommand(a), newEventsCommand(a), newDiffCommand(a), newSnapshotCommand(a), newSilenceCommand(a))
	add(groupEdit, "Edit (each prints its plan, and asks):", append(withProbeCommand(a, newEditCommands(a)), newJournalCommand(a))...)
	add(groupRun, "Operate:", newGuardCommand(a), newDoctorCommand(a))
	return root
}

// newGroup returns a command that only holds others. A wrong word under it is an error, not a page of help.
func newGroup(name, summary string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: summary, Args: cobra.ArbitraryArgs,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}, // the word is the mistake, not its flags
		RunE: func(c *cobra.Command, args []string) error {
			var names []string
			for _, child := range c.Commands() {
				names = append(names, child.Name())
			}
			if len(args) == 0 {
				return fmt.Errorf("%s needs one of: %s", c.CommandPath(), strings.Join(names, ", "))
			}
			return fmt.Errorf("%s has no %q; it has: %s", c.CommandPath(), args[0], strings.Join(names, ", "))
		},
	}
}
