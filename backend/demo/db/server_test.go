package db

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func monitoredTwins(t *testing.T) twins {
	t.Helper()
	_, ours := serveOurs(t, Northbound())
	both := twins{ours, serveReal(t, Northbound())}
	both.agree(t, "monitor_cond", `"OVN_Northbound","all",{
		"Load_Balancer":[{"columns":["name","protocol","vips","ip_port_mappings","health_check"]}],
		"Load_Balancer_Health_Check":{"columns":["vip"]},
		"Logical_Router":[{"columns":["name","ports","static_routes","load_balancer","enabled"]}],
		"Logical_Router_Port":[{"columns":["name","networks","gateway_chassis"]}],
		"Logical_Router_Static_Route":[{"columns":["bfd"]}],
		"Gateway_Chassis":[{"columns":["priority"]}], "BFD":[{"columns":["status","min_tx"]}]}`)
	both.agree(t, "monitor_cond", `"OVN_Northbound",["some",1],{
		"Load_Balancer":[{"columns":["name","vips"],
			"where":[["protocol","==","udp"],["ip_port_mappings","includes",["map",[["a","1"]]]]]}],
		"Gateway_Chassis":[{"columns":["name"],"where":[["priority","!=",1]]}],
		"BFD":[{"columns":["status"],"where":[false]}]}`)
	return both
}

