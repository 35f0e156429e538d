package scenario_test

import (
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/backend/model/plan"
	"ovnsight/test/ovsdbtest"
	"ovnsight/test/scenario"
	"ovnsight/test/terminal"
)

func stepStates(record plan.Record) []plan.StepState {
	var states []plan.StepState
	for _, step := range record.Steps {
		states = append(states, step.State)
	}
	return states
}

func TestAFailedCallEndsWithATrueAccount(t *testing.T) {
	t.Parallel()
	const done, notRun = plan.StepDone, plan.StepWaiting
	all := []string{"web1:8080", "web1:9090", "web2:8080", "web2:9090"}
	for name, test := range map[string]struct {
		fault   demo.Fault
		says    string
		state   plan.StepState
		members []string
	}{
		"403":              {demo.Fault{Status: 403}, "lacks the role", plan.StepFailed, all},
		"409":              {demo.Fault{Status: 409}, "409", plan.StepFailed, all},
		"500":              {demo.Fault{Status: 500}, "may have been carried out", plan.StepUnknown, all},
		"500 half applied": {demo.Fault{Status: 500, Applied: true}, "was not sent again", plan.StepUnknown, all[1:]},
		"timeout":          {demo.Fault{Hang: true, Applied: true}, "was not sent again", plan.StepUnknown, all[1:]},
		"stuck":            {demo.Fault{Stick: "PENDING_UPDATE"}, "PENDING", plan.StepUnknown, all},
		"error":            {demo.Fault{Stick: "ERROR"}, "ERROR", plan.StepUnknown, all},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := scenario.Demo(t, demo.Options{})
			test.fault.Method, test.fault.PathContains = "DELETE", "members"
			c.Demo.Inject(test.fault)
			result := c.Want(1, words("pool set-port shop-http 9090 --yes --patience 2s"), test.says, "still has: pool shop-http: member web2 10.0.0.12:8080")
			if gone := len(test.members) < len(all); gone == strings.Contains(result.Err, "still has: pool shop-http: member web1") {
				t.Errorf("the account of web1 is wrong:\n%s", result.Err)
			}
			if have, want := stepStates(lastRecord(t, c)), []plan.StepState{done, done, done, test.state, notRun, notRun}; !slices.Equal(have, want) {
				t.Errorf("the steps are %q, want %q", have, want)
			}
			c.WantMembers("shop-http", test.members...)
			c.WantRightMappings("shop")
			if test.fault.Stick == "" {
				c.Apply("journal", "resume")
				wantShopOn(c, "9090")
			}
		})
	}
}

func TestAFailedTakeOutKeepsTheMappingOfWhatIsLeft(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	last := c.List(scenario.Octavia, "lbaas/pools?loadbalancer_id="+c.Named(scenario.Octavia, "lbaas/loadbalancers", "shop").ID)
	last = slices.DeleteFunc(last, func(pool scenario.Object) bool { return pool.Monitor == "" })
	c.Demo.Inject(demo.Fault{Method: "DELETE", PathContains: last[1].ID, Status: 500})
	c.Want(1, words("member take-out web2 --yes"), "Failed")
	c.WantRightMappings("shop")
	c.Apply("journal", "undo")
	wantShopOn(c, "8080")
}

func TestOldMembersStayWhenTheNewOnesDoNotAnswer(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Want(1, words("pool set-port shop-http 7070 --yes --patience 1s"), "does not answer its probe, so the old members stay")
	c.WantAnswers("shop", 80, "web1:8080", "web2:8080")
	c.Apply("journal", "undo")
	wantShopOn(c, "8080")
}

func TestAPlanIsRefusedAfterAnotherOperatorsEdit(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	term := terminal.Start(t, c.Command(words("member remove shop-http web1")...), 120, 50)
	term.Await("Apply? [y/N]")
	c.Apply(words("member remove shop-http web2")...)
	writes := c.Demo.Writes()
	term.Keys("y", "enter")
	term.Await("Refused, and nothing was sent", "was: pool shop-http: member web2")
	if code := term.Wait(); code != 1 || c.Demo.Writes() != writes {
		t.Errorf("exit %d after %d writes", code, c.Demo.Writes()-writes)
	}
}

func TestAnOutageWantsTheNameTyped(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	for _, answer := range []string{"y", "shop"} {
		c.WantMembers("shop-http", "web1:8080", "web2:8080")
		term := terminal.Start(t, c.Command(words("member remove shop-http web1 web2")...), 120, 50)
		term.Await("last-healthy-member", "Type shop to apply")
		term.Type(answer)
		term.Keys("enter")
		term.Wait()
	}
	c.WantMembers("shop-http")
}

func TestEnterDoesNotConfirmAnOutageOfABlankName(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Call(scenario.Octavia, "PUT", "lbaas/loadbalancers/"+c.Named(scenario.Octavia, "lbaas/loadbalancers", "shop").ID, `{"loadbalancer": {"name": " "}}`)
	term := terminal.Start(t, c.Command(words("member remove shop-http web1 web2")...), 120, 50)
	term.Await("This causes an outage")
	term.Keys("enter")
	if code := term.Wait(); code != 1 {
		t.Errorf("exit %d, want it cancelled", code)
	}
	term.Await("Type outage to apply", "cancelled")
}

func TestSwitchingOnWhatIsOnDoesNothing(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	for _, edit := range []string{"lb enable shop", "pool enable shop-http", "listener enable 80"} {
		c.Want(0, words(edit+" --yes"), "Nothing to do")
	}
}

