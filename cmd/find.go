package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/find"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/views/report"
)

// portsInFull is how many ports get a page each. Tenants' addresses overlap, so there may be thousands.
const portsInFull = 3

func newFindCommand(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "find WORD",
		Short: "Find the port behind an address, MAC, name or id, and all that uses it",
		Long: "Show the port that has an address, MAC, name or id: its host, network, routers and security groups, and the\n" +
			"load balancers, floating IPs and routes that use it. A floating IP leads to the port behind it, and a server's id to its ports.\n\n" +
			"Exits 1 if nothing matches.",
		Example: "  ovnsight find 10.0.0.11\n  ovnsight find fa:16:3e:12:34:56\n  ovnsight find web1 -o json",
		Args: func(c *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("%s needs one address, MAC, name or id, as in: ovnsight find 10.0.0.11", c.CommandPath())
			}
			return nil
		},
	}
	format := addOutputFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		state, found, err := a.find(c.Context(), args[0])
		switch {
		case err != nil:
			return err
		case *format == formatJSON:
			return a.printJSON(foundOf(state, found))
		case len(found.Ports) > portsInFull:
			a.remark("%d ports match; give one's id to see it in full", len(found.Ports))
		}
		return printSections(a.out, foundSections(state, found)...)
	}
	return c
}

func (a *app) find(ctx context.Context, word string) (*check.State, *find.Found, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, nil, err
	}
	// OVN has all that is searched but load balancers' names, so OpenStack's lists are read only where it is not there.
	lists := settings.NB.Source == "" && !a.demo
	scope := backend.Scope{Parts: row.PartsNorth | row.PartsSouth | row.PartNames, Login: true, Balancers: lists, Routers: lists, About: backend.AboutFind(word)}
	b, err := a.open(ctx, scope)
	if err != nil {
		return nil, nil, err
	}
	defer b.Close()
	snapshot, err := b.Load(ctx)
	blind := snapshot.Sources.NB.State == row.Absent
	if err == nil && blind && snapshot.Sources.API.State == row.Live {
		err = b.ReadMembers(ctx)
		snapshot = b.Snapshot()
	}
	if err == nil {
		err = a.requireSources(snapshot, scope)
	}
	if err != nil {
		return nil, nil, err
	}
	state, err := b.Look(ctx)
	if err == nil && snapshot.Sources.API.State == row.Live && !blind {
		a.askAbout(ctx, b, state, word)
		state, err = b.Look(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	found, err := find.Word(state, word)
	return state, found, withoutPorts(err, blind)
}

// askAbout asks Neutron about the ports that a word leads to, and Octavia about the load balancers that it may be, or that use them.
func (a *app) askAbout(ctx context.Context, b *backend.Backend, state *check.State, word string) {
	found, _ := find.Word(state, word) // the search that follows tells why there is nothing
	if found != nil && len(found.Ports) <= portsInFull {
		if err := b.Compare(ctx, mapped(found.Ports, func(port find.Port) api.ID { return port.ID })...); err != nil {
			a.remark("the port is not compared with Neutron's record: %v", err)
		}
	}
	if _, isAddress := find.Address(word); !isAddress && !found.Settled() {
		_, _, _ = b.LoadBalancer(ctx, word) // it need not be one
	}
	if nameless := namelessUsers(state.Snapshot, found); len(nameless) > 0 {
		if err := b.Read(ctx, nameless...); err != nil {
			a.remark("the load balancers' names are missing: %v", err)
		}
	}
}

// withoutPorts keeps a search that could see no port from saying that there is none.
func withoutPorts(err error, blind bool) error {
	if missing := new(find.NotFoundError); blind && errors.As(err, &missing) {
		return fmt.Errorf("no load balancer or router has %q, and ports are read from the northbound database: give --nb", missing.Word)
	}
	return err
}

// namelessUsers lists the first few load balancers in a result that Octavia has not been asked about.
func namelessUsers(snapshot *cloud.Snapshot, found *find.Found) (refs []cloud.Ref) {
	const most = 20
	if found == nil {
		return nil
	}
	owners := slices.Clone(found.Objects)
	for _, uses := range append(mapped(found.Ports, func(port find.Port) []find.Use { return port.Uses }), found.Uses) {
		owners = append(owners, mapped(uses, func(use find.Use) cloud.Ref { return use.Owner })...)
	}
	for _, owner := range owners {
		lb := snapshot.Balancer(owner.Owner)
		if lb != nil && lb.Origin == cloud.OVNProvider && lb.Asked == nil && len(refs) < most && !slices.Contains(refs, lb.Ref()) {
			refs = append(refs, lb.Ref())
		}
	}
	return refs
}

func foundSections(state *check.State, found *find.Found) []string {
	sections := []string{tableOf(found.Ports, portCells, "PORT", "ID", "ADDRESSES", "NETWORK", "HOST", "ROUTERS", "GROUPS", "USED-BY")}
	if len(found.Ports) <= portsInFull {
		sections = mapped(found.Ports, func(port find.Port) string { return portPage(state, port) })
	}
	title := "No port has it, but it is used as"
	if state.Sources.NB.State == row.Absent {
		title = "Used as"
	}
	return append(sections,
		titledLines(title, mapped(found.Uses, func(use find.Use) string { return withFault(use.Text, use.Health) })),
		tableOf(found.Objects, func(ref cloud.Ref) []any { return []any{report.Noun(ref.Kind), ref.Name, ref.ID} }, "KIND", "NAME", "ID"),
	)
}

func portCells(port find.Port) []any {
	var users []text.Name
	for _, use := range port.Uses {
		if !slices.Contains(users, use.Owner.Name) {
			users = append(users, use.Owner.Name)
		}
	}
	return []any{
		port.Name, port.ID, commaList(port.Addresses), port.Network.Name, port.Host.Chassis,
		commaList(mapped(port.Routers, func(r *check.Router) text.Name { return r.Name })),
		commaList(mapped(port.Groups, func(group cloud.Ref) text.Name { return group.Name })), commaList(users),
	}
}

func portPage(state *check.State, port find.Port) string {
	page, heading := newTable("Port", port.Name), ""
	page.add("ID", port.ID)
	for _, fact := range report.PortFacts(state, port) {
		words, shown := fact.Text, fact.Heading
		if fact.Judged {
			words = withFault(words, fact.Health)
		}
		if shown == heading {
			shown = " " // an empty cell would print as a dash
		}
		heading = fact.Heading
		page.add(shown, words)
	}
	return page.String()
}

func withFault(words string, health cloud.Health) string {
	if !health.Faulty() {
		return words
	}
	return words + " (" + health.String() + ")"
}
