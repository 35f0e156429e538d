package source

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

const (
	// mostSingly is how many networks or groups are read one by one. For more, the list is cheaper.
	mostSingly = 30
	// secondLook is how old a record may be that differs from OVN, while the difference is not yet reported.
	// What Neutron made and then rolled back never reaches OVN, so only another read dispels it.
	secondLook = 2 * time.Second
)

// compared is the state of the reads that the comparison of networks, ports and groups rests on.
type compared struct {
	// mu is held while notes are fetched. noted holds the comparisons whose notes have been.
	mu    sync.Mutex
	noted []*cloud.Comparison
	// problem is why the last list in the background failed. Cloud.mu guards it.
	problem error
}

func (c *Cloud) listNetworks(ctx context.Context, client *openstack.Client) error {
	read := time.Now()
	trees, err := client.Networks(ctx)
	if err == nil {
		c.feed(func(b *build.Builder) { b.SetNetworks(trees, read) })
	}
	return err
}

func (c *Cloud) listGroups(ctx context.Context, client *openstack.Client) error {
	read := time.Now()
	trees, err := client.SecurityGroups(ctx)
	if err == nil {
		c.feed(func(b *build.Builder) { b.SetGroups(trees, read) })
	}
	return err
}

func (c *Cloud) listCompared(ctx context.Context, client *openstack.Client) error {
	var lists errgroup.Group
	lists.Go(func() error { return c.listNetworks(ctx, client) })
	lists.Go(func() error { return c.listGroups(ctx, client) })
	return lists.Wait()
}

// readCompared reads networks and security groups from the API again.
func (c *Cloud) readCompared(ctx context.Context, networks, groups []api.ID) error {
	client, snapshot := c.api(), c.Snapshot()
	if client == nil || !c.Stopped().IsZero() {
		return nil
	}
	var reads errgroup.Group
	reads.Go(func() error {
		if len(networks) > mostSingly {
			return c.listNetworks(ctx, client)
		}
		return each(ctx, c, networks, func(ctx context.Context, client *openstack.Client, id api.ID) error {
			read := time.Now()
			tree, err := client.Network(ctx, id, !snapshot.Confined || hasMachines(snapshot, id))
			if err == nil {
				c.feed(func(b *build.Builder) { b.SetNetwork(id, tree, read) })
			}
			return err
		})
	})
	reads.Go(func() error {
		switch {
		case len(groups) > mostSingly:
			return c.listGroups(ctx, client)
		case len(groups) == 0:
			return nil
		}
		read := time.Now()
		trees, err := client.SecurityGroups(ctx, groups...)
		if err != nil {
			return err
		}
		c.feed(func(b *build.Builder) {
			for _, id := range groups {
				b.SetGroup(id, nil, read)
			}
			for _, tree := range trees {
				b.SetGroup(tree.ID, tree, read)
			}
		})
		return nil
	})
	return reads.Wait()
}

// hasMachines is false for an external network of routers alone, whose thousands of ports one object has no use for.
func hasMachines(snapshot *cloud.Snapshot, id api.ID) bool {
	network := snapshot.Network(id)
	return network == nil || !network.LeadsOut() || len(network.Wiring.Outline.Interfaces) > 0 ||
		slices.ContainsFunc(snapshot.PortsOn(network), func(port *cloud.Port) bool {
			return !slices.Contains([]reach.PortType{reach.PortRouter, reach.PortLocalnet, reach.PortLocal}, port.Type)
		})
}

// Compare reads Neutron's records of some networks, and of some ports' networks and security groups, so that the
// snapshot shows how they differ. It does nothing without the API.
func (c *Cloud) Compare(ctx context.Context, objects ...api.ID) error {
	snapshot := c.Snapshot()
	if snapshot.Sources.API.State != row.Live || !snapshot.Sources.API.Identity.Neutron || snapshot.Mismatch != "" {
		return nil
	}
	networks, groups := map[api.ID]bool{}, map[api.ID]bool{}
	for _, id := range objects {
		if port := snapshot.Port(id); port != nil {
			id = port.Network.ID
			for _, group := range port.Groups {
				groups[group.ID] = true
			}
		}
		if snapshot.Network(id) != nil {
			networks[id] = true
		}
	}
	if err := c.readCompared(ctx, slices.Collect(maps.Keys(networks)), slices.Collect(maps.Keys(groups))); err != nil {
		return err
	}
	// The records may name groups that no row leads to.
	var lacking []api.ID
	for _, comparison := range c.Snapshot().Compared {
		for _, d := range comparison.Differences {
			if d.Kind == cloud.GroupNotInOVN && networks[comparison.ID] && !groups[d.Object.ID] {
				lacking, groups[d.Object.ID] = append(lacking, d.Object.ID), true
			}
		}
	}
	if len(lacking) > 0 {
		c.resurvey(ctx, func(n *neighbourhood) bool { n.survey.IncludeGroups(lacking); return true })
	}
	err := c.readCompared(ctx, nil, lacking)
	c.readNotes(ctx)
	return err
}

