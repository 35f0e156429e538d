package check

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/test/cloudtest"
	"ovnsight/test/repo"
)

// eachCloud judges every saved cloud, and the cloud of every rule's fault.
func eachCloud(t *testing.T, test func(*testing.T, *State)) {
	files, _ := filepath.Glob(repo.Path("test", "cases", "*", "nb.db.gz")) // the pattern is well formed
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		t.Run(name, func(t *testing.T) { test(t, Look(cloudtest.Case(t, name), cloudtest.Start)) })
	}
	for _, trial := range allTrials() {
		if trial.watched {
			continue
		}
		t.Run(string(trial.rule.Code)+"/"+trial.name, func(t *testing.T) {
			c := cloudtest.Healthy()
			for _, change := range []change{trial.given, trial.fault} {
				if change != nil {
					change(c)
				}
			}
			test(t, Look(c.Snapshot(), cloudtest.Start))
		})
	}
}

// tracesOf traces one connection for each share of a service's clients, or of a way out's destinations.
func tracesOf(view *cloud.View, s service.Service) (traces []*reach.Result) {
	if s.Kind == service.KindExternalPort {
		return nil
	}
	for _, share := range s.Follow(view) {
		if share.From.Outside && share.From.Router != "" {
			continue // nothing says that the outside has a route to a tenant's address
		}
		widest := slices.MinFunc(share.Addresses.Prefixes(), func(a, b netip.Prefix) int { return a.Bits() - b.Bits() })
		address := widest.Addr()
		if !widest.IsSingleIP() {
			address = address.Next().Next().Next()
		}
		q := reach.Question{From: share.From, Source: address, To: s.Target.Address, Protocol: s.Target.Protocol}
		switch {
		case s.Kind == service.KindWayOut && widest.Bits() >= 8:
			continue
		case s.Kind == service.KindWayOut:
			subnets := view.Switch(share.From.Network).Subnets
			q.Source = subnets[slices.IndexFunc(subnets, func(subnet netip.Prefix) bool { return subnet.Addr().Is6() == address.Is6() })].Addr()
			q.To, q.Protocol = netip.AddrPortFrom(address, 443), reach.TCP
		case q.Protocol == 0 && share.Cause == nil:
			continue // some port is open
		case q.Protocol == 0:
			packet := share.Cause.Packet
			if share.Cause.Leg == reach.Reply {
				packet.Destination = packet.Source
			}
			q.To, q.Protocol = netip.AddrPortFrom(q.To.Addr(), packet.Destination.Port()), packet.Protocol
		}
		traces = append(traces, reach.Trace(view, q))
	}
	return traces
}

// meant reports whether the cloud shows that someone chose a drop.
func meant(state *State, s service.Service, cause *reach.Cause) bool {
	lb := state.Balancer(s.Owner)
	switch cause.Reason {
	case reach.IngressBlocked, reach.EgressBlocked:
		return true
	case reach.PortDisabled:
		return lb == nil
	case reach.BalancerDetached: // the provider keeps its rows off other provider networks
		network := state.Network(cause.Other.ID)
		return network != nil && network.Physnet != "" && network.ID != s.Target.Network
	case reach.NoBackend:
		return s.Listener(lb.Facts()) == nil || lb.Listener(s.Listener(lb.Facts()).ID).Health == cloud.Idle
	default:
		return lb != nil && lb.Origin != cloud.OVNProvider && lb.Origin != cloud.PortForwarding
	}
}

// deadCodes are those of the findings that rest on a dropped path.
var deadCodes = []Code{
	pathBroken.Code, vipUnreachable.Code, listenerUnreachable.Code, memberUnreachable.Code, forwardingUnreachable.Code,
	vipPortAnswers.Code, vipPortReplaced.Code, floatingIPDistributed.Code, gatewayBridged.Code, routerPortMissing.Code,
}

