package scenario_test

import (
	"testing"
	"time"

	"ovnsight/test/scenario"
	"ovnsight/test/sshtest"
)

func TestAnEditOutlivesItsTunnel(t *testing.T) {
	c := openPaced(t)
	old := c.Members("shop-http")[0].PortText()
	_, port := otherPort(c)
	hops := sshtest.Hops(t, 2)
	term := openConsole(t, c, "-J", hops.Jump, "--ssh-config", hops.Config)
	term.goTo("shop-http", "Load balancers › shop")
	term.AwaitLine("web1", "10.0.0.11:"+old, "● yes")
	term.Keys("p")
	term.Await("pool set-port")
	term.Type(port + "\r")
	term.confirm("move pool shop-http to port " + port)

	// The link goes just as the provider is about to delete a mapping that the other pool needs.
	c.Await("the first removal to be sent", func() bool {
		records := journalRecords(t, c)
		return len(records) > 0 && records[0].Steps[3].RequestID != ""
	})
	hops.Drop()

	c.Await("the edit to end", func() bool { return lastRecord(t, c).Outcome != "running" })
	c.WantRightMappings("shop")
	if lastRecord(t, c).Outcome != "done" { // the drop took a call's answer with it, and that call is never repeated unasked
		c.Apply("journal", "resume")
	}
	if _, logins := hops.Sessions(); logins < 4 {
		t.Errorf("there were %d logins, so the tunnel did not come back", logins)
	}
	wantShopOn(c, port)
	term.AwaitLine("web1", "10.0.0.11:"+port, "● yes")
}

// The log of this test has the number of requests lost, and docs/performance.md tells users to run it for that.
func TestASlowLinkIsNamedAndTheMappingsEndRight(t *testing.T) {
	c := scenario.Open(t, scenario.Shop)
	_, port := otherPort(c)
	hops := sshtest.Hops(t, 2)
	hops.Delay(t, 100*time.Millisecond)
	stop := c.Traffic(443)
	c.Want(0, []string{"pool", "set-port", "shop-http", port, "--yes", "-J", hops.Jump, "--ssh-config", hops.Config}, "slow-link", "ovnsight guard")
	failed, sent := stop()
	t.Logf("%d of %d requests failed", failed, sent)
	wantShopOn(c, port)
}
