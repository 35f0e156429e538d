package config_test

import (
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/disk/config"
	"ovnsight/ovn"
)

const sample = "testdata/config-v1.yaml"

// environment has the sample clouds, no sockets and no config file, and then the NAME=value pairs given.
func environment(pairs ...string) func(string) string {
	variables := map[string]string{"HOME": "/nonexistent", "OVN_RUNDIR": "/nonexistent", "OS_CLIENT_CONFIG_FILE": "testdata/clouds.yaml"}
	for _, pair := range pairs {
		name, content, _ := strings.Cut(pair, "=")
		variables[name] = content
	}
	return func(name string) string { return variables[name] }
}

func resolve(t *testing.T, flags config.Flags, pairs ...string) config.Settings {
	t.Helper()
	settings, err := config.Resolve(flags, environment(pairs...))
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func from(settings config.Settings, setting string) string {
	if at := slices.IndexFunc(settings.Origins, func(origin config.Origin) bool { return origin.Setting == setting }); at >= 0 {
		return settings.Origins[at].From
	}
	return ""
}

func TestNothingGivenIsNothingSet(t *testing.T) {
	equal(t, "settings", resolve(t, config.Flags{}, "HOME="), config.Settings{})
	equal(t, "state", resolve(t, config.Flags{}).StateDir, "/nonexistent/.local/state/ovnsight")
	equal(t, "state", resolve(t, config.Flags{}, "XDG_STATE_HOME=/state").StateDir, "/state/ovnsight")
}

func TestVersionOneOpensForEver(t *testing.T) {
	settings := resolve(t, config.Flags{Config: sample, Context: "production"})
	equal(t, "origin", from(settings, "jump"), sample+" line 24")
	settings.Origins = nil
	tls := ovn.TLS{
		PrivateKey: "/nonexistent/pki/key.pem", Certificate: "testdata/pki/cert.pem",
		CACert: "/etc/ovn/ca.pem", ServerName: "ovn.example.org",
	}
	equal(t, "cloud", *settings.Cloud, config.Cloud{
		Name: "production", AuthURL: "https://keystone.example.org/v3", Region: "west", Interface: "internal",
		ApplicationCredentialID: "c0ffee", ApplicationCredentialSecret: "hunter2", CACert: "/nonexistent/ca.pem",
		Octavia: config.Endpoint{Override: "https://lb.west.example.org"},
	})
	settings.Cloud = nil
	equal(t, "settings", settings, config.Settings{
		Context: "production", Contexts: []string{"production", "service", "staging"}, Badge: "red",
		NB:   config.Database{Source: "ssl:198.51.100.1:6641,ssl:[2001:db8::2]:6641", TLS: tls},
		SB:   config.Database{Source: "ssl:198.51.100.1:6642,ssl:[2001:db8::2]:6642", TLS: tls},
		Jump: "ops@bastion.example.org:2222,controller1", SSHConfig: "/etc/ovnsight/ssh_config",
		ReadOnly: true, ASCII: true, Mouse: true, Theme: "night", StateDir: "/nonexistent/.local/state/ovnsight",
		Themes: map[string]config.UserTheme{"night": {Base: "dark", Colors: map[string]string{"good": "#00d787", "bad": "9"}}},
	})
	equal(t, "from_config", resolve(t, config.Flags{Config: sample, Context: "service"}).SB.Source, "ssl:192.0.2.1:6642")
}

func TestTheOrderOfSources(t *testing.T) {
	flags := config.Flags{Config: sample, NB: "tcp:flag:1", FromConfig: "testdata/ml2_conf.ini"}
	pairs := []string{"OVN_NB_DB=tcp:variable:1", "OVN_NBCTL_OPTIONS=--db tcp:option:1"}
	next := func(source, origin string) {
		t.Helper()
		settings := resolve(t, flags, pairs...)
		equal(t, "NB", []string{settings.NB.Source, from(settings, "nb")}, []string{source, origin})
	}
	next("tcp:flag:1", "--nb")
	flags.NB = ""
	next("ssl:192.0.2.1:6641,ssl:192.0.2.2:6641", "testdata/ml2_conf.ini line 9")
	flags.FromConfig = ""
	next("tcp:option:1", "OVN_NBCTL_OPTIONS")
	pairs = pairs[:1]
	next("tcp:variable:1", "OVN_NB_DB")
	pairs = nil
	next("tcp:192.0.2.1:6641", sample+" line 11")
}

func TestTheConfigFileIsFoundInTheUsersDirectory(t *testing.T) {
	base := t.TempDir()
	file := write(t, "config.yaml", "version: 1\ntheme: light")
	if err := os.Symlink(filepath.Dir(file), filepath.Join(base, "ovnsight")); err != nil {
		t.Fatal(err)
	}
	equal(t, "theme", resolve(t, config.Flags{}, "XDG_CONFIG_HOME="+base).Theme, "light")
	equal(t, "theme", resolve(t, config.Flags{}, "XDG_CONFIG_HOME="+base, "OVNSIGHT_CONFIG="+sample).Theme, "night")
	equal(t, "theme", resolve(t, config.Flags{Theme: "dark"}, "XDG_CONFIG_HOME="+base).Theme, "dark")
}

func TestCtlOptionsInEveryForm(t *testing.T) {
	for _, options := range []string{
		"-p /k -c /c -C '/c a'",
		`--no-leader-only -t 5 -p/k -c/c "-C/c a"`,
		"--private-key=/k --certificate /c --ca-cert=/c\\ a --timeout=3\r",
	} {
		settings := resolve(t, config.Flags{}, "OVN_SB_DB= ssl:a:1, ssl:b:1,\r", "OVN_SBCTL_OPTIONS="+options)
		tls := ovn.TLS{PrivateKey: "/k", Certificate: "/c", CACert: "/c a"}
		equal(t, options, settings.SB, config.Database{Source: "ssl:a:1,ssl:b:1", TLS: tls})
	}
}

var otherCloud = []string{
	"OVN_NB_DB=tcp:other:1", "OVN_SB_DB=tcp:other:2", "OVN_NBCTL_OPTIONS=-p /other", "OS_REGION_NAME=other",
	"OS_AUTH_URL=http://other", "OS_USERNAME=other", "OS_PASSWORD=other", "OS_PROJECT_NAME=other",
}

func TestANamedContextIgnoresTheEnvironment(t *testing.T) {
	for _, name := range []string{"staging", "service"} {
		flags := config.Flags{Config: sample, Context: name}
		equal(t, name, resolve(t, flags, append(otherCloud, "OS_CLOUD=prompt")...), resolve(t, flags))
	}
	byVariable := resolve(t, config.Flags{Config: sample}, append(otherCloud, "OVNSIGHT_CONTEXT=staging")...)
	equal(t, "NB", byVariable.NB.Source, "tcp:192.0.2.1:6641")
}

func TestAFileJoinsOnlyWhatFlagsName(t *testing.T) {
	alone := resolve(t, config.Flags{Config: sample, NB: "a, b.db"}, otherCloud...)
	equal(t, "sources", []string{alone.NB.Source, alone.SB.Source, alone.Context}, []string{"a, b.db", "", ""})
	equal(t, "cloud", alone.Cloud, nil)
	joined := resolve(t, config.Flags{NB: "nb.db", SB: "tcp:flag:2", Cloud: "staging"}, otherCloud...)
	equal(t, "sources", []string{joined.SB.Source, joined.Cloud.Name}, []string{"tcp:flag:2", "staging"})
}

func TestReadOnlyAnywhereWins(t *testing.T) {
	file := write(t, "config.yaml", "version: 1\nread-only: yes\ncontexts: {a: {read_only: false}}")
	for name, settings := range map[string]config.Settings{
		"flag":     resolve(t, config.Flags{ReadOnly: true}, "OVNSIGHT_READ_ONLY=false"),
		"variable": resolve(t, config.Flags{Config: sample, Context: "staging"}, "OVNSIGHT_READ_ONLY=1"),
		"context":  resolve(t, config.Flags{Config: sample, Context: "production"}, "OVNSIGHT_READ_ONLY=0"),
		"file":     resolve(t, config.Flags{Config: file, Context: "a"}),
	} {
		equal(t, name, settings.ReadOnly, true)
	}
	equal(t, "nowhere", resolve(t, config.Flags{Config: sample}).ReadOnly, false)
}

func TestLocalSocketsAreTheLastResort(t *testing.T) {
	t.Chdir(t.TempDir()) // a socket's path must be short
	for _, name := range []string{"ovnnb_db.sock", "ovnsb_db.sock"} {
		listener, err := net.Listen("unix", name)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
	}
	file := write(t, "config.yaml", "version: 1\ncontexts: {empty: }")
	for flags, want := range map[config.Flags]string{
		{}:                               "unix:ovnsb_db.sock",
		{NB: "unix:ovnnb_db.sock"}:       "unix:ovnsb_db.sock",
		{NB: "tcp:elsewhere:6641"}:       "",
		{NB: "nb.db"}:                    "",
		{Jump: "bastion"}:                "",
		{Config: file, Context: "empty"}: "",
	} {
		if got := resolve(t, flags, "OVN_RUNDIR=.").SB.Source; got != want {
			t.Errorf("%+v: SB is %q, want %q", flags, got, want)
		}
	}
}

func TestResolveLocalNamesNoCloud(t *testing.T) {
	broken := []string{"OVN_NB_DB=tcp:other:1", "OS_CLOUD=absent", "OVNSIGHT_CONTEXT=absent", "OVNSIGHT_READ_ONLY=1"}
	settings, err := config.ResolveLocal(config.Flags{Config: sample}, environment(broken...))
	equal(t, "error", err, nil)
	settings.Origins, settings.Themes, settings.Contexts = nil, nil, nil
	equal(t, "settings", settings, config.Settings{ReadOnly: true, ASCII: true, Mouse: true, Theme: "night"})
}

func TestAReplacedDefaultContextDoesNotLendItsName(t *testing.T) {
	flags := config.Flags{Config: write(t, "config.yaml",
		"version: 1\ndefault_context: a\ncontexts: {a: {nb: 'tcp:a:1', cloud: staging, badge: red, read_only: true}}")}
	for want, pairs := range map[[2]string][]string{
		{"a", "red"}: {"OS_CLOUD=staging", "OVN_SB_DB=tcp:a:2"},
		{"", "red"}:  {"OS_CLOUD=production"},
		{"", ""}:     otherCloud,
	} {
		settings := resolve(t, flags, pairs...)
		equal(t, "name and badge", [2]string{settings.Context, settings.Badge}, want)
		equal(t, "read-only", settings.ReadOnly, true)
	}
}
