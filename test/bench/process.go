package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	"ovnsight/test/ovsdbtest"
)

// patience bounds each command and each wait.
const patience = 2 * time.Minute

// cost is what one run of a command took.
type cost struct {
	elapsed time.Duration
	cpu     time.Duration
	peak    int64 // resident bytes
	// server is the CPU time of the busiest database server, which has one thread: no client can be done sooner.
	server time.Duration
}

// job is a command, and what shows that it did its work.
type job struct {
	args, env []string
	exit      int
	// The output must hold marker this many times.
	marker  string
	times   int
	servers []*ovsdbtest.Server
}

// command prepares a program that sees none of the user's clouds and settings.
func (b *bench) command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.home, "OVN_RUNDIR=" + b.home}, env...)
	return command
}

func (b *bench) runOnce(j job) cost {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	// A file takes the output, so that this process does no work beside the command.
	output := must(os.Create(filepath.Join(b.home, "output")))
	defer output.Close()
	command := b.command(ctx, j.env, j.args...)
	command.Stdout, command.Stderr = output, output
	// A child's peak starts at its parent's, so make that small.
	debug.FreeOSMemory()
	ensure(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o600))
	before := make([]time.Duration, len(j.servers))
	for i, server := range j.servers {
		before[i] = cpuTime(server.Pid())
	}

	began := time.Now()
	ensure(command.Start())
	_ = command.Wait()
	c := cost{elapsed: time.Since(began), peak: command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10}
	c.cpu = command.ProcessState.UserTime() + command.ProcessState.SystemTime()

	for i, server := range j.servers {
		c.server = max(c.server, cpuTime(server.Pid())-before[i])
	}
	printed := string(must(os.ReadFile(output.Name())))
	if exit, times := command.ProcessState.ExitCode(), strings.Count(printed, j.marker); exit != j.exit || times < j.times {
		b.Fatalf("%s exited %d and printed %q %d times, in place of %d and %d:\n%.1000s", j.args, exit, j.marker, times, j.exit, j.times, printed)
	}
	return c
}

// alternate runs two things in turn, and returns the median costs of each. A server's first dump is quicker than any
// later one, so the first round does not count.
func (b *bench) alternate(ours, theirs func() cost) (cost, cost) {
	var costs [2][]cost
	for range b.runs + 1 {
		costs[0], costs[1] = append(costs[0], ours()), append(costs[1], theirs())
	}
	return medianCost(costs[0][1:]), medianCost(costs[1][1:])
}

func (b *bench) runner(j job) func() cost { return func() cost { return b.runOnce(j) } }

func medianCost(costs []cost) cost {
	var elapsed, cpu, server []time.Duration
	var peaks []int64
	for _, c := range costs {
		elapsed, cpu = append(elapsed, c.elapsed), append(cpu, c.cpu)
		peaks, server = append(peaks, c.peak), append(server, c.server)
	}
	return cost{median(elapsed), median(cpu), median(peaks), median(server)}
}

func procField(file string, index int) int64 {
	return must(strconv.ParseInt(strings.Fields(string(must(os.ReadFile(file))))[index], 10, 64))
}

// cpuTime is what a process's threads have used, to the nanosecond.
func cpuTime(pid int) (used time.Duration) {
	for _, file := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
		used += time.Duration(procField(file, 0))
	}
	return used
}

func resident(pid int) int64 {
	return procField(fmt.Sprintf("/proc/%d/statm", pid), 1) * int64(os.Getpagesize())
}

func loadAverage() string {
	content, _ := os.ReadFile("/proc/loadavg")
	average, _, _ := strings.Cut(string(content), " ")
	return average
}

func (b *bench) circumstances() string {
	processor := runtime.GOARCH
	cpus, _ := os.ReadFile("/proc/cpuinfo")
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(cpus); model != nil {
		processor = string(model[1])
	}
	output, _ := b.command(context.WithoutCancel(b.ctx), nil, "ovn-nbctl", "--version").Output()
	versions := regexp.MustCompile(`(?m)^(ovn-nbctl|Open vSwitch).*`).FindAllString(string(output), -1)
	return fmt.Sprintf("%d tenants; medians of %d runs; %d cores of %s; %s.",
		b.tenants, b.runs, runtime.NumCPU(), processor, strings.Join(versions, ", "))
}
