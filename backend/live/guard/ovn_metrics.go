package guard

import (
	"github.com/prometheus/client_golang/prometheus"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

var (
	serverLabels      = []string{"database", "server"}
	serverStateMetric = prometheus.NewDesc("ovnsight_database_server_state",
		"1 for the state that a listed server is in, and 0 for the others.", []string{"database", "server", "state"}, nil)
	serverLeaderMetric = prometheus.NewDesc("ovnsight_database_server_leader",
		"1 for the leader, and 0 for each other member that answers.", serverLabels, nil)
	serverBehindMetric = prometheus.NewDesc("ovnsight_database_server_behind_entries",
		"How many log entries a member lacks; 0 while it keeps up.", serverLabels, nil)
	failuresLeftMetric = prometheus.NewDesc("ovnsight_database_failures_left",
		"How many more members of a cluster may fail, at least. It has no series where that is unknown.", []string{"database"}, nil)
	changeMetric = prometheus.NewDesc("ovnsight_change_seconds",
		"How long the last step of nb_cfg took to reach northd, and the slowest chassis.", []string{"to"}, nil)
	chassisMetric = prometheus.NewDesc("ovnsight_chassis",
		"Chassis by state, compute hosts included.", []string{"state"}, nil)
	silentMetric = prometheus.NewDesc("ovnsight_chassis_silent",
		"1 for each chassis that has stopped following the database.", []string{"chassis"}, nil)
	hostsMetric = prometheus.NewDesc("ovnsight_hosts",
		"Hosts that have been asked, by whether they answered. It has no series until one has been.", []string{"state"}, nil)
	certificateMetric = prometheus.NewDesc("ovnsight_certificate_end_timestamp_seconds",
		"When a certificate that a connection rests on ends.", []string{"use", "subject", "fingerprint"}, nil)

	ovnMetrics = []*prometheus.Desc{
		serverStateMetric, serverLeaderMetric, serverBehindMetric, failuresLeftMetric, changeMetric, chassisMetric, silentMetric, hostsMetric, certificateMetric,
	}
)

// ovnSeries collects the health of OVN itself.
type ovnSeries chan<- prometheus.Metric

// gauge leaves out a series whose labels Prometheus would refuse: they come from the cloud, and must not end the guard.
func (series ovnSeries) gauge(description *prometheus.Desc, value float64, labels ...string) {
	if metric, err := prometheus.NewConstMetric(description, prometheus.GaugeValue, value, labels...); err == nil {
		series <- metric
	}
}

func (series ovnSeries) collect(s *cloud.Snapshot) {
	for _, database := range s.Sources.Databases() {
		series.database(database)
	}
	for _, c := range s.Sources.Certificates() {
		series.gauge(certificateMetric, float64(c.Ends.Unix()), string(c.Use), text.Clean(c.Subject), c.Fingerprint)
	}
	if !s.Sources.HostingCurrent() {
		return
	}
	states := map[cloud.ChassisState]float64{}
	for _, host := range s.Hosts {
		states[host.State]++
	}
	for _, state := range cloud.ChassisStates {
		series.gauge(chassisMetric, states[state], string(state))
	}
	for _, name := range s.SilentHosts() {
		series.gauge(silentMetric, 1, string(name))
	}
	if answered, unknown := s.HostsAsked(); answered+len(unknown) > 0 {
		series.gauge(hostsMetric, float64(answered), "answered")
		series.gauge(hostsMetric, float64(len(unknown)), "unknown")
	}
	if p := s.Propagation; !p.At.IsZero() && s.Sources.BalancersCurrent() {
		series.gauge(changeMetric, p.Northd.Seconds(), "northd")
		if p.Watched && p.Slowest != "" { // a chassis's stamp is by its own clock
			series.gauge(changeMetric, p.Chassis.Seconds(), "chassis")
		}
	}
}

func (series ovnSeries) database(database cloud.Database) {
	for _, server := range database.List {
		for _, state := range row.ServerStates {
			series.gauge(serverStateMetric, oneIf(server.State == state), database.ID, server.Remote, string(state))
		}
		if server.Answers && server.Model == row.Clustered && server.Cluster == database.Cluster {
			series.gauge(serverLeaderMetric, oneIf(server.Leader), database.ID, server.Remote)
			series.gauge(serverBehindMetric, float64(server.Behind), database.ID, server.Remote)
		}
	}
	if quorum := database.Quorum(); quorum.Known {
		series.gauge(failuresLeftMetric, float64(quorum.Spare), database.ID)
	}
}
