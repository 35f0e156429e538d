package openstack

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend/model/api"
)

// Directory reads the projects, networks, subnets and security groups. A user who may not list projects gets their own.
func (c *Client) Directory(ctx context.Context) (api.Directory, error) {
	var projects []api.Project
	var networks []item[api.Network]
	var subnets []item[api.Subnet]
	var securityGroups []item[api.SecurityGroup]
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		projects, err = c.projects(ctx)
		return err
	})
	group.Go(listNeutron(ctx, c, "networks", nil, &networks))
	group.Go(listNeutron(ctx, c, "subnets", nil, &subnets))
	group.Go(func() error {
		if err := listNeutron(ctx, c, "security-groups", nil, &securityGroups)(); !withheld(err) {
			return err
		}
		return nil // groups then go by their ids
	})
	if err := group.Wait(); err != nil {
		return api.Directory{}, err
	}
	return api.Directory{Projects: projects, Networks: records(networks), Subnets: records(subnets), SecurityGroups: records(securityGroups)}, nil
}

// withheld reports whether a list is one that this user may not read, or that this cloud does not offer.
func withheld(err error) bool {
	refusal, refused := errors.AsType[*api.Error](err)
	return refused && (refusal.Status == http.StatusForbidden || refusal.Status == http.StatusNotFound)
}

func (c *Client) projects(ctx context.Context) ([]api.Project, error) {
	var projects []api.Project
	for _, collection := range []string{"projects", "auth/projects"} {
		listed, err := list[api.Project](ctx, c, api.Keystone, collection, nil)
		if withheld(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		projects = records(listed)
		break
	}
	own := c.identity.Project
	if own.ID != "" && !slices.ContainsFunc(projects, func(project api.Project) bool { return project.ID == own.ID }) {
		projects = append(projects, own)
	}
	return projects, nil
}

// Ports reads the ports on some networks. With no networks there are none.
func (c *Client) Ports(ctx context.Context, networks ...api.ID) ([]api.Port, error) {
	const perRequest = 50 // keeps a URL well under the 8 KB that servers take
	batches := slices.Collect(slices.Chunk(slices.Compact(slices.Sorted(slices.Values(networks))), perRequest))
	ports := make([][]item[api.Port], len(batches))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i, batch := range batches {
		group.Go(listNeutron(ctx, c, "ports", anyOf("network_id", batch...), &ports[i]))
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return records(slices.Concat(ports...)), nil
}
