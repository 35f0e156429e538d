package config

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Endpoint is how to find one service, where that differs from the rest of the cloud.
type Endpoint struct {
	// Override replaces the catalog.
	Override          string
	Region, Interface string
	// Type and Name choose among the catalog's services.
	Type, Name string
}

// A service's options start with its type in the catalog.
const (
	keystonePrefix = "identity_"
	neutronPrefix  = "network_"
	octaviaPrefix  = "load_balancer_"
)

// serviceOptionNames are the options that each service can have to itself.
func serviceOptionNames() (names []string) {
	for _, prefix := range []string{keystonePrefix, neutronPrefix, octaviaPrefix} {
		for _, option := range []string{"endpoint", "interface", "endpoint_type", "region_name", "service_type", "service_name"} {
			names = append(names, prefix+option)
		}
	}
	return names
}

func (o options) readEndpoints(cloud *Cloud, noted *origins) error {
	if !o["auth_url"].set() {
		return missingOption("auth_url")
	}
	var failures [5]error
	cloud.Region = noted.note("region_name", o["region_name"])
	cloud.AuthURL, failures[0] = o.readURL("auth_url", o["auth_url"], noted)
	cloud.Interface, failures[1] = readInterfaces("interface", o["interface"], noted)
	cloud.KeystoneEndpoint, failures[2] = o.readOverride(keystonePrefix, noted)
	cloud.Neutron, failures[3] = o.readEndpoint(neutronPrefix, noted)
	cloud.Octavia, failures[4] = o.readEndpoint(octaviaPrefix, noted)
	return cmp.Or(failures[:]...)
}

func (o options) readEndpoint(prefix string, noted *origins) (endpoint Endpoint, err error) {
	own := func(option string) string { return noted.note(prefix+option, o[prefix+option]) }
	endpoint = Endpoint{Region: own("region_name"), Type: own("service_type"), Name: own("service_name")}
	endpoint.Override, err = o.readOverride(prefix, noted)
	if err == nil {
		endpoint.Interface, err = readInterfaces(prefix+"interface", first(o[prefix+"interface"], o[prefix+"endpoint_type"]), noted)
	}
	return endpoint, err
}

func (o options) readOverride(prefix string, noted *origins) (string, error) {
	return o.readURL(prefix+"endpoint_override", first(o[prefix+"endpoint_override"], o[prefix+"endpoint"]), noted)
}

// placeholder is {region_name}, or {auth[project_id]}: another of the cloud's options, as Python formats it.
var placeholder = regexp.MustCompile(`\{(?:auth\[(\w+)\]|(\w+))\}`)

// readURL never quotes the value back in an error: a URL can hold a password.
func (o options) readURL(option string, written value, noted *origins) (address string, err error) {
	written.text = placeholder.ReplaceAllStringFunc(strings.TrimSpace(written.text), func(found string) string {
		name := strings.Join(placeholder.FindStringSubmatch(found)[1:], "")
		if slices.Contains(secretOptions, name) {
			err = fmt.Errorf("%s: %s cannot hold the %s, which is secret: remove %s", written.from, option, name, found)
		} else if !o[name].set() {
			err = fmt.Errorf("%s: %s holds %s, and the cloud has no %s: add it, or write the value out", written.from, option, found, name)
		}
		return o[name].text
	})
	if err != nil || !written.set() {
		return "", err
	}
	parsed, err := url.Parse(written.text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.User != nil {
		return "", fmt.Errorf("%s: %s must be a URL like https://host:port/path, with no user in it", written.from, option)
	}
	return noted.note(option, written), nil
}

// readInterfaces gives a comma list, the most wanted first.
func readInterfaces(option string, written value, noted *origins) (string, error) {
	interfaces := strings.Fields(strings.ReplaceAll(noted.note(option, written), ",", " "))
	for i, word := range interfaces {
		interfaces[i] = strings.TrimSuffix(strings.ToLower(word), "url")
		if !slices.Contains([]string{"public", "internal", "admin"}, interfaces[i]) {
			return "", fmt.Errorf("%s: there is no interface %q: use public, internal or admin", written.from, word)
		}
	}
	return strings.Join(interfaces, ","), nil
}
