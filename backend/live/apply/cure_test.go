package apply_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/demo"
	"ovnsight/backend/model/plan"
	"ovnsight/test/scenario"
)

// service is a monitored pool that has web1 and web2 on one port.
type service struct {
	lb, pool string
	listener uint16
	port     string
}

var shopHTTP, shopHTTPS = service{"shop", "shop-http", 80, "8080"}, service{"shop", "shop-https", 443, "8443"}

func onWeb1(edit plan.Name, services ...service) []plan.Request {
	var requests []plan.Request
	for _, s := range services {
		requests = append(requests, plan.Ask(edit).With(plan.FieldPool, s.pool).With(plan.FieldMember, "web1"))
	}
	return requests
}

func wantServers(c *scenario.Cloud, services []service, servers ...string) {
	for _, s := range services {
		var want []string
		for _, server := range servers {
			want = append(want, server+":"+s.port)
		}
		c.WantAnswers(s.lb, s.listener, want...)
		c.WantRightMappings(s.lb)
	}
}

// forbidReturn fails the test if web1 is served again, at any call, where it had stopped being served.
func (o operator) forbidReturn(c *scenario.Cloud, services []service) {
	left := map[service]bool{}
	for call := range int32(40) {
		o.cloud.before[call] = meanwhile(func() {
			for _, s := range services {
				served := slices.Contains(c.Answers(s.lb, s.listener), "web1:"+s.port)
				if served && left[s] {
					o.t.Errorf("before call %d, web1 is back in %s", call, s.pool)
				}
				left[s] = !served
			}
		})
	}
}

func (o operator) wantDone(requests ...plan.Request) {
	o.t.Helper()
	if record := o.run(o.plan(requests...)); record.Outcome != plan.Done {
		o.t.Fatalf("%s: %s %q", record.Outcome, record.Problem, record.Differences)
	}
}

func TestOneServerIsSwitchedInSeveralMonitoredPoolsAtOnce(t *testing.T) {
	t.Parallel()
	const blog = "lb create blog app --port 80 --port 443 --member web1 --member web2 --member-port 8080 --member-port 8443"
	const third = "pool create shop third --member web1:9090 --member web2:9090; listener create shop 81 --pool third; monitor create third"
	for name, test := range map[string]struct {
		provider demo.Provider
		before   string
		services []service
	}{
		"two pools":          {demo.ProviderLab, "", []service{shopHTTP, shopHTTPS}},
		"two pools, on 2026": {demo.ProviderMaster, "", []service{shopHTTP, shopHTTPS}},
		"three pools":        {demo.ProviderLab, third, []service{shopHTTP, shopHTTPS, {"shop", "third", 81, "9090"}}},
		"two load balancers that share the probes": {demo.ProviderLab, blog, []service{shopHTTP, shopHTTPS, {"blog", "blog-80", 80, "8080"}, {"blog", "blog-443", 443, "8443"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := scenario.Demo(t, demo.Options{Provider: test.provider})
			for edit := range strings.SplitSeq(test.before, ";") {
				if edit != "" {
					c.Apply(strings.Fields(edit)...)
				}
			}
			o := newOperator(t, c, 10*time.Second)
			o.forbidReturn(c, test.services)
			o.wantDone(onWeb1(plan.MemberDisable, test.services...)...)
			wantServers(c, test.services, "web2")

			clear(o.cloud.before)
			o.wantDone(onWeb1(plan.MemberEnable, test.services...)...)
			wantServers(c, test.services, "web1", "web2")
			o.wantDone(onWeb1(plan.MemberRemove, test.services...)...)
			wantServers(c, test.services, "web2")
		})
	}
}

func TestAResyncCuresPlainCallsThatPutEachOthersMemberBack(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	services := []service{shopHTTP, shopHTTPS}
	for _, s := range services {
		members := "lbaas/pools/" + c.Named(scenario.Octavia, "lbaas/pools", s.pool).ID + "/members"
		c.Call(scenario.Octavia, "PUT", members+"/"+c.Named(scenario.Octavia, members, "web1").ID, `{"member": {"admin_state_up": false}}`)
		if err := c.Demo.Idle(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	wantServers(c, services[:1], "web1", "web2") // as in the lab
	c.Apply("lb", "resync", "shop")
	wantServers(c, services, "web2")
	c.Apply("member", "add", "shop-http", "web3") // a later rebuild brings nobody back
	wantServers(c, services[1:], "web2")
}

// The console lists all load balancers every minute, without their members. A list can replace a job's own read.
func TestAListWithoutMembersIsNotTakenForAnotherOperatorsEdit(t *testing.T) {
	c, o := start(t)
	o.cloud.after[1] = func() {
		if err := c.Demo.Idle(t.Context()); err != nil {
			t.Error(err)
		}
		o.cloud.lagging.Store(3)
		o.cloud.listed.Store(newOperator(t, c, time.Minute).cloud.Snapshot())
	}
	o.wants(o.run(o.plan(onWeb1(plan.MemberDisable, shopHTTP, shopHTTPS)...)), plan.Done, 4, "")
}

func TestTwoCommandsAtOnceDisableOneServerInTwoPools(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{Pace: 20 * time.Millisecond})
	services, results := []service{shopHTTP, shopHTTPS}, make(chan scenario.Result, 2)
	for _, s := range services {
		go func() { results <- c.Run("member", "disable", s.pool, "web1", "--yes") }()
	}
	for range services {
		if result := <-results; result.Code != 0 {
			t.Error(result.All())
		}
	}
	wantServers(c, services, "web2")
}
