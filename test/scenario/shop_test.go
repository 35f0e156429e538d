package scenario_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"ovnsight/backend/demo"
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

func wantNoLoss(t testing.TB, stop func() (int, int)) {
	t.Helper()
	if failed, sent := stop(); failed > 0 || sent == 0 {
		t.Errorf("%d of %d requests failed", failed, sent)
	}
}

// complaints is a test whose errors are kept, in place of failing it.
type complaints struct {
	testing.TB
	made []string
}

func (c *complaints) Errorf(format string, arguments ...any) {
	c.made = append(c.made, fmt.Sprintf(format, arguments...))
}

// Without the northbound database, nothing keeps the mappings.
func TestTheSameMoveWithoutKeepingFailsTheNoLossAssertion(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	withoutOVN(c)
	stop := c.Traffic(443)
	c.Apply(words("pool set-port shop-http 9090 --accept unguarded-mapping")...)
	assertion := &complaints{TB: t}
	wantNoLoss(assertion, stop)
	if len(assertion.made) != 1 || strings.HasPrefix(assertion.made[0], "0 of") {
		t.Errorf("the assertion said %q, want a loss", assertion.made)
	}
}

func TestMovingAPoolCostsTheOtherListenerNothing(t *testing.T) {
	c := scenario.Open(t, scenario.Shop)
	_, port := otherPort(c)
	stop := c.Traffic(443)
	c.Want(0, words("pool set-port shop-http "+port+" --yes"), "10.0.0.11  2 -> 2  kept for shop-http and shop-https", "Done and verified")
	wantNoLoss(t, stop)
	wantShopOn(c, port)
}

func TestTheSameMoveThroughOctaviaKillsBothPortsUntilRepaired(t *testing.T) {
	c := scenario.Open(t, scenario.Shop)
	number, port := otherPort(c)
	c.Batch("shop", "shop-http", number)
	if len(c.Mapped("shop")) > 0 {
		wantShopOn(c, port)
		c.NotApplicable("this provider keeps a mapping that another pool shares")
	}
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
