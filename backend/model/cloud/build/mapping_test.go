package build_test

import (
	"bytes"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
	"ovnsight/views/report"
)

type change = func(c *cloudtest.Cloud)

func snapshotOf(changes ...change) *cloud.Snapshot {
	c := cloudtest.Healthy()
	for _, change := range changes {
		change(c)
	}
	return c.Snapshot()
}

// judged adds the health that a snapshot leads to.
func judged(s *cloud.Snapshot) *check.State { return check.Look(s, cloudtest.Start) }

func web1(s *cloud.Snapshot) *cloud.Member { return s.Balancer("shop").Pool("http").Member("http-1") }

func mapWeb1(value string) change {
	return func(c *cloudtest.Cloud) { c.Shop().Mappings["10.0.0.11"] = value }
}

func loseWeb1(c *cloudtest.Cloud) { delete(c.Shop().Mappings, "10.0.0.11") }

func removeWeb1(pool string, port int) change {
	return func(c *cloudtest.Cloud) {
		shop, key := c.Shop(), fmt.Sprint("10.0.0.100:", port)
		_, shop.ExternalIDs["pool_"+pool], _ = strings.Cut(shop.ExternalIDs["pool_"+pool], ",")
		_, shop.VIPs[key], _ = strings.Cut(shop.VIPs[key], ",")
	}
}

func addTwin(c *cloudtest.Cloud) {
	c.AddNetwork("other", "10.0.0.0/24", "")
	c.AddPort("other", "a-twin", "10.0.0.11")
	c.AddProbePort("other", "other-subnet", "10.0.0.9/24")
}

