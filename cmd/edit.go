package cmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/ovn/row"
)

var groupSummaries = map[string]string{
	"lb":       "Create, change and delete load balancers",
	"listener": "Create, change and delete listeners",
	"pool":     "Create, change and delete pools",
	"member":   "Add, change and remove pool members",
	"monitor":  "Create, change and delete health monitors",
	"router":   "Switch ECMP, BFD and SNAT, and repair routers",
	"gateway":  "Add, change, place and remove a router's gateways",
	"bfd":      "Tune and prove BFD sessions",
	"chassis":  "Prepare hosts for maintenance, and move gateways between chassis",
}

// newEditCommands makes a command of each entry in the catalog.
func newEditCommands(a *app) []*cobra.Command {
	var commands []*cobra.Command
	for _, edit := range catalog.All() {
		group, verb, grouped := strings.Cut(string(edit.Name), " ")
		if !grouped {
			commands = append(commands, newEditCommand(a, edit, group))
			continue
		}
		i := slices.IndexFunc(commands, func(c *cobra.Command) bool { return c.Name() == group })
		if i < 0 {
			i, commands = len(commands), append(commands, newGroup(group, groupSummaries[group]))
		}
		commands[i].AddCommand(newEditCommand(a, edit, verb))
	}
	return commands
}

func newEditCommand(a *app, edit *plan.Edit, verb string) *cobra.Command {
	c := &cobra.Command{Use: verb, Short: edit.Summary, Long: strings.TrimSpace(edit.Summary + ".\n\n" + edit.Details), Args: cobra.ArbitraryArgs}
	var explained []string
	for _, spec := range edit.Fields {
		if !spec.Positional {
			addFieldFlag(c, spec)
			continue
		}
		c.Use += " " + usage(spec)
		if spec.Help != "" {
			explained = append(explained, fmt.Sprintf("  %s: %s", spec.Hint, spec.Help))
		}
	}
	if len(explained) > 0 {
		c.Long += "\n\n" + strings.Join(explained, "\n")
	}
	options := addApplyFlags(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		request, err := requestOf(c, edit, args)
		if err != nil {
			return err
		}
		scope := scopeOf(edit)
		scope.About = backend.AboutEdit(edit, request, options.dryRun)
		return a.edit(c.Context(), scope, edit.Needs, options, func(ctx context.Context, b *backend.Backend) (*plan.Plan, error) {
			return b.Plan(ctx, request)
		})
	}
	return c
}

// scopeOf leaves out the list that an edit has no use for, so that a slow or broken Octavia cannot hold up a gateway's edit.
func scopeOf(edit *plan.Edit) backend.Scope {
	scope := backend.Everything
	scope.Balancers = edit.OnBalancers()
	scope.Routers, scope.Networks = !scope.Balancers, false
	if edit.Name == plan.ChassisTakeOut {
		scope.Balancers, scope.Parts = true, scope.Parts|row.PartNames
	}
	return scope
}

func usage(spec plan.FieldSpec) string {
	word := spec.Hint
	if spec.Repeated && !strings.HasSuffix(word, "...") {
		word += "..."
	}
	if !spec.Required {
		word = "[" + word + "]"
	}
	return word
}

func addFieldFlag(c *cobra.Command, spec plan.FieldSpec) {
	name, help := string(spec.Name), spec.Help
	if spec.Hint != "" {
		help = "`" + spec.Hint + "`: " + help // cobra takes the value's name from the backquotes
	}
	switch {
	case spec.Switch:
		c.Flags().Bool(name, false, spec.Help)
	case spec.Repeated:
		c.Flags().StringArray(name, nil, help+"; may be repeated")
	default:
		c.Flags().String(name, "", help)
	}
	c.Flags().Lookup(name).Hidden = spec.Hidden
}

func requestOf(c *cobra.Command, edit *plan.Edit, args []string) (plan.Request, error) {
	request := plan.Ask(edit.Name)
	for _, spec := range edit.Fields {
		flag := c.Flags().Lookup(string(spec.Name))
		switch {
		case spec.Positional && len(args) == 0:
			if spec.Required {
				return request, fmt.Errorf("%s is missing; usage: %s", spec.Hint, c.UseLine())
			}
		case spec.Positional && spec.Repeated:
			request, args = request.With(spec.Name, args...), nil
		case spec.Positional:
			request, args = request.With(spec.Name, args[0]), args[1:]
		case !flag.Changed:
		case spec.Repeated:
			values, err := c.Flags().GetStringArray(flag.Name)
			if err != nil {
				return request, err
			}
			request = request.With(spec.Name, values...)
		default:
			request = request.With(spec.Name, flag.Value.String())
		}
	}
	if len(args) > 0 {
		return request, fmt.Errorf("%q is one argument too many; usage: %s", args[0], c.UseLine())
	}
	return request, nil
}
