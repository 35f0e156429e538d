package scenario

import (
	"slices"
	"sync"
)

// Break makes one of the faults that test/lab/README.md lists, such as "tunnel", "cmp1". It returns what mends it,
// which also runs when the test ends. It is for the lab alone.
func (c *Cloud) Break(fault ...string) (mend func()) {
	c.t.Helper()
	mend = sync.OnceFunc(func() { c.Lab(append([]string{"mend"}, fault...)...) })
	c.t.Cleanup(mend)
	c.Lab(append([]string{"break"}, fault...)...)
	return mend
}

// Move puts a seeded machine on another chassis until the test ends. It is for the lab alone.
func (c *Cloud) Move(machine, chassis string) {
	c.t.Helper()
	c.t.Cleanup(func() {
		c.Lab("move", machine, "gw1")
		c.AwaitProbes()
	})
	c.Lab("move", machine, chassis)
	c.AwaitProbes()
}

// AwaitProbes waits until every backend is online.
func (c *Cloud) AwaitProbes() {
	c.t.Helper()
	c.Await("every backend to be online", func() bool {
		return !slices.ContainsFunc(c.South("Service_Monitor"), func(probe Row) bool { return probe.Text("status") != "online" })
	})
}
