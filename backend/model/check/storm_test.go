package check

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// storm returns a generated cloud's next snapshot at each call. Its sessions fall in no order, and then rise.
func storm(tb testing.TB, tenants, atOnce int) (next func() *cloud.Snapshot) {
	tb.Helper()
	nb, sb := cloudtest.Generate(tb, tenants)
	builder, now := cloudtest.Load(tb, nb, sb), cloudtest.Start
	first, changes := builder.Snapshot(now), 0
	sessions := slices.Collect(first.Sessions())
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(sessions), func(i, k int) { sessions[i], sessions[k] = sessions[k], sessions[i] })
	return func() *cloud.Snapshot {
		for range atOnce {
			session := *sessions[changes%len(sessions)].South
			session.Status, changes = []string{"down", "up"}[changes/len(sessions)%2], changes+1
			builder.South(row.Update{Link: first.Sources.SB, Changes: row.Changes{Sessions: row.Table[row.Session]{session.UUID: &session}}}, now)
		}
		return builder.Snapshot(now)
	}
}

func TestAJudgeThatHasFollowedAStormAgreesWithANewOne(t *testing.T) {
	verdict := func(state *State) (lines []string) {
		for _, f := range state.Report.Findings {
			lines = append(lines, fmt.Sprint(f.Severity, f.Key(), f.Summary, f.Hides, f.Evidence, f.Remedy))
		}
		for _, router := range state.Routers {
			lines = append(lines, fmt.Sprint(router.Name, router.Health, router.Summary))
		}
		return lines
	}
	next, judge := storm(t, 12, 2), NewJudge()
	for step := range 72 {
		facts := next()
		got, want := verdict(judge.Conclude(facts, cloudtest.Start)), verdict(NewJudge().Conclude(facts, cloudtest.Start))
		if i := slices.IndexFunc(want, func(line string) bool { return strings.Contains(line, string(pathBroken.Code)) }); i >= 0 {
			t.Fatalf("after step %d, what a session stops is not filed under it: %s", step, want[i])
		}
		if !slices.Equal(got, want) {
			t.Fatalf("after step %d:\n got %q\nwant %q", step, got, want)
		}
	}
}

func BenchmarkStorm(b *testing.B) {
	next, judge := storm(b, 1000, 15), NewJudge()
	judge.Check(next(), cloudtest.Start)
	for b.Loop() {
		judge.Check(next(), cloudtest.Start)
	}
}
