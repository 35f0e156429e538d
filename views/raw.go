package views

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/ovn/row"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// record is an OVN row or an API record, as lines of text. It is empty where the source lacks it.
type record []widget.Line

func rawDialog(records []record) Dialog {
	var out []widget.Line
	for _, r := range records {
		if len(r) > 0 {
			out = append(append(out, r...), nil)
		}
	}
	if len(out) == 0 {
		return NewText("Raw rows", lines(widget.Muted("No source has a row for it.")))
	}
	return NewText("Raw rows", out[:len(out)-1])
}

func northRow[Row any](table string, r *Row) record { return ovnRow("NB "+table, r) }
func southRow[Row any](table string, r *Row) record { return ovnRow("SB "+table, r) }

// ovnRow lists the monitored columns of a row under their own names.
func ovnRow[Row any](table string, r *Row) record {
	if r == nil {
		return nil
	}
	var out record
	for field, content := range reflect.ValueOf(r).Elem().Fields() {
		if meta, ok := reflect.TypeAssert[row.Meta](content); ok {
			out = append(out, widget.Inf(themes.Heading, "%s %s", table, meta.UUID))
			if meta.Unreadable != "" {
				out = append(out, lookWarning.say("unreadable: "+meta.Unreadable))
			}
		} else if name := field.Tag.Get("ovsdb"); name != "" {
			out = append(out, column(name, content)...)
		}
	}
	return out
}

func column(name string, content reflect.Value) []widget.Line {
	label := widget.Muted("  " + name + ": ")
	pairs, isMap := reflect.TypeAssert[map[string]string](content)
	if content.Kind() == reflect.Struct {
		pairs, isMap = row.KeysOf(content), true
	}
	if isMap {
		out := []widget.Line{label}
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			out = append(out, widget.Plain("    "+key+" = "+pairs[key]))
		}
		return out
	}
	if content.IsZero() && content.Kind() != reflect.Int {
		return []widget.Line{label}
	}
	return []widget.Line{widget.Concat(label, widget.Plain(fmt.Sprint(reflect.Indirect(content))))}
}

func jsonRecord[Record any](title string, r *Record) record {
	if r == nil {
		return nil
	}
	encoded, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return record{widget.In(themes.Heading, title), lookWarning.say(err.Error())}
	}
	return append(record{widget.In(themes.Heading, title)}, each(strings.Split(string(encoded), "\n"), widget.Plain)...)
}

func (s *State) recordsOf(object cloud.Ref) []record {
	if balancer := s.Cloud.Balancer(object.Owner); balancer != nil {
		return balancerRecords(balancer)
	}
	if router := s.Cloud.Router(object.Owner); router != nil {
		return routerRecords(router)
	}
	if port := s.Cloud.Port(object.ID); port != nil {
		return []record{northRow("Logical_Switch_Port", port.Raw)}
	}
	if network := s.Cloud.Network(object.ID); network != nil {
		return []record{northRow("Logical_Switch", network.Raw)}
	}
	if chassis := s.Cloud.HostNamed(object.Name); chassis != nil {
		return []record{southRow("Chassis", chassis.Raw)}
	}
	return nil
}

func balancerRecords(b *check.Balancer) []record {
	var out []record
	for _, r := range b.Rows {
		out = append(out, northRow("Load_Balancer", r.Raw))
		for _, check := range r.Checks {
			out = append(out, northRow("Load_Balancer_Health_Check", check.Raw))
		}
	}
	if b.Asked != nil {
		out = append(out, jsonRecord("Octavia load balancer", &b.Asked.LoadBalancer))
	}
	return out
}

func (s *balancerScreen) records(p part) []record {
	var own []record
	switch {
	case p.member != nil:
		if p.member.Backend != nil {
			own = append(own, southRow("Service_Monitor", p.member.Backend.ProbeRow))
		}
		own = append(own, jsonRecord("Octavia member", p.member.Asked))
	case p.pool != nil && p.pool.Asked != nil:
		own = append(own, jsonRecord("Octavia pool", &p.pool.Asked.Pool), jsonRecord("Octavia health monitor", p.pool.Asked.Monitor))
	}
	if p.member == nil && p.listener != nil {
		own = append(own, jsonRecord("Octavia listener", p.listener.Asked))
	}
	return append(balancerRecords(s.balancer), own...)
}

func routerRecords(r *check.Router) []record {
	out := []record{northRow("Logical_Router", r.Raw)}
	for _, gateway := range r.Gateways {
		out = append(out, northRow("Logical_Router_Port", gateway.Raw))
	}
	for _, route := range r.Routes {
		out = append(out, northRow("Logical_Router_Static_Route", route.Raw))
	}
	for _, nat := range r.NATs {
		out = append(out, northRow("NAT", nat))
	}
	if r.Asked != nil {
		out = append(out, jsonRecord("Neutron router", &r.Asked.Router))
	}
	return out
}

func gatewayRecords(g *service.Gateway) []record {
	out, table := []record{northRow("Logical_Router_Port", g.Raw), northRow("HA_Chassis_Group", g.Group)}, "Gateway_Chassis"
	if g.Group != nil {
		table = "HA_Chassis"
	}
	for _, rank := range g.Ranks {
		out = append(out, northRow(table, rank.Raw))
	}
	return append(out, jsonRecord("Neutron port", g.Asked))
}

func sessionRecords(s *cloud.Session) []record {
	return []record{northRow("BFD", s.North), southRow("BFD", s.South)}
}

func (s *routerScreen) records(p path) []record {
	if p.isGateway() {
		return gatewayRecords(p.gateway)
	}
	if p.inside != nil {
		return []record{northRow("Logical_Router_Port", p.inside.Raw)}
	}
	if p.nat != nil {
		if ip := s.router.FloatingIP(p.nat.Object.ID); ip != nil {
			return []record{northRow("NAT", ip.Raw)}
		}
		return s.state.recordsOf(cmp.Or(p.nat.Object, s.router.Ref()))
	}
	var out []record
	if p.route != nil {
		out = append(out, northRow("Logical_Router_Static_Route", p.route.Raw))
	}
	if p.session != nil {
		out = append(out, sessionRecords(p.session)...)
	}
	return out
}
