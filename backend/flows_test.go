package backend_test

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"ovnsight/backend"
	"ovnsight/backend/demo/vswitch"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn/row"
)

// askedDemo is the demo, with a list of what its hosts are asked.
type askedDemo struct {
	*backend.Demo
	mu    sync.Mutex
	asked []string
}

func (d *askedDemo) open(t *testing.T, readOnly bool) *backend.Backend {
	t.Helper()
	settings := config.Settings{StateDir: t.TempDir()}
	d.Use(&settings)
	settings.ReadOnly = readOnly
	settings.Hosts.BuiltIn = func(chassis string, words []string) (string, string, int) {
		d.mu.Lock()
		d.asked = append(d.asked, chassis+" "+strings.Join(words, " "))
		d.mu.Unlock()
		return d.RunOnHost(chassis, words)
	}
	scope := backend.Everything
	scope.Parts |= row.PartNames
	b, err := backend.Open(t.Context(), backend.Options{Settings: settings, Scope: scope})
	if err == nil {
		t.Cleanup(b.Close)
		_, err = b.Load(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func newAskedDemo(t *testing.T) *askedDemo {
	t.Helper()
	t.Parallel()
	shared, err := backend.NewDemo()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(shared.Close)
	return &askedDemo{Demo: shared}
}

func TestATraceIsComparedWithTheHostsFlows(t *testing.T) {
	d := newAskedDemo(t)
	d.AddMachine("office", "dmz", netip.MustParseAddr("10.0.1.200"))
	if err := d.Idle(t.Context()); err != nil {
		t.Fatal(err)
	}
	b := d.open(t, true)
	// want lists the verdict, and then each way's agreement and the step where the hosts part.
	follow := func(from, to, want string) *trace.Trace {
		t.Helper()
		answer, err := b.Trace(t.Context(), trace.Words{From: from, To: to})
		if err != nil {
			t.Fatal(err)
		}
		got := string(answer.Verdict)
		for _, told := range answer.OnHostsOf() {
			if told != nil && told.At != nil {
				got += fmt.Sprint(" ", told.Agreement, "@", told.At.Step)
			} else if told != nil {
				got += fmt.Sprint(" ", told.Agreement)
			}
		}
		if got != want {
			t.Errorf("%s to %s: %s, want %s", from, to, got, want)
		}
		return answer
	}
	direct := follow("client", "web2:8080", "delivered agree")
	for _, line := range d.asked {
		if chassis, _, _ := strings.Cut(line, " "); !slices.Contains(direct.Chassis(), text.Name(chassis)) || strings.Contains(line, "generate") {
			t.Errorf("it ran %s", line)
		}
	}
	follow("203.0.113.9", "vpn:443", "delivered agree")
	follow("bastion", "203.0.113.1:80", "delivered agree")
	follow("office", "203.0.113.1:80", "delivered agree agree")
	follow("registry-v6-1", "[2001:db8:30::80]:443", "delivered agree agree")
	follow("ledger1", "ledger-db:5432", "dropped")
	follow("resolver1", "dns:53/udp", "delivered unknown agree")

	second := string(follow("bastion", "resolver2:53", "delivered agree").Chassis()[1])
	d.AlterHost(second, func(h *vswitch.Host) { h.DropFlow = "reg15=0x2, priority 999" })
	if cause := follow("bastion", "resolver2:53", "dropped part@ingress").Cause; cause.Reason != reach.FlowsDiffer || cause.Cure().Advice == "" {
		t.Errorf("the cause is %+v", cause)
	}
	follow("bastion", "dns:53", "partial agree part@ingress")

	d.AlterHost(second, func(h *vswitch.Host) {
		h.Taps = append(h.Taps, vswitch.Tap{Name: "tap-other", Port: "other"})
		h.Forward = func(p vswitch.Packet) vswitch.Fate { return vswitch.Fate{Packet: p, Port: "other"} }
	})
	follow("bastion", "resolver2:53", "dropped part@ingress")
	d.AlterHost(second, func(h *vswitch.Host) { h.Forward = nil })
	follow("bastion", "resolver2:53", "delivered unknown")
	d.AlterHost(second, func(h *vswitch.Host) { h.Unreachable = true })
	follow("bastion", "resolver2:53", "delivered unknown")

	looks := 0
	d.AlterHost(second, func(h *vswitch.Host) {
		sound := h.Forward
		h.Forward = func(p vswitch.Packet) vswitch.Fate {
			if looks++; looks == 1 {
				h.DropFlow = "priority 999"
			}
			return sound(p)
		}
	})
	follow("bastion", "resolver2:53", "delivered agree") // the first look came before the controller's work
}

var movesOnA = regexp.MustCompile(`ext-a \S+ of router \S+ moves to (\w+)`)

func TestAChassisThatDoesNotReachThePeerIsNotChosen(t *testing.T) {
	d := newAskedDemo(t)
	b := d.open(t, false)
	ask := func(b *backend.Backend, request plan.Request) (risks []plan.RiskName, changes string) {
		t.Helper()
		p, err := b.Plan(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		for _, risk := range p.Risks {
			risks = append(risks, risk.Name)
		}
		return risks, fmt.Sprint(p.Changes)
	}
	var active, standby text.Name
	for _, router := range b.Snapshot().Routers {
		if router.Name == "plain" {
			active, standby = router.Gateways[0].Active, router.Gateways[0].Ranks[1].Chassis
		}
	}
	activate := plan.Ask(plan.GatewayActivate).With(plan.FieldRouter, "plain").With(plan.FieldGateway, "ext-a").With(plan.FieldChassis, string(standby))
	if risks, _ := ask(d.open(t, true), activate); !slices.Contains(risks, plan.RiskMoveUnproven) || strings.Contains(fmt.Sprint(d.asked), "packet-out") {
		t.Errorf("read-only, the risks are %s, after %s", risks, d.asked)
	}
	if risks, _ := ask(b, activate); slices.Contains(risks, plan.RiskMoveUnproven) || slices.Contains(risks, plan.RiskUplinkDead) {
		t.Errorf("after an answer, the risks are %s", risks)
	}

	d.AlterHost(string(standby), func(h *vswitch.Host) { h.Uplinks[0].PeerMACs = nil })
	if risks, _ := ask(b, activate); !slices.Contains(risks, plan.RiskUplinkDead) {
		t.Errorf("after silence, the risks are %s", risks)
	}
	risks, changes := ask(b, plan.Ask(plan.ChassisEvacuate).With(plan.FieldChassis, string(active)))
	if slices.Contains(risks, plan.RiskUplinkDead) || len(movesOnA.FindAllString(changes, -1)) == 0 ||
		slices.ContainsFunc(movesOnA.FindAllStringSubmatch(changes, -1), func(move []string) bool { return move[1] == string(standby) }) {
		t.Errorf("the evacuation risks %s: %s", risks, changes)
	}
	d.AlterHost(string(standby), nil)
	if risks, _ := ask(b, activate); slices.Contains(risks, plan.RiskUplinkDead) {
		t.Errorf("once mended, the risks are %s", risks)
	}
}
