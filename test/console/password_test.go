package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/terminal"
)

const passwordPrompt = "OpenStack password for " + demo.Admin

func TestAMissingPasswordIsAskedForAndNotShown(t *testing.T) {
	site := lab(t).with("OS_PASSWORD=")
	for _, test := range []struct {
		typed, says string
		exit        int
	}{
		{demo.Password + "\r", "shop", 0},
		{"mistyped\r", "cannot log in", 1},
		{"mistyped\x03", "no password was given", 1},
	} {
		term := terminal.Start(t, site.command("list", "lbs"), 120, 24)
		term.Await(passwordPrompt)
		term.Type(test.typed)
		term.Await(test.says)
		if exit := term.Wait(); exit != test.exit || strings.Contains(term.Output(), "mistyped") {
			t.Errorf("after %q: exit %d, want %d and no echo:\n%s", test.typed, exit, test.exit, term.Output())
		}
	}
}

func TestASwitchOfContextAsksForItsPassword(t *testing.T) {
	first, second := lab(t), newSite(t, demo.Options{})
	directory := t.TempDir()
	for name, content := range map[string]string{
		"config.yaml": fmt.Sprintf("version: 1\ncontexts: {west: {nb: %q, sb: %q, cloud: west}}\n", second.NB(), second.SB()),
		"clouds.yaml": fmt.Sprintf("clouds: {west: {region_name: %s, auth: {auth_url: %q, username: %s, project_name: %s}}}\n",
			demo.Region, second.AuthURL(), demo.Admin, demo.Project),
	} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	console := first.with("OS_CLIENT_CONFIG_FILE="+filepath.Join(directory, "clouds.yaml")).
		open("--config", filepath.Join(directory, "config.yaml"))
	console.Type("Cwest\r")
	console.Await(passwordPrompt) // the first cloud's OS_PASSWORD would do, and must not be used
	console.Type(demo.Password + "\r")
	console.AwaitLine("west", "NB ●", "API ●")
	console.Keys("1")
	console.Await("ledger-db")
}
