package config_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/text"
)

func inUTF16(order binary.AppendByteOrder, mark string) func(string) string {
	return func(content string) string {
		var encoded []byte
		for _, unit := range utf16.Encode([]rune(mark + strings.ReplaceAll(content, "\n", "\r\n"))) {
			encoded = order.AppendUint16(encoded, unit)
		}
		return string(encoded)
	}
}

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	directory := t.TempDir()
	samples, _ := filepath.Glob("testdata/*.*")
	read := func(t *testing.T, save func(string) string) (all []config.Settings) {
		for _, path := range samples {
			content, err := os.ReadFile(path)
			if err == nil {
				err = os.WriteFile(filepath.Join(directory, filepath.Base(path)), []byte(save(string(content))), 0o600)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		for _, name := range []string{"staging", "production", "service"} {
			flags := config.Flags{Config: filepath.Join(directory, "config-v1.yaml"), Context: name}
			all = append(all, resolve(t, flags, "OS_CLIENT_CONFIG_FILE="+filepath.Join(directory, "clouds.yaml")))
		}
		return all
	}
	clean := read(t, strings.Clone)
	for name, save := range map[string]func(string) string{
		"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
		"CR":              strings.NewReplacer("\n", "\r").Replace,
		"BOM":             func(content string) string { return "\ufeff" + content },
		"no last newline": strings.TrimSpace,
		"UTF-16LE":        inUTF16(binary.LittleEndian, "\ufeff"),
		"UTF-16BE":        inUTF16(binary.BigEndian, "\ufeff"),
		"trailing space":  strings.NewReplacer("\n", " \t\n").Replace,
		"comments":        strings.NewReplacer("\n", " # caf\xe9\n").Replace,
		"no-break spaces": strings.NewReplacer("\n  ", "\n\u00a0\u00a0", " = ", "\u00a0=\u00a0").Replace,
		"spaced commas":   strings.NewReplacer(",ssl", " , ssl").Replace,
		"quotes":          strings.NewReplacer("/etc/ovn/ca.pem", `"/etc/ovn/ca.pem"`).Replace,
		"quotes, comment": strings.NewReplacer("ssl:192.0.2.1:6642", "'ssl:192.0.2.1:6642' ; SB").Replace,
		"indented keys":   strings.NewReplacer("\novn_", "\n  ovn_", "[ovn]", " [OVN] ").Replace,
	} {
		t.Run(name, func(t *testing.T) { equal(t, "settings", read(t, save), clean) })
	}
}

func TestServiceConfiguration(t *testing.T) {
	for content, want := range map[string][]string{
		"[ovn]\n": {"tcp:127.0.0.1:6641", "tcp:127.0.0.1:6642"},
		"[ovn]\novn_nb_connection = tcp:a:1,\n    tcp:b:1\n":                        {"tcp:a:1,tcp:b:1", ""},
		"[ovn]\novn_nb_connection = tcp:a:1\n[x]\n[ovn]\novn_nb_connection=tcp:b:1": {"tcp:b:1", ""},
	} {
		settings := resolve(t, config.Flags{FromConfig: write(t, "octavia.conf", content)})
		equal(t, content, []string{settings.NB.Source, settings.SB.Source}, want)
	}
}

func wantRefusal(t *testing.T, flags config.Flags, want string, pairs ...string) {
	t.Helper()
	_, err := config.Resolve(flags, environment(pairs...))
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("want an error with %q and no secret, got: %v", want, err)
	}
}

func TestBadConfigFiles(t *testing.T) {
	for content, want := range map[string]string{
		"version: 2\nnew_key: 1": "upgrade ovnsight",
		"theme: dark":            `add the line "version: 1"`,
		"version: one":           "line 1: the version must be 1",
		"version: 1\ncontexts:\n  a:\n    readonly: true": `line 4: unknown key "readonly"; the nearest known key is "read_only"`,
		"version: 1\nread_only: maybe":                    `line 2: "maybe" is neither true nor false`,
		"version: 1\nread_only:":                          "line 2: read_only needs true or false",
		"version: 1\nread_only: true\nread-only: false":   "line 3 repeats the key of line 2",
		"version: 1\n---\nread_only: true":                "line 3: a second YAML document",
		"version: 1\ncontexts:\n\ta: {}":                  "line 3: YAML does not allow a tab",
		"version: 1\ncontexts: [a]":                       "line 2: contexts must hold",
		"version: 1\ncontexts:\n a:\n  badge: #ff0000":    "line 4: badge has no colour",
		"version: 1\ndefault_context: a":                  `no context "a"`,
		inUTF16(binary.LittleEndian, "")("version: 1"):    "save it as UTF-8",
		"\x7fELF\x00\x00\x01":                             "not a text file",
		strings.Repeat("#", 1<<20+1):                      "larger than 1 MiB",
	} {
		wantRefusal(t, config.Flags{Config: write(t, "config.yaml", content)}, want)
	}
}

