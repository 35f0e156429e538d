package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func newShowCommand(a *app) *cobra.Command {
	show := newGroup("show", "Show one load balancer or router, as OpenStack and OVN have it")
	add := func(verb, alias, summary string, run func(context.Context, string, outputFormat) error) {
		c := &cobra.Command{Use: verb + " NAME", Aliases: []string{alias}, Short: summary}
		c.Args = func(c *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("%s needs one name or id; ovnsight list %s shows them", c.CommandPath(), verb+"s")
			}
			return nil
		}
		format := addOutputFlag(c)
		c.RunE = func(c *cobra.Command, args []string) error { return run(c.Context(), args[0], *format) }
		show.AddCommand(c)
	}
	add("lb", "loadbalancer", "Show a load balancer, and why each member does or does not get traffic", a.showBalancer)
	add("router", "routers", "Show a router's gateways, routes, BFD sessions, interfaces and NAT", a.showRouter)
	return show
}

func (a *app) showBalancer(ctx context.Context, word string, format outputFormat) error {
	scope := backend.Scope{Parts: row.PartsNorth | row.PartsSouth, Login: true, About: backend.AboutBalancers(word)}
	b, err := a.open(ctx, scope)
	if err != nil {
		return err
	}
	defer b.Close()
	_, facts, err := b.LoadBalancer(ctx, word)
	if err != nil {
		return err
	}
	if facts.Doubtful() {
		if err := b.Read(ctx, facts.Ref()); err != nil {
			return err
		}
	}
	b.AskHosts(ctx, b.Snapshot().ChassisUnder(facts.Ref())...)
	state, err := b.Look(ctx)
	if err == nil && b.NameBlamedPorts(ctx, state, facts.ID) {
		state, err = b.Look(ctx)
	}
	if err != nil {
		return err
	}
	lb, err := state.FindBalancer(string(facts.ID))
	if err != nil {
		return err
	}
	if err := a.requireSources(state.Snapshot, scope); err != nil {
		return err
	}
	clients := service.ClientsOf(state.Snapshot, lb.Facts())
	if format == formatJSON {
		return a.printJSON(balancerDetailOf(lb, clients))
	}
	return printSections(a.out, append(balancerSections(lb, clients), troubleSections(lb.Status, lb.Faults)...)...)
}

func (a *app) showRouter(ctx context.Context, word string, format outputFormat) error {
	scope := backend.Scope{Parts: row.PartsNorth | row.PartsSouth, Routers: true, Blamed: true, About: backend.AboutRouters(word)}
	state, err := a.look(ctx, scope, func(snapshot *cloud.Snapshot) []text.Name {
		if router, err := snapshot.FindRouter(word); err == nil {
			return snapshot.ChassisUnder(router.Ref())
		}
		return nil
	})
	if err != nil {
		return err
	}
	router, err := state.FindRouter(word)
	if err != nil {
		return err
	}
	if format == formatJSON {
		return a.printJSON(routerDetailOf(state, router))
	}
	return printSections(a.out, append(routerSections(state, router), troubleSections(router.Status, router.Faults)...)...)
}

// statusFacts starts the list of facts at the top of a page.
func statusFacts(kind string, s check.Status, summary string) *table {
	facts := newTable()
	facts.add(kind, s.Name)
	facts.add("ID", s.ID)
	if s.ProjectName != "" {
		facts.add("Project", s.ProjectName)
	}
	facts.add("Health", healthWords(s.Health, summary))
	return facts
}

func healthWords(health cloud.Health, summary string) string {
	if summary == "" {
		return health.String()
	}
	return health.String() + ": " + summary
}

func troubleSections(s check.Status, faults service.Faults) []string {
	title := "Differences"
	if s.Pending {
		title += " (Octavia is still at work)"
	}
	return []string{
		titledLines("Faults", mapped(faults, service.Fault.String)),
		titledLines(title, mapped(s.Differences, func(d cloud.Difference) string { return d.Text })),
		titledLines("Unreadable", s.Unreadable),
	}
}
