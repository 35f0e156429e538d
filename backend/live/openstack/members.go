package openstack

import (
	"context"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend/model/api"
)

// memberList is the answer for one pool.
type memberList struct {
	members  []item[api.Member]
	poolGone bool
}

// detail reads all that is under a load balancer in one round trip, since its record names its pools.
// It returns nil for a deleted one.
func (c *Client) detail(ctx context.Context, balancer item[balancerRecord], started time.Time) (*api.BalancerTree, error) {
	parts := balancerParts{balancers: []item[balancerRecord]{balancer}}
	own := anyOf("loadbalancer_id", balancer.record.ID)
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(listOctavia(groupCtx, c, listenersPath, own, &parts.listeners))
	group.Go(listOctavia(groupCtx, c, poolsPath, own, &parts.pools))
	if ports := balancer.record.vipPorts(); len(ports) > 0 {
		group.Go(listNeutron(groupCtx, c, "floatingips", anyOf("port_id", ports...), &parts.floatingIPs))
	}
	members := map[api.ID]*memberList{}
	var monitors []*[]item[api.Monitor]
	readPool := func(ctx context.Context, group *errgroup.Group, pool api.ID) {
		members[pool], monitors = &memberList{}, append(monitors, new([]item[api.Monitor]))
		group.Go(c.listMembers(ctx, pool, members[pool]))
		group.Go(listOctavia(ctx, c, monitorsPath, anyOf("pool_id", pool), monitors[len(monitors)-1]))
	}
	for _, pool := range balancer.record.Pools {
		readPool(groupCtx, group, pool.ID)
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	// A pool that is newer than the load balancer's record costs another round trip.
	group, groupCtx = errgroup.WithContext(ctx)
	for _, pool := range records(parts.pools) {
		if members[pool.ID] == nil && parent(pool.LoadBalancers) == balancer.record.ID {
			readPool(groupCtx, group, pool.ID)
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, found := range monitors {
		parts.monitors = append(parts.monitors, *found...)
	}
	trees := parts.assemble(started)
	if len(trees) == 0 {
		return nil, nil
	}
	return detailed(trees[0], members), nil
}

// WithMembers returns a detailed copy of a tree from Balancers, with one request for each pool that has members.
func (c *Client) WithMembers(ctx context.Context, tree *api.BalancerTree) (*api.BalancerTree, error) {
	if tree.Detailed {
		return tree, nil
	}
	members := map[api.ID]*memberList{}
	group, ctx := errgroup.WithContext(ctx)
	for _, pool := range tree.Pools {
		members[pool.ID] = (&memberList{})
		if len(pool.Members) > 0 {
			group.Go(c.listMembers(ctx, pool.ID, members[pool.ID]))
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return detailed(tree, members), nil
}

func (c *Client) listMembers(ctx context.Context, pool api.ID, into *memberList) func() error {
	return func() error {
		err := listOctavia(ctx, c, poolsPath+"/"+url.PathEscape(string(pool))+"/members", nil, &into.members)()
		into.poolGone = gone(err)
		if into.poolGone {
			return nil
		}
		return err
	}
}

// detailed copies a tree and adds its members. Each pool's references are made to agree with them, since the two
// were read at different moments.
func detailed(tree *api.BalancerTree, members map[api.ID]*memberList) *api.BalancerTree {
	copied := *tree
	copied.Detailed, copied.Pools, copied.Unreadable = true, nil, slices.Clone(tree.Unreadable)
	for _, pool := range tree.Pools {
		if members[pool.ID].poolGone {
			continue
		}
		pool.Members = nil
		for _, member := range members[pool.ID].members {
			pool.Members = append(pool.Members, api.Ref{ID: member.record.ID})
			place(member, &pool.Details, &copied.Unreadable)
		}
		copied.Pools = append(copied.Pools, pool)
	}
	return &copied
}
