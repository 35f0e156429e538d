package ovn

import (
	"context"
	"sync"
	"time"

	"ovnsight/ovn/row"
)

// RemoteReport is what Probe found out about one remote or file.
type RemoteReport struct {
	Remote  string
	Role    string // standalone, leader, follower, relay or file; empty if unknown
	Cluster string // the cluster's id, if it is one
	Schema  string // the schema's version
	RTT     time.Duration
	Warning string // about a file that could be read only in part
	// NoWrites is why a northbound server refused a write, if ProbeWrites offered it one.
	NoWrites error
	Failure  *Failure // nil if all is well; the stages before its own have passed
}

// Probe tries each remote on its own, and loads no rows from it. A file is read through.
// A configuration that Open refuses gives one report, of StageConfig.
func Probe(ctx context.Context, cfg Config) []RemoteReport { return probeAll(ctx, cfg, false) }

// ProbeWrites is Probe for the northbound database, and also offers each server a write that changes nothing.
func ProbeWrites(ctx context.Context, cfg Config) []RemoteReport { return probeAll(ctx, cfg, true) }

func probeAll(ctx context.Context, cfg Config, writes bool) []RemoteReport {
	s, err := Open(cfg)
	if err != nil {
		return []RemoteReport{{Remote: cfg.Source, Failure: asFailure(err, StageConfig, "")}}
	}
	if IsFile(cfg.Source) {
		return []RemoteReport{s.probeFile(ctx)}
	}
	reports := make([]RemoteReport, len(s.list.remotes))
	var probes sync.WaitGroup
	for i, r := range s.list.remotes {
		probes.Go(func() { reports[i] = s.probe(ctx, r, writes) })
	}
	probes.Wait()
	return reports
}

func (s *Source) probe(ctx context.Context, r remote, writes bool) RemoteReport {
	n, failure := s.connect(ctx, r)
	if failure != nil {
		return RemoteReport{Remote: r.String(), Failure: failure}
	}
	defer n.conn.close()
	status := n.status()
	report := RemoteReport{
		Remote: r.String(), Role: status.role(), Schema: printable(n.schema.Version), RTT: n.firstRTT, Failure: status.cutOff(),
	}
	if writes && report.Failure == nil {
		report.NoWrites = n.rehearse(ctx)
	}
	if !status.Cluster.IsZero() {
		report.Cluster = status.Cluster.String()
	}
	return report
}

func (s *Source) probeFile(ctx context.Context) RemoteReport {
	report := RemoteReport{Remote: s.config.Source, Role: string(row.File)}
	log, err := readLogFile(ctx, s.config.Source, s.config.Database, 0)
	if err != nil {
		report.Failure = asFailure(err, StageFile, "")
		return report
	}
	report.Schema, report.Warning = printable(log.schema.Version), log.warning
	return report
}
