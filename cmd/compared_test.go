package cmd_test

import (
	"slices"
	"strings"
	"testing"
)

func TestOVNAloneShowsWhatNeutronAskedFor(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct{ severity, code, summary, remedy string }{
		"gateway-peer-not-router": {"critical", "router-port-unlinked", "tenant: gateway ext-a", "ovnsight router resync tenant"},
		"localnet-missing":        {"critical", "network-differs", "ext-a has no localnet port", "ovn-nbctl lsp-add"},
		"port-group-missing":      {"critical", "security-group-differs", "no port group for security group d89046dc", "db-sync"},
		"acls-wiped":              {"warning", "security-group-not-enforced", "no security group is enforced", "db-sync"},
		"hostname-changed":        {"critical", "port-binding-failed", "web3 cannot be bound: its requested-chassis is gw1.lab", "hostname=gw1.lab"},
		"pair-is-a-range":         {"critical", "port-not-virtual", "ingress-ip", "--allowed-address ip-address=10.0.0.50 4b3e7872-6d6d-42d5-b349-2c165ef0da9d"},
	} {
		t.Run(name, func(t *testing.T) {
			var found []string
			for _, f := range savedFiles(name).run(t, "check -o json").exits(2).report().Findings {
				if f.Code == want.code {
					found = append(found, f.Severity+" "+f.Summary+"\n"+f.Remedy)
				}
			}
			lacks := func(words string) bool { return !strings.Contains(found[0], words) }
			if len(found) != 1 || slices.ContainsFunc([]string{want.severity, want.summary, want.remedy}, lacks) {
				t.Errorf("found %q, want one with %+v", found, want)
			}
		})
	}
}
