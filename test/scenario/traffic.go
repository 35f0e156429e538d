package scenario

import (
	"bufio"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The lab's machine behind edge, and the address at which both of its upstream routers answer.
const (
	Office   = "10.0.1.200"
	internet = "203.0.113.1"
)

const askScript = `
import socket, sys
from concurrent.futures import ThreadPoolExecutor
def ask(_):
    try:
        with socket.create_connection((sys.argv[1], int(sys.argv[2])), timeout=0.8) as connection:
            connection.sendall(b"GET / HTTP/1.0\n")
            return connection.makefile().read().split()[-1]
    except (OSError, IndexError):
        return "failed"
with ThreadPoolExecutor(4) as threads:  # the servers' backlog is 5
    answers = set(threads.map(ask, range(8)))
    if answers != {"failed"}:
        answers |= set(threads.map(ask, range(16)))
if answers != {"failed"}:
    print(*sorted(answers))
`

// ask sends a handful of requests from one of the lab's machines, and returns the different answers, sorted.
func (c *Cloud) ask(machine, address string, port uint16) []string {
	c.t.Helper()
	return strings.Fields(c.Lab("run", "ip", "netns", "exec", machine, "python3", "-c", askScript, address, strconv.Itoa(int(port))))
}

func (c *Cloud) awaitAnswers(where string, ask func() []string, want []string) {
	c.t.Helper()
	var have []string
	defer func() {
		if !slices.Equal(have, want) {
			c.t.Logf("the last answers were %q", have)
		}
	}()
	c.Await(fmt.Sprintf("%q to answer %s", want, where), func() bool {
		have = ask()
		return slices.Equal(have, want)
	})
}

// WantWaysOut waits until the office's requests to the internet leave in exactly these ways, each written as the
// upstream and the address that it sees: "isp-a/10.0.1.200". It is for the lab alone.
func (c *Cloud) WantWaysOut(want ...string) {
	c.t.Helper()
	c.awaitAnswers("the office", func() []string { return c.ask("office", internet, 80) }, want)
}

// Traffic starts steady requests to a port of shop. The function that it returns ends them, and fails the test
// if none was answered; it returns how many failed, of how many. The demo counts what its rows would have dropped.
func (c *Cloud) Traffic(port uint16) (stop func() (failed, sent int)) {
	c.t.Helper()
	if c.Demo != nil {
		return c.Demo.Traffic("shop", port)
	}
	return c.steadyRequests("client", "10.0.0.100", port)
}

// TenantTraffic is Traffic from the office, through edge, to the internet. It is for the lab alone.
func (c *Cloud) TenantTraffic() (stop func() (failed, sent int)) {
	c.t.Helper()
	return c.steadyRequests("office", internet, 80)
}

func (c *Cloud) steadyRequests(machine, address string, port uint16) (stop func() (failed, sent int)) {
	c.t.Helper()
	command := LabCommand("run", "ip", "netns", "exec", machine, "python3", "/opt/lab/traffic.py", address, strconv.Itoa(int(port)), "-")
	command.Stderr = c.t.Output()
	input, err := command.StdinPipe()
	if err != nil {
		c.t.Fatal(err)
	}
	pipe, err := command.StdoutPipe()
	if err != nil {
		c.t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _, _ = input.Close(), command.Wait() })
	output := bufio.NewReader(pipe)
	if _, err := output.ReadString('\n'); err != nil {
		c.t.Fatalf("the traffic did not start: %v", err)
	}
	return func() (failed, sent int) {
		c.t.Helper()
		_ = input.Close()
		var tally map[string]int
		if err := json.NewDecoder(output).Decode(&tally); err != nil || len(tally) < 2 {
			c.t.Fatalf("no request was answered: %v %v", tally, err)
		}
		for _, count := range tally {
			sent += count
		}
		c.t.Logf("requests to %s:%d: %v", address, port, tally)
		return tally["failed"], sent
	}
}
