package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/shlex"
)

// Hosts is how to run Open vSwitch's and OVN's tools on a chassis. With the zero value, no host is contacted.
type Hosts struct {
	Preset HostPreset
	// OVS and OVN are the prefixes of each family's tools, in words. One that is nil is the preset's.
	OVS, OVN []string
	// BuiltIn, if set, answers in place of any program. The demo's hosts have no process.
	BuiltIn func(chassis string, words []string) (stdout, stderr string, status int) `json:"-"`
}

// Set reports whether hosts are to be asked.
func (h Hosts) Set() bool { return h.Preset != "" || h.OVS != nil || h.BuiltIn != nil }

// HostPreset names where one way of deploying keeps the tools.
type HostPreset string

// The presets.
const (
	PresetPackages      HostPreset = "packages"
	PresetKolla         HostPreset = "kolla"
	PresetKollaPodman   HostPreset = "kolla-podman"
	PresetMicroOVN      HostPreset = "microovn"
	PresetRHOSO         HostPreset = "rhoso"
	PresetOpenStackHelm HostPreset = "openstack-helm"
)

// noHosts is the preset that sets a context's hosts aside.
const noHosts = "none"

var presetNames = map[string]HostPreset{
	"packages": PresetPackages, "kolla": PresetKolla, "kolla-podman": PresetKollaPodman, "microovn": PresetMicroOVN,
	"rhoso": PresetRHOSO, "openstack-helm": PresetOpenStackHelm, noHosts: "",
}

// hostKeys is what the flags or a context say of hosts.
type hostKeys struct{ preset, exec, execOVS, execOVN value }

// resolveHosts takes the flags or the context's keys, and never a mix.
func resolveHosts(flags Flags, keys hostKeys, noted *origins) (hosts Hosts, err error) {
	if flags.Hosts+flags.HostExec != "" {
		keys = hostKeys{preset: value{flags.Hosts, "--hosts"}, exec: value{flags.HostExec, "--host-exec"}}
	}
	preset, known := presetNames[keys.preset.text]
	switch {
	case keys.preset.set() && keys.exec.set():
		return hosts, fmt.Errorf("%s and %s both say how to reach the hosts: give one of them", keys.preset.from, keys.exec.from)
	case keys.preset.set() && !known:
		return hosts, fmt.Errorf("%s: the list of presets has no %q: %s", keys.preset.from, keys.preset.text,
			offerAll(keys.preset.text, slices.Sorted(maps.Keys(presetNames))))
	case noted.note("hosts", keys.preset) == noHosts:
		return hosts, nil
	}
	ovs, ovn := first(keys.execOVS, keys.exec), first(keys.execOVN, keys.exec)
	if preset == "" && ovs.set() != ovn.set() {
		return hosts, fmt.Errorf("%s covers only some of the tools: give host_exec_ovs and host_exec_ovn, or add host_exec or hosts for the rest", first(ovs, ovn).from)
	}
	noted.note("OVS tools' prefix", ovs)
	noted.note("OVN tools' prefix", ovn)
	ovsWords, ovsErr := splitPrefix(ovs)
	ovnWords, ovnErr := splitPrefix(ovn)
	return Hosts{Preset: preset, OVS: ovsWords, OVN: ovnWords}, cmp.Or(ovsErr, ovnErr)
}

func offerAll(name string, names []string) string {
	if meant, slip := misspelt(name, names); slip {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "it has " + strings.Join(names, ", ")
}

func splitPrefix(prefix value) ([]string, error) {
	if !prefix.set() {
		return nil, nil
	}
	words, err := shlex.Split(prefix.text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: the prefix has an unclosed quote or ends in a backslash: correct it", prefix.from)
	case len(words) == 0 || words[0] == "":
		return nil, fmt.Errorf("%s: the prefix names no program: write one such as 'ssh {host} sudo -n'", prefix.from)
	case strings.HasPrefix(words[0], "{host}") || strings.HasPrefix(words[0], "{chassis}"):
		return nil, fmt.Errorf("%s: a chassis chooses its own names, so the program cannot start with one: write 'ssh {host} sudo -n', or give a folder", prefix.from)
	}
	return words, nil
}
