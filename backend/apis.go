package backend

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/openstack"
	"ovnsight/ovn/row"
)

// parallelReads keeps a burst of single reads from swamping an API that is already in trouble.
const parallelReads = 6

var errNoAPI = errors.New("the OpenStack APIs are not connected")

func (b *Backend) api() *openstack.Client {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.client
}

func (b *Backend) setLink(change func(*cloud.APILink)) {
	b.update(func(builder *cloud.Builder) {
		link := builder.Sources().API
		was := link.State
		if change(&link); link.State != was {
			link.Since = time.Now()
		}
		builder.SetAPI(link)
	})
}

// readAPI logs in and lists, and for the console keeps doing so.
func (b *Backend) readAPI() {
	client := b.login()
	if client == nil {
		return
	}
	b.list(client)
	if b.options.Scope.Follow {
		b.follow(client)
	}
}

func (b *Backend) login() *openstack.Client {
	settings := b.options.Settings
	for {
		client, err := openstack.Connect(b.ctx, openstack.Options{Cloud: *settings.Cloud, Dial: b.dial, ReadOnly: b.ReadOnly(), Timeout: b.options.Patience})
		if err == nil {
			b.update(func(*cloud.Builder) { b.client = client })
			b.setLink(func(link *cloud.APILink) {
				*link = cloud.APILink{State: row.Connecting, Since: time.Now(), Identity: client.Identity()}
			})
			return client
		}
		b.setLink(func(link *cloud.APILink) { link.State, link.Problem = row.Failed, err.Error() })
		// Another try with refused credentials could lock the account.
		if !b.options.Scope.Follow || errors.Is(err, openstack.ErrCredentials) || !pause(b.ctx, retryPause) {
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
func (b *Backend) list(client *openstack.Client) bool {
	scope, before := b.options.Scope, b.sources().API
	var lists sync.WaitGroup
	var directoryErr, balancersErr, routersErr error
	lists.Go(func() { directoryErr = b.listDirectory(b.ctx, client) })
	if scope.Balancers {
		lists.Go(func() { balancersErr = b.listBalancers(b.ctx, client) })
	}
	if scope.Routers {
		lists.Go(func() { routersErr = b.listRouters(b.ctx, client) })
	}
	lists.Wait()
	failure := cmp.Or(balancersErr, routersErr, directoryErr)
	outdated := (balancersErr != nil && !before.Balancers.IsZero()) || (routersErr != nil && !before.Routers.IsZero())
	b.setLink(func(link *cloud.APILink) {
		link.Identity, link.State, link.Problem = client.Identity(), row.Live, ""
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

func (b *Backend) listDirectory(ctx context.Context, client *openstack.Client) error {
	directory, err := client.Directory(ctx)
	if err == nil {
		b.update(func(builder *cloud.Builder) { builder.SetDirectory(directory) })
	}
	return err
}

func (b *Backend) listBalancers(ctx context.Context, client *openstack.Client) error {
	read := time.Now()
	trees, err := client.Balancers(ctx)
	if err == nil {
		b.update(func(builder *cloud.Builder) { builder.SetBalancers(trees, read) })
		b.setLink(func(link *cloud.APILink) { link.Balancers = read })
	}
	return err
}

func (b *Backend) listRouters(ctx context.Context, client *openstack.Client) error {
	read := time.Now()
	var trees []*api.RouterTree
	var reads errgroup.Group
	reads.Go(func() (err error) { _, err = client.Multihoming(ctx); return err })
	reads.Go(func() (err error) { trees, err = client.Routers(ctx); return err })
	if err := reads.Wait(); err != nil {
		return err
	}
	b.update(func(builder *cloud.Builder) { builder.SetRouters(trees, read) })
	b.setLink(func(link *cloud.APILink) { link.Routers = read })
	return nil
}

// each runs one read for each item, a few at a time.
func each[Item any](ctx context.Context, b *Backend, items []Item, read func(context.Context, *openstack.Client, Item) error) error {
	client := b.api()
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
func (b *Backend) Read(ctx context.Context, objects ...cloud.Ref) error {
	return each(ctx, b, objects, func(ctx context.Context, client *openstack.Client, object cloud.Ref) error {
		read := time.Now()
		if object.Kind == cloud.KindRouter {
			tree, err := client.Router(ctx, object.ID)
			if err == nil {
				b.update(func(builder *cloud.Builder) { builder.SetRouter(object.ID, tree, read) })
			}
			return err
		}
		tree, err := client.Balancer(ctx, object.ID)
		if err == nil {
			b.update(func(builder *cloud.Builder) { builder.SetBalancer(object.ID, tree, read) })
		}
		return err
	})
}

func membersUnread(lb *cloud.Balancer) bool {
	return lb.Origin == cloud.OVNProvider && lb.Asked != nil && !lb.Asked.Detailed
}

// ReadMembers reads the members of every pool of the OVN provider. Octavia cannot list them in bulk.
func (b *Backend) ReadMembers(ctx context.Context) error {
	var trees []*api.BalancerTree
	for _, lb := range b.Snapshot().Balancers {
		if membersUnread(lb) {
			trees = append(trees, lb.Asked)
		}
	}
	return each(ctx, b, trees, func(ctx context.Context, client *openstack.Client, tree *api.BalancerTree) error {
		detailed, err := client.WithMembers(ctx, tree)
		if err == nil {
			b.update(func(builder *cloud.Builder) { builder.SetBalancer(tree.ID, detailed, detailed.Read) })
		}
		return err
	})
}

func (b *Backend) readPorts(ctx context.Context, networks []api.ID) error {
	if len(networks) == 0 {
		return nil
	}
	client, read := b.api(), time.Now()
	if client == nil {
		return errNoAPI
	}
	ports, err := client.Ports(ctx, networks...)
	if err == nil {
		b.update(func(builder *cloud.Builder) { builder.SetPorts(networks, ports, read) })
	}
	return err
}

// Confirm reads again each object whose differences may be only the lag between the API and OVN.
func (b *Backend) Confirm(ctx context.Context) error {
	return b.Read(ctx, objectsWhere(b.Snapshot(), (*cloud.Standing).Doubtful)...)
}

// objectsWhere lists the load balancers and routers that are worth a read of their own.
func objectsWhere(snapshot *cloud.Snapshot, due func(*cloud.Standing) bool) []cloud.Ref {
	if snapshot.Mismatch != "" || snapshot.Sources.API.State != row.Live {
		return nil
	}
	var objects []cloud.Ref
	for _, lb := range snapshot.Balancers {
		if lb.Origin == cloud.OVNProvider && !snapshot.Sources.API.Balancers.IsZero() && due(&lb.Standing) {
			objects = append(objects, lb.Ref())
		}
	}
	for _, router := range snapshot.Routers {
		if !snapshot.Sources.API.Routers.IsZero() && due(&router.Standing) {
			objects = append(objects, router.Ref())
		}
	}
	return objects
}
