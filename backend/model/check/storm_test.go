package check

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// BenchmarkStorm judges fifteen changes at a time, among sessions that fall and rise in no order.
func BenchmarkStorm(b *testing.B) {
	const tenants, atOnce = 1000, 15
	nb, sb := cloudtest.Generate(b, tenants)
	builder, now, judge := cloudtest.Load(b, nb, sb), cloudtest.Start, NewJudge()
	state := judge.Check(builder.Snapshot(now), now)
	sessions := slices.Collect(state.Sessions())
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(sessions), func(i, k int) { sessions[i], sessions[k] = sessions[k], sessions[i] })
	for i := 0; b.Loop(); {
		for range atOnce {
			next := *sessions[i%len(sessions)].South
			next.Status, i = []string{"down", "up"}[i/len(sessions)%2], i+1
			builder.South(row.Update{Link: state.Sources.SB, Changes: row.Changes{Sessions: row.Table[row.Session]{next.UUID: &next}}}, now)
		}
		state = judge.Check(builder.Snapshot(now), now)
	}
}
