package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"ovnsight/backend/api"
	"ovnsight/backend/config"
	"ovnsight/backend/text"
)

var versionSuffix = regexp.MustCompile(`(/v[23](\.\d+)?)?/*$`)

// versioned gives an endpoint the one API version that there is, which saves a round trip to discover it.
func versioned(endpoint, version string) string {
	return versionSuffix.ReplaceAllString(endpoint, "") + "/" + version + "/"
}

func keystoneRoot(authURL string) (string, error) {
	parsed, err := url.Parse(authURL)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", errors.New("auth_url must be a URL like https://host:5000/v3")
	}
	return versioned(strings.TrimSuffix(authURL, "/auth/tokens"), "v3"), nil
}

// adopt takes the identity and the endpoints from a token.
func (c *Client) adopt(granted grant, keystone string, cloud config.Cloud) error {
	if granted.Project.ID == "" && !granted.System.All {
		return fmt.Errorf("user %q logged in to no project: set project_name in clouds.yaml, or OS_PROJECT_NAME", string(granted.User.Name))
	}
	region, err := chooseRegion(granted.Catalog, cloud)
	if err != nil {
		return err
	}
	// The address that has just given a token is known to be reachable; the catalog's may not be.
	c.roots = map[api.Service]string{api.Keystone: versioned(cmp.Or(cloud.KeystoneEndpoint, keystone), "v3")}
	for _, service := range []struct {
		name                    api.Service
		kind, version, override string
	}{
		{api.Octavia, octaviaType, "v2", cloud.OctaviaEndpoint},
		{api.Neutron, neutronType, "v2.0", cloud.NeutronEndpoint},
	} {
		endpoint := service.override
		if endpoint == "" {
			if endpoint, err = chooseEndpoint(granted.Catalog, service.kind, region, cmp.Or(cloud.Interface, "public")); err != nil {
				return err
			}
		}
		if endpoint != "" {
			c.roots[service.name] = versioned(endpoint, service.version)
		}
	}
	c.identity = api.Identity{
		User: granted.User.Name, Project: granted.Project, AuthURL: strings.TrimSuffix(keystone, "/"), Region: region,
		Octavia: c.roots[api.Octavia] != "", Neutron: c.roots[api.Neutron] != "",
	}
	for _, role := range granted.Roles {
		c.identity.Roles = append(c.identity.Roles, role.Name)
	}
	return nil
}

// The catalog's service types.
const (
	octaviaType = "load-balancer"
	neutronType = "network"
)

func regionOf(endpoint tokens.Endpoint) string { return cmp.Or(endpoint.RegionID, endpoint.Region) }

// chooseRegion never guesses between regions: each has an OVN of its own.
func chooseRegion(catalog []tokens.CatalogEntry, cloud config.Cloud) (string, error) {
	var regions []string
	for _, service := range catalog {
		for _, endpoint := range service.Endpoints {
			if (service.Type == octaviaType || service.Type == neutronType) && regionOf(endpoint) != "" {
				regions = append(regions, regionOf(endpoint))
			}
		}
	}
	slices.Sort(regions)
	regions = slices.Compact(regions)
	overridden := cloud.NeutronEndpoint != "" && cloud.OctaviaEndpoint != ""
	switch {
	case len(regions) == 0 || overridden || slices.Contains(regions, cloud.Region):
		return cloud.Region, nil
	case cloud.Region != "":
		return "", fmt.Errorf("the catalog has no Neutron or Octavia in region %q, only in %s: choose with --os-region-name",
			cloud.Region, text.Clean(text.List(regions)))
	case len(regions) > 1:
		return "", fmt.Errorf("the cloud has the regions %s: choose one with --os-region-name", text.Clean(text.List(regions)))
	}
	return regions[0], nil
}

// chooseEndpoint returns "" if the region lacks the service.
func chooseEndpoint(catalog []tokens.CatalogEntry, kind, region, wanted string) (string, error) {
	var others []string
	for _, service := range catalog {
		for _, endpoint := range service.Endpoints {
			if service.Type != kind || regionOf(endpoint) != region && regionOf(endpoint) != "" {
				continue
			}
			if endpoint.Interface == wanted {
				return endpoint.URL, nil
			}
			others = append(others, endpoint.Interface)
		}
	}
	if len(others) == 0 {
		return "", nil
	}
	slices.Sort(others)
	return "", fmt.Errorf("the catalog's %s service has no %s endpoint, only %s: choose with --os-interface",
		kind, wanted, text.Clean(text.List(slices.Compact(others))))
}
