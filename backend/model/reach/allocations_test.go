//go:build !race

// The race detector makes a sync.Pool drop values at random.

package reach_test

import (
	"testing"

	"ovnsight/backend/model/reach"
)

func usualTenant() *fake {
	c := tenant()
	secondGateway(c)
	c.secure("pg_web", "client", "web1", "web2")
	c.admit("pg_web", "ip4 && ip4.src == $pg_web_ip4")
	c.admit("pg_web", "ip4 && ip4.src == 0.0.0.0/0 && tcp && tcp.dst == 8080")
	return c
}

// usualQuestions are what a check asks about each tenant, with how often each may allocate.
var usualQuestions = []struct {
	name string
	ask  func(reach.Cloud) reach.Shares
	most float64
}{
	{"member", func(c reach.Cloud) reach.Shares {
		return reach.Clients(c, reach.Service{
			Network: "app", Address: endpoint("10.0.0.100:80"), Protocol: reach.TCP, Backend: endpoint("10.0.0.11:8080"), Among: reach.ExpectedClients,
		})
	}, 2},
	{"floating-ip", floatingIP, 5},
	{"way-out", wayOut, 3},
}

func TestAWalkAllocatesLittle(t *testing.T) {
	c := usualTenant()
	for _, question := range usualQuestions {
		if got := testing.AllocsPerRun(100, func() { question.ask(c) }); got > question.most || question.ask(c).Open() != reach.Delivered {
			t.Errorf("%s is %s after %v allocations, and may take %v", question.name, question.ask(c).Open(), got, question.most)
		}
	}
}

func BenchmarkUsualTenant(b *testing.B) {
	c := usualTenant()
	for _, question := range usualQuestions {
		b.Run(question.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				question.ask(c)
			}
		})
	}
}
