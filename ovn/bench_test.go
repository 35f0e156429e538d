package ovn

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

// referenceCloud is the directory that test/big-cloud wrote: $OVNSIGHT_BIG_CLOUD, or a new one with 500 tenants.
func referenceCloud(b *testing.B) string {
	b.Helper()
	dir := os.Getenv("OVNSIGHT_BIG_CLOUD")
	if dir == "" {
		dir = b.TempDir()
		ovsdbtest.Run(b, "../test/big-cloud", dir, "500")
	}
	return dir
}

func BenchmarkLoad(b *testing.B) {
	dir := referenceCloud(b)
	for _, db := range []Database{North, South} {
		file := filepath.Join(dir, db.facts().flag[2:]+".db")
		b.Run(db.String()+"/file", func(b *testing.B) { benchmarkLoad(b, Config{Database: db, Source: file}) })
		b.Run(db.String()+"/server", func(b *testing.B) { benchmarkLoad(b, Config{Database: db, Source: ovsdbtest.Serve(b, file).Remote()}) })
	}
}

func benchmarkLoad(b *testing.B, cfg Config) {
	b.Helper()
	b.ReportAllocs()
	if report := Probe(b.Context(), cfg)[0]; report.Failure != nil {
		b.Fatal(report.Failure)
	}
	var firstPart time.Duration
	for b.Loop() {
		source, err := Open(cfg)
		must(b, err)
		ctx, cancel := context.WithCancel(b.Context())
		began, loaded := time.Now(), row.Part(0)
		source.Run(ctx, func(update row.Update) {
			if loaded == 0 && update.Link.Loaded != 0 {
				firstPart += time.Since(began)
			}
			loaded = update.Link.Loaded
			if loaded == cfg.parts() {
				cancel()
			}
		})
		cancel()
	}
	b.ReportMetric(float64(firstPart.Milliseconds())/float64(b.N), "ms-to-first-part")
}

func BenchmarkDecodeDump(b *testing.B) {
	dump := []byte(`{"Logical_Switch_Port":{`)
	for i := range 10000 {
		dump = fmt.Appendf(dump, `"%08x-0000-0000-0000-000000000000":{"initial":{"name":"%036d","enabled":true,`+
			`"addresses":"fa:16:3e:00:00:01 10.0.%d.%d"}},`, i, i, i/256, i%256)
	}
	dump = append(dump[:len(dump)-1], "}}"...)
	b.SetBytes(int64(len(dump)))
	b.ReportAllocs()
	for b.Loop() {
		m := newReplica(row.PartSwitches).monitors()[0]
		must(b, m.stageDump(newDecoder(bytes.NewReader(dump))))
		m.tables.commit(row.PartSwitches, new(row.Changes))
	}
}

func BenchmarkDecodeUpdate(b *testing.B) {
	m := newReplica(row.PartBalancers).monitors()[0]
	d := newDecoder(bytes.NewBufferString(fakeRow("initial", "lb")))
	must(b, m.stageDump(d))
	toggle := []byte(`{"Load_Balancer":{` + firstID + `:{"modify":{"ip_port_mappings":["map",[["10.0.0.11","port:10.0.0.2"]]]}}}}`)
	b.ReportAllocs()
	for b.Loop() {
		d.Reset(bytes.NewBuffer(toggle), lenient)
		must(b, m.stageUpdates(d))
		m.tables.commit(row.PartBalancers, new(row.Changes))
	}
}
