package near_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/near"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
	"ovnsight/test/ovsdbtest"
)

// servers is a cloud on real ovsdb-servers.
type servers struct {
	nb, sb *ovsdbtest.Server
	// without is the parts not to load.
	without row.Part
}

func serve(t *testing.T, name string) (s servers) {
	t.Helper()
	s.nb, s.sb = ovsdbtest.Case(t, name)
	return s
}

func (s servers) open(t *testing.T, subject near.Subject) *backend.Backend {
	t.Helper()
	b, err := backend.Open(t.Context(), backend.Options{
		Settings: config.Settings{NB: config.Database{Source: s.nb.Remote()}, SB: config.Database{Source: s.sb.Remote()}},
		Scope:    backend.Scope{Parts: (row.PartsNorth | row.PartsSouth | row.PartNames) &^ s.without, About: subject},
	})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (s servers) load(t *testing.T, subject near.Subject) (*check.State, error) {
	t.Helper()
	b := s.open(t, subject)
	defer b.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, loadErr := b.Load(ctx)
	state, err := b.Look(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return state, loadErr
}

func edit(name plan.Name, field plan.Field, word string) near.Subject {
	return editOf(name, field, word, true)
}

func editOf(name plan.Name, field plan.Field, word string, dryRun bool) near.Subject {
	for _, edit := range catalog.All() {
		if edit.Name == name {
			return near.Edit(edit, plan.Ask(name).With(field, word), dryRun)
		}
	}
	panic("no edit is named " + name)
}

func ends(from, to, via string) near.Subject {
	return near.Trace(trace.Words{From: from, To: to, Via: via})
}

func TestWhichWordsSayWhereToStart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		subject near.Subject
		narrow  bool
	}{
		"nothing":                     {near.Subject{}, false},
		"a load balancer":             {near.Balancers("shop"), true},
		"a VIP":                       {near.Balancers("10.0.0.100"), false},
		"an IPv6 VIP":                 {near.Balancers("[fd00::1]"), false},
		"an empty word":               {near.Routers(""), false},
		"a check of everything":       {near.Check(), false},
		"a check with one VIP":        {near.Check("edge", "10.0.0.100"), false},
		"a trace between addresses":   {ends("10.0.0.5", "10.0.0.100:80", ""), true},
		"a search for a MAC":          {near.Find("fa:16:3e:00:00:01"), true},
		"an edit of a pool":           {edit(plan.MemberRemove, plan.FieldPool, "shop-http"), true},
		"an edit of a listener":       {edit(plan.ListenerDelete, plan.FieldListener, "443"), true},
		"an edit of timers":           {edit(plan.BFDSetTimers, plan.FieldRouter, "edge"), true},
		"an edit that places":         {edit(plan.GatewayAdd, plan.FieldRouter, "edge"), false},
		"an edit that searches":       {edit(plan.MemberTakeOut, plan.FieldAddress, "10.0.0.11"), false},
		"a repair of the whole cloud": {edit(plan.Repair, plan.FieldBalancer, ""), false},
	} {
		if got := c.subject.Narrow(); got != c.narrow {
			t.Errorf("%s: narrow is %t, want %t", name, got, c.narrow)
		}
	}
}

