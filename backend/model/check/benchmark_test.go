package check

import (
	"slices"
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// BenchmarkJudge runs on the reference cloud: 5,000 load balancers, 5,000 routers and 50 lost mappings.
func BenchmarkJudge(b *testing.B) {
	nb, sb := cloudtest.Generate(b, 5000)
	builder, now := cloudtest.Load(b, nb, sb), cloudtest.Start
	healthy := builder.Snapshot(now)

	south := func(changes row.Changes) *cloud.Snapshot {
		builder.South(row.Update{Link: healthy.Sources.SB, Changes: changes}, now)
		return builder.Snapshot(now)
	}
	fall := func(session *cloud.Session) row.Changes {
		fallen := *session.South
		fallen.Status = "down"
		return row.Changes{Sessions: row.Table[row.Session]{fallen.UUID: &fallen}}
	}
	alternate := func(one, other *cloud.Snapshot) func(*testing.B) {
		return func(b *testing.B) {
			judge := NewJudge()
			last := judge.Check(one, now).Report
			for b.Loop() {
				one, other = other, one
				report := judge.Check(one, now).Report
				if report == last {
					b.Fatal("the change was not seen")
				}
				last = report
			}
		}
	}

	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			if report := NewJudge().Check(healthy, now).Report; len(report.Findings) != 50 {
				b.Fatalf("%d findings", len(report.Findings))
			}
		}
	})
	sessions := slices.Collect(healthy.Sessions())
	before := south(fall(sessions[0]))
	b.Run("one change", alternate(healthy, before))

	for _, session := range sessions[2:2002] {
		builder.South(row.Update{Link: healthy.Sources.SB, Changes: fall(session)}, now)
	}
	before = builder.Snapshot(now)
	b.Run("one change among 2000 findings", alternate(before, south(fall(sessions[1]))))
}