func TestCheckAndTraceAgreeOnEveryCloud(t *testing.T) {
	explained := 0
	eachCloud(t, func(t *testing.T, state *State) {
		view, given := state.View(), map[string]bool{}
		for s := range service.All(view, state.Snapshot) {
			// A floating IP whose gateway is on no network has no place from which to be traced.
			if s.Kind != service.KindWayOut && s.Target.Network == "" {
				given[string(s.Owner)] = true
			}
			for _, traced := range tracesOf(view, s) {
				for branch := range traced.Branches() {
					if branch.Verdict != reach.Dropped {
						continue
					}
					found := state.Report.Explain(branch.Cause)
					if found != nil {
						given[fmt.Sprint(found.Key(), s.Owner)] = true
						explained++
					}
					covered := found != nil && found.Severity.AtLeast(Warning) && found.Concerns(s.Owner)
					if traced.Verdict == reach.Dropped && !covered && !meant(state, s, branch.Cause) {
						t.Errorf("%s %s: %s\nhas the finding %+v\namong %q", s.Kind, s.Target.Address, branch.Cause.Text(), found, briefly(state.Report.Findings))
					}
				}
			}
		}
		for _, finding := range state.Report.Findings {
			for _, part := range append([]*symptom{{code: finding.Code, owner: finding.Object.Owner}}, finding.symptoms...) {
				if part.owner != "" && slices.Contains(deadCodes, part.code) && !given[fmt.Sprint(finding.Key(), part.owner)] && !given[string(part.owner)] {
					t.Errorf("no trace of %s gives the %s under:\n%s", state.Owner(cloud.Ref{Owner: part.owner}).Name, part.code, wording(finding))
				}
			}
		}
	})
	t.Logf("%d drops have a finding", explained)
	if explained < 50 {
		t.Error("too few services were dead")
	}
}

func TestOneCauseGivesOneFinding(t *testing.T) {
	for name, want := range map[string]struct {
		object cloud.Kind
		says   []string
		never  string
	}{
		"lb-wrong-subnet":         {cloud.KindBalancer, []string{"network app has the same range", "servers on app"}, "monitor delete"},
		"gateway-peer-not-router": {"", []string{"ovnsight router resync tenant", "servers on app cannot reach the outside"}, ""},
		"localnet-missing":        {cloud.KindNetwork, []string{"localnet", "as a result"}, "remove route"},
		"port-group-missing":      {"", []string{"192.0.2.113"}, "rule create"},
		"hostname-changed":        {"", []string{"floating IP 192.0.2.113 does not answer"}, "Start its server"},
	} {
		t.Run(name, func(t *testing.T) {
			report := Look(cloudtest.Case(t, name), cloudtest.Start).Report
			if len(report.Findings) != 1 || report.Findings[0].Severity != Critical {
				t.Fatalf("findings are %q", briefly(report.Findings))
			}
			found := report.Findings[0]
			if slices.ContainsFunc(want.says, func(words string) bool { return !strings.Contains(wording(found), words) }) ||
				(want.never != "" && strings.Contains(found.Remedy, want.never)) || (want.object != "" && found.Object.Kind != want.object) {
				t.Errorf("on a %s:\n%s", found.Object.Kind, wording(found))
			}
		})
	}
}

func TestTheHintAtAnotherSubnetFollowsThatNetwork(t *testing.T) {
	c, judge := cloudtest.Healthy(), NewJudge()
	c.AddNetwork("twin", "10.0.0.0/24", "")
	c.DropPort("app", "web1")
	c.DropPort("app", "web2")
	feed := cloudtest.NewFeed(c)
	hinted := func() bool {
		findings := judge.Conclude(feed.Snapshot(cloudtest.Start), cloudtest.Start).Report.Findings
		return slices.ContainsFunc(findings, func(f *Finding) bool { return f.Concerns(api.ID("shop")) && strings.Contains(f.Remedy, "twin") })
	}
	for i, name := range []string{"twin1", "twin2"} {
		if hinted() {
			t.Fatalf("twin is named with only %d of the addresses", i)
		}
		c.AddPort("twin", name, fmt.Sprint("10.0.0.1", i+1))
	}
	if !hinted() {
		t.Error("twin has both addresses, and is not named")
	}
}
