package build_test

import (
	"runtime"
	"testing"

	"ovnsight/backend/model/cloud/build"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// BenchmarkFirstSnapshot derives a tenth of the reference cloud from its rows, and reports what the model then holds.
func BenchmarkFirstSnapshot(b *testing.B) {
	const tenants = 500
	nb, sb := cloudtest.Generate(b, tenants)
	before := liveBytes()
	north, south := cloudtest.Rows(b, nb), cloudtest.SouthRows(b, sb)
	rows := liveBytes()
	var builder *build.Builder
	for b.Loop() {
		builder = build.New()
		builder.North(row.Update{Link: row.Link{State: row.File, Loaded: row.PartsNorth}, Changes: north}, cloudtest.Start)
		builder.South(row.Update{Link: row.Link{State: row.File, Loaded: row.PartsSouth}, Changes: south}, cloudtest.Start)
		builder.Snapshot(cloudtest.Start)
	}
	b.ReportMetric((rows-before)/tenants, "row-B/tenant")
	b.ReportMetric((liveBytes()-rows)/tenants, "model-B/tenant")
	runtime.KeepAlive([]any{builder, north, south})
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
