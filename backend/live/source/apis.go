package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/ovn/row"
)

// parallelReads keeps a burst of single reads from swamping an API that is already in trouble.
const parallelReads = 6

var errNoAPI = errors.New("the OpenStack APIs are not connected")

func (c *Cloud) api() *openstack.Client {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.client
}

func (c *Cloud) setLink(change func(*cloud.APILink)) {
	c.update(func() {
		link := c.builder.Sources().API
		was := link.State
		change(&link)
		if link.State != was {
			link.Since = time.Now()
		}
		c.builder.SetAPI(link)
	})
}

// readAPI logs in and lists, and for the console keeps doing so.
func (c *Cloud) readAPI() {
	client := c.login()
	if client == nil {
		return
	}
	if c.wantsAgents() {
		c.tasks.Go(func() { c.readAgents(client) })
	}
	c.list(client)
	if c.config.Scope.Follow && c.config.Scope.Networks {
		c.tasks.Go(func() { c.followCompared(client) })
	}
	if c.config.Scope.Follow {
		c.follow(client)
	}
}

func (c *Cloud) connect() (*openstack.Client, error) {
	settings := c.config.Settings
	return openstack.Connect(c.ctx, openstack.Options{Cloud: *settings.Cloud, Dial: c.config.Dial, ReadOnly: settings.ReadOnly, Timeout: c.config.Patience})
}

func (c *Cloud) login() *openstack.Client {
	for {
		client, err := c.connect()
		if err == nil {
			c.update(func() { c.client = client })
			c.setLink(func(link *cloud.APILink) {
				*link = cloud.APILink{State: row.Connecting, Since: time.Now(), Identity: client.Identity()}
			})
			return client
		}
		c.setLink(func(link *cloud.APILink) { link.State, link.Problem = row.Failed, err.Error() })
		// Another try with refused credentials could lock the account.
		if !c.config.Scope.Follow || errors.Is(err, openstack.ErrCredentials) || !pause(c.ctx, retryPause) {
			return nil
		}
	}
}

// pause waits, and reports whether the context is still alive.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

// list reads the scope in bulk, and reports whether all of it could be read.
func (c *Cloud) list(client *openstack.Client) bool {
	scope, before := c.config.Scope, c.Sources().API
	var lists sync.WaitGroup
	var directoryErr, balancersErr, routersErr, comparedErr error
	lists.Go(func() { directoryErr = c.listDirectory(c.ctx, client) })
	if scope.Balancers {
		lists.Go(func() { balancersErr = c.listBalancers(c.ctx, client) })
	}
	if scope.Routers {
		lists.Go(func() { routersErr = c.listRouters(c.ctx, client) })
	}
	if scope.Networks && !scope.Follow && !c.config.narrows() {
		lists.Go(func() { comparedErr = c.listCompared(c.ctx, client) })
	}
	lists.Wait()
	failure := cmp.Or(balancersErr, routersErr, directoryErr, comparedErr)
	outdated := (balancersErr != nil && !before.Balancers.IsZero()) || (routersErr != nil && !before.Routers.IsZero())
	c.setLink(func(link *cloud.APILink) {
		link.Identity, link.State, link.Problem = client.Identity(), row.Live, ""
		link.Certificates = client.Certificates()
		if c.compared.problem != nil {
			link.Problem = c.compared.problem.Error()
		}
		if failure == nil {
			return
		}
		// One service that never answered leaves the other usable.
		link.Problem = failure.Error()
		if outdated {
			link.State = row.Stale
		} else if link.Balancers.IsZero() && link.Routers.IsZero() {
			link.State = row.Failed
		}
	})
	return failure == nil
}

func (c *Cloud) listDirectory(ctx context.Context, client *openstack.Client) error {
	directory, err := client.Directory(ctx)
	if err == nil {
		c.feed(func(b *build.Builder) { b.SetDirectory(directory) })
	}
	return err
}

func (c *Cloud) listBalancers(ctx context.Context, client *openstack.Client) error {
	read := time.Now()
	trees, err := client.Balancers(ctx)
	if err == nil {
		c.feed(func(b *build.Builder) { b.SetBalancers(trees, read) })
		c.setLink(func(link *cloud.APILink) { link.Balancers = read })
	}
	return err
}

