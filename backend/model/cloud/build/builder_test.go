package build_test

import (
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/service"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// edits can be made in any order and any combination.
var edits = map[string]change{
	"unbridge gw1": func(c *cloudtest.Cloud) {
		if chassis := cloudtest.Get(c.South.Chassis, "gw1"); chassis != nil {
			delete(chassis.OtherConfig, "ovn-bridge-mappings")
		}
	},
	"drop by default": func(c *cloudtest.Cloud) {
		for _, global := range c.North.Global {
			global.Options["default_acl_drop"] = "true"
		}
	},
	"answer no ARP":    func(c *cloudtest.Cloud) { c.Shop().Options = map[string]string{"neighbor_responder": "none"} },
	"lose a mapping":   loseWeb1,
	"misdirect":        mapWeb1("a-twin:10.0.0.9"),
	"remove a member":  removeWeb1("http", 80),
	"add a twin":       addTwin,
	"add IPv6":         (*cloudtest.Cloud).AddIPv6,
	"add a FIP":        (*cloudtest.Cloud).AddFloatingIP,
	"delete web2":      func(c *cloudtest.Cloud) { c.DropPort("app", "web2") },
	"unsecure web3":    func(c *cloudtest.Cloud) { c.Unsecure("web3", "10.0.0.13/24") },
	"disable web1":     func(c *cloudtest.Cloud) { cloudtest.Get(c.North.SwitchPorts, "web1").Enabled = new(false) },
	"no probe port":    func(c *cloudtest.Cloud) { c.DropPort("app", "ovn-lb-hm-app-subnet") },
	"probe offline":    func(c *cloudtest.Cloud) { c.Probe("web2", 8443).Status = "offline" },
	"retime a check":   func(c *cloudtest.Cloud) { c.Check("http").Options["interval"] = "9" },
	"unlink checks":    func(c *cloudtest.Cloud) { c.Shop().HealthChecks = nil },
	"rename the row":   func(c *cloudtest.Cloud) { c.Shop().Name = "other" },
	"forward the row":  func(c *cloudtest.Cloud) { c.Shop().ExternalIDs["neutron:device_owner"] = "port_forwarding_plugin" },
	"detach":           func(c *cloudtest.Cloud) { c.Switch("app").LoadBalancers = nil },
	"attach outside":   func(c *cloudtest.Cloud) { c.Switch("ext-a").LoadBalancers = []row.UUID{c.Shop().UUID} },
	"join dmz":         func(c *cloudtest.Cloud) { c.AddInterface("tenant", "dmz") },
	"leave app":        func(c *cloudtest.Cloud) { cloudtest.Drop(c.North.RouterPorts, "tenant-app", &c.Router("tenant").Ports) },
	"rename a network": func(c *cloudtest.Cloud) { c.Switch("ext-a").ExternalIDs["neutron:network_name"] = "renamed" },
	"unlink a gateway": func(c *cloudtest.Cloud) { c.Port("edge-b").Options.RouterPort = "" },
	"request gw2": func(c *cloudtest.Cloud) {
		c.Port("web3").Options.Chassis, c.Port("web3").Up = "gw2.example", new(false)
	},
	"secure by hand": func(c *cloudtest.Cloud) { c.Port("web3").PortSecurity = []string{"fa:16:3e:00:00:01 10.0.0.11"} },
	"wipe the ACLs":  func(c *cloudtest.Cloud) { clear(c.North.ACLs) },
	"no localnet":    func(c *cloudtest.Cloud) { c.DropPort("ext-a", "provnet-ext-a") },
	"add a router":   func(c *cloudtest.Cloud) { c.AddMultihomed("second", 40) },
	"add a bare one": func(c *cloudtest.Cloud) {
		c.AddRouter("bare")
		c.AddGateway("bare", "bare-b", "ext-b", 41)
		c.DropRoute("bare", "bare-b")
	},
	"leave a port": func(c *cloudtest.Cloud) { c.DropPort("ext-a", "edge-a") },
	"drop a route": func(c *cloudtest.Cloud) { c.DropRoute("edge", "edge-b") },
	"BFD down":     func(c *cloudtest.Cloud) { c.SetBFD("edge-a", "down") },
	"stray session": func(c *cloudtest.Cloud) {
		cloudtest.Put(&c.North.BFDs, "stray", row.BFD{Port: "lrp-second-a", Peer: "192.0.2.7"})
	},
	"fail over":       func(c *cloudtest.Cloud) { c.Place("edge-a", "gw2", "node1") },
	"stop gw2":        func(c *cloudtest.Cloud) { c.StopChassis("gw2") },
	"stop node1":      func(c *cloudtest.Cloud) { c.StopChassis("node1") },
	"all fall silent": func(c *cloudtest.Cloud) { cloudtest.Get(c.South.SouthGlobal, "global").Sequence = 20 },
	"translate":       func(c *cloudtest.Cloud) { c.AddNAT("edge", row.NAT{Type: "snat", ExternalIP: "192.0.2.39"}) },
	"limit a gateway": func(c *cloudtest.Cloud) {
		rule := row.QoS{Match: `inport == "edge-a"`, ExternalIDs: map[string]string{"neutron:router_id": "edge"}}
		c.Switch("ext-a").QoS = []row.UUID{cloudtest.Put(&c.North.QoS, "limit", rule)}
	},
	"an old northd": func(c *cloudtest.Cloud) { c.SetRelease("21.12.0") },
	"NB stale":      func(c *cloudtest.Cloud) { c.NB.State = row.Stale },
	"SB stale":      func(c *cloudtest.Cloud) { c.SB.State = row.Stale },
	"disown shop":   func(c *cloudtest.Cloud) { c.Balancers["shop"].ID = "another" },
	"ECMP off":      func(c *cloudtest.Cloud) { c.Routers["edge"].ECMP = false },
	"disown edge":   func(c *cloudtest.Cloud) { c.Routers["edge"].ID = "elsewhere" },
}

// ofTheMoment names the fields that tell when things were seen, and so depend on the way to a state.
var ofTheMoment = []string{"Changed", "Edited", "History", "Flaps", "Events", "Read", "Watched", "LastSeen", "Due", "Moved"}

// difference describes the first place where two values differ, or returns "".
func difference(path string, a, b reflect.Value, seen map[[2]uintptr]bool) string {
	switch a.Kind() {
	case reflect.Pointer:
		pair := [2]uintptr{a.Pointer(), b.Pointer()}
		if a.IsNil() != b.IsNil() {
			return path + " is nil on one side"
		}
		if pair[0] == pair[1] || seen[pair] {
			return ""
		}
		seen[pair] = true
		return difference(path, a.Elem(), b.Elem(), seen)
	case reflect.Interface:
		return "" // a parsed match, whose text is compared
	case reflect.Struct:
		if a.Type().PkgPath() == reflect.TypeFor[deps.Reads]().PkgPath() {
			return "" // the paths that are followed through it are compared
		}
		for i := range a.NumField() {
			if name := a.Type().Field(i).Name; !slices.Contains(ofTheMoment, name) {
				if found := difference(path+"."+name, a.Field(i), b.Field(i), seen); found != "" {
					return found
				}
			}
		}
	case reflect.Slice, reflect.Map:
		if a.Len() != b.Len() {
			return fmt.Sprintf("%s has %d and %d items", path, a.Len(), b.Len())
		}
		for key, item := range a.Seq2() {
			var other reflect.Value
			if a.Kind() == reflect.Slice {
				other = b.Index(int(key.Int()))
			} else if other = b.MapIndex(key); !other.IsValid() {
				return fmt.Sprintf("%s lacks %v", path, key)
			}
			if found := difference(fmt.Sprintf("%s[%v]", path, key), item, other, seen); found != "" {
				return found
			}
		}
	default:
		if !a.Equal(b) {
			return fmt.Sprintf("%s is %v and %v", path, a, b)
		}
	}
	return ""
}

// The facts and the paths both rest on a record of what each object has read.
func TestIncrementalSnapshotsAndPathsEqualAFreshBuild(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	names := slices.Sorted(maps.Keys(edits))
	rapid.Check(t, func(t *rapid.T) {
		c, made, withAPI := cloudtest.Healthy(), map[string]bool{}, rapid.Bool().Draw(t, "API")
		feed, follower, now := cloudtest.NewFeed(c), service.Follower{}, cloudtest.Start
		for range 12 {
			// Each edit that is drawn is made, or taken back if it was made before.
			for range rapid.IntRange(1, 2).Draw(t, "edits") {
				name := names[rapid.Uint().Draw(t, "edit")%uint(len(names))]
				made[name] = !made[name]
			}
			if undo := slices.Sorted(maps.Keys(made)); rapid.Bool().Draw(t, "undo") {
				delete(made, rapid.SampledFrom(undo).Draw(t, "undone"))
			}
			*c = *cloudtest.Healthy()
			if withAPI {
				c.UseAPI()
			}
			for _, name := range names {
				if made[name] {
					edits[name](c)
				}
			}
			// A chassis that was watched is given time to answer, and its proof of life takes time to fade.
			now = now.Add(time.Second)
			proveMoves(c, feed, now)
			now = now.Add(cloud.FlapWindow)
			got, want := follower.Follow(feed.Reread(now)), new(service.Follower).Follow(cloudtest.NewFeed(c).Snapshot(now))
			if found := difference("snapshot", reflect.ValueOf(got), reflect.ValueOf(want), map[[2]uintptr]bool{}); found != "" {
				t.Fatalf("with %v: %s", made, found)
			}
		}
	})
}

// proveMoves has each session that moved shake hands again. A fresh build knows of no move.
func proveMoves(c *cloudtest.Cloud, feed *cloudtest.Feed, now time.Time) {
	for session := range feed.Snapshot(now).Sessions() {
		if session.Unproven {
			for _, status := range []string{"init", "up"} {
				now = now.Add(time.Millisecond)
				c.South.Sessions[session.South.UUID].Status = status
				feed.Snapshot(now)
			}
		}
	}
}

func TestObjectsThatAChangeDoesNotConcernKeepTheirPointers(t *testing.T) {
	for name, want := range map[string]string{
		"lose a mapping":  "shop",
		"probe offline":   "shop",
		"retime a check":  "shop",
		"delete web2":     "shop app",
		"add a twin":      "other",
		"BFD down":        "edge",
		"translate":       "edge",
		"fail over":       "edge gw2 node1", // the claim is gw2's proof of life
		"stop node1":      "shop",
		"stop gw2":        "edge gw2",
		"add a router":    "second ext-a ext-b",
		"limit a gateway": "ext-a",
	} {
		c := cloudtest.Healthy()
		feed := cloudtest.NewFeed(c)
		var follower service.Follower
		before := follower.Follow(feed.Snapshot(cloudtest.Start))
		edits[name](c)
		after := follower.Follow(feed.Snapshot(cloudtest.Start.Add(time.Second)))
		got := slices.Concat(
			remade(before.Balancers, after.Balancers, (*service.Balancer).Ref), remade(before.Routers, after.Routers, (*service.Router).Ref),
			remade(before.Networks, after.Networks, func(n *cloud.Network) cloud.Ref { return n.Ref }),
			remade(before.Chassis, after.Chassis, (*cloud.Chassis).Ref),
		)
		if strings.Join(got, " ") != want {
			t.Errorf("%s remade %q, want %q", name, got, want)
		}
	}
}

func remade[T any](before, after []*T, ref func(*T) cloud.Ref) []string {
	var ids []string
	for _, object := range after {
		if !slices.Contains(before, object) {
			ids = append(ids, string(ref(object).ID))
		}
	}
	return ids
}

func TestASnapshotIsTheSameWhileNothingChanges(t *testing.T) {
	builder := build.New()
	if first := builder.Snapshot(cloudtest.Start); builder.Snapshot(cloudtest.Start.Add(time.Hour)) != first {
		t.Error("the snapshot was made again")
	}
}

func TestListingTheSameUnsortedDirectoryRemakesNothing(t *testing.T) {
	directory := api.Directory{Networks: []api.Network{{ID: "1", Name: "b"}, {ID: "2", Name: "a"}}}
	router := &api.RouterTree{}
	router.ID = "edge"
	builder := build.New()
	builder.SetRouters([]*api.RouterTree{router}, cloudtest.Start)
	builder.SetDirectory(directory)
	before := builder.Snapshot(cloudtest.Start).Routers[0]
	builder.SetDirectory(directory)
	if builder.Snapshot(cloudtest.Start).Routers[0] != before {
		t.Error("unchanged objects were derived again")
	}
}

func TestASlowListDoesNotBringBackWhatWasDeleted(t *testing.T) {
	at := func(second time.Duration) time.Time { return cloudtest.Start.Add(second * time.Second) }
	tree := &api.BalancerTree{}
	tree.ID = "deleted"
	builder := build.New()
	builder.SetBalancers([]*api.BalancerTree{tree}, at(0))
	builder.SetBalancer(tree.ID, nil, at(2))
	builder.Snapshot(at(2))
	builder.SetBalancers([]*api.BalancerTree{tree}, at(1))
	if builder.Snapshot(at(3)).Balancer(tree.ID) != nil {
		t.Error("a list from before the deletion brought it back")
	}
	builder.SetBalancers([]*api.BalancerTree{tree}, at(4))
	if builder.Snapshot(at(4)).Balancer(tree.ID) == nil {
		t.Error("a later list was ignored")
	}
}
