package main

import (
	"fmt"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn/row"
	"ovnsight/views/report"
)

// traceWhenLoaded times what the console does for each trace: resolving the words, the walk and the drawing.
func (b *bench) traceWhenLoaded() []result {
	s := b.cloud(b.tenants)
	settings := config.Settings{NB: config.Database{Source: s.nb.Remote()}, SB: config.Database{Source: s.sb.Remote()}}
	cloud := must(backend.Open(b.ctx, backend.Options{Settings: settings, Scope: backend.Scope{Parts: row.PartsNorth | row.PartsSouth | row.PartNames}}))
	b.Cleanup(cloud.Close)
	snapshot := must(cloud.Load(b.ctx))
	var samples []time.Duration
	for tenant := range min(b.tenants, 500) {
		client := fmt.Sprintf("vm-%d-18", tenant)
		for _, words := range []trace.Words{
			{From: client, To: "10.0.0.100:80"},
			{From: client, To: "203.0.113.1:443"},
			{From: "100.64.0.1", To: client + ":8080"},
		} {
			began := time.Now()
			traced := must(trace.Ask(snapshot, words))
			report.Unicode.Lines(report.Trace(traced))
			samples = append(samples, time.Since(began))
			if traced.Verdict != reach.Delivered {
				b.Fatalf("%s to %s: %s", words.From, words.To, report.TraceVerdict(traced))
			}
		}
	}
	return []result{latency("A trace on a loaded cloud", samples, 5*time.Millisecond)}
}
