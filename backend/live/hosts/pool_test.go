package hosts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"ovnsight/backend/demo/vswitch"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/hosts"
	"ovnsight/backend/live/tunnel"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
	"ovnsight/test/hosttest"
	"ovnsight/test/sshtest"
)

func tools(t *testing.T) string {
	folder := t.TempDir()
	hosttest.Install(t, folder)
	hosttest.Put(t, folder, &vswitch.Host{SystemID: "gw1", TunnelMTU: 1600, Tunnels: []vswitch.Tunnel{{Peer: "gw2", RemoteIP: "172.31.0.2"}}})
	return folder
}

func script(t *testing.T, folder, name, lines string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\n"+lines+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
}

func prefix(words ...string) config.Hosts { return config.Hosts{OVS: words, OVN: words} }

func wantSound(t *testing.T, r *host.Report) {
	t.Helper()
	if !r.Answered() || r.Flows.Count == 0 || !r.Controller.Connected || !r.BFD.IPv4 || r.Egress[0].MTU != 1600 {
		t.Fatalf("got %+v", r)
	}
}

func wantProblem(t *testing.T, got host.Problem, kind host.ProblemKind, words string) {
	t.Helper()
	if got.Kind != kind || !strings.Contains(got.String(), words) {
		t.Errorf("got %s: %s; want %s with %q", got.Kind, got, kind, words)
	}
}

func TestFailuresHaveCauseAndCure(t *testing.T) {
	folder := tools(t)
	// It stands in for ssh, and so takes each failure through a shell too.
	script(t, folder, "ssh", "exec sh")
	for _, c := range []struct {
		does  string
		kind  host.ProblemKind
		words string
	}{
		{"echo 'sudo: a password is required' >&2; exit 1", host.Denied, "without a password"},
		{"echo 'ovs-vsctl: unix:/run/db.sock: database connection failed (Permission denied)' >&2; exit 1", host.Denied, "sudo -n"},
		{"echo 'ovs-vsctl: unix:/run/db.sock: database connection failed (No such file or directory)' >&2; exit 1", host.NoDaemon, "start the daemon"},
		{"exec no-such-tool", host.NoTool, "preset"},
		{"exec yes", host.TooMuch, "8 MiB"},
		{"exec yes 1>&2", host.TooMuch, "8 MiB"},
		{"echo Welcome", host.Garbled, "stock tool"},
		{"CHASSIS=gw1 " + folder + "/ovs-vsctl | sed s/gw1/gw9/", host.OtherChassis, "gw9"},
	} {
		script(t, folder, "prefix", c.does)
		wantProblem(t, open(t, hosts.Config{Hosts: prefix(folder + "/prefix")}).Ask(t.Context(), gw1).Problem, c.kind, c.words)
		if !strings.HasSuffix(c.does, "1>&2") { // the shell would collect that itself
			wantProblem(t, open(t, hosts.Config{Hosts: prefix(folder+"/ssh", "{host}", folder+"/prefix")}).Ask(t.Context(), gw1).Problem, c.kind, c.words)
		}
	}
	wantProblem(t, open(t, hosts.Config{Hosts: prefix("no-such-program")}).Ask(t.Context(), gw1).Problem, host.NoTool, "no-such-program")
}

func TestHungHostsAreKilledAndHoldNoOtherUp(t *testing.T) {
	folder := tools(t)
	script(t, folder, "prefix", `[ "$1" = gw1 ] || { echo $$ > "${0%/*}/$1.pid"; exec sleep 600; }; export CHASSIS=$1 PATH=${0%/*}:$PATH; shift; exec "$@"`)
	pool := open(t, hosts.Config{Hosts: prefix(folder+"/prefix", "{chassis}")})
	pool.SetLimit(3 * time.Second)
	var targets []hosts.Target
	for i := range 25 {
		targets = append(targets, hosts.Target{Chassis: text.Name(fmt.Sprint("hung", i))})
	}
	var mu sync.Mutex
	var reports []*host.Report
	pool.AskEach(append(targets, gw1), func(r *host.Report) {
		mu.Lock()
		defer mu.Unlock()
		reports = append(reports, r)
	})
	for _, r := range reports {
		if r.Chassis == "gw1" {
			wantSound(t, r)
			continue
		}
		wantProblem(t, r.Problem, host.Slow, "in time")
		written, _ := os.ReadFile(filepath.Join(folder, string(r.Chassis)+".pid"))
		if pid, _ := strconv.Atoi(strings.TrimSpace(string(written))); pid > 0 && syscall.Kill(pid, 0) == nil {
			t.Errorf("the child for %s is still there", r.Chassis)
		}
	}
	equal(t, "reports", len(reports), 26)
}

func TestNamesNeverBecomeOptionsOrShellWords(t *testing.T) {
	folder := t.TempDir()
	script(t, folder, "ssh", "touch "+folder+"/ran")
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	for _, settings := range []config.Hosts{{Preset: config.PresetKolla}, prefix("ssh", "{host}"), prefix("ssh", "jump", "on", "{host}"), prefix("env", "ssh", "x{host}")} {
		for _, name := range []text.Name{"", "-oProxyCommand=id", "a b", "a;b", "$(id)", "a\nb", "../x", "root@other", "%h"} {
			wantProblem(t, open(t, hosts.Config{Hosts: settings}).Ask(t.Context(), hosts.Target{Chassis: "gw1", Hostname: name}).Problem, host.BadName, "hostname")
		}
	}
	if _, err := os.Stat(folder + "/ran"); err == nil {
		t.Error("ssh was run")
	}
}

