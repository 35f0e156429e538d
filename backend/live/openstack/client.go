// Package openstack reads and changes a cloud through Keystone, Octavia and Neutron, and gives back the records of
// package api. A Client is safe for concurrent use.
//
// Lists follow paging, and tokens are renewed. A record that cannot be decoded is reported in its tree, and the rest
// loads. A service that the catalog lacks has empty lists. A write is sent once, and never by a read-only Client.
// Credentials go only to the addresses in the settings and the catalog.
package openstack

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/debuglog"
	"ovnsight/backend/model/api"
)

const defaultTimeout = 60 * time.Second

// Options say which cloud to reach, and how.
type Options struct {
	Cloud config.Cloud
	// Dial replaces the network, and with it any proxy named in the environment.
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	ReadOnly bool
	Timeout  time.Duration // for each request; 60 s when zero
}

// Client is a logged-in session with one cloud.
type Client struct {
	provider    *gophercloud.ProviderClient
	transport   *transport
	roots       map[api.Service]string // versioned, ending in a slash
	identity    api.Identity
	multihoming atomic.Bool
}

// Connect logs in, with one request. Refused credentials give an error that is ErrCredentials.
func Connect(ctx context.Context, options Options) (*Client, error) {
	keystone, err := keystoneRoot(options.Cloud.AuthURL)
	if err != nil {
		return nil, err
	}
	transport, err := newTransport(options, keystone+"auth/tokens")
	if err != nil {
		return nil, err
	}
	client := &Client{transport: transport, provider: &gophercloud.ProviderClient{
		HTTPClient: http.Client{
			Transport:     debuglog.Transport{Next: transport, Log: debuglog.From(ctx)},
			CheckRedirect: checkRedirect, Timeout: cmp.Or(options.Timeout, defaultTimeout),
		},
	}}
	client.provider.RetryBackoffFunc = client.waitOutRateLimit
	client.provider.UseTokenLock()
	client.provider.UserAgent.Prepend("ovnsight")

	granted, err := client.logIn(ctx, keystone, options.Cloud)
	if err == nil {
		err = client.adopt(granted, keystone, options.Cloud)
	}
	if err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

// Close drops the connections that are being kept open.
func (c *Client) Close() { c.transport.reads.CloseIdleConnections() }

// Identity says who is logged in, and what the cloud offers.
func (c *Client) Identity() api.Identity {
	identity := c.identity
	identity.Multihoming = c.multihoming.Load()
	return identity
}

// Endpoint is the address at which a service is called. It is empty if the cloud lacks the service.
func (c *Client) Endpoint(service api.Service) string { return c.roots[service] }

// Multihoming asks whether Neutron has routers with several gateways. Identity repeats the answer from then on.
func (c *Client) Multihoming(ctx context.Context) (bool, error) {
	if !c.identity.Neutron {
		return false, nil
	}
	// The list is asked for, and not the one extension, because a wrong endpoint answers 404 too.
	type extension struct {
		Alias string `json:"alias"`
	}
	extensions, err := list[extension](ctx, c, api.Neutron, "extensions", nil)
	if err != nil {
		return false, err
	}
	present := false
	for _, listed := range extensions {
		present = present || listed.record.Alias == "external-gateway-multihoming"
	}
	c.multihoming.Store(present)
	return present, nil
}

// Ping makes the smallest read of a service that needs the right to list its objects.
func (c *Client) Ping(ctx context.Context, service api.Service) error {
	path := map[api.Service]string{api.Octavia: balancersPath, api.Neutron: "routers"}[service]
	if c.roots[service] == "" {
		return fmt.Errorf("the catalog has no %s", service)
	}
	_, _, err := c.page(ctx, service, path, map[string][]string{"limit": {"1"}})
	return err
}
