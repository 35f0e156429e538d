package ovn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

func serveNorth(t testing.TB, args ...string) *ovsdbtest.Server {
	t.Helper()
	return ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "nb"), args...)
}

func insertBalancer(name string) string {
	return fmt.Sprintf(`{"op":"insert","table":"Load_Balancer","row":{"name":%q}}`, name)
}

func balancerNamed(t testing.TB, rows row.Changes, name string) *row.LoadBalancer {
	t.Helper()
	return find(t, rows.LoadBalancers, func(lb *row.LoadBalancer) bool { return lb.Name == name })
}

func TestLoadsWhatOpenStackWrote(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "healthy")
	north, south := watchLoaded(t, North, nb.Remote()), watchLoaded(t, South, sb.Remote())

	lb := find(t, north.state().LoadBalancers, func(lb *row.LoadBalancer) bool { return lb.Protocol == "tcp" })
	if lb.Name != "619307cd-4779-450b-bbec-e62193dfce01" || len(lb.HealthChecks) != 2 || lb.VIPs["10.0.0.100:80"] != "10.0.0.11:8080,10.0.0.12:8080" ||
		lb.Mappings["10.0.0.11"] != "2f15be31-7998-46a5-9d35-535365052662:10.0.0.173" {
		t.Errorf("the load balancer reads as %+v", lb)
	}
	assertContains(t, lb.ExternalIDs["ls_refs"], `{"neutron-`)
	if link := north.lastLink(); link.Role != "standalone" || link.Schema != "7.11.0" || link.Remote != nb.Remote() || link.RTT <= 0 {
		t.Errorf("the link is %+v", link)
	}
	rows := north.state()
	if len(rows.PortDetails) == 0 || len(rows.PortDetails) >= len(rows.SwitchPorts) {
		t.Errorf("%d of %d ports have details", len(rows.PortDetails), len(rows.SwitchPorts))
	}
	for _, binding := range south.state().Bindings {
		assertContains(t, binding.Port, "cr-lrp-")
	}
	if session := anyRow(t, south.state().Sessions); session.Status != "up" || session.MinTx != 1000 || !south.lastLink().SessionChassis {
		t.Errorf("the session reads as %+v", session)
	}
}

func TestReferencesLoadOnlyWithTheirRows(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	for _, source := range []string{nb.Remote(), nb.File()} {
		for parts, want := range map[row.Part]bool{row.PartBFD: false, row.PartBFD | row.PartGateways: true} {
			w := watch(t, Config{Source: source, Parts: parts})
			w.await("loaded", func(l row.Link) bool { return l.Current(parts) })
			edge := find(t, w.state().Routers, func(r *row.Router) bool { return r.ExternalIDs["neutron:router_name"] == "edge" })
			if len(edge.Ports) == 0 || (len(edge.Routes) > 0) != want {
				t.Errorf("with parts %b of %s, the router reads as %+v", parts, source, edge)
			}
		}
	}
}

func TestPartsArriveWholeAndInOrder(t *testing.T) {
	t.Parallel()
	w := watchLoaded(t, North, serveNorth(t).Remote())
	var loaded []row.Part
	for _, update := range w.history() {
		loaded = append(loaded, update.Link.Loaded)
		if (update.Link.State == row.Connecting) != (update.Link.Loaded == 0) {
			t.Errorf("state %s with parts %b", update.Link.State, update.Link.Loaded)
		}
		if c := update.Changes; len(c.SwitchPorts)+len(c.PortDetails) > 0 &&
			(len(c.SwitchPorts) == 0 || len(c.PortDetails) == 0 || !update.Link.Loaded.Has(row.PartSwitches)) {
			t.Error("ports and their details did not come together with their part")
		}
	}
	if want := []row.Part{0, 0b1, 0b11, 0b111, 0b1111, 0b11111}; !slices.Equal(slices.Compact(loaded), want) {
		t.Errorf("the parts loaded as %b", loaded)
	}
}