func TestReadOnlySendsNoPacket(t *testing.T) {
	_, problem := open(t, hosts.Config{Hosts: prefix("true"), ReadOnly: true}).Run(t.Context(), gw1, hosts.Ofctl(true))
	wantProblem(t, problem, host.Denied, "read-only")
}

func TestOverSSH(t *testing.T) {
	folder, chain := tools(t), sshtest.Hops(t, 2)
	chain.AddHosts(t, "hop2", folder, "gw1.example")
	script(t, folder, "docker", `echo "$2" >> "${0%/*}/entered"; shift 2; exec "$@"`)
	jump, err := tunnel.New("hop1", chain.Config)
	if err != nil {
		t.Fatal(err)
	}
	defer jump.Close()
	pool := open(t, hosts.Config{Hosts: config.Hosts{Preset: config.PresetKolla}, SSHConfig: chain.Config, Proxy: jump.ProxyCommand})
	first, second := pool.Ask(t.Context(), gw1), pool.Ask(t.Context(), gw1)
	wantSound(t, first)
	equal(t, "the switch keeps its pointer", first.Switch == second.Switch, true)
	_, logins := chain.Sessions()
	equal(t, "logins, with the jump host's", logins, 2)
	entered, _ := os.ReadFile(folder + "/entered")
	equal(t, "containers", strings.HasPrefix(string(entered), strings.Repeat("openvswitch_vswitchd\n", 4)+"ovn_controller\n"), true)

	script(t, folder, "ovs-ofctl", `printf '%s|' "$@"`)
	args := []string{"in_port=1 actions=output(2)", "a'b;$HOME", "*"}
	for _, settings := range []config.Hosts{prefix("ssh", "-nq", "-F", chain.Config, "{host}", "env A=1"), prefix("env", "ssh", "-F", chain.Config, "{host}")} {
		printed, problem := open(t, hosts.Config{Hosts: settings}).Run(t.Context(), gw1, hosts.Ofctl(false, args...))
		equal(t, "arguments", string(printed)+problem.Cause, strings.Join(args, "|")+"|")
	}
}

func TestRefusedLoginIsNotRepeated(t *testing.T) {
	chain := sshtest.Hops(t, 1)
	chain.AddHosts(t, "hop1", tools(t), "gw1.example")
	if err := os.WriteFile(chain.Key+".pub", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	pool := open(t, hosts.Config{Hosts: config.Hosts{Preset: config.PresetPackages}, SSHConfig: chain.Config})
	for range 2 {
		wantProblem(t, pool.Ask(t.Context(), gw1).Problem, host.Denied, "ssh-add")
	}
	_, logins := chain.Sessions()
	equal(t, "logins", logins, 1)
}

func TestFindsPodsByNode(t *testing.T) {
	folder := tools(t)
	script(t, folder, "kubectl", `case "$*" in
*"get pods -l application=ovn,"*) echo "gw1 ovn-controller-x" ;;
*"get pods"*) echo "gw10 openvswitch-y"; echo "gw1 openvswitch-x" ;;
*"exec -i ovn-controller-x -c controller -- sh" | *"exec -i openvswitch-x -c openvswitch-vswitchd -- sh") echo banner; CHASSIS=gw1 exec sh ;;
esac`)
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	pool := open(t, hosts.Config{Hosts: config.Hosts{Preset: config.PresetOpenStackHelm}})
	wantSound(t, pool.Ask(t.Context(), gw1))
	wantProblem(t, pool.Ask(t.Context(), hosts.Target{Chassis: "gw2", Hostname: "gw2"}).Problem, host.Unreachable, "no pod")
}

func TestLaterRoundsSeeEveryChange(t *testing.T) {
	folder := tools(t)
	script(t, folder, "ssh", `CHASSIS=gw1 PATH=${0%/*}:$PATH exec sh`)
	pool := open(t, hosts.Config{Hosts: prefix(folder+"/ssh", "{host}")})
	wantSound(t, pool.Ask(t.Context(), gw1))
	for i, step := range []struct{ cut, lost bool }{{}, {}, {cut: true}, {cut: true, lost: true}, {}, {}} {
		hosttest.Put(t, folder, &vswitch.Host{
			SystemID: "gw1", TunnelMTU: 1600 + i, FlowsLost: step.lost, Tunnels: []vswitch.Tunnel{{Peer: "gw2", RemoteIP: "172.31.0.2", Monitored: true, Cut: step.cut}},
		})
		r := pool.Ask(t.Context(), gw1)
		if !r.Answered() || r.Switch.Tunnels[0].BFD.Forwarding == step.cut || r.Flows.Lost != step.lost || r.Egress[0].MTU != 1600+i || !r.Controller.Connected {
			t.Fatalf("round %d gave %+v", i, r)
		}
	}
	script(t, folder, "ovn-appctl", `echo 'ovn-appctl: cannot read pidfile "/run/ovn/ovn-controller.pid" (No such process)' >&2; exit 1`)
	equal(t, "stopped", pool.Ask(t.Context(), gw1).Controller.Stopped, true)
	script(t, folder, "ovs-vsctl", "exec yes")
	wantProblem(t, pool.Ask(t.Context(), gw1).Problem, host.TooMuch, "8 MiB")
}
