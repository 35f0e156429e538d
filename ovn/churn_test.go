package ovn

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

// churn makes random transactions that cover every shape of column, weak references and garbage collection.
type churn struct {
	*rand.Rand
	rows   row.Changes
	serial int
}

func pick[T any](c *churn, choices ...T) T { return choices[c.IntN(len(choices))] }

// some returns a reference to a random row, or to none.
func some[Row any](c *churn, rows row.Table[Row]) string {
	if len(rows) == 0 {
		return `["uuid","ffffffff-ffff-ffff-ffff-ffffffffffff"]`
	}
	return fmt.Sprintf(`["uuid","%s"]`, pick(c, slices.SortedFunc(maps.Keys(rows), row.UUID.Compare)...))
}

func (c *churn) textMap() string {
	var pairs []string
	for _, key := range c.Perm(5)[:c.IntN(4)] {
		pairs = append(pairs, fmt.Sprintf(`["k%d",%s]`, key, pick(c, `""`, `"x"`, `"é\n\"\\"`)))
	}
	return `["map",[` + strings.Join(pairs, ",") + `]]`
}

func (c *churn) transaction() string {
	const none = `["set",[]]`
	c.serial++
	r, name := c.rows, fmt.Sprintf(`"n%d"`, c.serial)
	on := func(op, table, target, rest string) string {
		return fmt.Sprintf(`{"op":%q,"table":%q,"where":[["_uuid","==",%s]]%s}`, op, table, target, rest)
	}
	update := func(table, target, columns string) string { return on("update", table, target, `,"row":{`+columns+`}`) }
	mutate := func(table, target, column, how, value string) string {
		return on("mutate", table, target, fmt.Sprintf(`,"mutations":[[%q,%q,%s]]`, column, how, value))
	}
	insert := func(table, columns string) string {
		return fmt.Sprintf(`{"op":"insert","table":%q,"uuid-name":"new","row":{%s}}`, table, columns)
	}
	child := func(table, columns, parent, target, column string) string {
		return insert(table, columns) + "," + mutate(parent, target, column, "insert", `["named-uuid","new"]`)
	}
	lb, sw, port := some(c, r.LoadBalancers), some(c, r.Switches), some(c, r.SwitchPorts)
	router, bfd := some(c, r.Routers), some(c, r.BFDs)
	addresses := pick(c, none, `"unknown"`, `["set",["a","b"]]`, `["set",["b","c","unknown"]]`)
	return pick(c,
		insert("Load_Balancer", `"name":`+name+`,"vips":`+c.textMap()),
		insert("Load_Balancer", ""),
		update("Load_Balancer", lb, `"vips":`+c.textMap()+`,"protocol":`+pick(c, none, `"tcp"`, `"udp"`)),
		update("Load_Balancer", lb, `"ip_port_mappings":`+c.textMap()+`,"name":`+pick(c, `""`, name)),
		child("Load_Balancer_Health_Check", `"vip":`+name, "Load_Balancer", lb, "health_check"),
		on("delete", "Load_Balancer", lb, ""),
		insert("Logical_Switch", `"name":`+name+`,"load_balancer":`+lb),
		mutate("Logical_Switch", sw, "load_balancer", pick(c, "insert", "insert", "delete"), lb),
		child("Logical_Switch_Port", `"name":`+name+`,"external_ids":`+c.textMap(), "Logical_Switch", sw, "ports"),
		update("Logical_Switch_Port", port, `"type":`+pick(c, `""`, `"localport"`, `"localnet"`)+`,"options":`+c.textMap()),
		update("Logical_Switch_Port", port, `"addresses":`+addresses+`,"enabled":`+pick(c, none, "true", "false")),
		pick(c, on("delete", "Logical_Switch", sw, ""), mutate("Logical_Switch", sw, "ports", "delete", port)),
		insert("BFD", `"logical_port":`+name),
		update("BFD", bfd, `"min_rx":`+pick(c, none, "0", "300")+`,"status":`+pick(c, none, `"up"`, `"down"`)),
		on("delete", "BFD", bfd, ""),
		child("Logical_Router_Static_Route", `"bfd":`+bfd, "Logical_Router", router, "static_routes"),
		update("Logical_Router_Static_Route", some(c, r.Routes), `"bfd":`+pick(c, none, bfd)),
		child("Logical_Router_Port", `"name":`+name, "Logical_Router", router, "ports"),
		update("Logical_Router_Port", some(c, r.RouterPorts), `"networks":`+pick(c, `"a"`, `["set",["a","b"]]`)),
		mutate("Logical_Router", router, "ports", "delete", some(c, r.RouterPorts)),
	)
}

