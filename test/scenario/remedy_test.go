package scenario_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

type finding struct {
	Code string
	Fix  []string
}

// Each case is a plain call that Octavia accepts and gets wrong.
func TestAFindingsRemedyCuresIt(t *testing.T) {
	t.Parallel()
	put := func(c *scenario.Cloud, collection, name, body string) {
		c.Call(scenario.Octavia, "PUT", collection+"/"+c.Named(scenario.Octavia, collection, name).ID, body)
	}
	for name, test := range map[string]struct {
		spoil  func(*scenario.Cloud)
		port80 []string
		accept string
	}{
		"a disabled load balancer serves": {func(c *scenario.Cloud) {
			put(c, "lbaas/loadbalancers", "shop", `{"loadbalancer": {"admin_state_up": false}}`)
		}, nil, "clients-cut-off"},
		"a disabled member is served again": {func(c *scenario.Cloud) {
			put(c, "lbaas/pools/"+c.Named(scenario.Octavia, "lbaas/pools", "shop-http").ID+"/members", "web1", `{"member": {"admin_state_up": false}}`)
			if err := c.Demo.Idle(t.Context()); err != nil {
				t.Error(err)
			}
			put(c, "lbaas/listeners", "shop-http", `{"listener": {"admin_state_up": true}}`)
		}, []string{"web2:8080"}, ""},
		"the old pool's check stays on the VIP": {func(c *scenario.Cloud) {
			c.Apply(words("pool create shop spare --member web3:8080")...)
			put(c, "lbaas/listeners", "shop-http", `{"listener": {"default_pool_id": "`+c.Named(scenario.Octavia, "lbaas/pools", "spare").ID+`"}}`)
		}, []string{"web3:8080"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := scenario.Demo(t, demo.Options{})
			test.spoil(c)
			if err := c.Demo.Idle(t.Context()); err != nil {
				t.Fatal(err)
			}
			var report struct{ Findings []finding }
			if err := json.Unmarshal([]byte(c.Want(2, words("check -o json")).Out), &report); err != nil {
				t.Fatal(err)
			}
			i := slices.IndexFunc(report.Findings, func(f finding) bool { return len(f.Fix) > 0 })
			if i < 0 {
				t.Fatalf("no finding has a plan: %+v", report.Findings)
			}
			for _, fix := range report.Findings[i].Fix {
				c.Apply(words(strings.TrimPrefix(fix, "ovnsight ") + " --accept=" + test.accept)...)
			}
			c.WantAnswers("shop", 80, test.port80...)
			c.Want(0, words("check"))
		})
	}
}
