package openstack

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// portsAPage keeps each answer well within a request's timeout. Unless told, Neutron sends all ports in one.
const portsAPage = "2000"

// network has its segments in a list if there are several, and otherwise among its own fields.
type network struct {
	ID   api.ID    `json:"id"`
	Name text.Name `json:"name"`
	api.Segment
	Segments []api.Segment `json:"segments"`
}

type placedPort struct {
	api.PortSettings
	Network api.ID `json:"network_id"`
}

// Networks reads every network with its ports, in two lists at once.
func (c *Client) Networks(ctx context.Context) ([]*api.NetworkTree, error) {
	return c.networks(ctx, nil, url.Values{})
}

// Network reads one network, with its ports if asked. It returns nil if there is none with that id.
func (c *Client) Network(ctx context.Context, id api.ID, withPorts bool) (*api.NetworkTree, error) {
	var portFilter url.Values
	if withPorts {
		portFilter = anyOf("network_id", id)
	}
	trees, err := c.networks(ctx, anyOf("id", id), portFilter)
	if err != nil || len(trees) == 0 {
		return nil, err
	}
	return trees[0], nil
}

// networks reads no ports if portFilter is nil.
func (c *Client) networks(ctx context.Context, filter, portFilter url.Values) ([]*api.NetworkTree, error) {
	started := time.Now()
	var networks []item[network]
	var ports []item[placedPort]
	group, ctx := errgroup.WithContext(ctx)
	group.Go(listNeutron(ctx, c, "networks", filter, &networks))
	if portFilter != nil {
		portFilter.Set("limit", portsAPage)
		group.Go(listNeutron(ctx, c, "ports", portFilter, &ports))
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	trees, byID := make([]*api.NetworkTree, len(networks)), make(map[api.ID]*api.NetworkTree, len(networks))
	for i, found := range networks {
		tree := &api.NetworkTree{ID: found.record.ID, Name: found.record.Name, Partial: portFilter == nil, Read: started}
		if found.fault == "" {
			tree.Segments = found.record.Segments
			if found.record.Type != "" {
				tree.Segments = []api.Segment{found.record.Segment}
			}
		}
		trees[i], byID[tree.ID] = tree, tree
	}
	for _, found := range ports {
		switch tree := byID[found.record.Network]; {
		case tree == nil, found.record.Owner == "network:floatingip":
		case found.fault != "":
			tree.Partial = true
		default:
			tree.Ports = append(tree.Ports, found.record.PortSettings)
		}
	}
	for _, tree := range trees {
		tree.Ports = slices.Clone(tree.Ports) // without the room that appending has left
		slices.SortFunc(tree.Ports, func(a, b api.PortSettings) int { return cmp.Compare(a.ID, b.ID) })
	}
	return trees, nil
}

// SecurityGroups reads these groups with their rules, or with no ids every group. It leaves out one that it cannot
// decode, and all of them for a user who may not list them.
func (c *Client) SecurityGroups(ctx context.Context, ids ...api.ID) ([]*api.GroupTree, error) {
	var groups []item[api.GroupTree]
	if err := listNeutron(ctx, c, "security-groups", anyOf("id", ids...), &groups)(); err != nil && !withheld(err) {
		return nil, err
	}
	var trees []*api.GroupTree
	for _, found := range groups {
		if found.fault == "" {
			trees = append(trees, new(found.record))
		}
	}
	return trees, nil
}