func TestWithoutOVNARouteIsNotCalledMissingThere(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Call(scenario.Neutron, "PUT", "routers/"+c.Named(scenario.Neutron, "routers", "plain").ID,
		`{"router": {"routes": [{"destination": "203.0.113.0/24", "nexthop": "192.0.2.9"}]}}`)
	delete(c.Env, "OVN_NB_DB")
	delete(c.Env, "OVN_SB_DB")
	if shown := c.Want(0, words("show router plain"), "203.0.113.0/24").Out; strings.Contains(shown, "only in Neutron") {
		t.Errorf("OVN was not read, yet:\n%s", shown)
	}
}

func TestWithoutOVNASharedMappingIsRiskedOnlyByName(t *testing.T) {
	t.Parallel()
	for name, cutOff := range map[string]func(*scenario.Cloud){
		"unreachable":    func(c *scenario.Cloud) { c.Demo.SetReachable(false) },
		"not configured": func(c *scenario.Cloud) { delete(c.Env, "OVN_NB_DB"); delete(c.Env, "OVN_SB_DB") },
	} {
		t.Run(name, func(t *testing.T) {
			c := scenario.Demo(t, demo.Options{})
			cutOff(c)
			risks := "unguarded-mapping"
			if name == "unreachable" {
				c.Want(1, words("member remove shop-http web1 --yes --accept "+risks), "--accept unreachable-source")
				risks += ",unreachable-source"
			}
			c.Want(1, words("member remove shop-http web1 --yes"), "--accept "+risks)
			if c.Demo.Writes() > 0 {
				t.Fatal("something was written")
			}
			c.Want(0, words("member remove shop-http web1 --yes --accept "+risks), "not verified in OVN")
			c.WantMembers("shop-http", "web2:8080")
		})
	}
}

func TestBadInputIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	for line, says := range map[string]string{
		"member add shop-http 10.0.0.300:80":                 "not an IP address",
		"member add shop-http 10.0.0.13:70000":               "from 1 to 65535",
		"member add shop-http 10.0.0.13:0":                   "from 1 to 65535",
		"member add shop-http 127.0.0.1:80":                  "not an address that a host",
		"member add shop-http 10.9.9.9:80":                   "on no subnet",
		"member add shop-http 10.0.0.77:80":                  "no port has 10.0.0.77",
		"member add shop-http 10.0.0.100:80":                 "own VIP",
		"member add shop-http 10.0.0.11:8080":                "already has",
		"member add shop-http web9":                          `no port matches "web9"`,
		"member add shop-http 10.0.0.13 --subnet dmz":        "outside subnet dmz",
		"member add shop-http":                               "ADDRESS:PORT is missing",
		"member remove shop-htp web1":                        "shop-http",
		"member remove shop-http 10.0.0.11:80":               "10.0.0.11:8080",
		"member take-out 10.0.0.77":                          "no pool has",
		"member frobnicate":                                  "it has: add",
		"pool set-port shop-http http":                       "not a port",
		"pool set-port shop-http 80 81":                      "one argument too many",
		"pool create shop web --protocol HTTP":               "TCP, UDP and SCTP",
		"pool create shop shop-http":                         "already has a pool",
		"pool rename shop-http":                              "needs the new name",
		"listener create shop 80":                            "already listens",
		"listener create shop 81 --pool shop-http":           "only one listener",
		"listener set-pool 80 shop-dns":                      "one protocol",
		"monitor create shop-http":                           "already has a monitor",
		"monitor set shop-http --retries-up 11":              "from 1 to 10",
		"monitor set shop-http --delay 2 --timeout 9":        "longer than the interval",
		"lb create other app --address 10.0.1.9":             "outside subnet",
		"lb create other app --project nobody":               "no project matches",
		"lb rename shop " + strings.Repeat("x", 256):         "at most 255",
		"repair shoop":                                       "no load balancer matches",
		"lb rename shop store --nb tcp:":                     "tcp:",
		"lb rename shop store --os-region-name nowhere-land": "nowhere-land",
	} {
		c.Want(1, words(line+" --yes"), says)
	}
	c.Want(1, words("member remove shop-http web1"), "add --yes")
	c.Want(0, words("member remove shop-http web1 --dry-run"), "10.0.0.11  2 -> 1  kept for shop-https")
	c.Env["OS_PASSWORD"] = "not-the-password"
	if result := c.Want(1, words("member remove shop-http web1 --yes"), "cannot log in"); strings.Contains(result.All(), "not-the-password") {
		t.Error("the password was printed")
	}
	if writes := c.Demo.Writes(); writes > 0 {
		t.Errorf("%d writes were sent", writes)
	}
}

func TestAnEditSurvivesAnExpiredTokenAndPaging(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{PageSize: 2, Tenants: 5})
	term := terminal.Start(t, c.Command(words("member remove shop-https web1")...), 120, 50)
	term.Await("Apply? [y/N]")
	c.Demo.ExpireTokens()
	term.Keys("y", "enter")
	term.Await("Done and verified")
	c.WantAnswers("shop", 443, "web2:8443")
	c.WantAnswers("shop", 80, "web1:8080", "web2:8080")
}

func TestEditsAreRefusedWhenTheSourcesAreDifferentClouds(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Want(1, words("lb rename shop store --yes --nb "+otherCloud(t)), "not the same cloud")
}

func otherCloud(t *testing.T) string {
	return ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "nb")).Remote()
}

func TestAFailureSaysThatAListenerIsLeftEnabled(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Apply("listener", "disable", "80")
	c.Demo.Inject(demo.Fault{Method: "POST", PathContains: "members", Status: 500})
	c.Want(1, words("member add shop-https web3 --yes --accept briefly-served"), "does not have: listener TCP 80, disabled")
	c.Apply("journal", "resume", "--accept", "port-closes")
	c.WantAnswers("shop", 80)
	c.WantAnswers("shop", 443, "web1:8443", "web2:8443", "web3:8443")
}