// runChurn checks that a replica kept by updates, a fresh dump and the file all agree, as the log grows.
func runChurn(t *testing.T, server *ovsdbtest.Server, files func() []string) {
	t.Helper()
	w := watchLoaded(t, North, server.Remote())
	// The conversion comes first because ovsdb-server 3.1.0 crashes in converting what the churn leaves.
	ovsdbtest.Run(t, "ovsdb-client", "convert", server.Remote(), ovsdbtest.ZedSchema(t, "nb"))
	w.await("converted", func(l row.Link) bool { return l.State == row.Live && l.Schema != "7.11.0" })
	c := &churn{Rand: rand.New(rand.NewPCG(1, 2))}
	for round := range 4 {
		for range 150 {
			c.rows = w.synced()
			server.Transact(t, c.transaction())
		}
		paths := files()
		fresh := watchLoaded(t, North, server.Remote()).state()
		assertSameRows(t, w.synced(), fresh)
		assertMatchesSelect(t, server, fresh)
		for _, path := range paths {
			assertSameRows(t, fileRows(t, North, path), fresh)
		}
		if round == 2 {
			server.Control("ovsdb-server/compact")
		}
	}
}

// assertMatchesSelect checks one map column by a way that shares no code with the decoder.
func assertMatchesSelect(t *testing.T, server *ovsdbtest.Server, rows row.Changes) {
	t.Helper()
	var results []struct{ Rows []map[string][2]any }
	reply := server.Transact(t, `{"op":"select","table":"Load_Balancer","where":[],"columns":["_uuid","vips"]}`)
	must(t, json.Unmarshal([]byte(reply), &results))
	if len(results[0].Rows) != len(rows.LoadBalancers) {
		t.Fatalf("the server has %d load balancers, the replica %d", len(results[0].Rows), len(rows.LoadBalancers))
	}
	for _, selected := range results[0].Rows {
		lb := find(t, rows.LoadBalancers, func(lb *row.LoadBalancer) bool { return lb.UUID.String() == selected["_uuid"][1] })
		pairs := [][2]string{}
		for _, key := range slices.Sorted(maps.Keys(lb.VIPs)) {
			pairs = append(pairs, [2]string{key, lb.VIPs[key]})
		}
		if got, want := toJSON(t, pairs), toJSON(t, selected["vips"][1]); got != want {
			t.Errorf("the vips are %s, and %s on the server", got, want)
		}
	}
}

func TestStandaloneFileAgreesWithItsServer(t *testing.T) {
	t.Parallel()
	for _, option := range []string{"-vconsole:off", "--disable-file-column-diff"} {
		server := serveNorth(t, option)
		runChurn(t, server, func() []string { return []string{server.File()} })
	}
}

func TestClusteredFilesAgreeWithTheirServers(t *testing.T) {
	t.Parallel()
	cluster := northCluster(t)
	runChurn(t, cluster.Members[1], func() (paths []string) {
		cluster.Settle()
		for _, member := range cluster.Members {
			paths = append(paths, member.File())
		}
		return paths
	})
}

func TestEntryOfADeposedLeaderIsOverwritten(t *testing.T) {
	t.Parallel()
	cluster := northCluster(t)
	leader := cluster.Leader()
	w := watchLoaded(t, North, leader.Remote())
	want := w.state()
	followers := slices.DeleteFunc(slices.Clone(cluster.Members), func(m *ovsdbtest.Server) bool { return m == leader })
	followers[0].Stop()
	// The leader dies with the entry in its log, and before any other member has it.
	leader.Control("cluster/failure-test", "crash-before-sending-append-request")
	_ = w.Writer("tester").Write(t.Context(), "never committed", row.SetMappings{
		Row: anyRow(t, want.LoadBalancers), Set: map[string]string{"lost": "x"},
	})
	leader.Stop()
	assertContains(t, string(ovsdbtest.ReadDatabase(t, leader.File())), "never committed")
	update := readNow(t, North, leader.File())
	assertContains(t, update.Link.Problem, "left out")
	assertSameRows(t, update.Changes, want)

	followers[0].Start()
	cluster.Transact(t, insertBalancer("successor"))
	leader.Start()
	cluster.Settle()
	assertSameRows(t, fileRows(t, North, leader.File()), watchLoaded(t, North, cluster.Leader().Remote()).state())
}

func TestBindingsFollowTheirType(t *testing.T) {
	t.Parallel()
	sb := ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "sb"))
	w := watchLoaded(t, South, sb.Remote())
	sb.Transact(t, `{"op":"update","table":"Port_Binding","where":[["type","==","chassisredirect"]],"row":{"type":"l3gateway"}},
		{"op":"update","table":"Port_Binding","where":[["type","==","localnet"]],"row":{"type":"chassisredirect"}}`)
	assertContains(t, anyRow(t, w.synced().Bindings).Port, "provnet-")
	assertSameRows(t, fileRows(t, South, sb.File()), w.state())
}
