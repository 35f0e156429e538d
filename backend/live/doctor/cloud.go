package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// patience is shorter than the console's: somebody is waiting for the answer.
const patience = 20 * time.Second

func checkCloud(ctx context.Context, settings config.Settings, way route) []Check {
	switch {
	case settings.Cloud == nil:
		return []Check{check(HopKeystone, "", Skipped, "not set: give --os-cloud, or source an openrc, to see names and to edit")}
	case way.broken:
		return notTried(check(HopKeystone, settings.Cloud.AuthURL, Skipped, behindTunnel))
	}
	client, err := openstack.Connect(ctx, openstack.Options{Cloud: *settings.Cloud, Dial: way.dial, ReadOnly: true, Timeout: patience})
	if err != nil {
		return notTried(check(HopKeystone, settings.Cloud.AuthURL, Failed, "%v", err))
	}
	defer client.Close()
	return []Check{
		checkLogin(client.Identity(), *settings.Cloud),
		checkService(ctx, HopOctavia, api.Octavia, client),
		checkNeutron(ctx, client),
		checkPermissions(client.Identity(), settings.ReadOnly),
	}
}

func notTried(keystone Check) []Check {
	checks := []Check{keystone}
	for _, hop := range []Hop{HopOctavia, HopNeutron, HopPermissions} {
		checks = append(checks, check(hop, "", Skipped, "not tried, because there is no login"))
	}
	return checks
}

func checkLogin(identity api.Identity, cloud config.Cloud) Check {
	found := fmt.Sprintf("logged in as %s, %s", identity.User, scopeOf(identity))
	if identity.Region != "" {
		found += ", region " + identity.Region
	}
	switch {
	case cloud.Insecure && strings.HasPrefix(identity.AuthURL, "https:"):
		return check(HopKeystone, identity.AuthURL, Warning,
			"%s; certificates are not verified: set cacert in place of verify: false", found)
	case cloud.Token != "":
		return check(HopKeystone, identity.AuthURL, Warning, "%s; a token cannot be renewed: an application credential lasts", found)
	}
	return check(HopKeystone, identity.AuthURL, OK, "%s", found)
}

func scopeOf(identity api.Identity) string {
	if identity.Project.ID == "" {
		return "system scope"
	}
	return "project " + identity.Project.Name.String()
}

func checkService(ctx context.Context, hop Hop, service api.Service, client *openstack.Client) Check {
	endpoint, objects := client.Endpoint(service), map[Hop]string{HopOctavia: "load balancers", HopNeutron: "routers"}[hop]
	if endpoint == "" {
		return check(hop, "", Warning, "not in this region's catalog, so %s are seen only through OVN", objects)
	}
	started := time.Now()
	if err := client.Ping(ctx, service); err != nil {
		return check(hop, endpoint, Failed, "cannot list %s: %v%s", objects, err, cureFor(err))
	}
	return check(hop, endpoint, OK, "lists %s in %s", objects, rounded(time.Since(started)))
}

// cureFor advises on a refusal. Other errors carry their own advice.
func cureFor(err error) string {
	refusal, refused := errors.AsType[*api.Error](err)
	switch {
	case !refused:
		return ""
	case refusal.Status == http.StatusForbidden:
		return "; ask for the reader role in the project (load-balancer_observer, on an older Octavia)"
	case refusal.Status == http.StatusUnauthorized:
		return "; the service does not accept Keystone's token: see [keystone_authtoken] in its configuration"
	case refusal.Status < http.StatusInternalServerError:
		return "; check its endpoint in the catalog, or try another --os-interface"
	}
	return "; see the service's log"
}

func checkNeutron(ctx context.Context, client *openstack.Client) Check {
	result := checkService(ctx, HopNeutron, api.Neutron, client)
	if result.Status != OK {
		return result
	}
	switch multihoming, err := client.Multihoming(ctx); {
	case err != nil:
		return check(HopNeutron, result.Target, Failed, "cannot list extensions: %v%s", err, cureFor(err))
	case multihoming:
		result.Detail += ", has multihoming"
	default:
		result.Detail += ", one gateway a router (no multihoming)"
	}
	return result
}

// checkPermissions goes by the roles and OpenStack's default policy, since the only proof would be a write.
func checkPermissions(identity api.Identity, readOnly bool) Check {
	roles := text.List(identity.Roles)
	switch {
	case identity.Admin() && readOnly:
		return check(HopPermissions, roles, OK, "sees every project; read-only is set, so nothing is edited")
	case identity.Admin():
		return check(HopPermissions, roles, OK, "sees and edits every project, under the default policy")
	case identity.OnlyReads() || readOnly:
		return check(HopPermissions, roles, Warning, "may only look, and under the default policy only at %s; "+
			"OVN's rows of other projects have no names or requested state", scopeOf(identity))
	}
	return check(HopPermissions, roles, Warning, "under the default policy, sees and edits only %s, and cannot set a gateway's "+
		"address, SNAT, ECMP or BFD; those need the admin role", scopeOf(identity))
}
