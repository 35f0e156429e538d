package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const (
	labScript = "test/lab/lab"
	nbctlShow = "`ovn-nbctl show`"
)

func (s *served) nbctlShow() job { return s.job("\nrouter ", s.tenants, "ovn-nbctl", "show") }

func (b *bench) checkJob(s *served) job {
	j := s.job("mapping-missing", s.lost(), b.binary, "check")
	j.exit = 2
	return j
}

// timed compares two commands' times, and shows how much of ours is the server's.
func timed(what, peerName string, ours, peer cost, most float64) result {
	r := compared(what, peerName, ours.elapsed, peer.elapsed, most, spellTime)
	if ours.server > 0 {
		r.ours += fmt.Sprintf(" (server %s)", spellTime(ours.server))
	}
	return r
}

func (b *bench) check() []result {
	s := b.cloud(b.tenants)
	ours, peer := b.alternate(b.runner(b.checkJob(s)), b.runner(s.nbctlShow()))
	return []result{
		timed("`check`: time", nbctlShow, ours, peer, 1),
		compared("`check`: peak memory", nbctlShow, ours.peak, peer.peak, 0.75, spellMemory),
	}
}

// drill is held to a check that does not wait out a possible edit, which would flatter it.
func (b *bench) drill() []result {
	s := b.cloud(b.tenants)
	every := s.job("\nchassis  gw", 20, b.binary, "drill")
	every.exit = 2
	ours, peer := b.alternate(b.runner(every), b.runner(s.job("", 0, b.binary, "check", "--code", "bfd-down")))
	return []result{timed("`drill` of every chassis and peer", "`check`", ours, peer, 3)}
}

func (b *bench) listBFD() []result {
	s := b.cloud(b.tenants)
	ours, peer := b.alternate(
		b.runner(s.job("router-", 2*s.tenants, b.binary, "list", "bfd")),
		b.runner(s.job("logical_port", 2*s.tenants, "ovn-sbctl", "list", "bfd")))
	return []result{timed("`list bfd`", "`ovn-sbctl list bfd`", ours, peer, 2)}
}

// needLab starts a lab for the row at hand, unless one is running.
func (b *bench) needLab() {
	if exec.CommandContext(b.ctx, labScript, "run", "true").Run() == nil {
		return
	}
	b.Cleanup(func() { _ = exec.CommandContext(context.WithoutCancel(b.ctx), labScript, "down").Run() })
	for _, verb := range []string{"up", "seed"} {
		if output, err := exec.CommandContext(b.ctx, labScript, verb).CombinedOutput(); err != nil {
			b.Fatalf("lab %s: %v: %s", verb, err, output)
		}
	}
}

func (b *bench) showInLab() []result {
	const what, peerName, most = "`show lb shop` in the lab", "`openstack loadbalancer status show shop`", 0.3
	labEnv := []string{"LAB_ROOT=" + os.Getenv("LAB_ROOT")}
	if os.Geteuid() != 0 {
		return []result{{what: what, target: fmt.Sprint("ratio ≤ ", most), ours: "the lab needs root", verdict: notMeasured}}
	}
	b.needLab()
	exports := string(must(b.command(b.ctx, labEnv, labScript, "env").Output()))
	env := slices.Concat(labEnv, strings.Fields(strings.ReplaceAll(exports, "export ", "")))
	show := func(args ...string) func() cost {
		return b.runner(job{args: args, env: env, marker: "shop-https", times: 1})
	}
	ours, peer := b.alternate(
		show(b.binary, "show", "lb", "shop", "--read-only"),
		show(labScript, "run", "openstack", "loadbalancer", "status", "show", "shop"))
	return []result{timed(what, peerName, ours, peer, most)}
}

func (b *bench) growth() []result {
	large, small := b.cloud(b.tenants), b.cloud(b.tenants/10)
	fewer := fmt.Sprint(small.tenants, " tenants")
	// Live, check waits a while before it reports a lost mapping, which would hide the growth of its work. It does not
	// wait for what it was not asked about.
	unwaiting := func(s *served) func() cost {
		return b.runner(s.job("", 0, b.binary, "check", "--code", "bfd-down"))
	}
	many, few := b.alternate(unwaiting(large), unwaiting(small))
	return []result{
		timed("Growth of `check`: time", fewer, many, few, 11),
		compared("Growth of `check`: its own CPU time", fewer, many.cpu, few.cpu, 11, spellTime),
		compared("Growth of `check`: peak memory", fewer, many.peak, few.peak, 11, spellMemory),
	}
}
