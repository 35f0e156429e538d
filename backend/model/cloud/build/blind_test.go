package build_test

import (
	"strings"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func TestASourceThatAnswersAndSeesNothingHasFailed(t *testing.T) {
	failures := func(s cloud.Sources) string {
		var failed []string
		for name, state := range map[string]row.LinkState{"NB": s.NB.State, "SB": s.SB.State, "API": s.API.State} {
			if state == row.Failed {
				failed = append(failed, name)
			}
		}
		return strings.Join(failed, " ")
	}
	system := func(c *cloudtest.Cloud) { c.API.Identity.User = "admin" }
	for name, test := range map[string]struct {
		change func(*cloudtest.Cloud)
		failed string
	}{
		"a system scope that is shown all":       {system, ""},
		"a system scope that is shown nothing":   {func(c *cloudtest.Cloud) { system(c); c.Directory = api.Directory{} }, "API"},
		"a system scope with no router":          {func(c *cloudtest.Cloud) { system(c); c.Routers = nil }, "API"},
		"a system scope with no load balancer":   {func(c *cloudtest.Cloud) { system(c); c.Balancers = nil }, "API"},
		"an admin who is shown no network":       {func(c *cloudtest.Cloud) { c.Directory = api.Directory{} }, "API"},
		"an admin whose one router is left over": {func(c *cloudtest.Cloud) { c.Routers = nil }, ""},
		"an empty northbound database":           {func(c *cloudtest.Cloud) { c.North = row.Changes{} }, "NB"},
		"a new cloud":                            {func(c *cloudtest.Cloud) { c.North, c.South.Bindings, c.South.PortBindings = row.Changes{}, nil, nil }, ""},
		"another cloud's southbound database": {func(c *cloudtest.Cloud) {
			c.South.PortBindings = nil
			for _, binding := range c.South.Bindings {
				binding.Port += "-elsewhere"
			}
		}, "SB"},
	} {
		c := cloudtest.Healthy()
		c.UseAPI()
		test.change(c)
		if got := failures(c.Snapshot().Sources); got != test.failed {
			t.Errorf("%s: %q failed, want %q", name, got, test.failed)
		}
	}
}
