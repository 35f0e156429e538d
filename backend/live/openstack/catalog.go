package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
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
	// The address that has just given a token is known to be reachable; the catalog's may not be.
	c.roots = map[api.Service]string{api.Keystone: versioned(cmp.Or(cloud.KeystoneEndpoint, keystone), "v3")}
	services := []wantedService{want(api.Octavia, "load-balancer", "v2", cloud.Octavia, cloud), want(api.Neutron, "network", "v2.0", cloud.Neutron, cloud)}
	region, err := chooseRegion(granted.Catalog, services, cloud.Region)
	if err != nil {
		return err
	}
	for _, service := range services {
		endpoint := service.Override
		if endpoint == "" {
			endpoint, err = service.choose(granted.Catalog, region)
			if err != nil {
				return err
			}
		}
		if endpoint != "" {
			c.roots[service.name] = versioned(strings.ReplaceAll(endpoint, "%(project_id)s", string(granted.Project.ID)), service.version)
		}
	}
	c.identity = api.Identity{
		User: granted.User.Name, Project: granted.Project, AuthURL: strings.TrimSuffix(keystone, "/"), Region: region,
		Octavia: c.roots[api.Octavia] != "", Neutron: c.roots[api.Neutron] != "",
	}
	for _, role := range granted.Roles {
		c.identity.Roles = append(c.identity.Roles, text.Name(strings.ToLower(string(role.Name)))) // Keystone ignores their case
	}
	return nil
}

// wantedService is a service, and what the settings say of where to find it.
type wantedService struct {
	config.Endpoint
	name    api.Service
	version string
}

func want(name api.Service, catalogType, version string, own config.Endpoint, cloud config.Cloud) wantedService {
	own.Type, own.Interface = cmp.Or(own.Type, catalogType), cmp.Or(own.Interface, cloud.Interface, "public")
	return wantedService{own, name, version}
}

// endpoints lists the service's endpoints in every region.
func (s wantedService) endpoints(catalog []tokens.CatalogEntry) (endpoints []tokens.Endpoint) {
	for _, service := range catalog {
		if service.Type == s.Type && (s.Name == "" || service.Name == s.Name) {
			endpoints = append(endpoints, service.Endpoints...)
		}
	}
	return endpoints
}

func regionOf(endpoint tokens.Endpoint) string { return cmp.Or(endpoint.RegionID, endpoint.Region) }

// chooseRegion never guesses between regions: each has an OVN of its own.
func chooseRegion(catalog []tokens.CatalogEntry, services []wantedService, named string) (string, error) {
	var regions []string
	needed := false
	for _, service := range services {
		needed = needed || service.Override == "" && service.Region == ""
		for _, endpoint := range service.endpoints(catalog) {
			if regionOf(endpoint) != "" {
				regions = append(regions, regionOf(endpoint))
			}
		}
	}
	slices.Sort(regions)
	regions = slices.Compact(regions)
	switch {
	case len(regions) == 0 || !needed || slices.Contains(regions, named):
		return named, nil
	case named != "":
		return "", fmt.Errorf("the catalog has no Neutron or Octavia in region %q, only in %s: choose with --os-region-name",
			named, text.Clean(text.List(regions)))
	case len(regions) > 1:
		return "", fmt.Errorf("the cloud has the regions %s: choose one with --os-region-name", text.Clean(text.List(regions)))
	}
	return regions[0], nil
}

// choose returns "" if the region lacks the service, unless the settings say that it is there.
func (s wantedService) choose(catalog []tokens.CatalogEntry, region string) (string, error) {
	urls := map[string]string{}
	for _, endpoint := range s.endpoints(catalog) {
		if regionOf(endpoint) == cmp.Or(s.Region, region) || regionOf(endpoint) == "" {
			urls[endpoint.Interface] = cmp.Or(urls[endpoint.Interface], endpoint.URL)
		}
	}
	for wanted := range strings.SplitSeq(s.Interface, ",") {
		if urls[wanted] != "" {
			return urls[wanted], nil
		}
	}
	switch {
	case len(urls) > 0:
		return "", fmt.Errorf("the catalog's %s service has no %s endpoint, only %s: choose with --os-interface, or the service's own interface in clouds.yaml",
			s.Type, s.Interface, text.Clean(text.List(slices.Sorted(maps.Keys(urls)))))
	case s.Region != "" || s.Name != "":
		return "", fmt.Errorf("the catalog has no %s service with the region_name or service_name that clouds.yaml gives it: see openstack catalog list", s.Type)
	}
	return "", nil
}