func TestATransactionArrivesWhole(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	w := watchLoaded(t, North, nb.Remote())
	nb.Transact(t, insertBalancer("new")+`,{"op":"insert","table":"Logical_Switch","row":{"name":"new"}}`)
	assertSameRows(t, w.synced(), fileRows(t, North, nb.File()))
	if !slices.ContainsFunc(w.history(), func(u row.Update) bool {
		return len(u.Changes.LoadBalancers) == 1 && len(u.Changes.Switches) == 1 && countRows(u.Changes) == 2
	}) {
		t.Error("the transaction came in pieces")
	}
}

func TestOnlyTheAskedPartsLoad(t *testing.T) {
	t.Parallel()
	for _, source := range []string{serveNorth(t).Remote(), ovsdbtest.CaseFile("healthy", "nb")} {
		w := watch(t, Config{Source: source, Parts: row.PartBFD | row.PartProbes})
		link, rows := w.awaitCurrent(), w.synced()
		asked := len(rows.Global) + len(rows.Routers) + len(rows.RouterPorts) + len(rows.BFDs)
		if link.Loaded != row.PartBFD || len(rows.BFDs) == 0 || len(rows.Global) != 1 || countRows(rows) != asked {
			t.Errorf("%s: parts %b, %d rows", source, link.Loaded, countRows(rows))
		}
	}
}

func TestSchemas(t *testing.T) {
	t.Parallel()
	for name, schemaFile := range map[string]func(testing.TB, string) string{
		"23.03": ovsdbtest.ZedSchema,
		"26.03": ovsdbtest.NextSchema,
		"25.03": func(t testing.TB, db string) string { return ovsdbtest.CaseSchema(t, db) },
		"21.03": ovsdbtest.OldSchema,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nb := ovsdbtest.Serve(t, ovsdbtest.Converted(t, ovsdbtest.CaseFile("healthy", "nb"), schemaFile(t, "nb")))
			sb := ovsdbtest.Empty(t, schemaFile(t, "sb"))
			sb.Transact(t, `{"op":"insert","table":"BFD","row":{"logical_port":"p","dst_ip":"a","status":"up","src_port":49152}}`)
			north, south := watchLoaded(t, North, nb.Remote()), watchLoaded(t, South, sb.Remote())

			rows, original := north.state(), fileRows(t, North, ovsdbtest.CaseFile("healthy", "nb"))
			assertSameRows(t, rows, fileRows(t, North, nb.File()))
			if countRows(rows) != countRows(original) || anyRow(t, south.state().Sessions).Status != "up" {
				t.Errorf("%d of %d rows loaded", countRows(rows), countRows(original))
			}
			if has := south.lastLink().SessionChassis; name != "23.03" && has != (name != "21.03") {
				t.Errorf("SessionChassis is %v", has)
			}
			route := find(t, rows.Routes, func(r *row.Route) bool { return !r.BFD.IsZero() })
			must(t, north.Writer("tester").Write(t.Context(), "every guard", row.RemoveLeftovers{
				Router: find(t, rows.Routers, func(r *row.Router) bool { return slices.Contains(r.Routes, route.UUID) }),
				Routes: []row.UUID{route.UUID}, BFDs: []*row.BFD{rows.BFDs[route.BFD]}, AbsentPeers: []string{"gone"},
			}, row.SetMappings{Row: anyRow(t, rows.LoadBalancers), Delete: []string{"10.0.0.11"}}))
			if north.synced().BFDs[route.BFD] != nil {
				t.Error("the session was not removed")
			}
		})
	}
}

func TestMissingTablesReadAsEmpty(t *testing.T) {
	t.Parallel()
	sb := ovsdbtest.Empty(t, ovsdbtest.CaseSchema(t, "sb", "Service_Monitor", "BFD"))
	sb.Transact(t, `{"op":"insert","table":"SB_Global","row":{"nb_cfg":7}}`)
	if rows := watchLoaded(t, South, sb.Remote()).state(); anyRow(t, rows.SouthGlobal).Sequence != 7 || countRows(rows) != 1 {
		t.Errorf("loaded %+v", rows)
	}
}

