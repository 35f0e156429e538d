package ovn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

// site is a small database with a row for every kind of write.
type site struct {
	*watcher
	server *ovsdbtest.Server
}

func newSite(t *testing.T, server *ovsdbtest.Server) site {
	t.Helper()
	server.Transact(t, `
	{"op":"insert","table":"Load_Balancer","row":{"name":"empty"}},
	{"op":"insert","table":"Load_Balancer","row":{"name":"full","vips":["map",[["v","b"]]],
		"ip_port_mappings":["map",[["a","1"],["b","2"],["c","3"]]]}},
	{"op":"insert","table":"BFD","uuid-name":"bfd","row":{"logical_port":"lrp","dst_ip":"peer","min_tx":500}},
	{"op":"insert","table":"Gateway_Chassis","uuid-name":"g1","row":{"name":"lrp_gw1","chassis_name":"gw1","priority":2}},
	{"op":"insert","table":"Gateway_Chassis","uuid-name":"g2","row":{"name":"lrp_gw2","chassis_name":"gw2","priority":0}},
	{"op":"insert","table":"HA_Chassis","uuid-name":"h1","row":{"chassis_name":"gw1","priority":2}},
	{"op":"insert","table":"HA_Chassis","uuid-name":"h2","row":{"chassis_name":"gw2","priority":0}},
	{"op":"insert","table":"HA_Chassis_Group","row":{"name":"group","ha_chassis":["set",[["named-uuid","h1"],["named-uuid","h2"]]]}},
	{"op":"insert","table":"Logical_Router_Port","uuid-name":"port","row":{"name":"lrp","networks":"192.0.2.1/24",
		"gateway_chassis":["set",[["named-uuid","g1"],["named-uuid","g2"]]]}},
	{"op":"insert","table":"Logical_Router_Static_Route","uuid-name":"route","row":{"nexthop":"peer","bfd":["named-uuid","bfd"]}},
	{"op":"insert","table":"Logical_Router","row":{"name":"edge","ports":["named-uuid","port"],"static_routes":["named-uuid","route"]}},
	{"op":"insert","table":"QoS","uuid-name":"qos","row":{"direction":"to-lport"}},
	{"op":"insert","table":"Logical_Switch","row":{"name":"ext","qos_rules":["named-uuid","qos"]}}`)
	return site{watchLoaded(t, North, server.Remote()), server}
}

func emptyNorth(t *testing.T, args ...string) *ovsdbtest.Server {
	t.Helper()
	return ovsdbtest.Empty(t, ovsdbtest.CaseSchema(t, "nb"), args...)
}

func (s site) write(writes ...row.Write) error {
	return s.Writer("alice").Write(s.t.Context(), "for a test", writes...)
}

func (s site) mappings(name string) row.Write {
	return row.SetMappings{
		Row: balancerNamed(s.t, s.state(), name), Set: map[string]string{"a": "new", "d": "4"}, Delete: []string{"b", "absent"},
	}
}

func (s site) emptyMappings() row.Write { return s.mappings("empty") }
func (s site) fullMappings() row.Write  { return s.mappings("full") }

func (s site) timers() row.Write {
	return row.SetTimers{Row: anyRow(s.t, s.state().BFDs), MinRx: new(200), Multiplier: new(3)}
}

var wantPriorities = map[string]int{"gw2": 5, "gw3": 1}

func (s site) portPriorities() row.Write {
	rows := s.state()
	return row.SetPriorities{
		Port: anyRow(s.t, rows.RouterPorts), Have: slices.Collect(maps.Values(rows.GatewayChassis)), Want: wantPriorities,
	}
}

func (s site) groupPriorities() row.Write {
	rows := s.state()
	return row.SetPriorities{
		Group: anyRow(s.t, rows.ChassisGroups), Have: slices.Collect(maps.Values(rows.GroupChassis)), Want: wantPriorities,
	}
}

func (s site) leftovers() row.Write {
	rows := s.state()
	router, ext := anyRow(s.t, rows.Routers), anyRow(s.t, rows.Switches)
	return row.RemoveLeftovers{
		Router: router, Ports: router.Ports, Routes: router.Routes, BFDs: []*row.BFD{anyRow(s.t, rows.BFDs)},
		Switch: ext, QoS: ext.QoS, AbsentPeers: []string{"peer-port"},
	}
}

