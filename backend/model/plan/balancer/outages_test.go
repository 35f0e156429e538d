package balancer_test

import (
	"slices"
	"testing"

	"ovnsight/backend/model/plan"
	"ovnsight/test/cloudtest"
)

func TestAnOutageThatOnlyTheTraceShowsMustBeAccepted(t *testing.T) {
	blockWeb2 := func(c *cloudtest.Cloud) {
		c.Secure("strict", "web2")
		c.Admit("strict", "ip4 && ip4.src == 10.0.0.0/25")
	}
	servedDisabled := func(c *cloudtest.Cloud) {
		for i := range c.Pool("http").Details {
			c.Pool("http").Details[i].Enabled = false
		}
	}
	remove := func(member string) plan.Request {
		return plan.Ask(plan.MemberRemove).With(plan.FieldPool, "http").With(plan.FieldMember, member)
	}
	for name, test := range map[string]struct {
		change  func(*cloudtest.Cloud)
		request plan.Request
		want    []plan.RiskName
	}{
		"the member that stays admits fewer": {blockWeb2, remove("http-1"), []plan.RiskName{plan.RiskClientsCutOff}},
		"the member that admits fewer goes":  {blockWeb2, remove("http-2"), nil},
		"a resync drops all who answer":      {servedDisabled, plan.Ask(plan.BalancerResync).With(plan.FieldBalancer, "shop"), []plan.RiskName{plan.RiskClientsCutOff}},
		"their pool is disabled":             {servedDisabled, plan.Ask(plan.PoolDisable).With(plan.FieldPool, "http"), nil},
		"another pool is disabled":           {servedDisabled, plan.Ask(plan.PoolDisable).With(plan.FieldPool, "https"), []plan.RiskName{plan.RiskClientsCutOff}},
	} {
		t.Run(name, func(t *testing.T) {
			c := cloudtest.Healthy()
			c.UseAPI()
			c.AddVIPPort()
			test.change(c)
			made := planned(t, c, test.request)
			var have []plan.RiskName
			for _, risk := range made.Risks {
				if risk.MustAccept {
					have = append(have, risk.Name)
				}
			}
			if !slices.Equal(have, test.want) {
				t.Errorf("must accept %q, want %q; the risks are %+v", have, test.want, made.Risks)
			}
		})
	}
}
