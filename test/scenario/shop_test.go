package scenario_test

import (
	"syscall"
	"testing"

	"ovnsight/test/scenario"
	"ovnsight/test/terminal"
)

// otherPort is the port of web1 and web2 that shop-http does not use now. Scenarios move the pool back and forth.
func otherPort(c *scenario.Cloud) (number uint16, word string) {
	if c.Members("shop-http")[0].Port == 8080 {
		return 9090, "9090"
	}
	return 8080, "8080"
}

func wantShopOn(c *scenario.Cloud, port string) {
	c.WantMembers("shop-http", "web1:"+port, "web2:"+port)
	c.WantRightMappings("shop")
	c.WantAnswers("shop", 80, "web1:"+port, "web2:"+port)
	c.WantAnswers("shop", 443, "web1:8443", "web2:8443")
}

func wantNoLoss(t *testing.T, stop func() (int, int)) {
	t.Helper()
	if failed, sent := stop(); failed > 0 {
		t.Errorf("%d of %d requests to the other listener failed", failed, sent)
	}
}

func TestMovingAPoolCostsTheOtherListenerNothing(t *testing.T) {
	c := scenario.Open(t, scenario.Everything)
	_, port := otherPort(c)
	stop := c.Traffic(443)
	c.Want(0, words("pool set-port shop-http "+port+" --yes"), "10.0.0.11  2 -> 2  kept for shop-http and shop-https", "Done and verified")
	wantNoLoss(t, stop)
	wantShopOn(c, port)
}

func TestTheSameMoveThroughOctaviaKillsBothPortsUntilRepaired(t *testing.T) {
	c := scenario.Open(t, scenario.Everything)
	number, port := otherPort(c)
	c.Batch("shop", "shop-http", number)
	c.WantAnswers("shop", 80)
	c.WantAnswers("shop", 443)

	c.Want(2, words("check"), "10.0.0.11", "10.0.0.12", "mapping-missing")
	c.Apply("repair")
	wantShopOn(c, port)
	c.Want(0, words("repair --yes"), "Nothing to do")
}

func TestAHangUpDoesNotAbandonAnEdit(t *testing.T) {
	c := openPaced(t)
	_, port := otherPort(c)
	stop := c.Traffic(443)
	term := terminal.Start(t, c.Command("pool", "set-port", "shop-http", port), 100, 50)
	term.Await("Apply? [y/N]")
	term.Keys("y", "enter")
	term.Await("1. [done]")
	term.Signal(syscall.SIGHUP)
	term.HangUp()
	c.Await("the edit to end", func() bool { return lastRecord(t, c).Outcome != "running" })
	wantNoLoss(t, stop)
	if record := lastRecord(t, c); record.Outcome != "done" {
		t.Fatalf("the journal says %+v", record)
	}
	wantShopOn(c, port)
}
