package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Cloud is how to reach and log in to OpenStack. It logs in with a token if it has one or a command for one, else with
// the application credential if that has a secret, else with the password.
type Cloud struct {
	Name      string // in clouds.yaml; empty for an openrc
	AuthURL   string // with or without /v3
	Region    string // empty: the catalog's only one
	Interface string // public (also when empty), internal or admin; or a comma list, the most wanted first

	Username, UserID             string
	UserDomainID, UserDomainName string
	Password                     Secret
	Token                        Secret
	// TokenCommand is a shell command that prints a token. It may well hold a secret.
	TokenCommand Secret

	ApplicationCredentialID, ApplicationCredentialName string
	ApplicationCredentialSecret                        Secret

	ProjectName, ProjectID             string
	ProjectDomainID, ProjectDomainName string
	SystemScope                        bool

	CACert, ClientCert, ClientKey string // files
	Insecure                      bool   // verify: false

	Neutron, Octavia Endpoint
	// KeystoneEndpoint replaces AuthURL for all but logging in.
	KeystoneEndpoint string
}

// NeedsPassword reports whether the user has to be asked for Password before connecting.
func (c *Cloud) NeedsPassword() bool {
	return c != nil && c.Password == "" && c.Token == "" && c.TokenCommand == "" && c.ApplicationCredentialSecret == ""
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

var secretOptions = []string{"password", "token", "application_credential_secret"}

// tokenCommandOption comes only from a flag or a context, so that a downloaded clouds.yaml can never run a command.
// No file's key is read in capitals.
const tokenCommandOption = "TOKEN_COMMAND"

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
	for _, name := range slices.Concat(optionNames, serviceOptionNames()) {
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
	merged := options{
		"region_name": {flags.Region, "--os-region-name"}, "interface": {flags.Interface, "--os-interface"},
		tokenCommandOption: {flags.TokenCommand, "--token-command"},
	}
	if !name.set() {
		if !wholeOpenrc && flags.TokenCommand != "" {
			return nil, errors.New("--token-command needs a cloud to use the token on: give --os-cloud, or set OS_AUTH_URL")
		}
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
		merged.fill(options{"region_name": chosen.region, "interface": chosen.endpointInterface, tokenCommandOption: chosen.tokenCommand})
	}
	stored, err := storedCloud(name, merged["region_name"], getenv)
	if err != nil {
		return nil, err
	}
	merged.fill(stored)
	if !merged["auth_type"].set() && (merged["username"].set() || merged["user_id"].set()) {
		delete(environment, "token") // the cloud logs in as its user, whoever's token is about
	}
	for _, secret := range secretOptions {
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
		if missing == "token" {
			return nil, fmt.Errorf("cloud %q has no token: set OS_TOKEN, or give --token-command a command that prints one", name)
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

func (o options) readTLS(cloud *Cloud, getenv func(string) string, noted *origins) error {
	insecure, err := truth(o["insecure"])
	bundle := o["cacert"]
	// verify is a switch, or else the path of a CA bundle.
	if verify, notSwitch := truth(o["verify"]); notSwitch != nil {
		bundle = first(bundle, o["verify"])
	} else if o["verify"].set() && !verify.set() {
		insecure = value{"true", o["verify"].from}
	}
	cloud.CACert = expandHome(noted.note("cacert", bundle), getenv)
	cloud.ClientCert = expandHome(noted.note("cert", o["cert"]), getenv)
	cloud.ClientKey = expandHome(noted.note("key", o["key"]), getenv)
	cloud.Insecure = noted.note("insecure", insecure) != ""
	return err
}
