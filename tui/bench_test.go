package tui

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/views"
)

// still is a backend with nothing behind it. The benchmarks hand the model its snapshots, and run none of its commands.
type still struct{ Backend }

func (still) Name() string   { return "bench" }
func (still) ReadOnly() bool { return false }

func (still) Unavailable(s *cloud.Snapshot, edit plan.Name) string {
	return catalog.Lookup(edit).Unavailable(s)
}

// bigCloud has 5,000 load balancers with 50,000 members, and 5,000 routers with 10,000 BFD sessions.
func bigCloud() *cloud.Snapshot {
	const tenants = 5000
	live := row.Link{State: row.Live, Loaded: row.PartsNorth | row.PartsSouth}
	s := &cloud.Snapshot{Sources: cloud.Sources{NB: live, SB: live}, Directory: &cloud.Directory{}}
	for i := range 8 {
		s.Chassis = append(s.Chassis, &cloud.Chassis{Name: text.Name(fmt.Sprint("gw", i)), State: cloud.ChassisAlive})
	}
	for i := range tenants {
		n := i * 7919 % tenants // so that the order of ids is not that of names
		ref := func(kind cloud.Kind, owner api.ID, part int, name string) cloud.Ref {
			id := api.ID(fmt.Sprintf("%08x-%04x-4000-8000-%012x", i, part, n))
			return cloud.Ref{Kind: kind, ID: id, Owner: owner, Name: text.Name(fmt.Sprintf("%s-%d", name, n))}
		}
		common := func(r cloud.Ref) cloud.Common {
			return cloud.Common{ID: r.ID, Name: r.Name, ProjectName: text.Name(fmt.Sprint("project-", n))}
		}
		address := func(host int) netip.Addr { return netip.AddrFrom4([4]byte{10, byte(n >> 8), byte(n), byte(host)}) }
		lb := &cloud.Balancer{Common: common(ref(cloud.KindBalancer, "", 0, "shop")), Origin: cloud.OVNProvider}
		lb.VIPs = []cloud.VIP{{Address: address(100)}}
		router := &cloud.Router{Common: common(ref(cloud.KindRouter, "", 1, "edge"))}
		for side := range 2 {
			pool := &cloud.Pool{Ref: ref(cloud.KindPool, lb.ID, 2+side, fmt.Sprint("pool", side))}
			for host := range 5 {
				member := ref(cloud.KindMember, lb.ID, 10+5*side+host, fmt.Sprint("web", host))
				pool.Members = append(pool.Members, &cloud.Member{Ref: member, Pool: pool, Address: netip.AddrPortFrom(address(host), 8080)})
			}
			lb.Pools = append(lb.Pools, pool)
			lb.Listeners = append(lb.Listeners, &cloud.Listener{Ref: ref(cloud.KindListener, lb.ID, 4+side, "https"), Port: 443, Pool: pool})

			gateway := &cloud.Gateway{Ref: ref(cloud.KindGateway, router.ID, 6+side, "ext"), RouterName: router.Name}
			for place := range 5 {
				gateway.Ranks = append(gateway.Ranks, cloud.Rank{Chassis: s.Chassis[(n+side+place)%8].Name, Priority: 5 - place})
			}
			gateway.Active, gateway.Addresses = gateway.Ranks[0].Chassis, []netip.Prefix{netip.PrefixFrom(address(200+side), 16)}
			router.Gateways = append(router.Gateways, gateway)
			router.Sessions = append(router.Sessions, &cloud.Session{
				Ref: ref(cloud.KindSession, router.ID, 8+side, "peer"), Port: text.Name(gateway.ID), RouterName: router.Name, Gateway: gateway,
				State: cloud.SessionUp, History: []cloud.Period{{State: cloud.SessionUp, From: time.Now().Add(-time.Hour)}},
			})
		}
		s.Balancers, s.Routers = append(s.Balancers, lb), append(s.Routers, router)
	}
	return s
}

func bigConsole(b *testing.B) *model {
	b.Helper()
	env := map[string]string{"TERM": "xterm", "LANG": "C.UTF-8"}
	look, err := newAppearance(config.Settings{}, func(name string) string { return env[name] })
	if err != nil {
		b.Fatal(err)
	}
	m := newModel(b.Context(), Options{}, look, still{})
	m.Update(tea.WindowSizeMsg{Width: 200, Height: 50})
	m.Update(cloudMsg{m.cloud, published{state: taken{State: &check.State{Snapshot: bigCloud()}}}})
	return m
}

func keyPress(r rune) tea.KeyPressMsg {
	if r == '\b' {
		return tea.KeyPressMsg{Code: tea.KeyBackspace}
	}
	return tea.KeyPressMsg{Code: r, Text: string(r)}
}

// measure reports the 99th percentile of the time from a message to its painted frame.
func measure(b *testing.B, m *model, next func(i int) tea.Msg) {
	b.Helper()
	var times []time.Duration
	for i := 0; b.Loop(); i++ {
		msg, began := next(i), time.Now()
		m.Update(msg)
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}

func BenchmarkKeyToFrame(b *testing.B) {
	for _, c := range []struct{ name, before, keys string }{
		{"move in the overview", "0", "jjjjkkkk"},
		{"move in load balancers", "1", "j"},
		{"move in BFD", "3", "j"},
		{"move in chassis", "4", "jjjjkkkk"},
		{"switch screens", "", "1234"},
		{"sort BFD", "3", "s"},
		{"filter load balancers", "1/", "shop-42\b\b\b\b\b\b\b"},
		{"filter BFD loosely", "3/", "edg42\b\b\b\b\b"},
		{"go to an address", ":", "10.1.2.100:443\b\b\b\b\b\b\b\b\b\b\b\b\b\b"},
		{"go to a name loosely", ":", "shp421\b\b\b\b\b\b"},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := bigConsole(b)
			for _, r := range c.before {
				m.Update(keyPress(r))
			}
			for m.browser.Unprepared() {
				m.Update(idle{})
			}
			if dialog, ok := m.dialog().(*views.GoTo); ok {
				dialog.Use(views.NewIndex(m.state.Cloud), true)
			}
			measure(b, m, func(i int) tea.Msg { return keyPress(rune(c.keys[i%len(c.keys)])) })
		})
	}
}

// BenchmarkSnapshotToFrame flips 30 sessions a snapshot, which is 1,000 changes a second at the console's pace.
func BenchmarkSnapshotToFrame(b *testing.B) {
	m := bigConsole(b)
	m.Update(keyPress('3'))
	measure(b, m, func(i int) tea.Msg {
		next := *m.state.Cloud.Snapshot
		next.Routers = slices.Clone(next.Routers)
		for change := range 30 {
			at := (i*30 + change) % len(next.Routers)
			router := *next.Routers[at]
			session := *router.Sessions[0]
			session.State = cloud.SessionUp - session.State
			router.Sessions = []*cloud.Session{&session, router.Sessions[1]}
			next.Routers[at] = &router
		}
		return cloudMsg{m.cloud, published{state: taken{State: &check.State{Snapshot: &next}}}}
	})
}