func TestWhenANeighbourhoodWillDo(t *testing.T) {
	t.Parallel()
	const enough, whole = "the neighbourhood", "the whole cloud"
	type question struct {
		subject near.Subject
		// want is what is loaded, or else part of the error.
		want string
	}
	for name, questions := range map[string]map[string]question{
		"healthy": {
			"a router":                         {near.Routers("tenant"), enough},
			"its findings":                     {near.Check("tenant"), enough},
			"a chassis":                        {near.Check("gw1"), whole},
			"a mistyped router":                {near.Routers("tenent"), `no router matches "tenent"; give a name`},
			"a mistyped id":                    {near.Balancers("ffff0000"), `no load balancer matches "ffff0000"; give a name`},
			"the start of many ids":            {near.Balancers("a"), `no load balancer matches "a"`},
			"one mistyped word of two":         {near.Check("tenant", "egde"), `no object matches "egde"`},
			"a repair of nothing":              {edit(plan.Repair, plan.FieldBalancer, "shpo"), `no load balancer matches "shpo"`},
			"a trace between ports":            {ends("web1", "web2:8080", ""), enough},
			"a trace to a mistyped port":       {ends("web1", "wbe2:8080", ""), `no port or load balancer matches "wbe2"`},
			"a trace to a bad port number":     {ends("web1", "web2:99999", ""), "99999"},
			"a trace by a mistyped network":    {ends("web1", "web2:80", "ap p"), `no network matches "ap p"`},
			"a trace from an unused address":   {ends("10.0.0.250", "web2:80", ""), whole},
			"a trace from outside to a tenant": {ends("203.0.113.9", "10.0.0.11:80", ""), whole},
			"a port":                           {near.Find("web1"), enough},
			"a part of a name":                 {near.Find("eb1"), whole},
		},
		"shared-peer-down": {"a router whose peer others find down": {near.Routers("tenant"), whole}},
		"chassis-drained":  {"a router with an idle chassis": {near.Routers("edge"), whole}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud := serve(t, name)
			for what, q := range questions {
				state, err := cloud.load(t, q.subject)
				got := whole
				if state.Confined {
					got = enough
				}
				if _, wrong := errors.AsType[*near.WordError](err); wrong && state.Confined {
					got = err.Error()
				} else if err != nil {
					t.Fatalf("%s: %v", what, err)
				}
				if !strings.Contains(got, q.want) {
					t.Errorf("%s: got %q, want %q", what, got, q.want)
				}
			}
		})
	}
}

func TestALookFetchesNoListOfOtherTenantsPorts(t *testing.T) {
	t.Parallel()
	nb, sb := cloudtest.Generate(t, 20)
	cloud := servers{nb: ovsdbtest.Serve(t, nb), sb: ovsdbtest.Serve(t, sb)}
	for _, subject := range []near.Subject{near.Routers("router-7"), ends("vm-7-16", "10.0.0.100:80", "")} {
		state, err := cloud.load(t, subject)
		if err != nil || len(state.Routers) != 1 || len(state.Balancers) != 1 {
			t.Fatalf("got %d routers and %d load balancers, and %v", len(state.Routers), len(state.Balancers), err)
		}
		if got := state.SecurityGroup(reach.DropGroup).Ports; got != 8 {
			t.Errorf("%s has %d ports, want the tenant's 8", reach.DropGroup, got)
		}
		for _, gateway := range state.Routers[0].Gateways {
			if got := len(state.Network(gateway.Network).Raw.Ports); got != 2 {
				t.Errorf("%s has %d ports, want the gateway's and the one that leads outside", gateway.Name, got)
			}
		}
	}
}

func TestAnEditSeesChangesUnaskedAndALookWhenItSyncs(t *testing.T) {
	t.Parallel()
	for _, dryRun := range []bool{false, true} {
		cloud := serve(t, "healthy")
		b := cloud.open(t, editOf(plan.BFDSetTimers, plan.FieldRouter, "edge", dryRun))
		defer b.Close()
		if snapshot, err := b.Load(t.Context()); err != nil || !snapshot.Confined {
			t.Fatalf("the whole cloud was loaded, or %v", err)
		}
		// The new row has to be asked for, and the old one must go.
		cloud.nb.Transact(t, `{"op": "insert", "table": "Logical_Router_Static_Route", "uuid-name": "r", "row": {"ip_prefix": "10.9.0.0/16", "nexthop": "192.0.2.9"}},
			{"op": "update", "table": "Logical_Router", "where": [["external_ids", "includes", ["map", [["neutron:router_name", "edge"]]]]],
				"row": {"static_routes": ["named-uuid", "r"]}}`)
		if dryRun {
			b.Sync(t.Context())
		}
		for changed := b.Changed(); ; changed = b.Changed() {
			router, err := b.Snapshot().FindRouter("edge")
			if err != nil {
				t.Fatal(err)
			}
			if len(router.Routes) == 1 && router.Routes[0].NextHop.String() == "192.0.2.9" {
				break
			}
			if dryRun || len(router.Routes) == 0 {
				t.Fatalf("with dry run %t, the router has %d routes", dryRun, len(router.Routes))
			}
			select {
			case <-changed:
			case <-time.After(time.Minute):
				t.Fatal("the change did not arrive")
			}
		}
	}
}
