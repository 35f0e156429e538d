package source

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// names is the connection that brings row.PartNames to a Cloud whose scope left it out.
type names struct {
	start sync.Once
	// problem is why they cannot be read at present. Cloud.mu guards it.
	problem string
}

// LoadNames waits until ports have their names, and rules their ids. They are kept current from the first call on.
// They cost as much as the rest of the northbound database, so a command that is sure to need them puts row.PartNames
// in its scope, and reads that database once.
func (c *Cloud) LoadNames(ctx context.Context) error {
	if c.north == nil && c.config.Names == nil {
		return errors.New("ports are read from the northbound database, and none was given (--nb)")
	}
	if !c.config.Scope.Parts.Has(row.PartNames) {
		c.names.start.Do(c.watchNames)
	}
	var problem string
	err := c.await(ctx, func(s cloud.Sources) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		problem = c.names.problem
		if s.NB.State == row.Failed {
			problem = s.NB.Problem
		}
		if problem == "" && s.NB.State == row.File && c.config.Scope.Parts.Has(row.PartNames) {
			problem = "they were not recorded"
		}
		return s.NB.Loaded.Has(row.PartNames) || problem != ""
	})
	if err == nil && !c.Sources().NB.Loaded.Has(row.PartNames) {
		return errors.New("cannot read the ports' names: " + problem)
	}
	return err
}

// NameBlamedPorts reads, once, the names of the few ports that some objects' faults speak of. If that fails, they keep their ids.
func (c *Cloud) NameBlamedPorts(ctx context.Context, state *check.State, owners ...api.ID) (asked bool) {
	var ports []row.UUID
	for _, owner := range owners {
		ports = append(ports, state.BlamedPorts(owner)...)
	}
	if labels, _ := c.selectLabels(ctx, ports); len(labels) > 0 {
		c.deliverNames(row.Update{Changes: row.Changes{PortLabels: labels}})
	}
	return len(ports) > 0
}

// selectLabels reads some ports' labels once. A file cannot be asked for some rows, so of one it loads all names instead.
func (c *Cloud) selectLabels(ctx context.Context, ports []row.UUID) (row.Table[row.PortLabel], error) {
	labels := row.Table[row.PortLabel]{}
	if len(ports) > 0 && (c.Sources().NB.State != row.Live || c.config.Replay != nil) {
		return labels, c.LoadNames(ctx)
	}
	for some := range slices.Chunk(ports, 1000) { // so that the server can answer others in between
		queries := make([]row.Query, len(some))
		for i, id := range some {
			queries[i] = row.Query{Slot: row.InPortLabels, Form: row.WholeRows, Where: [3]row.Match{{Column: "_uuid", UUID: id}}}
		}
		found, err := c.north.Select(ctx, queries...)
		if err != nil {
			return labels, err
		}
		maps.Copy(labels, found.WholeRows.PortLabels)
	}
	return labels, nil
}

func (c *Cloud) watchNames() {
	c.tasks.Go(func() {
		// A replay ends by replacing the builder.
		if err := c.await(c.ctx, func(s cloud.Sources) bool { return c.config.Replay == nil || s.NB.State != row.Connecting }); err != nil {
			return
		}
		if c.config.Names != nil {
			c.deliverNames(c.config.Names(c.ctx))
			return
		}
		settings := c.config.Settings.NB
		source, err := ovn.Open(ovn.Config{Database: ovn.North, Source: settings.Source, TLS: settings.TLS, Dial: c.config.Dial, Parts: row.PartNames})
		if err != nil {
			c.update(func() { c.names.problem = err.Error() })
			return
		}
		source.Run(c.ctx, c.deliverNames)
	})
}

func (c *Cloud) deliverNames(update row.Update) {
	c.update(func() {
		c.names.problem = ""
		if update.Link.State == row.Failed {
			c.names.problem = update.Link.Problem
		}
		// The link's state stays that of the main connection.
		link := c.builder.Sources().NB
		link.Loaded |= update.Link.Loaded
		c.tell(Tap.North, row.Update{Link: link, Changes: update.Changes}, cmp.Or(c.replayed.Stopped, time.Now()))
	})
}
