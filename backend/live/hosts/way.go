package hosts

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// way is how one family of tools is run. With ssh or pod, one shell stays open on the host, and is given a line for
// each command: starting a client for each would cost far more than the answers. Otherwise each is a process here.
type way struct {
	// ssh holds ssh and its options, and destination where it logs in.
	ssh         []string
	destination string
	pod         *podChoice
	// prefix comes before the tool. In a shell it is joined as ssh would join it, unquoted.
	prefix []string
	// toolPrefix is joined to the tool's name.
	toolPrefix string
}

// asRoot is a variable of the shell: nothing for root, and otherwise a sudo that never asks.
const asRoot = "$as_root"

func presetWays(preset config.HostPreset) [families]way {
	overSSH := func(prefix ...string) way { return way{ssh: []string{"ssh"}, destination: "{host}", prefix: prefix} }
	in := func(engine, container string) way { return overSSH(asRoot, engine, "exec", container) }
	switch preset {
	case config.PresetPackages:
		return [...]way{overSSH(asRoot), overSSH(asRoot), overSSH()}
	case config.PresetKolla:
		return [...]way{in("docker", "openvswitch_vswitchd"), in("docker", "ovn_controller"), overSSH()}
	case config.PresetKollaPodman:
		return [...]way{in("podman", "openvswitch_vswitchd"), in("podman", "ovn_controller"), overSSH()}
	case config.PresetMicroOVN:
		snap := overSSH(asRoot)
		snap.toolPrefix = "/snap/bin/microovn."
		return [...]way{snap, snap, overSSH()}
	case config.PresetRHOSO:
		return [...]way{overSSH(asRoot), in("podman", "ovn_controller"), overSSH()}
	case config.PresetOpenStackHelm:
		ovs := way{pod: &podChoice{namespace: "openstack", labels: "application=openvswitch,component=server", container: "openvswitch-vswitchd"}}
		ovn := way{pod: &podChoice{namespace: "openstack", labels: "application=ovn,component=ovn-controller", container: "controller"}}
		return [...]way{ovs, ovn, ovs}
	}
	return [families]way{}
}

func waysOf(settings config.Hosts) (ways [families]way, err error) {
	ways = presetWays(settings.Preset)
	if settings.OVS != nil {
		ways[ofOVS], err = prefixWay(settings.OVS)
		ways[ofSystem] = ways[ofOVS]
	}
	if settings.OVN != nil && err == nil {
		ways[ofOVN], err = prefixWay(settings.OVN)
	}
	return ways, err
}

func isSSH(word string) bool { return filepath.Base(word) == "ssh" }

// prefixWay takes a prefix that starts with ssh apart, as ssh would: its options, the destination, and the remote words.
func prefixWay(words []string) (way, error) {
	if !isSSH(words[0]) {
		return way{prefix: words}, nil
	}
	const takeArgument = "BbcDEeFIiJLlmOoPpQRSWw"
	w, rest, options := way{ssh: words[:1:1]}, words[1:], true
	for len(rest) > 0 {
		word := rest[0]
		switch isOption := options && strings.HasPrefix(word, "-"); {
		case isOption && word == "--":
			options = false
		case isOption:
			switches, argument := word[1:], ""
			if at := strings.IndexAny(switches, takeArgument); at >= 0 {
				switches, argument = switches[:at], switches[at:]
			}
			// The shell reads its commands from the input that -n would close.
			if kept := strings.ReplaceAll(switches, "n", "") + argument; kept != "" {
				w.ssh = append(w.ssh, "-"+kept)
			}
			if len(argument) == 1 && len(rest) > 1 {
				w.ssh, rest = append(w.ssh, rest[1]), rest[1:]
			}
		case w.destination == "":
			w.destination = word
		default:
			w.prefix = rest
			return w, nil
		}
		rest = rest[1:]
	}
	if w.destination == "" {
		return w, fmt.Errorf("the prefix %s names no host to log in to: add {host}", text.Command(words...))
	}
	return w, nil
}

// A plain name is no option, no path and nothing that a shell reads, wherever in a word it is put.
var plainSyntax = regexp.MustCompile(`^\w[\w.-]{0,252}$`)

func plainName(name text.Name) bool { return plainSyntax.MatchString(string(name)) }

// fill replaces {chassis} and {host} within each word.
func (t Target) fill(words ...string) ([]string, host.Problem) {
	filled := slices.Clone(words)
	for _, field := range [...]struct {
		mark, column string
		name         text.Name
	}{{"{chassis}", "name", t.Chassis}, {"{host}", "hostname", t.Hostname}} {
		for i, word := range filled {
			if strings.Contains(word, field.mark) && !plainName(field.name) {
				return nil, host.Problem{
					Kind: host.BadName, Cause: fmt.Sprintf("its %s %q is not a plain name, so it is put in no command", field.column, shorten(string(field.name))),
					Cure: "set external_ids:hostname and system-id there to letters, digits, dots, hyphens and underscores",
				}
			}
			filled[i] = strings.ReplaceAll(word, field.mark, string(field.name))
		}
	}
	return filled, host.Problem{}
}

// words is the tool and its arguments.
func (w way) words(command Command) []string {
	return append([]string{w.toolPrefix + string(command.tool)}, command.args...)
}

// sshCommand opens a shell. ssh keeps the first value of an option, so what must hold comes before the user's options,
// and what they may replace comes after. For -F and -T it keeps the last.
func sshCommand(own []string, destination, sshConfig, proxy string) []string {
	words := []string{own[0]}
	if sshConfig != "" {
		words = append(words, "-F", sshConfig)
	}
	add := func(options ...string) {
		for _, option := range options {
			words = append(words, "-o", option)
		}
	}
	add("BatchMode=yes", "RemoteCommand=none", "ClearAllForwardings=yes")
	words = append(words, own[1:]...)
	// A chassis chooses the name that is dialled, so whatever answers is not lent the user's agent.
	add("ForwardAgent=no", "ForwardX11=no", "ControlMaster=no", "ConnectTimeout=6", "ServerAliveInterval=15")
	if proxy != "" {
		add("ProxyCommand=" + proxy)
	}
	return append(words, "-T", "--", destination, "sh")
}
