package cmd

import (
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

type hostsJSON struct {
	Answered int               `json:"answered"`
	Unknown  []unknownHostJSON `json:"unknown"`
}

type unknownHostJSON struct {
	Chassis string           `json:"chassis"`
	Kind    host.ProblemKind `json:"kind"`
	Cause   string           `json:"cause"`
	Cure    string           `json:"cure"`
}

func hostsOf(snapshot *cloud.Snapshot) hostsJSON {
	answered, unknown := snapshot.HostsAsked()
	return hostsJSON{answered, mapped(unknown, func(r *host.Report) unknownHostJSON {
		return unknownHostJSON{r.Chassis.String(), r.Problem.Kind, r.Problem.Cause, r.Problem.Cure}
	})}
}

// remarkOnDatabases says so if a verdict rests on them alone.
func (a *app) remarkOnDatabases(snapshot *cloud.Snapshot) {
	if answered, unknown := snapshot.HostsAsked(); answered+len(unknown) == 0 {
		a.remark("no host was asked (--hosts), so only the databases were used")
	}
}

// warnOfHosts names the hosts that were asked in vain, with one example of each kind of cause.
func (a *app) warnOfHosts(snapshot *cloud.Snapshot) {
	_, unknown := snapshot.HostsAsked()
	byKind := map[host.ProblemKind][]text.Name{}
	for _, report := range unknown {
		byKind[report.Problem.Kind] = append(byKind[report.Problem.Kind], report.Chassis)
	}
	for _, report := range unknown {
		if names := byKind[report.Problem.Kind]; names[0] == report.Chassis {
			a.remark("warning: only the databases were used for %s. %s: %s", text.List(names), report.Chassis, report.Problem)
		}
	}
}
