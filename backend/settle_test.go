package backend_test

import (
	"strings"
	"sync"
	"testing"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/check"
	"ovnsight/test/ovsdbtest"
)

// settleWhile checks a cloud that has lost a mapping, and acts once the finding is being held back.
func settleWhile(t *testing.T, southbound string, act func(nb *ovsdbtest.Server)) (*check.State, error) {
	t.Helper()
	nb := ovsdbtest.Serve(t, ovsdbtest.CaseFile("shared-ip-delete", "nb"))
	settings := config.Settings{NB: config.Database{Source: nb.Remote()}, SB: config.Database{Source: southbound}}
	b, err := backend.Open(t.Context(), backend.Options{Settings: settings, Scope: backend.Everything})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	if _, err := b.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	var once sync.Once
	return b.Settle(t.Context(), func(*check.Finding) bool {
		once.Do(func() { act(nb) })
		return true
	})
}

func mend(t *testing.T) func(*ovsdbtest.Server) {
	return func(nb *ovsdbtest.Server) {
		nb.Transact(t, `{"op": "mutate", "table": "Load_Balancer", "where": [["protocol", "==", "tcp"]], "mutations":
			[["ip_port_mappings", "insert", ["map", [["10.0.0.11", "2f15be31-7998-46a5-9d35-535365052662:10.0.0.173"]]]]]}`)
	}
}

// A saved cloud has no northd.
func TestSettleWaitsForNorthdToCompileWhatIsMendedMeanwhile(t *testing.T) {
	t.Parallel()
	state, err := settleWhile(t, ovsdbtest.Serve(t, ovsdbtest.CaseFile("shared-ip-delete", "sb")).Remote(), mend(t))
	if err != nil || !state.Report.NorthdStalled() {
		t.Errorf("got %+v, %v", state.Report, err)
	}
}

func TestSettleWaitsOutAnEditInProgress(t *testing.T) {
	t.Parallel()
	state, err := settleWhile(t, "", mend(t))
	if err != nil || len(state.Report.Findings)+state.Report.Unsettled > 0 {
		t.Errorf("got %+v, %v", state.Report, err)
	}
}

func TestSettleFailsIfTheDatabaseGoesMeanwhile(t *testing.T) {
	t.Parallel()
	state, err := settleWhile(t, "", (*ovsdbtest.Server).Stop)
	if err == nil || !strings.Contains(err.Error(), "unix:") {
		t.Errorf("got %+v, %v", state.Report.Findings, err)
	}
}
