package provider

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/neutron"
)

// bench is a provider with one monitored pool of one member. It notes the row's state between transactions.
type bench struct {
	*Provider
	pool    Pool
	member  Member
	monitor Monitor
	history []string
}

func (b *bench) Enabled(string) (enabled, known bool) { return true, true }

func (b *bench) Report(statuses []Status) {
	b.observe()
	if slices.ContainsFunc(statuses, func(s Status) bool { return s.ID == b.pool.BalancerID && s.Provisioning == Active }) {
		b.history = append(b.history, "ACTIVE")
	}
}

func (b *bench) observe() {
	b.nb.View(func(tx db.Tx) {
		for row := range tx.All(db.Balancer) {
			seen := fmt.Sprintf("backends=%d mappings=%d checks=%d",
				len(commaList(row.Get("vips")["10.0.0.100:80"])), len(row.Get(mappingsColumn)), len(row.Get(checksColumn)))
			states := slices.DeleteFunc(slices.Clone(b.history), func(entry string) bool { return entry == "ACTIVE" })
			if len(states) == 0 || states[len(states)-1] != seen {
				b.history = append(b.history, seen)
			}
		}
	})
}

func newBench(t *testing.T) *bench {
	t.Helper()
	nb := db.New(db.Northbound())
	network := neutron.New(nb, db.New(db.Southbound()), neutron.Options{})
	networkID := network.CreateNetwork("project", "app", "")
	subnet, err := network.CreateSubnet(neutron.SubnetSpec{NetworkID: networkID, CIDR: netip.MustParsePrefix("10.0.0.0/24")})
	if err != nil {
		t.Fatal(err)
	}
	port := func(address string) neutron.Port {
		asked := []neutron.FixedIP{{Address: netip.MustParseAddr(address)}}
		p, err := network.CreatePort(neutron.PortSpec{NetworkID: networkID, FixedIPs: asked})
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	balancer := Balancer{ID: "lb", VIPs: []neutron.Port{port("10.0.0.100")}}
	b := &bench{pool: Pool{ID: "p", BalancerID: "lb"}}
	b.Provider = New(Lab, nb, network, b, b.observe)
	b.member = Member{ID: "m", Backend: netip.AddrPortFrom(port("10.0.0.11").Address, 8080), SubnetID: subnet.ID}
	b.monitor = Monitor{ID: "hm", Pool: b.pool}
	b.Submit(
		b.CreateBalancer(balancer, true),
		b.CreateListener(Listener{ID: "l", Balancer: balancer, Protocol: "TCP", Port: 80}, "", true),
		b.CreatePool(NewPool{ID: "p", Protocol: "TCP", Balancer: balancer, ListenerID: "l", Enabled: true}),
		b.CreateMember(b.pool, b.member, true),
		b.CreateMonitor(b.monitor))
	b.Drain()
	return b
}

func (b *bench) expectHistory(t *testing.T, jobs []Job, want ...string) {
	t.Helper()
	b.history = nil
	b.Submit(jobs...)
	b.Drain()
	if !slices.Equal(b.history, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(b.history, "\n"), strings.Join(want, "\n"))
	}
}

func TestPortChangeIsActiveBeforeItLosesTheMapping(t *testing.T) {
	b := newBench(t)
	moved := Member{ID: "n", Backend: netip.AddrPortFrom(b.member.Backend.Addr(), 9090), SubnetID: b.member.SubnetID}
	b.expectHistory(t, []Job{b.CreateMember(b.pool, moved, true), b.DeleteMember(b.pool, b.member)},
		"backends=1 mappings=1 checks=1",
		"backends=2 mappings=1 checks=1",
		"ACTIVE",
		"backends=2 mappings=0 checks=1",
		"backends=1 mappings=0 checks=1",
		"ACTIVE")
}

func TestCheckOutlivesAndPrecedesItsMappings(t *testing.T) {
	b := newBench(t)
	b.expectHistory(t, []Job{b.DeleteMonitor(b.monitor), b.CreateMonitor(b.monitor)},
		"backends=1 mappings=1 checks=1",
		"backends=1 mappings=0 checks=1",
		"backends=1 mappings=0 checks=0",
		"ACTIVE",
		"backends=1 mappings=0 checks=1",
		"backends=1 mappings=1 checks=1",
		"ACTIVE")
}
