package openstack

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"ovnsight/backend/model/api"
)

const (
	balancersPath = "lbaas/loadbalancers"
	listenersPath = "lbaas/listeners"
	poolsPath     = "lbaas/pools"
	monitorsPath  = "lbaas/healthmonitors"
)

// balancerRecord is a load balancer with the references that lead to its parts.
type balancerRecord struct {
	api.LoadBalancer
	Pools      []api.Ref `json:"pools"`
	Additional []struct {
		api.AdditionalVIP
		Port api.ID `json:"port_id"`
	} `json:"additional_vips"`
}

func (b balancerRecord) vipPorts() []api.ID {
	ports := []api.ID{b.VIPPort}
	for _, vip := range b.Additional {
		ports = append(ports, vip.Port)
	}
	return slices.DeleteFunc(ports, func(port api.ID) bool { return port == "" })
}

// balancerParts are the lists that trees are assembled from.
type balancerParts struct {
	balancers   []item[balancerRecord]
	listeners   []item[api.Listener]
	pools       []item[api.Pool]
	monitors    []item[api.Monitor]
	floatingIPs []item[api.FloatingIP]
}

// Balancers reads every load balancer, without members, in five lists at once.
func (c *Client) Balancers(ctx context.Context) ([]*api.BalancerTree, error) {
	if !c.identity.Octavia {
		return nil, nil
	}
	started := time.Now()
	var parts balancerParts
	group, ctx := errgroup.WithContext(ctx)
	group.Go(listOctavia(ctx, c, balancersPath, nil, &parts.balancers))
	group.Go(listOctavia(ctx, c, listenersPath, nil, &parts.listeners))
	group.Go(listOctavia(ctx, c, poolsPath, nil, &parts.pools))
	group.Go(listOctavia(ctx, c, monitorsPath, nil, &parts.monitors))
	group.Go(listNeutron(ctx, c, "floatingips", nil, &parts.floatingIPs))
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return parts.assemble(started), nil
}

// Balancer reads one load balancer with its members. It returns nil if there is none with that id.
func (c *Client) Balancer(ctx context.Context, id api.ID) (*api.BalancerTree, error) {
	started := time.Now()
	found, err := one[balancerRecord](ctx, c, api.Octavia, balancersPath, "loadbalancer", id)
	if found == nil {
		return nil, err
	}
	return c.detail(ctx, *found, started)
}

// FindBalancers reads, with their members, the load balancers that have exactly this id or else this name.
func (c *Client) FindBalancers(ctx context.Context, name string) ([]*api.BalancerTree, error) {
	if name == "" {
		return nil, nil
	}
	if uuid.Validate(name) == nil {
		if tree, err := c.Balancer(ctx, api.ID(name)); err != nil {
			return nil, err
		} else if tree != nil {
			return []*api.BalancerTree{tree}, nil
		}
	}
	started := time.Now()
	found, err := list[balancerRecord](ctx, c, api.Octavia, balancersPath, url.Values{"name": {name}})
	if err != nil {
		return nil, err
	}
	// Octavia's database ignores case when it compares names.
	found = slices.DeleteFunc(found, func(balancer item[balancerRecord]) bool { return string(balancer.record.Name) != name })
	trees := make([]*api.BalancerTree, len(found))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i, balancer := range found {
		group.Go(func() (err error) {
			trees[i], err = c.detail(ctx, balancer, started)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(trees, func(tree *api.BalancerTree) bool { return tree == nil }), nil
}

// assemble joins the lists by their references. A part whose parent is not listed was made or deleted between two
// of the requests, and is left for the next read.
func (p balancerParts) assemble(started time.Time) []*api.BalancerTree {
	var trees []*api.BalancerTree
	byID, byPort := map[api.ID]*api.BalancerTree{}, map[api.ID]*api.BalancerTree{}
	for _, found := range p.balancers {
		if found.record.Provisioning == api.Deleted {
			continue
		}
		tree := &api.BalancerTree{LoadBalancer: found.record.LoadBalancer, Read: started}
		for _, vip := range found.record.Additional {
			tree.AdditionalVIPs = append(tree.AdditionalVIPs, vip.AdditionalVIP)
		}
		if found.fault != "" {
			tree.Unreadable = []string{found.fault}
		}
		trees, byID[tree.ID] = append(trees, tree), tree
		for _, port := range found.record.vipPorts() {
			byPort[port] = tree
		}
	}
	for _, found := range p.listeners {
		if tree := byID[parent(found.record.LoadBalancers)]; tree != nil {
			place(found, &tree.Listeners, &tree.Unreadable)
		}
	}
	for _, found := range p.floatingIPs {
		if tree := byPort[found.record.Port]; tree != nil {
			place(found, &tree.FloatingIPs, &tree.Unreadable)
		}
	}
	monitors := map[api.ID]item[api.Monitor]{}
	for _, found := range p.monitors {
		monitors[parent(found.record.Pools)] = found
	}
	for _, found := range p.pools {
		tree := byID[parent(found.record.LoadBalancers)]
		if tree == nil {
			continue
		}
		pool := api.PoolTree{Pool: found.record}
		if monitor, monitored := monitors[pool.ID]; monitor.fault != "" {
			tree.Unreadable = append(tree.Unreadable, monitor.fault)
		} else if monitored {
			pool.Monitor = &monitor.record
		}
		place(item[api.PoolTree]{pool, found.fault}, &tree.Pools, &tree.Unreadable)
	}
	return trees
}

func parent(refs []api.Ref) api.ID {
	if len(refs) == 0 {
		return ""
	}
	return refs[0].ID
}