// loadCompared completes a load. Only now is it known whether a neighbourhood will do.
func (c *Cloud) loadCompared(ctx context.Context) error {
	defer c.readNotes(ctx)
	client, snapshot := c.api(), c.Snapshot()
	if !c.config.Scope.Networks || !c.config.narrows() || client == nil {
		return nil
	}
	var err error
	if snapshot.Confined {
		var objects []api.ID
		for _, network := range snapshot.Networks {
			objects = append(objects, network.ID)
		}
		for port := range snapshot.Ports() {
			objects = append(objects, port.ID)
		}
		err = c.Compare(ctx, objects...)
	} else {
		err = c.listCompared(ctx, client)
	}
	if err != nil {
		return &APIError{err.Error()}
	}
	return nil
}

// reread reads again the networks and groups that differ from their records, and that due chooses.
func (c *Cloud) reread(ctx context.Context, snapshot *cloud.Snapshot, due func(*cloud.Comparison, cloud.Difference) bool) error {
	subjects := map[cloud.Kind][]api.ID{}
	for _, comparison := range snapshot.Compared {
		if slices.ContainsFunc(comparison.Differences, func(d cloud.Difference) bool { return d.FromAPI && due(comparison, d) }) {
			subjects[comparison.Subject.Kind] = append(subjects[comparison.Subject.Kind], comparison.Subject.ID)
		}
	}
	if len(subjects) == 0 {
		return nil
	}
	return c.readCompared(ctx, subjects[cloud.KindNetwork], subjects[cloud.KindSecurityGroup])
}

// readNotes fetches Neutron's notes on the few ports that the comparisons ask for. If that fails, they conclude less.
func (c *Cloud) readNotes(ctx context.Context) {
	c.compared.mu.Lock()
	defer c.compared.mu.Unlock()
	if nb := c.Sources().NB; !nb.Current(row.PartsNorth) || nb.Loaded.Has(row.PartNames) || c.config.Scope.Parts.Has(row.PartNames) {
		return
	}
	snapshot := c.Snapshot()
	var ports []row.UUID
	for was, is := range cloud.Paired(c.compared.noted, snapshot.Compared) {
		if is != nil && (is != was || len(is.Differences) > 0) { // a note can be mended with no other change
			ports = append(ports, is.Noted...)
		}
	}
	labels, err := c.selectLabels(ctx, ports)
	maps.DeleteFunc(labels, func(id row.UUID, label *row.PortLabel) bool {
		known := snapshot.Topology.Ports.Get(id).Label
		return known != nil && *known == *label
	})
	if len(labels) > 0 { // a recording has a connection of its own for them
		c.feed(func(b *build.Builder) {
			b.North(row.Update{Link: b.Sources().NB, Changes: row.Changes{PortLabels: labels}}, time.Now())
		})
	}
	if err == nil {
		c.compared.noted = snapshot.Compared
	}
}

// followNotes keeps those notes current.
func (c *Cloud) followNotes() {
	for pause(c.ctx, followTick) {
		c.readNotes(c.ctx)
	}
}

// followCompared keeps the records of networks and groups fresh. It has a pace of its own, because a list of all
// ports can take minutes.
func (c *Cloud) followCompared(client *openstack.Client) {
	var nextList time.Time
	differing := map[api.ID]time.Time{} // since when
	for rest := time.Duration(0); pause(c.ctx, rest); {
		began := time.Now()
		if began.After(nextList) {
			err := c.listCompared(c.ctx, client)
			c.update(func() { c.compared.problem = err })
			nextList = time.Now().Add(max(listPeriod, listShare*time.Since(began)))
			if err != nil {
				c.setLink(func(link *cloud.APILink) { link.Problem = err.Error() })
			}
			rest = followTick
			continue
		}
		earlier := differing
		differing = map[api.ID]time.Time{}
		err := c.reread(c.ctx, c.Snapshot(), func(comparison *cloud.Comparison, _ cloud.Difference) bool {
			since, known := earlier[comparison.ID]
			if !known {
				since = began
			}
			differing[comparison.ID] = since
			return !comparison.Confirmed || (began.Sub(since) >= secondLook && comparison.Read.Before(since.Add(secondLook)))
		})
		rest = max(followTick, listShare*time.Since(began))
		if err != nil {
			rest = max(rest, retryPause)
		}
	}
}
