package main

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"ovnsight/backend/demo/vswitch"
	"ovnsight/test/hosttest"
	"ovnsight/test/sshtest"
	"ovnsight/test/terminal"
)

const gatewayChassis, computeHosts = 20, 200

// simulateHosts serves the reference cloud's chassis from a real sshd, 50 ms away, and returns the flags that lead there,
// the folder of the tools, and the first gateway chassis.
func (b *bench) simulateHosts(taps ...vswitch.Tap) (flags []string, tools string, first *vswitch.Host) {
	var all []vswitch.Tunnel
	for n := range gatewayChassis {
		all = append(all, vswitch.Tunnel{Peer: fmt.Sprint("gw", n), RemoteIP: fmt.Sprint("172.31.0.", n+1), Monitored: true})
	}
	for n := range computeHosts {
		all = append(all, vswitch.Tunnel{Peer: fmt.Sprint("compute", n), RemoteIP: fmt.Sprint("172.31.1.", n+1), Monitored: true})
	}
	tools = b.TempDir()
	hosttest.Install(b.harness, tools)
	var names []string
	for i, own := range all {
		h := &vswitch.Host{SystemID: own.Peer, TunnelIP: own.RemoteIP, TunnelMTU: 9000, Tunnels: append(all[:i:i], all[i+1:]...)}
		if i < gatewayChassis {
			for side := range 2 {
				h.Uplinks = append(h.Uplinks, vswitch.Uplink{
					Physnet: fmt.Sprint("physnet-", side), Bridge: fmt.Sprint("br-", side), NICs: []vswitch.NIC{{Name: fmt.Sprint("eth", side), MTU: 1500}},
				})
			}
			// Each gateway lists three chassis.
			for n := range 3 * 2 * b.tenants / gatewayChassis {
				h.Sessions = append(h.Sessions, vswitch.Session{Address: netip.AddrFrom4([4]byte{100, 66, byte(n >> 8), byte(n)}), Packets: 1000})
			}
		}
		// No packet is seen to take a way, so a trace tries them for as long as it ever does.
		h.Taps, h.Forward = taps, func(vswitch.Packet) vswitch.Fate { return vswitch.Fate{Chose: true} }
		hosttest.PutTrace(b.harness, tools, h, "tcp,nw_src=10.0.0.16,nw_dst=10.0.0.100,tcp_dst=80")
		hosttest.Put(b.harness, tools, h)
		first = cmp.Or(first, h)
		names = append(names, own.Peer+".example")
	}
	chain := sshtest.Hops(b.harness, 1)
	chain.AddHosts(b.harness, "hop1", tools, names...)
	chain.Delay(b.harness, 50*time.Millisecond)
	return []string{"--hosts", "packages", "--ssh-config", chain.Config}, tools, first
}

func (b *bench) askingHosts() []result {
	s := b.cloud(b.tenants)
	client := b.connect(s.nb, "OVN_Northbound").records("Logical_Switch_Port", `[["external_ids","includes",["map",[["neutron:port_name","vm-1-16"]]]]]`, "name")[0]
	flags, _, _ := b.simulateHosts(vswitch.Tap{Name: "tap1", Port: client.Name})
	more := func(what string, most time.Duration, marker string, args ...string) result {
		args = append([]string{b.binary}, args...)
		with, without := b.alternate(b.runner(s.job(marker, 1, append(args, flags...)...)), b.runner(s.job("", 0, args...)))
		extra := with.elapsed - without.elapsed
		return result{what: what, target: "≤ " + spellTime(most) + " more", ours: spellTime(extra) + " more", peer: "without: " + spellTime(without.elapsed), verdict: metIf(extra <= most)}
	}
	return []result{
		more("`check` of 220 hosts", 15*time.Second, fmt.Sprintf(`"answered": %d`, gatewayChassis+computeHosts), "check", "--code", "bfd-down", "-o", "json"),
		more("`trace` with hosts", 2*time.Second, "no packet that was tried", "trace", "vm-1-16", "10.0.0.100:80"),
	}
}

func (b *bench) idleWithHosts() []result {
	s := b.cloud(b.tenants)
	flags, _, _ := b.simulateHosts()
	command := b.command(b.ctx, s.env(), append([]string{b.binary}, flags...)...)
	term := terminal.Start(b.harness, command, width, height)
	term.Patience = patience
	term.Await("Findings (")
	term.AwaitGone("loading")
	b.rest(min(time.Minute, 3*b.idle))
	pid := command.Process.Pid
	own, all := cpuTime(pid), cpuWithChildren(pid)
	b.rest(b.idle)
	percent := func(used time.Duration) float64 { return 100 * used.Seconds() / b.idle.Seconds() }
	// An ssh that ends meanwhile takes its jump host's ssh out of the sum.
	own = cpuTime(pid) - own
	share := percent(max(own, cpuWithChildren(pid)-all))
	if open := len(children(pid)); open != gatewayChassis {
		b.Fatalf("the console has %d children, and should have one ssh for each gateway chassis", open)
	}
	return []result{{
		what: "Idle with hosts: CPU, with every ssh", target: "< 2% of a core", verdict: metIf(share < 2),
		ours: fmt.Sprintf("%.2f%% (ovnsight %.2f%%)", share, percent(own)),
	}}
}

func children(pid int) (pids []int) {
	for _, file := range must(filepath.Glob("/proc/[0-9]*/stat")) {
		stat, _ := os.ReadFile(file) // the process may have ended
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 1 && fields[1] == strconv.Itoa(pid) {
			pids = append(pids, must(strconv.Atoi(filepath.Base(filepath.Dir(file)))))
		}
	}
	return pids
}

// cpuWithChildren counts those that have ended too.
func cpuWithChildren(pid int) time.Duration {
	const tick, childrenUser, childrenSystem = 10 * time.Millisecond, 15, 16
	stat := fmt.Sprintf("/proc/%d/stat", pid)
	used := cpuTime(pid) + tick*time.Duration(procField(stat, childrenUser)+procField(stat, childrenSystem))
	for _, child := range children(pid) {
		used += cpuWithChildren(child)
	}
	return used
}

func (b *bench) hostFaultToScreen() []result {
	s := b.cloud(b.tenants)
	flags, tools, first := b.simulateHosts()
	term := terminal.Start(b.harness, b.command(b.ctx, s.env(), append([]string{b.binary}, flags...)...), width, height)
	term.Patience = patience
	term.Await("Findings (")
	term.AwaitGone("loading")
	b.rest(b.idle)
	var slowest time.Duration
	for range 3 {
		first.Uplinks[0].NICs[0].Down = true
		hosttest.Put(b.harness, tools, first)
		began := time.Now()
		term.Await("uplink of " + first.SystemID)
		slowest = max(slowest, time.Since(began))
		first.Uplinks[0].NICs[0].Down = false
		hosttest.Put(b.harness, tools, first)
		term.AwaitGone("uplink of " + first.SystemID) // so the next fault comes just after a question
	}
	return []result{{what: "A gateway chassis's lost carrier to the screen, at worst", target: "≤ 5 s", ours: spellTime(slowest), verdict: metIf(slowest <= 5*time.Second)}}
}
