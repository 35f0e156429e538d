package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/find"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn/row"
)

func newSilenceCommand(a *app) *cobra.Command {
	c := newGroup("silence", "Accept a finding, so that it no longer sets check's exit code")
	c.AddCommand(newSilenceAddCommand(a), newSilenceListCommand(a), newSilenceRemoveCommand(a))
	return c
}

// codeAndObject refuses an empty object, which is what a script passes for a variable that is not set.
func codeAndObject(c *cobra.Command, args []string) error {
	if len(args) == 2 && strings.TrimSpace(args[1]) == "" {
		return errors.New("OBJECT is empty; name one, or leave it out to mean every object")
	}
	return cobra.RangeArgs(1, 2)(c, args)
}

func (a *app) warnOfSilences(state *check.State, silences []check.Silence) {
	for _, warning := range state.Report.Unapplied(state.Snapshot, silences, time.Now()) {
		a.remark("warning: %s", warning)
	}
}

func newSilenceAddCommand(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "add CODE [OBJECT]",
		Short: "Silence a rule's findings on one object, or without OBJECT, on all",
		Long: "A silenced finding is still counted, and check --silenced lists it. The silence is kept in this user's state\n" +
			"directory, for this cloud alone. For every user and host, put it in the config file.",
		Example: "  ovnsight silence add bfd-down edge --reason 'ext-b is being moved' --until 3d",
		Args:    codeAndObject,
	}
	reason := c.Flags().String("reason", "", "`WHY` the finding is accepted (required)")
	until := c.Flags().String("until", "", "when the silence `END`s: after 4h or 7d, or at '2026-12-31 18:00'; by default never")
	c.RunE = func(c *cobra.Command, args []string) (err error) {
		silence := check.Silence{Reason: text.Name(strings.TrimSpace(*reason))}
		silence.Code, err = check.ParseCode(args[0])
		if err != nil {
			return err
		}
		if silence.Reason == "" {
			return errors.New("a silence needs a --reason, for whoever finds it later")
		}
		silence.Until, err = timeline.ParseEnd(*until, time.Now())
		if err != nil {
			return err
		}
		return a.addSilence(c.Context(), silence, strings.Join(args[1:], ""))
	}
	return c
}

func (a *app) addSilence(ctx context.Context, silence check.Silence, word string) error {
	b, state, err := a.loadWhole(ctx, backend.Everything)
	if err != nil {
		return err
	}
	defer b.Close()
	if !b.KeepsSilences() && !a.demo {
		return errors.New("there is no home directory to keep the silence in; set XDG_STATE_HOME, or put it in the config file")
	}
	if word != "" {
		object, err := silencedObject(state, silence.Code, word)
		if err != nil {
			return err
		}
		silence.Object, silence.Name = string(object.ID), cmp.Or(object.Name, text.Name(object.ID))
	}
	_, silenced := check.Sift(state.Report.Findings, state.Snapshot, []check.Silence{silence}, time.Now())
	silence.Mild = len(silenced) > 0 && silenced[0].Severity != check.Critical
	if err := b.Silence(silence); err != nil {
		return err
	}
	a.remark("silenced %s on %s %s; that covers %s now", silence.Code, silenceObject(silence), silenceEnd(silence), text.Count(len(silenced), "finding"))
	if silence.Mild {
		a.remark("it does not cover a finding that turns critical")
	}
	if a.demo {
		a.remark("the demo ends with this command, and so does its silence")
	}
	return nil
}

// silencedObject takes a load balancer, a router or a chassis, or else the very object of one of the rule's findings.
func silencedObject(state *check.State, code check.Code, word string) (cloud.Ref, error) {
	objects, err := find.Objects(state.Snapshot, []string{word})
	if err == nil {
		return objects[0], nil
	}
	var candidates []cloud.Candidate[cloud.Ref]
	for _, f := range state.Report.Findings {
		if f.Code == code && !slices.ContainsFunc(candidates, func(c cloud.Candidate[cloud.Ref]) bool { return c.ID == f.Object.ID }) {
			candidates = append(candidates, cloud.Candidate[cloud.Ref]{
				Value: f.Object, ID: f.Object.ID, Names: []text.Name{f.Object.Name}, Where: "of " + state.Owner(f.Object).Name.String(),
			})
		}
	}
	if object, otherErr := cloud.Pick("object", word, candidates); otherErr == nil {
		return object, nil
	}
	return cloud.Ref{}, err
}

func silenceObject(s check.Silence) text.Name {
	if s.Blank {
		return "nothing: its object is empty"
	}
	return cmp.Or(s.Name, text.Name(s.Object), "every object")
}

func silenceEnd(s check.Silence) string { return timeline.Ending(s, time.Now()) }

type silenceJSON struct {
	Code   check.Code `json:"code"`
	Object string     `json:"object"`
	Name   text.Name  `json:"name"`
	Reason text.Name  `json:"reason"`
	Until  timeJSON   `json:"until"`
	By     text.Name  `json:"by"`
}

func silenceOf(s check.Silence) silenceJSON {
	return silenceJSON{s.Code, s.Object, s.Name, s.Reason, timeJSON(s.Until), s.By}
}

// withSilences connects only to learn which cloud this is.
func (a *app) withSilences(ctx context.Context, use func(*backend.Backend, []check.Silence) error) error {
	b, err := a.open(ctx, backend.Scope{Parts: row.PartBalancers})
	if err != nil {
		return err
	}
	defer b.Close()
	if _, err := b.Load(ctx); err != nil {
		return err
	}
	silences, err := b.Silences()
	if err != nil {
		return err
	}
	return use(b, silences)
}

func newSilenceListCommand(a *app) *cobra.Command {
	c := &cobra.Command{Use: "list", Short: "List this cloud's silences, the config file's included", Args: cobra.NoArgs}
	format := addOutputFlag(c)
	c.RunE = func(c *cobra.Command, _ []string) error {
		return a.withSilences(c.Context(), func(_ *backend.Backend, silences []check.Silence) error {
			if *format == formatJSON {
				return a.printJSON(map[string][]silenceJSON{"silences": mapped(silences, silenceOf)})
			}
			if len(silences) == 0 {
				a.remark("there are no silences")
			}
			cells := func(s check.Silence) []any { return []any{s.Code, silenceObject(s), silenceEnd(s), s.By, s.Reason} }
			return printSections(a.out, tableOf(silences, cells, "CODE", "OBJECT", "END", "BY", "REASON"))
		})
	}
	return c
}

func newSilenceRemoveCommand(a *app) *cobra.Command {
	c := &cobra.Command{Use: "remove CODE [OBJECT]", Short: "End a silence", Args: codeAndObject}
	c.RunE = func(c *cobra.Command, args []string) error {
		word := strings.Join(args[1:], "")
		return a.withSilences(c.Context(), func(b *backend.Backend, silences []check.Silence) error {
			silences = slices.DeleteFunc(silences, func(s check.Silence) bool {
				return string(s.Code) != args[0] || s.Object != word && (word == "" || string(s.Name) != word)
			})
			switch {
			case len(silences) == 0:
				return fmt.Errorf("there is no silence of %s; ovnsight silence list shows those there are", strings.Join(args, " on "))
			case silences[0].Object != silences[len(silences)-1].Object:
				return fmt.Errorf("several objects are called %s; give one of %s", word, text.List(mapped(silences, func(s check.Silence) string { return s.Object })))
			}
			if err := b.Unsilence(silences[len(silences)-1]); err != nil {
				return err
			}
			a.remark("%s on %s is no longer silenced", args[0], silenceObject(silences[0]))
			return nil
		})
	}
	return c
}