// Each step also names something that its outcome must contain, so that two servers cannot agree on a slip in the script.
var script = []struct{ operations, outcome string }{
	{`{"op":"insert","table":"Load_Balancer_Health_Check","uuid":@2,"uuid-name":"check","row":{"vip":"10.0.0.1:80"}},
	  {"op":"insert","table":"Load_Balancer","uuid":@1,"row":{"name":"shop","health_check":["named-uuid","check"]}},
	  {"op":"comment","comment":"by a test"}`, `"insert":{"vip":"10.0.0.1:80"}`},
	{`{"op":"wait","table":"Load_Balancer","timeout":0,"where":[["_uuid","==",["uuid",@1]]],"until":"==",
	   "columns":["ip_port_mappings","protocol"],"rows":[{"ip_port_mappings":["map",[]],"protocol":["set",[]]}]},
	  {"op":"mutate","table":"Load_Balancer","where":[],"mutations":[["ip_port_mappings","insert",["map",[["a","1"],["b","2"]]]]]}`,
		`"insert":{"name":"shop"}`},
	{`{"op":"update","table":"Load_Balancer","where":[],"row":{"name":"lost"}},
	  {"op":"wait","table":"Load_Balancer","timeout":0,"where":[],"until":"==",
	   "columns":["ip_port_mappings"],"rows":[{"ip_port_mappings":["map",[]]}]},
	  {"op":"delete","table":"Load_Balancer","where":[]}`, `{"error":"timed out"},null`},
	{`{"op":"wait","table":"Load_Balancer","timeout":0,"where":[["name","==","lost"]],"until":"==","columns":["name"],"rows":[]}`,
		`[{}]`},
	{`{"op":"wait","table":"Load_Balancer","timeout":0,"where":[],"until":"!=","columns":["_uuid"],"rows":[{"_uuid":["uuid",@1]}]}`,
		"timed out"},
	{`{"op":"mutate","table":"Load_Balancer","where":[],"mutations":[["ip_port_mappings","insert",["map",[["a","9"]]]],
	   ["ip_port_mappings","delete",["map",[["b","9"]]]]]}`, `[[{"count":1}],null]`},
	{`{"op":"mutate","table":"Load_Balancer","where":[],"mutations":[["ip_port_mappings","delete",["set",["a","b"]]],
	   ["ip_port_mappings","insert",["map",[["a","3"]]]]]}`, `["map",[["a","3"],["b","2"]]]`},
	{`{"op":"update","table":"Load_Balancer","where":[],"row":{"protocol":"udp"}}`, `"modify":{"protocol":"udp"}`},
	{`{"op":"update","table":"Load_Balancer","where":[],"row":{"protocol":["set",[]]}}`, `"delete":null`},
	{`{"op":"update","table":"Load_Balancer","where":[],"row":{"protocol":"http"}}`, "constraint violation"},
	{`{"op":"update","table":"Load_Balancer","where":[],"row":{"name":7}}`, "syntax error"},
	{`{"op":"update","table":"Load_Balancer","where":[],"row":{"colour":"red"}}`, "unknown column"},
	{`{"op":"delete","table":"Load_Balancer"}`, "syntax error"},
	{`{"op":"delete","table":"Nothing","where":[]}`, "syntax error"},
	{`{"op":"delete","table":"Load_Balancer_Health_Check","where":[]}`, "referential integrity violation"},
	{`{"op":"insert","table":"Logical_Router","uuid":@3,"row":{"enabled":false,"ports":["uuid",@4],"static_routes":["uuid",@7],
	   "load_balancer":["set",[["uuid",@1],["uuid",@9]]]}},
	  {"op":"insert","table":"Logical_Router_Port","uuid":@4,"row":{"name":"lrp","gateway_chassis":["set",[["uuid",@5],["uuid",@6]]]}},
	  {"op":"insert","table":"Gateway_Chassis","uuid":@5,"row":{"name":"gw1","priority":2}},
	  {"op":"insert","table":"Gateway_Chassis","uuid":@6,"row":{"name":"gw2","priority":1}},
	  {"op":"insert","table":"Logical_Router_Static_Route","uuid":@7,"row":{"bfd":["uuid",@8]}},
	  {"op":"insert","table":"BFD","uuid":@8,"row":{"logical_port":"lrp","dst_ip":"192.0.2.1"}},
	  {"op":"insert","table":"Gateway_Chassis","uuid":@0,"row":{"name":"nobody's"}}`, `"enabled":false`},
	{`{"op":"update","table":"Gateway_Chassis","where":[["priority","<",2]],"row":{"priority":3}},
	  {"op":"update","table":"Gateway_Chassis","where":[["name","==","gw1"]],"row":{"priority":1}}`, `"insert":{"name":"gw2"}`},
	{`{"op":"update","table":"Gateway_Chassis","where":[],"row":{"name":"same"}}`, `{"count":2},{"error":"constraint violation"}`},
	{`{"op":"update","table":"Gateway_Chassis","where":[],"row":{"priority":40000}}`, "constraint violation"},
	{`{"op":"update","table":"BFD","where":[],"row":{"min_tx":0}}`, "constraint violation"},
	{`{"op":"update","table":"BFD","where":[],"row":{"min_tx":300,"status":"up"}}`, `"min_tx":300`},
	{`{"op":"mutate","table":"Logical_Router","where":[],"mutations":[["ports","insert",["uuid",@9]]]}`,
		"referential integrity violation"},
	{`{"op":"select","table":"Gateway_Chassis","where":[],"columns":["_uuid","name","priority","options"]},
	  {"op":"select","table":"Gateway_Chassis","where":[],"columns":["chassis_name"]}`, `{"rows":[{"chassis_name":""}]}`},
	{`{"op":"delete","table":"BFD","where":[]}`, `"modify":{"bfd":["set",[]]}`},
	{`{"op":"delete","table":"Load_Balancer","where":[]}`, `"Load_Balancer_Health_Check"`},
	{`{"op":"mutate","table":"Logical_Router","where":[],"mutations":[["ports","delete",["uuid",@4]]]}`, `"Gateway_Chassis"`},
}

func TestScriptMatchesOVSDBServer(t *testing.T) {
	both := monitoredTwins(t)
	for i, step := range script {
		if got := both.transact(t, step.operations); !strings.Contains(got, step.outcome) {
			t.Errorf("%s\ngave %s\nwhich lacks %s", step.operations, got, step.outcome)
		}
		both.agree(t, "monitor_cond", fmt.Sprintf(`"OVN_Northbound",%d,{"Load_Balancer":[{}],"Logical_Router":[{}],"BFD":[{}]}`, i))
		both.agree(t, "monitor_cancel", fmt.Sprint(i))
	}
}

