package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// repeat calls step at a steady rate on a goroutine of its own. stop returns the rate that it reached.
func (b *bench) repeat(perSecond int, step func(i int)) (stop func() float64) {
	ctx, cancel := context.WithCancel(b.ctx)
	var steps atomic.Int64
	began, ended := time.Now(), make(chan struct{})
	var err error
	go func() {
		defer close(ended)
		err = attempt(func(*harness) {
			for i := 0; ctx.Err() == nil; i++ {
				time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / time.Duration(perSecond))))
				step(i)
				steps.Add(1)
			}
		})
	}()
	b.Cleanup(func() { cancel(); <-ended })
	return func() float64 {
		rate := float64(steps.Load()) / time.Since(began).Seconds()
		cancel()
		<-ended
		ensure(err)
		return rate
	}
}

// flap changes the sessions' states in turn: each in a southbound transaction of its own, as a controller does,
// and then northbound in batches, as northd does. spared is a port to leave alone.
func (b *bench) flap(s *served, perSecond int, spared string) (stop func() float64) {
	nb, sb := b.connect(s.nb, northbound), b.connect(s.sb, southbound)
	sessions := sb.records("BFD", fmt.Sprintf(`[["logical_port","!=",%q]]`, spared), "logical_port")
	north := map[string]record{}
	for _, session := range nb.records("BFD", "[]", "logical_port") {
		north[session.Port] = session
	}
	var batch []string
	return b.repeat(perSecond, func(i int) {
		session, status := sessions[i%len(sessions)], []string{"down", "up"}[i/len(sessions)%2]
		sb.transact(setStatus(session, status))
		batch = append(batch, setStatus(north[session.Port], status))
		if len(batch) >= perSecond/20 {
			nb.transact(strings.Join(batch, ","))
			batch = nil
		}
	})
}

func (b *bench) bfdChange() []result {
	const target = 50 * time.Millisecond
	s := b.cloud(b.tenants)
	c := b.openConsole(s)
	c.show(sessionsTab, s)
	// The selection stays on its session, wherever the sorting takes it.
	c.Keys("down")
	address := regexp.MustCompile(`(\S+) → `).FindStringSubmatch(c.Await(position(2, s.rowsOn(sessionsTab))))[1]
	port := b.connect(s.nb, northbound).records("Logical_Router_Port", fmt.Sprintf(`[["networks","==","%s/16"]]`, address), "name")[0].Name
	sb := b.connect(s.sb, southbound)
	session := sb.records("BFD", fmt.Sprintf(`[["logical_port","==",%q]]`, port), "logical_port")[0]
	measure := func(changes int) (samples []time.Duration) {
		for i := range changes {
			b.pause()
			status, began := []string{"down", "up"}[i%2], time.Now()
			sb.transact(setStatus(session, status))
			c.AwaitThat(address+" to be "+status, selectedState(status))
			samples = append(samples, time.Since(began))
		}
		return samples
	}
	results := []result{latency("A BFD change reaches the terminal", measure(300), target)}
	for _, storm := range []int{200, 1000} {
		stop := b.flap(s, storm, port)
		samples := measure(200)
		rate := stop()
		busy := latency(fmt.Sprintf("The same, with %.0f changes a second", rate), samples, target)
		if rate < 0.98*float64(storm) {
			busy.verdict = notMeasured
		}
		results = append(results, busy)
	}
	return results
}

// startGuard returns once the guard has repaired what the cloud had lost.
func (b *bench) startGuard(s *served, flags ...string) (pid int) {
	return b.startGuardUntil(s, "action=restored", s.lost(), flags...)
}

