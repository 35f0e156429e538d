package reach_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
)

// prefix returns the first three octets of a /24 that does not touch the one before it.
func prefix(n int) string { return fmt.Sprintf("%d.%d.%d", 20+n/32768, n/128%256, n%128*2) }

func times(n int, add func(int)) {
	for i := range n {
		add(i)
	}
}

// allowList opens web1 and web2 to n prefixes.
func allowList(c *fake, n int) {
	c.secure("pg_web", "web1", "web2")
	times(n, func(i int) { c.admit("pg_web", "ip4 && ip4.src == "+prefix(i)+".0/24 && tcp && tcp.dst == 8080") })
}

// chain puts server far, 172.16.0.5, behind routers hop0 and so on, with two equal routes between each two, both ways.
func chain(c *fake, n int) {
	last := api.ID("router")
	times(n, func(i int) {
		next := api.ID(fmt.Sprint("hop", i))
		for _, way := range []string{prefix(2 * i), prefix(2*i + 1)} {
			c.plug(last, api.ID(way), way+".1/24")
			c.plug(next, api.ID(way), way+".2/24")
			c.route(last, "172.16.0.0/24", way+".2")
			c.route(next, "10.0.0.0/16", way+".1")
		}
		last = next
	})
	c.plug(last, "far-net", "172.16.0.1/24")
	c.server("far", "far-net", "172.16.0.5")
}

func shopOutside(c reach.Cloud) reach.Shares {
	return reach.Clients(c, reach.Service{Network: "ext", Address: endpoint("192.0.2.30:80"), Protocol: reach.TCP})
}

func shopInside(c reach.Cloud) reach.Shares {
	return reach.Clients(c, reach.Service{Network: "app", Address: endpoint("10.0.0.100:80"), Protocol: reach.TCP})
}

func floatingIP(c reach.Cloud) reach.Shares {
	return reach.Clients(c, reach.Service{Network: "ext", Address: endpoint("192.0.2.20:0")})
}

func wayOut(c reach.Cloud) reach.Shares { return reach.Exits(c, "router") }

// directions are the ways in which one tenant can grow. shares is the size of the answer, where that does not grow too.
var directions = []struct {
	name   string
	grow   func(c *fake, n int)
	ask    func(reach.Cloud) reach.Shares
	open   reach.Verdict
	shares int
}{
	{"rules", allowList, shopOutside, reach.Delivered, 3},
	{"groups", func(c *fake, n int) {
		times(n, func(i int) {
			c.secure(fmt.Sprint("pg_", i), "web1", "web2")
			c.admit(fmt.Sprint("pg_", i), "ip4.src == "+prefix(i)+".0/24")
		})
	}, shopOutside, reach.Delivered, 3},
	{"address-sets", func(c *fake, n int) {
		c.secure("pg_web", "web1", "web2")
		times(n, func(i int) {
			c.addressSet(fmt.Sprint("set", i), prefix(i)+".0/24", prefix(n+i)+".0/24")
			c.admit("pg_web", fmt.Sprint("ip4.src == $set", i))
		})
	}, shopOutside, reach.Delivered, 3},
	{"deny-list", func(c *fake, n int) {
		c.secure("pg_web", "web1", "web2")
		c.admit("pg_web", "ip4")
		times(n, func(i int) { c.acl("pg_web", reach.Ingress, 2000+i, reach.Drop, "ip4.src == "+prefix(i)+".0/24") })
	}, shopOutside, reach.Delivered, 0},
	{"closed-ports", func(c *fake, n int) {
		c.secure("pg_web", "web1")
		times(n, func(i int) { c.admit("pg_web", fmt.Sprint("ip4.src == 10.0.0.0/24 && tcp.dst == ", 1000+i)) })
	}, floatingIP, reach.Dropped, 2},
	{"routes", func(c *fake, n int) {
		times(n, func(i int) { c.route("router", prefix(i)+".0/24", "192.0.2.2") })
	}, wayOut, reach.Delivered, 2},
	{"policies", func(c *fake, n int) {
		times(n, func(i int) { c.policy(i, "ip4.dst == "+prefix(i)+".0/24", reach.Drop) })
	}, wayOut, reach.Delivered, 0},
	{"subnets", func(c *fake, n int) {
		times(n, func(i int) {
			c.plug("router", api.ID(prefix(i)), prefix(i)+".1/24")
			c.nat(reach.SNAT, "192.0.2.10", prefix(i)+".0/24")
			c.balancers[api.ID(prefix(i))] = c.balancers["app"]
		})
	}, shopInside, reach.Delivered, 0},
	{"members", func(c *fake, n int) {
		frontend := &c.balancers["app"][0].Frontends[0]
		times(n, func(i int) {
			frontend.Backends = append(frontend.Backends, reach.Backend{Address: netip.AddrPortFrom(ip("10.0.0.11"), uint16(1+i)), Port: "web1"})
		})
	}, shopInside, reach.Delivered, 2},
}

func TestALargeTenantGetsAShortAnswer(t *testing.T) {
	for _, direction := range directions {
		c := tenant()
		direction.grow(c, 2000)
		shares := direction.ask(c)
		if shares.Open() != direction.open || shares.Doubt() != nil || (direction.shares > 0 && len(shares) != direction.shares) {
			t.Errorf("%s: %s, in %d shares, with the doubt %+v", direction.name, shares.Open(), len(shares), shares.Doubt())
		}
	}
}