func TestOtherMethodsMatchOVSDBServer(t *testing.T) {
	_, ours := serveOurs(t, Southbound())
	both := twins{ours, serveReal(t, Southbound())}
	for _, call := range [][2]string{
		{"echo", `"a",1`},
		{"echo", ""},
		{"set_db_change_aware", "true"},
		{"get_schema", `"OVN_Northbound"`},
		{"fly", ""},
		{"monitor_cancel", `"none"`},
		{"monitor_cond", `"OVN_Southbound",1,{"BFD":[{"columns":["colour"]}]}`},
		{"monitor_cond", `"OVN_Southbound",1,{"Nothing":[{}]}`},
		{"monitor_cond", `"OVN_Southbound",1,{"BFD":[{}]}`},
		{"monitor_cond", `"OVN_Southbound",1,{"BFD":[{}]}`},
		{"transact", `"_Server",{"op":"select","table":"Database","where":[],"columns":["name","model","connected","leader"]}`},
	} {
		both.agree(t, call[0], call[1])
	}
	// ovsdb-server lists its databases in the order of a hash, which differs between builds.
	for _, server := range []*peer{both.ours, both.real} {
		if listed := server.exchange(t, "list_dbs", ""); listed != `[["OVN_Southbound","_Server"],null]` && listed != `[["_Server","OVN_Southbound"],null]` {
			t.Errorf("list_dbs: %s", listed)
		}
	}
}

func TestRandomTransactionsMatchOVSDBServer(t *testing.T) {
	both := monitoredTwins(t)
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		both.transact(t, `{"op":"delete","table":"Load_Balancer","where":[]}`)
		both.transact(t, `{"op":"insert","table":"Load_Balancer","uuid":@1,"row":{"name":"x"}},
			{"op":"insert","table":"Load_Balancer","uuid":@2,"row":{"name":"y"}}`)
		for range 5 {
			both.transact(t, strings.Join(rapid.SliceOfN(rapid.Custom(drawOperation), 1, 3).Draw(t, "operations"), ","))
		}
	})
}

func drawOperation(t *rapid.T) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "part") }
	pairs := func() string {
		return `["map",[` + pick(``, `["a","1"]`, `["a","2"]`, `["b","1"]`, `["a","1"],["b","2"]`) + `]]`
	}
	where := pick(``, `["name","==","x"]`, `["protocol","!=","udp"]`,
		`["ip_port_mappings","`+pick("==", "!=", "includes", "excludes")+`",`+pairs()+`]`)
	return `{"table":"Load_Balancer","where":[` + where + `],"op":` + pick(
		`"update","row":{"`+pick("vips", "ip_port_mappings")+`":`+pairs()+`}`,
		`"update","row":{"protocol":`+pick(`"tcp"`, `"udp"`, `["set",[]]`)+`}`,
		`"mutate","mutations":[["ip_port_mappings","`+pick("insert", "delete")+`",`+pairs()+`]]`,
		`"mutate","mutations":[["ip_port_mappings","delete",`+pick(`"a"`, `["set",["a","b"]]`)+`]]`,
		`"wait","timeout":0,"until":"`+pick("==", "!=")+`","columns":["ip_port_mappings"],"rows":[{"ip_port_mappings":`+pairs()+`}]`,
		`"select","columns":["protocol","ip_port_mappings"]`,
	) + `}`
}

func TestUnreachableServerHangsUp(t *testing.T) {
	server, client := serveOurs(t, Northbound())
	client.exchange(t, "transact", `"OVN_Northbound",{"op":"select","table":"BFD","where":[]}`)
	client.exchange(t, "transact", `"OVN_Northbound",{"op":"delete","table":"BFD","where":[]}`)
	if got := server.Writes(); got != 1 {
		t.Errorf("a select and a delete count as %d writes", got)
	}
	redial := func() *peer { return dial(t, "tcp", strings.TrimPrefix(server.Remote(), "tcp:")) }
	server.SetReachable(false)
	for _, p := range []*peer{client, redial()} {
		if p.decoder.More() {
			t.Error("an unreachable server spoke")
		}
	}
	server.SetReachable(true)
	if got := redial().exchange(t, "echo", "1"); got != "[[1],null]" {
		t.Errorf("echo gave %s", got)
	}
}
