package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/text"
	"ovnsight/ovn"
)

// slowLink is the round trip above which a mapping that is put back from here comes late enough to lose requests.
const slowLink = 50 * time.Millisecond

// checkDatabase tries each remote of a database on its own.
func checkDatabase(ctx context.Context, hop Hop, database ovn.Database, settings config.Database, way route, writes bool) []Check {
	switch {
	case settings.Source == "":
		return []Check{check(hop, "", Skipped, "not set: give --%s or OVN_%s_DB to see %s", hop, database, shows[hop])}
	case way.broken && !ovn.IsFile(settings.Source):
		return []Check{check(hop, settings.Source, Skipped, behindTunnel)}
	}
	probe := ovn.Probe
	if writes {
		probe = ovn.ProbeWrites
	}
	var checks []Check
	var clusters []string
	for _, report := range probe(ctx, ovn.Config{Database: database, Source: settings.Source, TLS: settings.TLS, Dial: way.dial}) {
		checks = append(checks, checkRemote(hop, report, settings.TLS))
		if report.Cluster != "" && !slices.Contains(clusters, report.Cluster) {
			clusters = append(clusters, report.Cluster)
		}
	}
	if len(clusters) > 1 {
		checks = append(checks, check(hop, settings.Source, Failed,
			"these servers belong to different clusters (%s); list the members of one", text.List(clusters)))
	}
	return checks
}

var shows = map[Hop]string{HopNB: "mappings, routes and what OVN runs", HopSB: "probes and chassis"}

func checkRemote(hop Hop, report ovn.RemoteReport, tls ovn.TLS) Check {
	if report.Failure != nil {
		return check(hop, report.Remote, Failed, "%s: %v", report.Failure.Stage, report.Failure)
	}
	found := fmt.Sprintf("%s, schema %s", report.Role, report.Schema)
	if !ovn.IsFile(report.Remote) {
		found += fmt.Sprintf(", round trip %s", rounded(report.RTT))
	}
	if strings.HasPrefix(report.Remote, "ssl:") {
		found += ", TLS chain verified"
		if tls.ServerName != "" {
			found += " for " + tls.ServerName
		}
	}
	switch {
	case report.NoWrites != nil:
		return check(hop, report.Remote, Failed,
			"%s; edits could not keep or repair mappings: %v; or set --read-only, to look only", found, report.NoWrites)
	case report.Warning != "":
		return check(hop, report.Remote, Warning, "%s; %s", found, report.Warning)
	case hop == HopNB && report.RTT > slowLink:
		return check(hop, report.Remote, Warning,
			"%s; a mapping lost in an edit comes back that much later: run ovnsight guard beside the database", found)
	}
	return check(hop, report.Remote, OK, "%s", found)
}
