package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Cloud is how to reach and log in to OpenStack. It logs in with Token if that is set, else with the application
// credential if that has a secret, else with the password.
type Cloud struct {
	Name      string // in clouds.yaml; empty for an openrc
	AuthURL   string // with or without /v3
	Region    string // empty: the catalog's only one
	Interface string // public (also when empty), internal or admin

	Username, UserID             string
	UserDomainID, UserDomainName string
	Password                     Secret
	Token                        Secret

	ApplicationCredentialID, ApplicationCredentialName string
	ApplicationCredentialSecret                        Secret

	ProjectName, ProjectID             string
	ProjectDomainID, ProjectDomainName string
	SystemScope                        bool

	CACert, ClientCert, ClientKey string // files
	Insecure                      bool   // verify: false

	// These replace the catalog's endpoints.
	NeutronEndpoint, OctaviaEndpoint, KeystoneEndpoint string
}

// NeedsPassword reports whether the user has to be asked for Password before connecting.
func (c *Cloud) NeedsPassword() bool {
	return c != nil && c.Password == "" && c.Token == "" && c.ApplicationCredentialSecret == ""
}

// options are a cloud's settings under their names in clouds.yaml. An openrc has the same names, in capitals after OS_.
type options map[string]value

var optionNames = []string{
	"auth_url", "auth_type", "region_name", "interface", "profile",
	"username", "user_id", "user_domain_id", "user_domain_name", "password", "token",
	"application_credential_id", "application_credential_name", "application_credential_secret",
	"project_name", "project_id", "project_domain_id", "project_domain_name", "system_scope",
	"domain_id", "domain_name", "default_domain_id", "default_domain_name",
	"cacert", "cert", "key", "verify", "insecure",
	"network_endpoint_override", "load_balancer_endpoint_override", "identity_endpoint_override",
}

// optionAliases are the older names that OpenStack's own tools still take.
var optionAliases = map[string]string{
	"tenant_name": "project_name", "tenant_id": "project_id", "endpoint_type": "interface", "user_name": "username",
	"auth_token": "token", "default_domain": "default_domain_id", "auth_plugin": "auth_type",
}

// fill adds what o lacks from weaker options.
func (o options) fill(weaker options) {
	for name, v := range weaker {
		o[name] = first(o[name], v)
	}
}

func openrc(getenv func(string) string) options {
	found := options{}
	for _, name := range optionNames {
		found[name] = variable(getenv, "OS_"+strings.ToUpper(name))
	}
	for _, alias := range slices.Sorted(maps.Keys(optionAliases)) {
		found.fill(options{optionAliases[alias]: variable(getenv, "OS_"+strings.ToUpper(alias))})
	}
	return found
}

// resolveCloud takes the cloud whole from one place, so that one cloud's password never goes to another's Keystone.
func resolveCloud(flags Flags, chosen namedContext, ambient bool, getenv func(string) string, noted *origins) (*Cloud, error) {
	environment, environmentName := options{}, value{}
	if ambient {
		environment, environmentName = openrc(getenv), variable(getenv, "OS_CLOUD")
	}
	wholeOpenrc := environment["auth_url"].set()
	name := first(value{flags.Cloud, "--os-cloud"}, environmentName)
	if !name.set() && !wholeOpenrc {
		name = chosen.cloud
	}
	merged := options{"region_name": {flags.Region, "--os-region-name"}, "interface": {flags.Interface, "--os-interface"}}
	if !name.set() {
		if !wholeOpenrc {
			return nil, nil
		}
		merged.fill(environment)
		return merged.cloud("", getenv, noted)
	}

	noted.note("cloud", name)
	if wholeOpenrc || environmentName.set() && environmentName.text != name.text {
		environment = options{} // it describes another cloud
	}
	for _, option := range []string{"region_name", "interface", "cacert", "cert", "key"} {
		merged.fill(options{option: environment[option]})
	}
	if name.text == chosen.cloud.text {
		merged.fill(options{"region_name": chosen.region, "interface": chosen.endpointInterface})
	}
	stored, err := storedCloud(name, merged["region_name"], getenv)
	if err != nil {
		return nil, err
	}
	merged.fill(stored)
	for _, secret := range []string{"password", "application_credential_secret"} {
		merged.fill(options{secret: environment[secret]})
	}
	return merged.cloud(name.text, getenv, noted)
}

// cloud checks the options, and keeps those that the way of logging in uses.
func (o options) cloud(name string, getenv func(string) string, noted *origins) (*Cloud, error) {
	cloud := &Cloud{Name: name}
	err := cmp.Or(o.readEndpoints(cloud, noted), o.readLogin(cloud, noted), o.readTLS(cloud, getenv, noted))
	if missing := missingOption(""); errors.As(err, &missing) {
		if name == "" {
			return nil, fmt.Errorf("OS_AUTH_URL is set but OS_%s is not: source the whole openrc", strings.ToUpper(string(missing)))
		}
		return nil, fmt.Errorf("cloud %q has no %s: add it under auth in clouds.yaml or secure.yaml", name, string(missing))
	}
	if err != nil {
		return nil, err
	}
	return cloud, nil
}

type missingOption string

func (m missingOption) Error() string { return string(m) + " is missing" }

func (o options) readEndpoints(cloud *Cloud, noted *origins) error {
	if !o["auth_url"].set() {
		return missingOption("auth_url")
	}
	for _, endpoint := range []struct {
		option string
		target *string
	}{
		{"auth_url", &cloud.AuthURL},
		{"identity_endpoint_override", &cloud.KeystoneEndpoint},
		{"network_endpoint_override", &cloud.NeutronEndpoint},
		{"load_balancer_endpoint_override", &cloud.OctaviaEndpoint},
	} {
		written := o[endpoint.option]
		if written.text = strings.TrimSpace(written.text); !written.set() {
			continue
		}
		// The value is not quoted back: a URL can hold a password.
		parsed, err := url.Parse(written.text)
		if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.User != nil {
			return fmt.Errorf("%s: %s must be a URL like https://host:port/path, with no user in it", written.from, endpoint.option)
		}
		*endpoint.target = noted.note(endpoint.option, written)
	}
	cloud.Region = noted.note("region_name", o["region_name"])
	cloud.Interface = strings.TrimSuffix(strings.ToLower(noted.note("interface", o["interface"])), "url")
	if !slices.Contains([]string{"", "public", "internal", "admin"}, cloud.Interface) {
		return fmt.Errorf("%s: there is no interface %q: use public, internal or admin", o["interface"].from, o["interface"].text)
	}
	return nil
}

func (o options) readTLS(cloud *Cloud, getenv func(string) string, noted *origins) error {
	cloud.CACert = expandHome(noted.note("cacert", o["cacert"]), getenv)
	cloud.ClientCert = expandHome(noted.note("cert", o["cert"]), getenv)
	cloud.ClientKey = expandHome(noted.note("key", o["key"]), getenv)
	insecure, err := truth(o["insecure"])
	if err != nil {
		return err
	}
	verify, err := truth(o["verify"])
	if o["verify"].set() && !verify.set() {
		insecure = value{"true", o["verify"].from}
	}
	cloud.Insecure = noted.note("insecure", insecure) != ""
	return err
}