func TestAColumnOfAnotherTypeSpoilsOnlyItself(t *testing.T) {
	t.Parallel()
	nb := ovsdbtest.Empty(t, writeFile(t, []byte(`{"name":"OVN_Northbound","version":"1.0.0","tables":{"Load_Balancer":{"columns":{
		"name":{"type":"string"},"protocol":{"type":"string"},
		"vips":{"type":{"key":"string","value":"integer","min":0,"max":"unlimited"}}}}}}`)))
	nb.Transact(t, `{"op":"insert","table":"Load_Balancer","row":{"name":"odd","protocol":"udp","vips":["map",[["a",1],["b",2]]]}},`+
		insertBalancer("plain"))
	for _, rows := range []row.Changes{watchLoaded(t, North, nb.Remote()).state(), fileRows(t, North, nb.File())} {
		odd := balancerNamed(t, rows, "odd")
		assertContains(t, odd.Unreadable, "vips", "number")
		if odd.Protocol != "udp" || odd.VIPs != nil || balancerNamed(t, rows, "plain").Unreadable != "" {
			t.Errorf("the row reads as %+v", odd)
		}
	}
}

func TestDialerGetsTheNameUnresolved(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	w := watch(t, Config{Source: "tcp:db.far.invalid", Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		if network != "tcp" || address != "db.far.invalid:6641" {
			t.Errorf("asked to dial %s %s", network, address)
		}
		return new(net.Dialer).DialContext(ctx, "unix", nb.Socket())
	}})
	w.awaitCurrent()
}

func TestWriteAndSyncWhileDeliverBlocks(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	source, err := Open(Config{Source: nb.Remote(), Parts: row.PartBalancers})
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	var rows row.Changes
	blocked, release := make(chan *row.LoadBalancer), make(chan struct{})
	running.Go(func() {
		source.Run(ctx, func(update row.Update) {
			first := rows.LoadBalancers == nil
			apply(&rows, update.Changes)
			if first && rows.LoadBalancers != nil {
				blocked <- anyRow(t, rows.LoadBalancers)
				<-release
			}
		})
	})
	lb := <-blocked
	err = source.Writer("tester").Write(ctx, "test", row.SetMappings{Row: lb, Set: map[string]string{"10.0.0.9": "p:10.0.0.2"}})
	for i := range 2 * maxWaiting {
		nb.Transact(t, fmt.Sprintf(`{"op":"update","table":"Load_Balancer","where":[],"row":{"name":"%d"}}`, i))
	}
	close(release)
	must(t, errors.Join(err, source.Sync(ctx)))
	if got := rows.LoadBalancers[lb.UUID]; got.Mappings["10.0.0.9"] == "" || got.Name != fmt.Sprint(2*maxWaiting-1) {
		t.Errorf("after Sync the row is %+v", got)
	}
	if lb.Mappings["10.0.0.9"] != "" {
		t.Error("a row was modified after it had been delivered")
	}
}

func TestWaitingUpdatesMergeButKeepAFlap(t *testing.T) {
	box := newOutbox(newReplica(row.PartsNorth))
	for _, change := range []row.BFD{{Port: "a", Status: "down"}, {Port: "b", Status: "down"}, {Port: "a", Status: "up"}} {
		box.add(row.Update{Changes: row.Changes{BFDs: row.Table[row.BFD]{{change.Port[0]}: &change}}})
	}
	first, second := box.next().Changes.BFDs, box.next().Changes.BFDs
	if a := (row.UUID{'a'}); len(first) != 2 || first[a].Status != "down" || second[a].Status != "up" || box.next() != nil {
		t.Errorf("delivered %v, then %v", first, second)
	}
}
