package main

import (
	"fmt"
	"math/rand/v2"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ovnsight/test/terminal"
)

const width, height = 120, 40

// The keys of the screens.
const balancersTab, routersTab, sessionsTab = "1", "2", "3"

// console is ovnsight in a pseudo-terminal.
type console struct {
	*terminal.Terminal
	pid   int
	began time.Time
}

func (b *bench) startConsole(h *harness, env []string) console {
	command, began := b.command(b.ctx, env, b.binary), time.Now()
	term := terminal.Start(h, command, width, height)
	term.Patience = patience
	return console{term, command.Process.Pid, began}
}

// openConsole waits until everything has loaded and been checked.
func (b *bench) openConsole(s *served) console {
	c := b.startConsole(b.harness, s.env())
	c.Await("Findings (")
	c.AwaitGone("loading")
	return c
}

// openSettled also waits out the first minute, in which every session's age is in seconds and so changes each second.
func (b *bench) openSettled(s *served) console {
	c := b.openConsole(s)
	b.rest(time.Minute)
	return c
}

// position is how a list's foot shows that this row, counted from 1, is selected.
func position(row, of int) string { return fmt.Sprintf(" %d/%d ", row, of) }

// rowsOn is the length of a screen's list.
func (s *served) rowsOn(tab string) int {
	if tab == sessionsTab {
		return 2 * s.tenants
	}
	return s.tenants
}

func (c console) show(tab string, s *served) {
	titles := map[string]string{balancersTab: "Load balancers", routersTab: "Routers", sessionsTab: "BFD"}
	c.Keys(tab, "home")
	c.Await("\n "+titles[tab], position(1, s.rowsOn(tab)))
}

func (b *bench) firstFrame() []result {
	const target, starts = 100 * time.Millisecond, 20
	// Nobody answers on this socket, so no connection comes up.
	mute := must(new(net.ListenConfig).Listen(b.ctx, "unix", filepath.Join(b.home, "mute.sock")))
	defer mute.Close()
	var samples []time.Duration
	for range starts {
		ensure(attempt(func(h *harness) {
			c := b.startConsole(h, []string{"OVN_NB_DB=unix:" + mute.Addr().String(), "OVN_SB_DB=unix:" + mute.Addr().String()})
			c.Await("Load balancers", "? help")
			samples = append(samples, time.Since(c.began))
		}))
	}
	return []result{{
		what: "First frame", target: "< 100 ms", verdict: metIf(slices.Max(samples) < target),
		ours: fmt.Sprintf("%s (median %s, of %d)", spellTime(slices.Max(samples)), spellTime(median(samples)), starts),
	}}
}

func (b *bench) usableList() []result {
	s := b.cloud(b.tenants)
	open := func() (took cost) {
		ensure(attempt(func(h *harness) {
			c := b.startConsole(h, s.env())
			c.Await("Overview")
			c.Keys(balancersTab)
			c.Await("10.0.0.100", position(1, s.tenants))
			took.elapsed = time.Since(c.began)
			c.AwaitGone("loading") // the peer must find the server idle
		}))
		return took
	}
	ours, peer := b.alternate(open, b.runner(s.nbctlShow()))
	return []result{timed("A usable load balancer list", nbctlShow, ours, peer, 0.35)}
}

// pause is uneven, so that the samples fall on every phase of the renderer's clock.
func (b *bench) pause() { b.rest(20*time.Millisecond + rand.N(20*time.Millisecond)) }

func (b *bench) keyToFrame() []result {
	s := b.cloud(b.tenants)
	c := b.openConsole(s)
	var samples, filtering []time.Duration
	press := func(key, shown string) time.Duration {
		b.pause()
		began := time.Now()
		c.Keys(key)
		c.Await(shown)
		samples = append(samples, time.Since(began))
		return samples[len(samples)-1]
	}
	for tab, words := range map[string][]string{
		balancersTab: {"10.0.0.100", "a0b1", "degraded"},
		routersTab:   {"router-123", "rtr49", "100.64.1."},
		sessionsTab:  {"router-123", "rtr49", "100.65.1.", "gw12"},
	} {
		c.show(tab, s)
		for row := 2; row <= 100; row++ {
			press("down", position(row, s.rowsOn(tab)))
		}
		// The title repeats the filter, with the number of matches.
		for _, word := range slices.Concat(words, words) {
			filtering = append(filtering, press("/", "project:NAME"))
			for i := range word {
				filtering = append(filtering, press(word[i:i+1], "/"+word[:i+1]+", "))
			}
			for i := len(word) - 1; i > 0; i-- {
				filtering = append(filtering, press("backspace", "/"+word[:i]+", "))
			}
			c.Keys("esc")
			c.AwaitGone("/" + word[:1] + ", ")
		}
	}
	const target = 16 * time.Millisecond
	return []result{latency("Key to frame", samples, target), latency("Key to frame, filtering alone", filtering, target)}
}

func (b *bench) cursorBytes() []result {
	const target = 1000
	s := b.cloud(b.tenants)
	c := b.openSettled(s)
	var samples []int
	for _, tab := range []string{balancersTab, routersTab, sessionsTab} {
		c.show(tab, s)
		for row := 2; row <= 2*height; row++ {
			b.pause()
			before := c.BytesWritten()
			c.Keys("down")
			c.Await(position(row, s.rowsOn(tab)))
			b.pause()
			samples = append(samples, c.BytesWritten()-before)
		}
	}
	return []result{{
		what: "Moving the cursor one row", target: "< 1 KB", verdict: metIf(slices.Max(samples) < target),
		ours: fmt.Sprintf("%d B (median %d B, of %d)", slices.Max(samples), median(samples), len(samples)),
	}}
}

func (b *bench) idleCost() []result {
	s := b.cloud(b.tenants)
	c := b.openSettled(s)
	var share, rate float64
	for _, tab := range []string{balancersTab, sessionsTab} {
		c.show(tab, s)
		b.rest(time.Second)
		cpu, written := cpuTime(c.pid), c.BytesWritten()
		b.rest(b.idle)
		share = max(share, 100*(cpuTime(c.pid)-cpu).Seconds()/b.idle.Seconds())
		rate = max(rate, float64(c.BytesWritten()-written)/b.idle.Seconds())
	}
	return []result{
		{what: "Idle: CPU", target: "< 1% of a core", ours: fmt.Sprintf("%.2f%%", share), verdict: metIf(share < 1)},
		{what: "Idle: output", target: "< 200 B/s", ours: fmt.Sprintf("%.0f B/s", rate), verdict: metIf(rate < 200)},
	}
}

// selectedState reports whether the pane under the list shows the selected session in this state.
func selectedState(state string) func(string) bool {
	return func(screen string) bool {
		_, after, _ := strings.Cut(screen, " → ")
		line, _, _ := strings.Cut(after, "\n")
		return strings.Contains(line, " "+state+" ")
	}
}