func TestBadClouds(t *testing.T) {
	const start = "clouds:\n  a:\n    auth:\n      auth_url: https://k\n      username: u\n      "
	for line, want := range map[string]string{
		"password: *hunter2":                     "line 6: a value that starts with * needs quotes",
		"password: !hunter2":                     "line 6: a value that starts with ! or & needs quotes",
		"password: &hunter2":                     "line 6: a value that starts with ! or & needs quotes",
		"password: [hunter2]":                    "line 6: password takes a single value",
		"password: \"hunter2":                    "not valid YAML",
		"password: hunter2: x":                   "not valid YAML",
		"password:hunter2\n":                     "not valid YAML",
		"pasword: hunter2":                       `line 6: unknown key "pasword"; the nearest known key is "password"`,
		"auth_type: v3oidcpassword":              "--token-command 'openstack token issue -f value -c id --os-cloud ",
		"auth_type: v3applicationcredential":     "has no application_credential_id",
		"interface: private":                     "use public, internal or admin",
		"network_endpoint_override: u:hunter2@n": "must be a URL",
	} {
		wantRefusal(t, config.Flags{Cloud: "a"}, want, "OS_CLIENT_CONFIG_FILE="+write(t, "clouds.yaml", start+line))
	}
}

func TestBadFlagsAndVariables(t *testing.T) {
	wantRefusal(t, config.Flags{Cloud: "stagin"}, `did you mean "staging"?`)
	wantRefusal(t, config.Flags{Cloud: "x"}, "it has staging, production and prompt")
	wantRefusal(t, config.Flags{Context: "x"}, "there is no config file")
	wantRefusal(t, config.Flags{Config: sample, Context: "x"}, "it has production, service and staging")
	wantRefusal(t, config.Flags{Config: "testdata/absent"}, "cannot read testdata/absent: no such file")
	wantRefusal(t, config.Flags{Config: "testdata"}, "is a directory")
	wantRefusal(t, config.Flags{FromConfig: sample}, "has no [ovn] section")
	wantRefusal(t, config.Flags{FromConfig: write(t, "a.ini", "[ovn]\n\novn_nb_connektion = x")},
		`line 3: unknown key "ovn_nb_connektion"; the nearest known key is "ovn_nb_connection"`)
	wantRefusal(t, config.Flags{}, "OS_USERNAME is not", "OS_AUTH_URL=https://k")
	wantRefusal(t, config.Flags{}, "with no user in it", "OS_AUTH_URL=https://u:hunter2@k")
	wantRefusal(t, config.Flags{}, "neither true nor false", "OVNSIGHT_READ_ONLY=ture")
	wantRefusal(t, config.Flags{}, "-p without a value", "OVN_NBCTL_OPTIONS=-p -c /c")
	wantRefusal(t, config.Flags{}, "unclosed quote", "OVN_NBCTL_OPTIONS=-p '/k")
}

func FuzzFiles(f *testing.F) {
	samples, _ := filepath.Glob("testdata/*.*")
	for _, path := range samples {
		content, _ := os.ReadFile(path)
		f.Add(string(content))
	}
	f.Add("clouds: &a {<<: *a, staging: *a, regions: &b [*b]}")
	f.Fuzz(func(t *testing.T, content string) {
		path := write(t, "file", content)
		for _, flags := range []config.Flags{{Config: path}, {FromConfig: path}, {Cloud: "staging"}} {
			_, err := config.Resolve(flags, environment("OS_CLIENT_CONFIG_FILE="+path))
			if err != nil && strings.ContainsFunc(err.Error(), text.Unsafe) {
				t.Errorf("the error is not one safe line: %q", err)
			}
		}
	})
}