func TestWhatAMappingNeeds(t *testing.T) {
	fromHTTP, fromHTTPS := removeWeb1("http", 80), removeWeb1("https", 443)
	for name, test := range map[string]struct {
		changes []change
		want    string // need, references, state and the value wanted
	}{
		"two pools":       {nil, "required 2 ok web1:10.0.0.2"},
		"one pool left":   {[]change{fromHTTP}, "required 1 ok web1:10.0.0.2"},
		"no pool left":    {[]change{fromHTTP, fromHTTPS}, "surplus 0 ok"},
		"overlapping net": {[]change{addTwin, loseWeb1}, "required 2 missing web1:10.0.0.2"},
		"only an unmonitored pool": {
			[]change{fromHTTP, fromHTTPS, func(c *cloudtest.Cloud) { c.AddPool("plain", 81, 8081) }}, "surplus 0 ok",
		},
		"the same pool twice": {[]change{fromHTTPS, func(c *cloudtest.Cloud) {
			c.Shop().ExternalIDs["pool_http"] += ",member_http-3_10.0.0.11:9090_app-subnet"
			c.Shop().VIPs["10.0.0.100:80"] += ",10.0.0.11:9090"
		}}, "required 2 ok web1:10.0.0.2"},
		"a disabled member": {[]change{fromHTTPS, func(c *cloudtest.Cloud) { c.Shop().VIPs["10.0.0.100:80"] = "10.0.0.12:8080" }},
			"reserved 1 ok web1:10.0.0.2"},
		"a disabled pool": {[]change{fromHTTPS, func(c *cloudtest.Cloud) {
			cloudtest.RenameKey(c.Shop().ExternalIDs, "pool_http", "pool_http:D")
			delete(c.Shop().VIPs, "10.0.0.100:80")
		}}, "reserved 1 ok web1:10.0.0.2"},
		"the cached status is not believed": {
			[]change{fromHTTPS, func(c *cloudtest.Cloud) { c.SetStatus("http-1", api.NoMonitor) }}, "required 1 ok web1:10.0.0.2",
		},
		"an unreadable member may need it": {
			[]change{fromHTTP, fromHTTPS, func(c *cloudtest.Cloud) { c.Shop().ExternalIDs["pool_http"] += ",junk" }}, "reserved 0 ok",
		},
		"another protocol does not count": {[]change{fromHTTP, fromHTTPS, func(c *cloudtest.Cloud) {
			dns := cloudtest.Put(&c.North.HealthChecks, "dns", row.HealthCheck{VIP: "10.0.0.100:53"})
			cloudtest.Put(&c.North.LoadBalancers, "udp", row.LoadBalancer{
				Name: "shop", Protocol: "udp", HealthChecks: []row.UUID{dns}, VIPs: map[string]string{"10.0.0.100:53": "10.0.0.11:53"},
				ExternalIDs: map[string]string{
					"neutron:vip": "10.0.0.100", "listener_d": "53:pool_dns", "pool_dns": "member_dns-1_10.0.0.11:53_app-subnet",
				},
			})
		}}, "surplus 0 ok"},
		"no probe address is invented": {
			[]change{addTwin, loseWeb1, func(c *cloudtest.Cloud) { c.DropPort("app", "ovn-lb-hm-app-subnet") }}, "required 2 missing",
		},
		"no other tenant's port is taken": {
			[]change{addTwin, func(c *cloudtest.Cloud) { c.DropPort("app", "web1") }}, "required 2 port-gone",
		},
		"a port that another switch lists too": {[]change{func(c *cloudtest.Cloud) {
			last := row.UUID(bytes.Repeat([]byte{0xff}, len(row.UUID{}))) // so the port counts as this switch's
			c.North.Switches[last] = &row.Switch{Meta: row.Meta{UUID: last}, Name: "other", Ports: []row.UUID{cloudtest.IDOf(c.North.SwitchPorts, "web1")}}
		}}, "required 2 ok web1:10.0.0.2"},
		"of two probe ports, the one in use": {[]change{loseWeb1, func(c *cloudtest.Cloud) {
			c.AddLocalPort("app", "a-duplicate", "10.0.0.4/24", "ovn-lb-hm:distributed")
			c.North.PortDetails[cloudtest.IDOf(c.North.SwitchPorts, "a-duplicate")].ExternalIDs.Name = "ovn-lb-hm-app-subnet"
		}}, "required 2 missing web1:10.0.0.2"},
	} {
		m := snapshotOf(test.changes...).Balancer("shop").Rows[0].Mapping(netip.MustParseAddr("10.0.0.11"))
		got := fmt.Sprint(m.Need, " ", len(m.Refs), " ", m.State)
		if m.Want.Obstacle == "" {
			got += " " + m.Want.Value()
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestMendWritesOnlyWhatIsWrong(t *testing.T) {
	everything := func(*cloud.Mapping) bool { return true }
	c := cloudtest.Healthy()
	c.AddIPv6()
	mappings := c.Shop().Mappings
	cloudtest.RenameKey(mappings, "[fd00::11]", "fd00:0::11")
	mappings["10.0.0.13"], mappings["10.0.0.14"] = "web3:10.0.0.2", "remote:10.0.0.2:az2"
	loseWeb1(c)

	write, _ := c.Snapshot().Balancer("shop").Rows[0].Mend(everything)
	if !maps.Equal(write.Set, map[string]string{"10.0.0.11": "web1:10.0.0.2", "[fd00::11]": "web6:[fd00::2]"}) ||
		!slices.Equal(write.Delete, []string{"10.0.0.13", "fd00:0::11"}) {
		t.Fatalf("it sets %v and deletes %v", write.Set, write.Delete)
	}
	maps.Copy(mappings, write.Set)
	maps.DeleteFunc(mappings, func(key, _ string) bool { return slices.Contains(write.Delete, key) })
	if write, needed := c.Snapshot().Balancer("shop").Rows[0].Mend(everything); needed {
		t.Errorf("a second time, it writes %+v", write)
	}
}

func TestTrafficFollowsNorthd(t *testing.T) {
	status := func(status string) change { return func(c *cloudtest.Cloud) { c.Probe("web1", 8080).Status = status } }
	const yes, no = cloud.Yes, cloud.No
	for name, test := range map[string]struct {
		change       change
		older, newer cloud.Answer
	}{
		"no mapping":    {loseWeb1, yes, no},
		"no colon":      {mapWeb1("web1"), yes, no},
		"missing port":  {mapWeb1("gone:10.0.0.2"), yes, no},
		"disabled port": {func(c *cloudtest.Cloud) { cloudtest.Get(c.North.SwitchPorts, "web1").Enabled = new(false) }, yes, no},
		"wrong port": {func(c *cloudtest.Cloud) {
			mapWeb1("web3:10.0.0.2")(c)
			c.AddProbe("web3", "10.0.0.11", 8080)
			c.Probe("web3", 8080).Status = "offline"
		}, no, no},
		"not probed yet":  {status(""), yes, yes},
		"online":          {status("online"), yes, yes},
		"offline":         {status("offline"), no, no},
		"error":           {status("error"), no, no},
		"unmonitored key": {func(c *cloudtest.Cloud) { loseWeb1(c); c.Check("http").VIP = "10.0.0.100" }, yes, yes},
	} {
		for release, want := range map[string]cloud.Answer{
			"21.12.3": test.older, "22.03.1": test.older, "22.06.0": test.older,
			"22.03.2": test.newer, "22.06.1": test.newer, "25.03.0": test.newer, "junk": test.newer,
		} {
			if got := web1(snapshotOf(test.change, func(c *cloudtest.Cloud) { c.SetRelease(release) })).Backend.Sent; got != want {
				t.Errorf("%s on %s: traffic is %s", name, release, got)
			}
		}
	}
}

// FuzzRow holds that whatever a row says, a mapping is only ever written from the real ports.
func FuzzRow(f *testing.F) {
	f.Add("pool_http", "member_x_10.0.0.13:1", "10.0.0.100:80", "10.0.0.13:1", "10.0.0.13", "web3", "10.0.0.100:80")
	f.Add("listener_http-listener:D", "80:pool_https:D", "[fd00::1]:80", "[fd00::11]:80", "fd00::11", "p:[fd00::2]:az", "")
	f.Add("ls_refs", `{"neutron-dmz": 1}`, "10.0.0.100", "10.0.0.11", "[10.0.0.11]", ":", "10.0.0.100")
	f.Add("neutron:vip_fip", "192.0.2.1", "192.0.2.1:80", "\x1b", "\x1b", "\x1b", "192.0.2.1:80")
	f.Fuzz(func(t *testing.T, key, value, vip, backends, address, target, checked string) {
		s := snapshotOf((*cloudtest.Cloud).UseAPI, func(c *cloudtest.Cloud) {
			shop := c.Shop()
			shop.ExternalIDs[key], shop.VIPs[vip], shop.Mappings[address], c.Check("http").VIP = value, backends, target, checked
		})
		for _, lb := range judged(s).Balancers {
			for member := range lb.AllMembers() {
				report.Explain(member)
			}
			for _, r := range lb.Rows {
				write, _ := r.Mend(func(*cloud.Mapping) bool { return lb.Origin == cloud.OVNProvider })
				for key, value := range write.Set {
					if !strings.HasSuffix(value, ":10.0.0.2") && !strings.HasSuffix(value, ":10.0.0.3") {
						t.Errorf("it would write %s = %s", key, value)
					}
				}
			}
		}
	})
}
