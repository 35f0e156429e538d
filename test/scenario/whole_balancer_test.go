package scenario_test

import (
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

const createWhole = "lb create whole app --port 80 --port 443 --member web1 --member 10.0.0.12 --member-port 8080 --member-port 8443 --delay 1 --retries-up 1"

func wantWhole(c *scenario.Cloud) {
	c.WantRightMappings("whole")
	c.WantNothingPending("whole")
	c.WantAnswers("whole", 80, "web1:8080", "web2:8080")
	c.WantAnswers("whole", 443, "web1:8443", "web2:8443")
}

func TestAWholeLoadBalancerInOnePlan(t *testing.T) {
	c := scenario.Open(t, scenario.OwnBalancers)
	c.Want(0, words(createWhole+" --yes"), "will gain access to TCP 443 of whole", "Done and verified")
	t.Cleanup(func() {
		c.Want(0, words("journal undo --yes --accept deletion"), "delete load balancer whole")
		if left := c.List(scenario.Octavia, "lbaas/loadbalancers?name=whole"); len(left) > 0 {
			t.Error("the undo left it")
		}
	})
	wantWhole(c)
	if len(c.Mapped("whole")) != 2 {
		t.Errorf("it is not monitored: %v", c.Mapped("whole"))
	}
}

func TestAWholeLoadBalancerIsFinishedAfterAFailure(t *testing.T) {
	t.Parallel()
	for _, collection := range []string{"listeners", "healthmonitors", "members"} {
		c := scenario.Demo(t, demo.Options{})
		c.Demo.Inject(demo.Fault{Method: "POST", PathContains: collection, Status: 500, Applied: true})
		c.Want(1, words(createWhole+" --yes"), "journal resume")
		c.Apply("journal", "resume")
		wantWhole(c)
	}
}

func TestAWholeLoadBalancerIsRefusedBeforeItIsBegun(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	for flags, reason := range map[string]string{
		"--port 80 --member web1":                               "which port does web1 serve on? Give --member-port",
		"--member web1:8080":                                    "--member needs a listener",
		"--port 80 --port 443 --member web1 --member-port 8080": "one --member-port for each --port",
		"--port 80 --port 443 --member web1:8080":               "would serve every listener on port 8080",
		"--port 80 --port 80":                                   "port 80 is given twice",
		"--port 80 --member web9:8080":                          `no port matches "web9"`,
		"--port 80 --member 10.0.0.77:8080":                     "no port has 10.0.0.77",
		"--port 80 --member web1 --member-port http":            `"http" is not a port`,
	} {
		c.Want(1, words("lb create whole app --yes "+flags), reason)
	}
	if made := c.List(scenario.Octavia, "lbaas/loadbalancers?name=whole"); len(made) > 0 {
		t.Error("one was made")
	}
	confine(t, c, []string{"web3"})
	c.Want(0, words("lb create whole app --port 80 --member web3:8080 --dry-run"), "[no-client-admitted]", "--dst-port 8080")
}

func TestAListenerIsRenamedAndNamedBack(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	id := c.Named(scenario.Octavia, "lbaas/listeners", "shop-http").ID
	c.Apply(words("listener rename 80 front")...)
	renamed := c.Named(scenario.Octavia, "lbaas/listeners", "front").ID
	c.Apply("journal", "undo")
	if back := c.Named(scenario.Octavia, "lbaas/listeners", "shop-http").ID; renamed != id || back != id {
		t.Errorf("%s was renamed, and %s named back; want %s", renamed, back, id)
	}
}