func (c *Cloud) listRouters(ctx context.Context, client *openstack.Client) error {
	read := time.Now()
	var trees []*api.RouterTree
	var reads errgroup.Group
	reads.Go(func() (err error) { _, err = client.Multihoming(ctx); return err })
	reads.Go(func() (err error) { trees, err = client.Routers(ctx); return err })
	if err := reads.Wait(); err != nil {
		return err
	}
	c.feed(func(b *build.Builder) { b.SetRouters(trees, read) })
	c.setLink(func(link *cloud.APILink) { link.Routers = read })
	return nil
}

// each runs one read for each item, a few at a time.
func each[Item any](ctx context.Context, c *Cloud, items []Item, read func(context.Context, *openstack.Client, Item) error) error {
	if !c.Stopped().IsZero() {
		return nil // the past has what was read then
	}
	client := c.api()
	if client == nil && len(items) > 0 {
		return errNoAPI
	}
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for _, item := range items {
		reads.Go(func() error { return read(ctx, client, item) })
	}
	return reads.Wait()
}

// Read reads load balancers and routers from the API again, in detail.
func (c *Cloud) Read(ctx context.Context, objects ...cloud.Ref) error {
	return each(ctx, c, objects, func(ctx context.Context, client *openstack.Client, object cloud.Ref) error {
		read := time.Now()
		switch object.Kind {
		case cloud.KindRouter:
			tree, err := client.Router(ctx, object.ID)
			if err == nil {
				c.feed(func(b *build.Builder) { b.SetRouter(object.ID, tree, read) })
			}
			return err
		case cloud.KindBalancer:
			tree, err := client.Balancer(ctx, object.ID)
			if err == nil {
				c.feed(func(b *build.Builder) { b.SetBalancer(object.ID, tree, read) })
			}
			return err
		default:
			return fmt.Errorf("a %s cannot be read from the API on its own", object.Kind)
		}
	})
}

func membersUnread(lb *cloud.Balancer) bool {
	return lb.Origin == cloud.OVNProvider && lb.Asked != nil && !lb.Asked.Detailed
}

// ReadMembers reads the members of every pool of the OVN provider. Octavia cannot list them in bulk.
func (c *Cloud) ReadMembers(ctx context.Context) error {
	var trees []*api.BalancerTree
	for _, lb := range c.Snapshot().Balancers {
		if membersUnread(lb) {
			trees = append(trees, lb.Asked)
		}
	}
	return each(ctx, c, trees, func(ctx context.Context, client *openstack.Client, tree *api.BalancerTree) error {
		detailed, err := client.WithMembers(ctx, tree)
		if err == nil {
			c.feed(func(b *build.Builder) { b.SetBalancer(tree.ID, detailed, detailed.Read) })
		}
		return err
	})
}

// ReadPorts reads the ports of networks from the API again.
func (c *Cloud) ReadPorts(ctx context.Context, networks []api.ID) error {
	if len(networks) == 0 {
		return nil
	}
	client, read := c.api(), time.Now()
	if client == nil {
		return errNoAPI
	}
	ports, err := client.Ports(ctx, networks...)
	if err == nil {
		c.feed(func(b *build.Builder) { b.SetPorts(networks, ports, read) })
	}
	return err
}

// Send makes one call that changes something. It is for the steps of a plan.
func (c *Cloud) Send(ctx context.Context, call api.Call) (api.Reply, error) {
	client := c.api()
	if client == nil {
		return api.Reply{}, errNoAPI
	}
	return client.Send(ctx, call)
}

// Confirm reads again each object whose differences may be only the lag between the API and OVN.
func (c *Cloud) Confirm(ctx context.Context) error {
	return c.Read(ctx, objectsWhere(c.Snapshot(), (*cloud.Common).Doubtful)...)
}

// objectsWhere lists the load balancers and routers that are worth a read of their own.
func objectsWhere(snapshot *cloud.Snapshot, due func(*cloud.Common) bool) []cloud.Ref {
	if snapshot.Mismatch != "" || snapshot.Sources.API.State != row.Live {
		return nil
	}
	var objects []cloud.Ref
	for _, lb := range snapshot.Balancers {
		if lb.Origin == cloud.OVNProvider && !snapshot.Sources.API.Balancers.IsZero() && due(&lb.Common) {
			objects = append(objects, lb.Ref())
		}
	}
	for _, router := range snapshot.Routers {
		if !snapshot.Sources.API.Routers.IsZero() && due(&router.Common) {
			objects = append(objects, router.Ref())
		}
	}
	return objects
}
