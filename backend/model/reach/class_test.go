package reach_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"ovnsight/backend/model/reach"
)

// randomTenant has rules, routes and policies whose prefixes nest and overlap, all within 20.0.0.0/24.
func randomTenant(r *rand.Rand) *fake {
	c, most := tenant(), 1+r.IntN(40)
	some := func() string {
		return netip.PrefixFrom(netip.AddrFrom4([4]byte{20, 0, 0, byte(r.IntN(256))}), 25+r.IntN(8)).Masked().String()
	}
	match := func(field string) string {
		return []string{
			field + " == " + some(), field + " == " + some(), field + " == " + some() + " && udp", field + " == $set",
			fmt.Sprintf("%s == {%s, %s}", field, some(), some()), fmt.Sprintf("%s == %s && %[1]s != %[3]s", field, some(), some()),
			fmt.Sprintf("%s != %s && %[1]s != $set", field, some()), field + " == " + some() + " && ct.est",
		}[r.IntN(8)]
	}
	c.addressSet("set", some(), some(), "2001:db8::/64")
	c.secure("pg_0", "web1", "web2")
	c.secure("pg_1", "web2")
	times(r.IntN(most), func(int) {
		action := []reach.Action{reach.AllowRelated, reach.AllowRelated, reach.AllowRelated, reach.AllowStateless, reach.Drop, reach.Pass}[r.IntN(6)]
		c.acl(fmt.Sprint("pg_", r.IntN(2)), reach.Ingress, 1002+r.IntN(3), action, match("ip4.src")).Tier = r.IntN(5) / 4
	})
	times(r.IntN(most), func(int) {
		c.route("router", some(), []string{"192.0.2.2", "192.0.2.3", "10.0.1.99", "discard", "172.31.0.1"}[r.IntN(5)])
	})
	times(r.IntN(most)/4, func(int) {
		c.policy(r.IntN(4), match("ip4.dst"), []reach.Action{reach.Allow, reach.Drop, reach.Reroute}[r.IntN(3)], ip("192.0.2.4"))
	})
	return c
}

// A trace tests every rule against one address, and so knows nothing of classes.
func TestEachAddressOfAShareMeetsItsVerdictAlone(t *testing.T) {
	seen := map[reach.Verdict]int{}
	for seed := range uint64(40) {
		c := randomTenant(rand.New(rand.NewPCG(seed, 0)))
		clients, exits := shopOutside(c), wayOut(c)
		for address := ip("19.255.255.255"); address != ip("20.0.1.1"); address = address.Next() {
			inward := slices.ContainsFunc(c.routers["router"].Routes, func(route *reach.Route) bool {
				return route.Prefix.Contains(address) && route.NextHop == ip("10.0.1.99")
			})
			compare := func(shares reach.Shares, network string, alone *reach.Result) {
				holders := 0
				for _, share := range shares {
					if string(share.From.Network) != network || !share.Addresses.Contains(address) {
						continue
					}
					holders++
					seen[share.Verdict]++
					blamed := share.Cause == nil
					for branch := range alone.Branches() {
						a, b := share.Cause, branch.Cause
						blamed = blamed || (b != nil && a.Reason == b.Reason && a.Rule == b.Rule && a.Route == b.Route && a.Detail == b.Detail)
					}
					// A share that is partly dropped and otherwise unknown is unknown, since partial ones count as admitted.
					if !blamed || (alone.Verdict != share.Verdict && (alone.Verdict != reach.Partial || share.Verdict != reach.Unknown)) {
						t.Fatalf("seed %d: %s is %s alone, and %s in its share: %+v", seed, address, outcome(alone), share.Verdict, share.Cause)
					}
				}
				if noClient := inward && network == "ext"; holders > 1 || (holders == 0) != noClient {
					t.Fatalf("seed %d: %s is in %d shares", seed, address, holders)
				}
			}
			compare(clients, "ext", c.ask(address.String(), "192.0.2.30:80"))
			compare(exits, "dmz", c.ask("db", address.String()+":443"))
		}
	}
	if len(seen) != 4 {
		t.Errorf("the sample has only %v", seen)
	}
}

func TestAMemberOfTheOtherFamilyIsNotDelivered(t *testing.T) {
	c := tenant()
	c.plug("router", "six", "fd00::1/64")
	c.server("web6", "six", "fd00::11")
	c.secure("pg_web", "web6")
	c.admit("pg_web", "ip6.src == fd00::/64")
	c.balancers["app"][0].Frontends[1].Backends = []reach.Backend{{Address: endpoint("[fd00::11]:80"), Port: "web6"}}
	if open := shopOutside(c).Open(); open != reach.Dropped {
		t.Errorf("got %s", open)
	}
}
