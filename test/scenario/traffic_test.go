//go:build lab

package scenario_test

import (
	"strings"
	"testing"

	"ovnsight/test/scenario"
)

// A count of lost requests means something only if the lab loses none by itself, whatever earlier scenarios have sent.
func TestASourcePortThatCameByAnotherAddressIsAnswered(t *testing.T) {
	c := scenario.Open(t, scenario.Everything)
	wantAnswers := func(address string) {
		t.Helper()
		const ask = `for port in $(seq 20001 20020); do curl -sm 0.8 --local-port $port "$0" || echo failed; done`
		if answers := c.Lab("run", "ip", "netns", "exec", "client", "sh", "-c", ask, address); strings.Count(answers, ":8443") != 20 {
			t.Errorf("%s answered %q", address, strings.Fields(answers))
		}
	}
	wantAnswers("10.0.0.11:8443")
	wantAnswers("10.0.0.12:8443")
	// Open vSwitch changes the source port while it remembers the first connection, which it does for 30 s.
	c.Lab("on", "gw1", "ovs-appctl", "dpctl/flush-conntrack")
	wantAnswers("10.0.0.100:443")
}
