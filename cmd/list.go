package cmd

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// listing is one kind of list.
type listing[Item, Shape any] struct {
	name, summary string
	aliases       []string
	// noun names an item for people, and key the list in JSON.
	noun, key string
	scope     backend.Scope
	items     func(*check.State) []Item
	// order puts trouble first.
	order    func(a, b Item) int
	troubled func(Item) bool
	// project is nil for items that no project owns.
	project  func(*check.State, Item) api.ID
	headings []any
	cells    func(Item) []any
	shape    func(Item) Shape
}

func newListCommand(a *app) *cobra.Command {
	list := newGroup("list", "List load balancers, routers, BFD sessions or chassis, trouble first")
	list.AddCommand(balancerListing().command(a), routerListing().command(a), sessionListing().command(a), chassisListing().command(a))
	return list
}

func (l listing[Item, Shape]) command(a *app) *cobra.Command {
	c := &cobra.Command{Use: l.name, Short: l.summary, Aliases: l.aliases, Args: cobra.NoArgs}
	format := addOutputFlag(c)
	faults := c.Flags().Bool("faults", false, "only those that are in trouble, or whose state is not known")
	var project string
	if l.project != nil {
		c.Flags().StringVar(&project, "project", "", "only those of this `PROJECT`, by name or id")
	}
	c.RunE = func(c *cobra.Command, _ []string) error {
		scope := l.scope
		scope.Routers = scope.Routers || (project != "" && !scope.Balancers) // only Neutron knows a router's project
		state, err := a.look(c.Context(), scope, (*cloud.Snapshot).GatewayChassis)
		if err != nil {
			return err
		}
		items := slices.Clone(l.items(state))
		if project != "" {
			items, err = l.ofProject(state, items, project)
			if err != nil {
				return err
			}
		}
		if all := len(items); *faults {
			items = slices.DeleteFunc(items, func(item Item) bool { return !l.troubled(item) })
			if len(items) == 0 && all > 0 && *format != formatJSON {
				a.remark("no fault among %s", text.Count(all, l.noun))
				return nil
			}
		}
		slices.SortStableFunc(items, l.order)
		return l.print(a, items, *format)
	}
	return c
}

func (l listing[Item, Shape]) ofProject(state *check.State, items []Item, word string) ([]Item, error) {
	if state.Sources.API.State == row.Absent {
		return nil, errors.New("only OpenStack knows projects: give --os-cloud, or leave out --project")
	}
	// A token may see a project's objects without being allowed to list the project.
	id := api.ID(word)
	if !slices.ContainsFunc(items, func(item Item) bool { return l.project(state, item) == id }) {
		project, err := state.Directory.FindProject(word)
		if err != nil {
			return nil, err
		}
		id = project.ID
	}
	return slices.DeleteFunc(items, func(item Item) bool { return l.project(state, item) != id }), nil
}

func (l listing[Item, Shape]) print(a *app, items []Item, format outputFormat) error {
	if format == formatJSON {
		return a.printJSON(map[string][]Shape{l.key: mapped(items, l.shape)})
	}
	if len(items) == 0 {
		a.remark("no %s to list", l.noun)
	}
	return printSections(a.out, tableOf(items, l.cells, l.headings...))
}
