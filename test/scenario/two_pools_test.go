package scenario_test

import (
	"testing"

	"ovnsight/test/scenario"
)

// The provider forgets that a member is disabled when its probe ends, and serves it again at its next rebuild.
func TestOneServerIsDisabledInTwoMonitoredPoolsAtOnce(t *testing.T) {
	c := scenario.Open(t, scenario.Shop)
	c.Need(scenario.MemberSwitches)
	port := c.Members("shop-http")[0].PortText()
	wantOnlyWeb2 := func() {
		t.Helper()
		c.WantAnswers("shop", 80, "web2:"+port)
		c.WantAnswers("shop", 443, "web2:8443")
	}
	term := openConsole(t, c)
	term.goTo("10.0.0.11:"+port, "Load balancers › shop")
	term.Keys("space", "down", "down")
	term.AwaitLine("▸", "10.0.0.11:8443")
	term.Keys("space")
	term.Await("2 marked")
	term.Type("emember disable\r")
	term.confirm("disable web1")
	c.Await("the edit to end", func() bool {
		records := journalRecords(t, c)
		return len(records) > 0 && records[0].Outcome != "running"
	})
	disabled := lastRecord(t, c)
	if disabled.Outcome != "done" {
		t.Fatalf("the journal says %+v", disabled)
	}
	term.Keys("ctrl+c")
	term.Wait()
	wantOnlyWeb2()

	// This is where plain calls leave the two members.
	rewriteStatuses(c, "OFFLINE", "ERROR")
	c.Call(scenario.Octavia, "PUT", "lbaas/listeners/"+c.Named(scenario.Octavia, "lbaas/listeners", "shop-http").ID, `{"listener": {"admin_state_up": true}}`)
	c.Await("the finding", func() bool { return c.Run("check", "shop", "--code", "disabled-but-served").Code == 2 })
	c.Apply("lb", "resync", "shop")
	wantOnlyWeb2()

	c.Apply("journal", "undo", disabled.ID)
	wantShopOn(c, port)
	awaitShopAtRest(c)
}
