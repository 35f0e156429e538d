package scenario_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"ovnsight/test/scenario"
	"ovnsight/test/terminal"
)

var guardedBatches = flag.Int("batches", map[bool]int{true: 4, false: 10}[scenario.InLab], "how many batches in a row the guard carries shop through")

// This one deletes shop, so it runs after the others: see the Makefile.
func TestLastTheGuardCarriesShopThroughBatchesAndLetsItGo(t *testing.T) {
	c := scenario.OpenAs(t, scenario.Everything, paced)
	c.Want(0, words("check"))
	guard := terminal.Start(t, c.Command("guard"), 200, 50)
	guard.Await("msg=guarding")

	stop := c.Traffic(443)
	var port string
	for range *guardedBatches {
		var number uint16
		number, port = otherPort(c)
		c.Batch("shop", "shop-http", number)
	}
	wantNoLoss(t, stop)
	c.Await("the last restore", func() bool { return len(c.WrongMappings("shop")) == 0 })
	wantShopOn(c, port)
	if restores := strings.Count(guard.Output(), "action=restored"); restores != 2**guardedBatches && (restores > 0 || c.Demo != nil) {
		t.Errorf("the guard logged %d restores, want two for each batch, or none where the provider loses none", restores)
	}

	c.Call(scenario.Octavia, "DELETE", "lbaas/loadbalancers/"+c.Named(scenario.Octavia, "lbaas/loadbalancers", "shop").ID+"?cascade=true", "")
	c.Await("shop to go", func() bool { return len(c.List(scenario.Octavia, "lbaas/loadbalancers")) == 0 })
	if rows := c.North("Load_Balancer"); len(rows) > 0 {
		t.Errorf("%d rows are left, with their mappings", len(rows))
	}
	if slices.ContainsFunc(c.List(scenario.Neutron, "ports"), func(port scenario.Object) bool { return strings.HasPrefix(port.Name, "ovn-lb-") }) {
		t.Error("a probe port or a VIP port is left")
	}
}
