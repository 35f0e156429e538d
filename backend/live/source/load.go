package source

import (
	"cmp"
	"context"
	"errors"

	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/near"
	"ovnsight/ovn/row"
)

// APIError is a failure of OpenStack alone: the databases have loaded.
type APIError struct{ Problem string }

func (e *APIError) Error() string { return e.Problem }

// Load waits until every source has loaded or failed. It returns the snapshot even with a source's error.
// With a near.WordError, the scope is about nothing, and the snapshot is of no use.
func (c *Cloud) Load(ctx context.Context) (*cloud.Snapshot, error) {
	err := c.wrongWords(c.awaitSources(ctx))
	if err == nil {
		err = c.loadCompared(ctx)
	}
	if _, wrong := errors.AsType[*near.WordError](err); !wrong {
		c.awaitChassisAnswers(ctx)
	}
	return c.Snapshot(), err
}

// Loading reports whether some source has neither loaded nor failed.
func (c *Cloud) Loading() bool { return !c.answered(c.Sources()) }

func (c *Cloud) answered(s cloud.Sources) bool {
	parts := c.config.Scope.Parts
	return !loading(s.NB, parts&^row.PartsSouth) && !loading(s.SB, parts&row.PartsSouth) && s.API.State != row.Connecting
}

func (c *Cloud) awaitSources(ctx context.Context) error {
	if err := c.await(ctx, c.answered); err != nil {
		return err
	}
	sources := c.Snapshot().Sources // only it tells of a source that answers and is blind
	failure := func(link row.Link) string {
		if link.State == row.Failed || link.State == row.Stale {
			return link.Problem
		}
		return ""
	}
	if problem := cmp.Or(failure(sources.NB), failure(sources.SB)); problem != "" {
		return errors.New(problem)
	}
	if sources.API.Problem != "" {
		return &APIError{sources.API.Problem}
	}
	return nil
}

func (c *Cloud) await(ctx context.Context, ready func(cloud.Sources) bool) error {
	for {
		changed := c.Changed()
		if ready(c.Sources()) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// LoadBalancer is Load for one load balancer. It asks Octavia for that one, and lists the rest only to resolve
// a VIP or the start of an id.
func (c *Cloud) LoadBalancer(ctx context.Context, word string) (*cloud.Snapshot, *cloud.Balancer, error) {
	if err := c.findBalancers(ctx, word); err != nil {
		return c.Snapshot(), nil, err
	}
	snapshot, err := c.Load(ctx)
	if err != nil {
		return snapshot, nil, err
	}
	lb, err := snapshot.FindBalancer(word)
	if err != nil || lb.Asked == nil || lb.Asked.Detailed {
		return snapshot, lb, err
	}
	if err := c.Read(ctx, lb.Ref()); err != nil {
		return snapshot, nil, err
	}
	snapshot = c.Snapshot()
	lb, err = snapshot.FindBalancer(string(lb.ID))
	return snapshot, lb, err
}

func (c *Cloud) findBalancers(ctx context.Context, word string) error {
	if err := c.await(ctx, func(s cloud.Sources) bool { return s.API.State != row.Connecting || s.API.Identity.AuthURL != "" }); err != nil {
		return err
	}
	client := c.api()
	if client == nil {
		return nil // Load tells why
	}
	found, err := c.readBalancersNamed(ctx, client, word)
	if err == nil && !found {
		_, err = c.readBalancersNamed(ctx, client, everyBalancer)
	}
	return err
}

// everyBalancer is the word for which readBalancersNamed lists them all.
const everyBalancer = ""

// nameLookup is Octavia's answer about one name. It is set once done is closed.
type nameLookup struct {
	done  chan struct{}
	found bool
	err   error
}

// readBalancersNamed asks Octavia once for each word, although both the command and the survey need the answer.
func (c *Cloud) readBalancersNamed(ctx context.Context, client *openstack.Client, word string) (found bool, err error) {
	c.mu.Lock()
	lookup := c.lookups[word]
	if lookup == nil {
		lookup = &nameLookup{done: make(chan struct{})}
		c.lookups[word] = lookup
		c.tasks.Go(func() {
			defer close(lookup.done)
			if word == everyBalancer {
				lookup.found, lookup.err = true, c.listBalancers(c.ctx, client)
				return
			}
			trees, err := client.FindBalancers(c.ctx, word)
			lookup.found, lookup.err = len(trees) > 0, err
			c.feed(func(b *build.Builder) {
				for _, tree := range trees {
					b.SetBalancer(tree.ID, tree, tree.Read)
				}
			})
		})
	}
	c.mu.Unlock()
	select {
	case <-lookup.done:
		return lookup.found, lookup.err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func loading(link row.Link, parts row.Part) bool {
	return link.State == row.Connecting || (link.State == row.Live && !link.Loaded.Has(parts))
}
