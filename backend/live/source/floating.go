package source

import (
	"context"
	"net/netip"

	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/cloud"
)

// LoadFloatingIP loads the record and the rows of the router on which Neutron has a floating IP, if it has one.
// No row leads there if OVN lacks the address.
func (c *Cloud) LoadFloatingIP(ctx context.Context, address netip.Addr) error {
	return each(ctx, c, []netip.Addr{address}, func(ctx context.Context, client *openstack.Client, address netip.Addr) error {
		routers, err := client.RoutersWith(ctx, address)
		for _, id := range routers {
			// The rows come first, since a record counts only if it is no older than they are.
			c.resurvey(ctx, func(n *neighbourhood) bool { return n.survey.IncludeRouter(id) })
			if err := c.Read(ctx, cloud.Ref{Kind: cloud.KindRouter, ID: id}); err != nil {
				return err
			}
		}
		return err
	})
}
