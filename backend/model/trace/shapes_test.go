package trace_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/trace"
	"ovnsight/test/cloudtest"
)

// told is a trace's verdict, with what its hops note and its causes say.
func told(t *testing.T, snapshot *cloud.Snapshot, from, to string) string {
	from, via, _ := strings.Cut(from, " via ")
	traced, err := trace.Ask(snapshot, trace.Words{From: from, To: to, Via: via})
	if err != nil {
		t.Fatal(err)
	}
	words := []string{string(traced.Verdict)}
	for branch := range traced.Branches() {
		for _, hop := range branch.Hops {
			switch {
			case hop.Unenforced:
				words = append(words, "unenforced")
			case hop.Learnt != nil:
				words = append(words, fmt.Sprint("learnt ", hop.Learnt.MAC, " at ", hop.Learnt.Stamp))
			case hop.Step == reach.StepDeliver && hop.Leg == reach.Request:
				words = append(words, "to "+hop.Object.Label())
			}
		}
		if cause := branch.Cause; cause != nil {
			words = append(words, cause.Text(), cause.Cure().Advice, cause.Cure().Command)
		}
	}
	return strings.Join(words, "; ")
}

func TestTheShapesOfRealCloudsGetTheirVerdicts(t *testing.T) {
	t.Parallel()
	type flow struct{ from, to, verdict, says string }
	// Those made from security-groups keep its findings.
	inherited := []string{"floating-ip-closed", "listener-unreachable", "member-admits-fewer"}
	onVLANs := append(slices.Clone(inherited), "lb-on-provider-network")
	for name, saved := range map[string]struct {
		findings []string // the codes of those above info
		flows    []flow
	}{
		"nested-router-route": {nil, []flow{{"203.0.113.9", "192.0.2.100:80", "delivered", ""}}},
		"external-port":       {onVLANs, []flow{{"client", "metal:22", "delivered", "unenforced"}}},
		"leave-and-return": {inherited, []flow{
			{"client", "provvm:22", "dropped", "rule of port provvm"}, {"provvm", "192.0.2.100:9999", "dropped", "does not serve"},
		}},
		"vlan-reside-hosted":   {onVLANs, []flow{{"desk", "web3:8080", "delivered", ""}}},
		"vlan-reside-unhosted": {[]string{"chassis-down", "lb-on-provider-network"}, []flow{{"desk", "web3:8080", "dropped", "routed only there"}}},
		"aap-prefix": {inherited, []flow{
			{"desk", "10.0.0.70:8080", "delivered", "to web3"}, {"desk", "10.0.0.71:8080", "unknown", "web3 may hold it"},
		}},
		"server-gateway": {inherited, []flow{{"castaway", "203.0.113.9:443", "delivered", "to fw"}}},
		"log-drop":       {inherited, []flow{{"client", "web3:22", "dropped", "rule create --ingress --protocol tcp --dst-port 22"}}},
		"nb-cfg-off":     {nil, []flow{{"client", "web1:8080", "delivered", ""}}},
		"version-mismatch": {[]string{"controllers-stopped"}, []flow{
			{"203.0.113.9", "192.0.2.100:80", "unknown", "northd of another version"},
		}},
		"system-id-changed":       {nil, []flow{{"web1", "203.0.113.9:443", "unknown", "system-id"}}},
		"two-routers-one-subnet":  {nil, []flow{{"203.0.113.9", "192.0.2.100:80", "delivered", ""}}},
		"lb-on-second-router":     {[]string{"lb-detached"}, []flow{{"203.0.113.9", "192.0.2.100:80", "dropped", "not attached to router tenant"}}},
		"upstream-mac-changed-v6": {nil, []flow{{"2001:db8:6::77 via six", "[2001:db8:f::9]:443", "delivered", "learnt 26:cf:00:06:24:d4 at 1798681443649"}}},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := cloudtest.Case(t, name)
			var codes []string
			for _, finding := range check.NewJudge().Conclude(snapshot, cloudtest.Start).Report.Findings {
				if finding.Severity != check.Info {
					codes = append(codes, string(finding.Code))
				}
			}
			slices.Sort(codes)
			if got, want := slices.Compact(codes), slices.Sorted(slices.Values(saved.findings)); !slices.Equal(got, want) {
				t.Errorf("the findings are %v, want %v", got, want)
			}
			for _, f := range saved.flows {
				if got := told(t, snapshot, f.from, f.to); !strings.HasPrefix(got, f.verdict) || !strings.Contains(got, f.says) {
					t.Errorf("%s to %s is %q, want %s and %q", f.from, f.to, got, f.verdict, f.says)
				}
			}
		})
	}
}

func TestAReleasedFloatingIPThatStillAnswersIsAFinding(t *testing.T) {
	t.Parallel()
	state := check.NewJudge().Conclude(cloudtest.Case(t, "vip-port-deleted"), cloudtest.Start)
	if !slices.ContainsFunc(state.Report.Findings, func(f *check.Finding) bool { return f.Code == "floating-ip-released" }) {
		t.Errorf("the findings are %v", state.Report.Findings)
	}
}

func TestALoadBalancerBehindOldFlowsIsNotCalledOK(t *testing.T) {
	t.Parallel()
	state := check.Look(cloudtest.Case(t, "system-id-changed"), cloudtest.Start)
	if lb := state.Balancers[0]; lb.Health != cloud.Unknown || !strings.Contains(lb.Summary, "gw2") {
		t.Errorf("it is %s: %s", lb.Health, lb.Summary)
	}
}