func TestWritesTakeEffect(t *testing.T) {
	t.Parallel()
	s := newSite(t, emptyNorth(t))
	before := s.state()
	must(t, s.write(s.emptyMappings(), s.fullMappings(), s.timers(), s.portPriorities(), s.groupPriorities()))
	rows := s.synced()

	if got := fmt.Sprint(balancerNamed(t, rows, "empty").Mappings, balancerNamed(t, rows, "full").Mappings); got !=
		"map[a:new d:4] map[a:new c:3 d:4]" {
		t.Errorf("the mappings are %s", got)
	}
	if bfd := anyRow(t, rows.BFDs); toJSON(t, []*int{bfd.MinTx, bfd.MinRx, bfd.Multiplier}) != "[null,200,3]" {
		t.Errorf("the session is %s", toJSON(t, bfd))
	}
	for _, list := range [][2]row.Table[row.RankedChassis]{
		{before.GatewayChassis, rows.GatewayChassis}, {before.GroupChassis, rows.GroupChassis},
	} {
		got := map[string]int{}
		for id, chassis := range list[1] {
			got[chassis.Chassis] = chassis.Priority
			if chassis.Chassis == "gw2" && list[0][id] == nil {
				t.Error("the row of a chassis that stays was made anew")
			}
		}
		if !maps.Equal(got, wantPriorities) {
			t.Errorf("the priorities are %v", got)
		}
	}
	assertContains(t, ovsdbtest.Run(t, "ovsdb-tool", "show-log", "-mm", s.server.File()), "ovnsight (alice): for a test", "lrp_gw3")

	must(t, s.write(s.leftovers()))
	rows = s.synced()
	if left := len(rows.RouterPorts) + len(rows.Routes) + len(rows.BFDs) + len(rows.QoS) + len(rows.GatewayChassis); left != 0 ||
		len(rows.Routers) != 1 || len(rows.Switches) != 1 {
		t.Errorf("what is left is %+v", rows)
	}
}

func TestARacingWriterIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	set := func(table, columns string) string {
		return fmt.Sprintf(`{"op":"update","table":%q,"where":[],"row":{%s}}`, table, columns)
	}
	add := func(table, columns, parent, column string) string {
		return fmt.Sprintf(`{"op":"insert","table":%q,"uuid-name":"new","row":{%s}},
			{"op":"mutate","table":%q,"where":[],"mutations":[[%q,"insert",["named-uuid","new"]]]}`, table, columns, parent, column)
	}
	// $BFD in a race stands for the session's UUID.
	otherRouter := func(table, columns, column string) string {
		return fmt.Sprintf(`{"op":"insert","table":%q,"uuid-name":"new","row":{%s}},
			{"op":"insert","table":"Logical_Router","row":{%q:["named-uuid","new"]}}`, table, columns, column)
	}
	for name, c := range map[string]struct {
		write func(site) row.Write
		race  string
	}{
		"empty mappings":     {site.emptyMappings, set("Load_Balancer", `"ip_port_mappings":["map",[["a","theirs"]]]`)},
		"empty vips":         {site.emptyMappings, set("Load_Balancer", `"vips":["map",[["v","x"]]]`)},
		"empty external_ids": {site.emptyMappings, set("Load_Balancer", `"external_ids":["map",[["k","v"]]]`)},
		"empty checks":       {site.emptyMappings, add("Load_Balancer_Health_Check", "", "Load_Balancer", "health_check")},
		"emptied vips":       {site.fullMappings, set("Load_Balancer", `"vips":["map",[]]`)},
		"deleted row":        {site.fullMappings, `{"op":"delete","table":"Load_Balancer","where":[["name","==","full"]]}`},
		"set timer":          {site.timers, set("BFD", `"min_tx":501`)},
		"unset timer":        {site.timers, set("BFD", `"detect_mult":9`)},
		"peer":               {site.timers, set("BFD", `"dst_ip":"other"`)},
		"port priority":      {site.portPriorities, set("Gateway_Chassis", `"priority":2`)},
		"port chassis":       {site.portPriorities, set("Gateway_Chassis", `"chassis_name":"gw1"`)},
		"port list":          {site.portPriorities, add("Gateway_Chassis", `"name":"x"`, "Logical_Router_Port", "gateway_chassis")},
		"group priority":     {site.groupPriorities, set("HA_Chassis", `"priority":2`)},
		"group list":         {site.groupPriorities, add("HA_Chassis", "", "HA_Chassis_Group", "ha_chassis")},
		"router ports":       {site.leftovers, add("Logical_Router_Port", `"name":"x"`, "Logical_Router", "ports")},
		"router routes":      {site.leftovers, add("Logical_Router_Static_Route", "", "Logical_Router", "static_routes")},
		"qos":                {site.leftovers, add("QoS", `"direction":"to-lport"`, "Logical_Switch", "qos_rules")},
		"session":            {site.leftovers, set("BFD", `"logical_port":"other"`)},
		"peer port":          {site.leftovers, add("Logical_Switch_Port", `"name":"peer-port"`, "Logical_Switch", "ports")},
		"route uses session": {site.leftovers, otherRouter("Logical_Router_Static_Route", `"bfd":["uuid","$BFD"]`, "static_routes")},
		"policy uses session": {site.leftovers,
			otherRouter("Logical_Router_Policy", `"action":"reroute","bfd_sessions":["uuid","$BFD"]`, "policies")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, emptyNorth(t))
			write := c.write(s)
			s.server.Transact(t, strings.ReplaceAll(c.race, "$BFD", anyRow(t, s.state().BFDs).UUID.String()))
			theirs := s.synced()
			if err := s.write(s.emptyMappings(), write); !errors.Is(err, ErrChanged) {
				t.Errorf("the write gave %v", err)
			}
			assertSameRows(t, s.synced(), theirs)
		})
	}
}

