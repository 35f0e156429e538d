package config_test

import (
	"testing"

	"ovnsight/backend/disk/config"
)

func TestHosts(t *testing.T) {
	file := write(t, "config.yaml", `version: 1
contexts:
  prod: {nb: "tcp:db:6641", hosts: rhoso, host_exec_ovn: "ssh {host} 'sudo -n' crictl"}
  half: {host_exec_ovs: sudo}
`)
	hosts := func(flags config.Flags) config.Hosts {
		flags.Config, flags.Context = file, "prod"
		return resolve(t, flags).Hosts
	}
	equal(t, "a context's", hosts(config.Flags{}), config.Hosts{Preset: config.PresetRHOSO, OVN: []string{"ssh", "{host}", "sudo -n", "crictl"}})
	equal(t, "a flag", hosts(config.Flags{HostExec: "on {chassis}"}), config.Hosts{OVS: []string{"on", "{chassis}"}, OVN: []string{"on", "{chassis}"}})
	equal(t, "none", hosts(config.Flags{Hosts: "none"}).Set(), false)
	wantRefusal(t, config.Flags{Hosts: "kola"}, `did you mean "kolla"`)
	wantRefusal(t, config.Flags{Hosts: "kolla", HostExec: "sudo"}, "give one of them")
	wantRefusal(t, config.Flags{HostExec: "ssh '{host}"}, "unclosed quote")
	wantRefusal(t, config.Flags{HostExec: "{host} x"}, "cannot start with")
	wantRefusal(t, config.Flags{Config: file, Context: "half"}, "only some of the tools")
}
