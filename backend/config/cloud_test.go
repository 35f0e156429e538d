package config_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"ovnsight/backend/config"
)

func TestCloudsYAML(t *testing.T) {
	equal(t, "staging", *resolve(t, config.Flags{}, "OS_CLOUD=staging").Cloud, config.Cloud{
		Name: "staging", AuthURL: "http://staging.example.org:5000", Region: "RegionOne", Username: "ops", Password: "0123",
		UserDomainName: "Default", ProjectName: "admin", ProjectDomainID: "default",
	})
	production := resolve(t, config.Flags{Cloud: "production"}).Cloud
	equal(t, "first region", []string{production.Region, production.Interface, production.OctaviaEndpoint}, []string{"east", "admin", ""})
	chosen := resolve(t, config.Flags{Cloud: "production", Interface: "publicURL"}, "OS_REGION_NAME=west", "OS_INTERFACE=internal").Cloud
	equal(t, "chosen", []string{chosen.Interface, chosen.OctaviaEndpoint}, []string{"public", "https://lb.west.example.org"})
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