func BenchmarkLargeTenant(b *testing.B) {
	for _, direction := range directions {
		for _, size := range []int{500, 5000} {
			b.Run(fmt.Sprint(direction.name, "/", size), func(b *testing.B) {
				c := tenant()
				direction.grow(c, size)
				b.ReportAllocs()
				for b.Loop() {
					direction.ask(c)
				}
			})
		}
	}
}

func TestAnAllowListAdmitsJustItsPrefixes(t *testing.T) {
	c := tenant()
	allowList(c, 3000)
	admitted := shopOutside(c).Admitted().Prefixes()
	if len(admitted) != 3000 {
		t.Fatalf("%d prefixes are admitted", len(admitted))
	}
	for i, got := range admitted {
		if got != cidr(prefix(i)+".0/24") {
			t.Fatalf("prefix %d is %s", i, got)
		}
	}
}

func TestPastALimitOnlyThatObjectIsUnknown(t *testing.T) {
	const past = 20_001
	for _, test := range []struct {
		grow func(*fake)
		ask  func(reach.Cloud) reach.Shares
		want string
	}{
		{func(c *fake) { allowList(c, past) }, shopOutside, "port web1 is not followed: it has 20004 rules, and the limit is 20000"},
		{func(c *fake) { times(past, func(i int) { c.route("router", prefix(i)+".0/24", "192.0.2.2") }) }, wayOut, "router router is not followed: it has 20002 routes"},
		{func(c *fake) { times(past, func(i int) { c.policy(i, "udp", reach.Drop) }) }, wayOut, "it has 20001 policies"},
		{func(c *fake) { directions[len(directions)-1].grow(c, past) }, shopInside, "load balancer shop is not followed: the path forks into more than 20000 branches"},
	} {
		c := tenant()
		test.grow(c)
		shares := test.ask(c)
		if doubt := shares.Doubt(); shares.Open() != reach.Unknown || doubt.Reason != reach.TooLarge || !strings.Contains(doubt.Text(), test.want) {
			t.Errorf("got %s, %+v; want %q", shares.Open(), doubt, test.want)
		}
		if got := outcome(c.ask(prefix(7)+".9", "192.0.2.30:80")); got != "delivered" {
			t.Errorf("%s: one connection is %s", test.want, got)
		}
	}
}

func countHops(path *reach.Path) int {
	count := len(path.Hops)
	for _, fork := range path.Forks {
		count += countHops(fork)
	}
	for _, junction := range path.Junctions {
		count += countHops(&junction.Path)
	}
	return count
}

func TestWaysThatMeetAgainMerge(t *testing.T) {
	for _, test := range []struct {
		name   string
		hops   int
		change func(*fake)
		want   string
	}{
		{"open", 24, func(*fake) {}, "delivered"},
		{"refused at the end", 24, func(c *fake) { c.secure("pg_far", "far") }, "dropped ingress-blocked"},
		{"one way broken", 24, func(c *fake) { c.routers["hop5"].Routes[3].NextHop = ip(prefix(13) + ".99") }, "partial next-hop-missing"},
		{"one way back broken", 24, func(c *fake) { c.routers["hop5"].Routes[0].NextHop = ip(prefix(10) + ".99") }, "partial next-hop-missing/reply"},
		{"one way in doubt", 24, func(c *fake) {
			c.routers["hop5"].Routes[3].BFD, c.sessions[ip(prefix(13)+".2")] = true, reach.BFDUnknown
		}, "unknown unseen"},
		{"a policy tells the ways apart", 24, func(c *fake) {
			c.routers["hop5"].Policies = []*reach.Policy{{Match: reach.ParseMatch(`inport == "hop5-` + prefix(11) + `"`), Action: reach.Drop}}
		}, "partial policy-drop"},
		{"a loop at the end", 24, func(c *fake) { c.route("hop23", "172.16.0.5/32", prefix(46)+".1") }, "dropped routing-loop"},
		{"longer than a TTL", 240, func(*fake) {}, "unknown too-large"},
	} {
		c := tenant()
		chain(c, test.hops)
		test.change(c)
		result := c.ask("client", "172.16.0.5:22")
		if got := strings.Join(slices.Compact(strings.Fields(outcome(result))), " "); got != test.want || countHops(&result.Path) > 400 {
			t.Errorf("%s: got %q in %d hops, want %q", test.name, got, countHops(&result.Path), test.want)
		}
	}
}

func TestAChainsWayOutNamesTheRouteThatIsBroken(t *testing.T) {
	c := tenant()
	chain(c, 14)
	broken := c.routers["hop12"].Routes[2:]
	for _, route := range broken {
		route.NextHop = route.NextHop.Next()
	}
	if shares := wayOut(c); shares.Doubt() != nil || shares.Fault().Route != broken[0] {
		t.Errorf("the fault is %+v, and the doubt %+v", shares.Fault(), shares.Doubt())
	}
}

func TestAnUnknownShareSaysWhatIsUnknown(t *testing.T) {
	c := tenant()
	c.secure("pg_web", "web1")
	c.hosts["web2"] = reach.Host{Chassis: "silent"}
	if share := shopInside(c)[0]; share.Verdict != reach.Unknown || share.Cause.Reason != reach.IngressBlocked || share.Doubt.Reason != reach.Unseen {
		t.Errorf("got %+v", share)
	}
}

func TestWalksShareRowsBetweenGoroutines(t *testing.T) {
	c := tenant()
	allowList(c, 100)
	pad(c)
	var walks sync.WaitGroup
	for range 4 {
		walks.Go(func() {
			if got := len(shopOutside(c).Admitted().Prefixes()); got != 80 { // the rest are the router's own subnets
				t.Errorf("%d prefixes are admitted", got)
			}
		})
	}
	walks.Wait()
}
