package sshtest

import (
	"net"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"ovnsight/test/ovsdbtest"
)

// Delay adds a round trip to the link to the first hop, for sessions that start from now on.
func (c *Chain) Delay(t testing.TB, roundTrip time.Duration) {
	t.Helper()
	config, err := os.ReadFile(c.Config)
	if err != nil {
		t.Fatal(err)
	}
	first := regexp.MustCompile(`Port (\d+)\n`).FindStringSubmatch(string(config))
	proxy := ovsdbtest.NewProxy(t, "tcp:127.0.0.1:"+first[1])
	proxy.Delay(roundTrip)
	_, port, err := net.SplitHostPort(proxy.Address())
	if err != nil {
		t.Fatal(err)
	}
	write(t, c.Config, strings.Replace(string(config), first[0], "Port "+port+"\n", 1))
}
