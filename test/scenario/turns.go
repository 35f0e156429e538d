package scenario

import (
	"flag"
	"sync"
	"testing"
	"time"
)

// Use is what a scenario does to the lab, which decides what may run beside it.
type Use string

// The uses of the lab. Scenarios of Everything run first, one at a time. Then those of Routers run one at a time, and
// beside them first those of OwnBalancers two at a time, and then those of Shop one at a time.
const (
	Everything   Use = "everything"    // it stops a daemon, breaks a host, runs the guard, or judges the whole cloud
	Routers      Use = "routers"       // it edits the seeded routers, uplinks or chassis priorities
	Shop         Use = "shop"          // it edits shop, or the machines on app
	OwnBalancers Use = "own balancers" // it edits only load balancers that it makes
)

var (
	seededRouters, seededShop sync.Mutex
	ownBalancers              sync.WaitGroup
	// The provider works through one queue. With more scenarios in it, a step waits longer than ovnsight does.
	providerTurns = make(chan struct{}, 2)
)

// awaitTurn returns when the scenario may use the lab, and keeps its turn until its cleanups have run.
func awaitTurn(t *testing.T, use Use) {
	t.Helper()
	switch use {
	case Everything:
	case Routers:
		t.Parallel()
		seededRouters.Lock()
		t.Cleanup(seededRouters.Unlock)
	case OwnBalancers:
		ownBalancers.Add(1) // before any parallel test goes on, so every scenario of Shop waits for it
		t.Cleanup(ownBalancers.Done)
		t.Parallel()
		providerTurns <- struct{}{}
		t.Cleanup(func() { <-providerTurns })
	case Shop:
		t.Parallel()
		ownBalancers.Wait() // they have shop's members, and so share its probes
		seededShop.Lock()
		t.Cleanup(seededShop.Unlock)
	}
	// The time that go test prints includes the wait.
	began := time.Now()
	t.Cleanup(func() { t.Logf("used %s for %.0f s", use, time.Since(began).Seconds()) })
}

// liftParallelLimit leaves the order to awaitTurn. A test that waits for its turn counts against -parallel, and would
// keep out those that could run.
func liftParallelLimit() {
	flag.Parse()
	if err := flag.Set("test.parallel", "1000"); err != nil {
		panic(err)
	}
}
