package cmd

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"ovnsight/backend"
	"ovnsight/backend/model/plan"
	"ovnsight/tui"
	"ovnsight/views/report"
)

var errCancelled = errors.New("cancelled; nothing was changed")

// confirm asks the operator, and returns an error unless they agree. Their answer counts only if it comes alone:
// what was sent before the question is dropped, and anything that follows the answer cancels it.
func (a *app) confirm(p *plan.Plan, consent backend.Consent) error {
	if consent.Unattended {
		return nil
	}
	terminal, interactive := a.terminal()
	if !interactive {
		return errors.New("nothing was changed: there is no terminal to confirm on; add --yes to apply the plan")
	}
	switch early, err := dropInput(terminal, 0); {
	case err != nil:
		return err
	case early:
		fmt.Fprintln(a.err, "\nWhat was typed or pasted before this question is ignored.")
	}
	if len(p.Risks) > 0 { // the start of the plan has scrolled away, or went to a file
		fmt.Fprintln(a.err)
		printLines(a.err, report.Risks(p)...)
	}
	question, answers := "Apply? [y/N] ", []string{"y", "Y", "yes"}
	if name := p.Outage(); name != "" {
		word := cmp.Or(strings.TrimSpace(name.String()), "outage") // a blank name would let Enter confirm
		question, answers = fmt.Sprintf("This causes an outage. Type %s to apply: ", word), []string{word}
	}
	fmt.Fprint(a.err, "\n"+question)
	input := bufio.NewReader(a.in)
	answer, err := input.ReadString('\n')
	if err != nil {
		return errCancelled
	}
	agreed, wait := slices.Contains(answers, strings.TrimSpace(answer)), tui.DismissTime
	if agreed {
		wait = tui.QuietTime
	}
	switch more, err := dropInput(terminal, wait); {
	case err != nil:
		return err
	case more || input.Buffered() > 0:
		return fmt.Errorf("%w: more text came with the answer, as if pasted, and was dropped", errCancelled)
	case !agreed:
		return errCancelled
	}
	return nil
}

// dropInput reports whether any input comes within wait. If so, it reads until the input stops, so that the rest of a
// paste reaches neither the question nor the shell.
func dropInput(terminal int, wait time.Duration) (dropped bool, err error) {
	const ctrlC, longest = 3, 30 * time.Second
	// In its usual mode, a terminal hides a line that has not ended.
	usual, err := term.MakeRaw(terminal)
	if err != nil {
		return false, fmt.Errorf("%w: %w", errCancelled, err)
	}
	defer func() { _ = term.Restore(terminal, usual) }()
	buffer := make([]byte, 4096)
	for giveUp := time.Now().Add(longest); time.Now().Before(giveUp); {
		var readable unix.FdSet
		readable.Set(terminal)
		ready, err := unix.Select(terminal+1, &readable, nil, nil, new(unix.NsecToTimeval(int64(wait))))
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return dropped, fmt.Errorf("%w: %w", errCancelled, err)
		case ready == 0:
			return dropped, nil
		}
		if n, _ := unix.Read(terminal, buffer); n <= 0 || bytes.IndexByte(buffer[:n], ctrlC) >= 0 {
			return true, errCancelled
		}
		dropped, wait = true, tui.DropTime
	}
	return true, fmt.Errorf("%w: the terminal's input does not stop", errCancelled)
}
