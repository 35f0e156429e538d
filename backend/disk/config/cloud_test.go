package config_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"ovnsight/backend/disk/config"
)

func TestCloudsYAML(t *testing.T) {
	equal(t, "staging", *resolve(t, config.Flags{}, "OS_CLOUD=staging").Cloud, config.Cloud{
		Name: "staging", AuthURL: "http://staging.example.org:5000", Region: "RegionOne", Username: "ops", Password: "0123",
		UserDomainName: "Default", ProjectName: "admin", ProjectDomainID: "default",
	})
	production := resolve(t, config.Flags{Cloud: "production"}).Cloud
	equal(t, "first region", []string{production.Region, production.Interface, production.Octavia.Override}, []string{"east", "admin", ""})
	chosen := resolve(t, config.Flags{Cloud: "production", Interface: "publicURL"}, "OS_REGION_NAME=west", "OS_INTERFACE=internal").Cloud
	equal(t, "chosen", []string{chosen.Interface, chosen.Octavia.Override}, []string{"public", "https://lb.west.example.org"})
	prompt := resolve(t, config.Flags{Cloud: "prompt"}).Cloud
	equal(t, "prompt", prompt.NeedsPassword() && prompt.Insecure && prompt.ProjectName == "admin", true)
}

func TestOpenrc(t *testing.T) {
	password := resolve(t, config.Flags{Config: sample, Region: "flag"},
		"OS_AUTH_URL=https://k/v3\r", "OS_USERNAME=ops\r", "OS_PASSWORD=p w\r",
		"OS_TENANT_ID=1", "OS_DOMAIN_NAME=corp", "OS_ENDPOINT_TYPE=internalURL", "OS_REGION_NAME=rc", "OS_CERT=/c", "OS_KEY=/k")
	equal(t, "password", *password.Cloud, config.Cloud{
		AuthURL: "https://k/v3", Region: "flag", Interface: "internal", Username: "ops", Password: "p w", ProjectID: "1",
		UserDomainName: "corp", ProjectDomainName: "corp", ClientCert: "/c", ClientKey: "/k",
	})
	token := resolve(t, config.Flags{}, "OS_AUTH_URL=https://k", "OS_AUTH_TYPE=v3token", "OS_TOKEN=t", "OS_USERNAME=ops", "OS_PASSWORD=old")
	equal(t, "token", *token.Cloud, config.Cloud{AuthURL: "https://k", Token: "t"})
}

func TestWhatTheOpenstackClientTakes(t *testing.T) {
	const auth = `auth: {auth_url: "https://k", username: u, project_id: p}`
	for entry, change := range map[string]func(*config.Cloud){
		"region_name: [east, west]":                    func(c *config.Cloud) { c.Region = "east" },
		`region_name: "east,west"`:                     func(c *config.Cloud) { c.Region = "east" },
		"interface: [internalURL, public]":             func(c *config.Cloud) { c.Interface = "internal,public" },
		"verify: ~/ca.pem":                             func(c *config.Cloud) { c.CACert = "/nonexistent/ca.pem" },
		"verify: /a.pem, cacert: /b.pem":               func(c *config.Cloud) { c.CACert = "/b.pem" },
		"token_command: reboot, TOKEN_COMMAND: reboot": func(*config.Cloud) {},
		"network_interface: internal, load-balancer_endpoint_type: [admin], load_balancer_region_name: r, network_service_name: n": func(c *config.Cloud) {
			c.Neutron, c.Octavia = config.Endpoint{Interface: "internal", Name: "n"}, config.Endpoint{Interface: "admin", Region: "r"}
		},
		`regions: [east], site: s, network_endpoint_override: "https://{region_name}.{site}", load_balancer_endpoint: "https://o/{auth[project_id]}"`: func(c *config.Cloud) {
			c.Region, c.Neutron.Override, c.Octavia.Override = "east", "https://east.s", "https://o/p"
		},
	} {
		file := write(t, "clouds.yaml", "clouds: {c: {"+auth+", "+entry+"}}")
		want := config.Cloud{Name: "c", AuthURL: "https://k", Username: "u", ProjectID: "p"}
		change(&want)
		equal(t, entry, *resolve(t, config.Flags{Cloud: "c"}, "OS_CLIENT_CONFIG_FILE="+file, "OS_TOKEN=stray").Cloud, want)
	}
}

func TestAURLNamesOnlyWhatIsThereAndNoSecret(t *testing.T) {
	for name, want := range map[string]string{"region_name": "has no region_name", "password": "which is secret"} {
		_, err := config.Resolve(config.Flags{}, environment("OS_AUTH_URL=https://k/{"+name+"}", "OS_USERNAME=u", "OS_PASSWORD=hunter2"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("{%s}: %v", name, err)
		}
	}
}

func TestATokenComesFromTheEnvironmentOrACommand(t *testing.T) {
	clouds := "OS_CLIENT_CONFIG_FILE=" + write(t, "clouds.yaml",
		`clouds: {token: {auth_type: v3token, auth: {auth_url: "https://k"}}, sso: {auth_type: v3oidcauthcode, auth: {auth_url: "https://k"}}}`)
	equal(t, "OS_TOKEN", string(resolve(t, config.Flags{}, clouds, "OS_CLOUD=token", "OS_TOKEN=t").Cloud.Token), "t")
	equal(t, "flag", string(resolve(t, config.Flags{Cloud: "sso", TokenCommand: "get"}, clouds).Cloud.TokenCommand), "get")

	flags := config.Flags{Context: "c", Config: write(t, "config.yaml", "version: 1\ncontexts: {c: {cloud: sso, token_command: echo hunter2}}")}
	settings := resolve(t, flags, clouds)
	equal(t, "context", string(settings.Cloud.TokenCommand), "echo hunter2")
	equal(t, "shown", strings.Contains(fmt.Sprint(settings.Origins, *settings.Cloud), "hunter2"), false)
	flags.Cloud = "staging"
	equal(t, "another cloud", string(resolve(t, flags).Cloud.TokenCommand), "")
}

func TestAPasswordStaysWithItsCloud(t *testing.T) {
	flags := config.Flags{Cloud: "prompt"}
	equal(t, "alone", string(resolve(t, flags, "OS_PASSWORD=mine").Cloud.Password), "mine")
	equal(t, "with another OS_CLOUD", resolve(t, flags, "OS_PASSWORD=other", "OS_CLOUD=staging").Cloud.NeedsPassword(), true)
	equal(t, "with an openrc", resolve(t, flags, otherCloud...).Cloud, resolve(t, flags).Cloud)
}

func TestSecretsNeverPrint(t *testing.T) {
	settings := resolve(t, config.Flags{Cloud: "production"})
	encoded, err := json.Marshal(settings)
	shown := fmt.Sprintf("%v %+[1]v %#[1]v %[2]d %[2]q %[3]v %[4]s",
		*settings.Cloud, settings.Cloud.ApplicationCredentialSecret, settings, encoded)
	if err != nil || strings.Contains(shown, "hunter2") || !strings.Contains(shown, "***") {
		t.Errorf("%v: %s", err, shown)
	}
	equal(t, "origin", from(settings, "application_credential_secret"), "testdata/secure.yaml line 4")
}
