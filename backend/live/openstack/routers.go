package openstack

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend/model/api"
)

var routerPortOwners = append([]string{api.GatewayOwner}, api.InterfaceOwners...)

// routerParts are the lists that trees are assembled from.
type routerParts struct {
	routers     []item[api.Router]
	ports       []item[api.Port]
	floatingIPs []item[api.FloatingIP]
}

// Routers reads every router with its ports and floating IPs, in three lists at once.
func (c *Client) Routers(ctx context.Context) ([]*api.RouterTree, error) {
	started := time.Now()
	var parts routerParts
	group, ctx := errgroup.WithContext(ctx)
	group.Go(listNeutron(ctx, c, "routers", nil, &parts.routers))
	group.Go(listNeutron(ctx, c, "ports", url.Values{"device_owner": routerPortOwners}, &parts.ports))
	group.Go(listNeutron(ctx, c, "floatingips", nil, &parts.floatingIPs))
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return parts.assemble(started), nil
}

// Router reads one router in one round trip. It returns nil if there is none with that id.
func (c *Client) Router(ctx context.Context, id api.ID) (*api.RouterTree, error) {
	started := time.Now()
	var parts routerParts
	var router *item[api.Router]
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		router, err = one[api.Router](ctx, c, api.Neutron, "routers", "router", id)
		return err
	})
	group.Go(listNeutron(ctx, c, "ports", url.Values{"device_owner": routerPortOwners, "device_id": {string(id)}}, &parts.ports))
	group.Go(listNeutron(ctx, c, "floatingips", anyOf("router_id", id), &parts.floatingIPs))
	if err := group.Wait(); err != nil || router == nil {
		return nil, err
	}
	parts.routers = []item[api.Router]{*router}
	return parts.assemble(started)[0], nil
}

// RoutersWith returns the routers that have a floating IP at an address.
func (c *Client) RoutersWith(ctx context.Context, address netip.Addr) (routers []api.ID, err error) {
	var found []item[api.FloatingIP]
	err = listNeutron(ctx, c, "floatingips", url.Values{"floating_ip_address": {address.String()}}, &found)()
	for _, ip := range found {
		if ip.record.Address == address && ip.record.Router != "" {
			routers = append(routers, ip.record.Router)
		}
	}
	return routers, err
}

func (p routerParts) assemble(started time.Time) []*api.RouterTree {
	var trees []*api.RouterTree
	byID := map[api.ID]*api.RouterTree{}
	for _, found := range p.routers {
		tree := &api.RouterTree{Router: found.record, Read: started}
		if found.fault != "" {
			tree.Unreadable = []string{found.fault}
		}
		if len(tree.Gateways) == 0 && tree.First != nil {
			tree.Gateways = []api.Gateway{*tree.First}
		}
		trees, byID[tree.ID] = append(trees, tree), tree
	}
	delete(byID, "") // an unused floating IP has no router, and is not an unreadable router's
	for _, found := range p.ports {
		if tree := byID[found.record.Device]; tree != nil && slices.Contains(api.InterfaceOwners, string(found.record.Owner)) {
			place(found, &tree.InterfacePorts, &tree.Unreadable)
		} else if tree != nil {
			place(found, &tree.GatewayPorts, &tree.Unreadable)
		}
	}
	for _, found := range p.floatingIPs {
		if tree := byID[found.record.Router]; tree != nil {
			place(found, &tree.FloatingIPs, &tree.Unreadable)
		}
	}
	return trees
}