func TestUnguardedColumnsMayChange(t *testing.T) {
	t.Parallel()
	s := newSite(t, emptyNorth(t))
	writes := []row.Write{s.fullMappings(), s.timers()}
	s.server.Transact(t, `{"op":"update","table":"BFD","where":[],"row":{"status":"up"}},
		{"op":"update","table":"Load_Balancer","where":[],"row":{"options":["map",[["reject","true"]]]}}`)
	must(t, s.write(writes...))
}

func TestOneOfManyEqualWritesWins(t *testing.T) {
	t.Parallel()
	s := newSite(t, emptyNorth(t))
	write, results := s.fullMappings(), make([]error, 20)
	var writers sync.WaitGroup
	for i := range results {
		writers.Go(func() { results[i] = s.write(write) })
	}
	writers.Wait()
	others := slices.DeleteFunc(results, func(err error) bool { return errors.Is(err, ErrChanged) })
	if len(others) != 1 || others[0] != nil {
		t.Errorf("apart from failed guards, the results are %v", others)
	}
}

func TestWritesThatAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, emptyNorth(t))
	before := s.state()
	for want, write := range map[string]row.Write{
		"constraint violation":  row.SetTimers{Row: anyRow(t, before.BFDs), MinTx: new(0)},
		"does not name the row": row.RemoveLeftovers{Ports: []row.UUID{{1}}},
		"was not read":          row.SetPriorities{Port: anyRow(t, before.RouterPorts), Want: wantPriorities},
	} {
		assertContains(t, fmt.Sprint(s.write(s.fullMappings(), write)), want, "nothing was written")
	}
	assertSameRows(t, s.synced(), before)

	backup := watchLoaded(t, North, emptyNorth(t, "--sync-from="+s.server.Remote()).Remote())
	backup.await("filled", func(row.Link) bool { return len(backup.state().LoadBalancers) > 0 })
	assertContains(t, fmt.Sprint(backup.Writer("alice").Write(t.Context(), "test", s.fullMappings())), "takes no writes")

	file := watchLoaded(t, North, s.server.File())
	if err := file.Writer("alice").Write(t.Context(), "test", s.fullMappings()); !errors.Is(err, ErrNotConnected) {
		t.Errorf("a write to a file gave %v", err)
	}
}

func TestOutcomeIsUnknownWithoutAnAnswer(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"disconnect", "cancel"} {
		direct := newSite(t, emptyNorth(t))
		proxy := ovsdbtest.NewProxy(t, direct.server.Remote())
		writer, write := watchLoaded(t, North, proxy.Remote()).Writer("alice"), direct.fullMappings()
		proxy.SilenceReplies()
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error)
		go func() { result <- writer.Write(ctx, "test", write) }()
		direct.await("written", func(row.Link) bool { return balancerNamed(t, direct.state(), "full").Mappings["a"] == "new" })
		map[string]func(){"disconnect": proxy.Cut, "cancel": cancel}[end]()
		if err := <-result; !errors.Is(err, ErrUnknownOutcome) {
			t.Errorf("after a %s the write gave %v", end, err)
		}
		cancel()
		if err := writer.Write(ctx, "test", write); !errors.Is(err, ErrNotConnected) {
			t.Errorf("a write that was not sent gave %v", err)
		}
	}
}