// startGuardUntil returns once the guard has logged some words so many times.
func (b *bench) startGuardUntil(s *served, words string, times int, flags ...string) (pid int) {
	ctx, cancel := context.WithCancel(b.ctx)
	command := b.command(ctx, s.env(), append([]string{b.binary, "guard"}, flags...)...)
	log := must(command.StdoutPipe())
	command.Stderr = command.Stdout
	ensure(command.Start())
	b.Cleanup(func() { cancel(); _ = command.Wait() })
	defer time.AfterFunc(patience, cancel).Stop()
	lines := bufio.NewScanner(log)
	for seen := 0; seen < times; {
		last := lines.Text()
		if !lines.Scan() {
			b.Fatalf("the guard ended after %d lines with %s: %s", seen, words, last)
		}
		seen += strings.Count(lines.Text(), words)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return command.Process.Pid
}

func (b *bench) guardLatency() []result {
	s := b.cloud(b.tenants)
	b.startGuard(s)
	nb := b.connect(s.nb, northbound)
	balancers := nb.records("Load_Balancer", "[]", "name")
	var samples []time.Duration
	for _, balancer := range balancers[:min(len(balancers), 1000)] {
		// The server itself answers the wait, when the column is whole again.
		whole := nb.transact(`{"op":"select","table":"Load_Balancer","columns":["ip_port_mappings"],"where":` + balancer.where() + `}`)
		rows := strings.TrimSuffix(strings.TrimPrefix(string(whole), "[{"), "}]")
		wait := `{"op":"wait","table":"Load_Balancer","columns":["ip_port_mappings"],"until":"==","timeout":10000,"where":` +
			balancer.where() + "," + rows + "}"
		b.rest(10 * time.Millisecond)
		began := time.Now()
		nb.transact(loseMapping(balancer))
		nb.transact(wait)
		samples = append(samples, time.Since(began))
	}
	return []result{latency("A lost mapping put back by `guard`", samples, 10*time.Millisecond)}
}

// replaceTenant makes a router with a session, a network and a load balancer, and deletes those of the round before.
func replaceTenant(round int) string {
	const operations = `
		{"op":"delete","table":"Logical_Router","where":[["name","==","neutron-churn-OLD"]]},
		{"op":"delete","table":"Logical_Switch","where":[["name","==","neutron-churn-OLD"]]},
		{"op":"delete","table":"Load_Balancer","where":[["name","==","churn-OLD"]]},
		{"op":"delete","table":"BFD","where":[["logical_port","==","lrp-churn-OLD"]]},
		{"op":"insert","table":"Load_Balancer","uuid-name":"lb","row":{"name":"churn-NEW","protocol":"tcp",
			"external_ids":["map",[["enabled","True"],["neutron:vip","10.0.0.100"],["pool_NEW","member_NEW_10.0.0.11:80_subnet-NEW"]]]}},
		{"op":"insert","table":"Logical_Switch_Port","uuid-name":"vm","row":{"name":"vm-NEW","addresses":"fa:16:3e:00:00:01 10.0.0.11"}},
		{"op":"insert","table":"Logical_Switch",
			"row":{"name":"neutron-churn-NEW","ports":["named-uuid","vm"],"load_balancer":["named-uuid","lb"]}},
		{"op":"insert","table":"BFD","row":{"logical_port":"lrp-churn-NEW","dst_ip":"100.64.0.1"}},
		{"op":"insert","table":"Logical_Router_Port","uuid-name":"port",
			"row":{"name":"lrp-churn-NEW","mac":"fa:16:3e:00:00:02","networks":"100.64.255.1/16"}},
		{"op":"insert","table":"Logical_Router","row":{"name":"neutron-churn-NEW","ports":["named-uuid","port"]}}`
	return strings.NewReplacer("OLD", fmt.Sprint(round-1), "NEW", fmt.Sprint(round)).Replace(operations)
}

// startChurn flaps sessions, loses mappings and replaces tenants.
func (b *bench) startChurn(s *served) (stop func()) {
	provider, neutron := b.connect(s.nb, northbound), b.connect(s.nb, northbound)
	balancers := provider.records("Load_Balancer", "[]", "name")
	stops := []func() float64{
		b.flap(s, 200, ""),
		b.repeat(20, func(i int) { provider.transact(loseMapping(balancers[i%len(balancers)])) }),
		b.repeat(5, func(i int) { neutron.transact(replaceTenant(i)) }),
	}
	return func() {
		for _, stop := range stops {
			stop()
		}
	}
}

func (b *bench) memoryInChurn() []result {
	const readings, most = 200, 1.1
	s := b.cloud(b.tenants)
	peer := b.runner(s.nbctlShow())()
	c := b.openConsole(s)
	c.show(sessionsTab, s)
	programs := []struct {
		name     string
		pid      int
		ofPeer   float64
		resident []int64
	}{{name: "the console", pid: c.pid, ofPeer: 0.75}, {name: "`guard --metrics`", pid: b.startGuard(s, "--metrics", "127.0.0.1:0"), ofPeer: 0.6}}

	stop := b.startChurn(s)
	for range readings {
		b.rest(b.churn / readings)
		for i := range programs {
			programs[i].resident = append(programs[i].resident, resident(programs[i].pid))
		}
	}
	stop()
	var results []result
	for _, program := range programs {
		// The first quarter is left out: the heap is still finding its size after the load.
		quarters := slices.Collect(slices.Chunk(program.resident, readings/4))
		if slices.Min(program.resident) == 0 {
			b.Fatalf("%s ended during the churn", program.name)
		}
		what := fmt.Sprintf("Memory of %s after %s of churn", program.name, b.churn)
		results = append(results,
			compared(what, "the second quarter", median(quarters[3]), median(quarters[1]), most, spellMemory),
			compared(what, nbctlShow+"'s peak", median(quarters[3]), peer.peak, program.ofPeer, spellMemory))
	}
	return results
}
