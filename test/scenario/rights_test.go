package scenario_test

import (
	"regexp"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/test/scenario"
)

// sampleArguments holds, for each edit, arguments that make sense on the seeded cloud.
var sampleArguments = map[plan.Name]string{
	"member add": "shop-http web3", "member remove": "shop-http web1", "member enable": "shop-http web1",
	"member disable": "shop-http web1", "member rename": "shop-http web1 first", "member set-port": "shop-http web1 8443",
	"member take-out": "web2",
	"pool create":     "shop spare", "pool set-port": "shop-http 8443", "pool set-members": "shop-http web3", "pool rename": "shop-http web",
	"pool enable": "shop-http", "pool disable": "shop-http", "pool delete": "shop-http",
	"monitor create": "shop-dns", "monitor set": "shop-http --delay 9", "monitor delete": "shop-http", "monitor recreate": "shop-http",
	"listener create": "shop 81", "listener set-pool": "53 shop-dns", "listener rename": "80 web", "listener enable": "80", "listener disable": "80", "listener delete": "80",
	"lb create": "other app", "lb rename": "shop store", "lb enable": "shop", "lb disable": "shop", "lb resync": "shop", "lb delete": "shop",
	"repair":      "",
	"gateway add": "plain ext-b", "gateway remove": "edge ext-b", "gateway set-address": "edge ext-b 198.51.100.200",
	"gateway set-first": "edge ext-b", "gateway set": "plain ext-b", "gateway host": "edge ext-a", "gateway activate": "edge ext-a gw2",
	"gateway set-priorities": "any=gw1:1",
	"router set":             "edge --ecmp off", "router recover": "edge", "router resync": "edge", "router clean": "edge",
	"bfd set-timers": "edge --min-tx 300", "bfd prove": "edge", "bfd clean": "", "chassis evacuate": "gw1", "chassis rebalance": "",
	"chassis take-out": "gw1", "chassis set": "gw1 --drained off",
}

func everyEdit(t *testing.T) []string {
	lines := []string{"journal undo", "journal resume"}
	for _, edit := range catalog.All() {
		arguments, ok := sampleArguments[edit.Name]
		if !ok {
			t.Fatalf("%s has no sample arguments", edit.Name)
		}
		lines = append(lines, string(edit.Name)+" "+arguments)
	}
	return lines
}

func TestReadOnlySendsNoWriteForAnyEdit(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Apply("member", "add", "shop-http", "web3") // something to undo
	c.Batch("shop", "shop-http", 9090)            // something to repair
	writes := c.Demo.Writes()
	for _, line := range everyEdit(t) {
		c.Want(1, words(line+" --yes --read-only"), "read-only")
		c.Run(words(line + " --yes --read-only --dry-run")...)
	}
	c.Want(1, words("guard --read-only"), "read-only")
	c.Want(0, words("repair --read-only --dry-run"), "10.0.0.11", "10.0.0.12")
	if sent := c.Demo.Writes() - writes; sent > 0 {
		t.Errorf("the servers saw %d writes", sent)
	}
}

func TestAReaderSeesEverythingAndIsToldWhyEachEditIsRefused(t *testing.T) {
	c := scenario.Open(t, scenario.Everything)
	looks := []string{"list lbs", "list routers", "list chassis", "show lb shop", "show router edge"}
	ages := regexp.MustCompile(`\b(\d+[hms])+ +`) // time passes between the two looks
	see := func(look string) string { return ages.ReplaceAllString(c.Want(0, words(look)).Out, "") }
	var asAdmin []string
	for _, look := range looks {
		asAdmin = append(asAdmin, see(look))
	}
	c.Env["OS_USERNAME"] = "reader"
	for i, look := range looks {
		if out := see(look); out != asAdmin[i] {
			t.Errorf("%s shows the reader\n%s\nand the admin\n%s", look, out, asAdmin[i])
		}
	}
	c.Want(0, words("check"))

	edits := everyEdit(t)[2:]
	if scenario.InLab { // the refusal is ovnsight's own, so one edit of each service shows that the lab's roles are read right
		edits = []string{"member remove shop-http web1", "gateway remove edge ext-b", "chassis evacuate gw1"}
	}
	for _, line := range edits {
		if result := c.Run(words(line + " --yes")...); result.Code != 1 || !strings.Contains(result.Err, "user reader may only read") {
			t.Errorf("%s: exit %d\n%s", line, result.Code, result.All())
		}
	}
}
