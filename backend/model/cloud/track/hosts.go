package track

import (
	"maps"
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// Hosts holds the hosts' reports against the rows. A report is one moment, and may be older than the rows. So what a
// boot, a move or a restart also shows is only a sign, until the host shows it again after a wait.
type Hosts struct {
	store    *store.Store
	chassis  *Chassis
	sessions *Sessions

	reports deps.Map[text.Name, *host.Report]
	changed map[text.Name]bool
	// watched is whether the southbound rows were current at the last survey.
	watched bool
	// confined is whether only a neighbourhood's rows are there, so that a port may exist without one.
	confined bool
	// signs holds each host's, and restored the time of a report that an earlier watcher had already confirmed.
	signs    map[text.Name][]sign
	restored map[text.Name]time.Time
	// cuts is the blame for the tunnels that are down.
	cuts map[text.Name]cut
	// recheck lists the hosts with a sign that is still to be confirmed, and faulty those with one that has been.
	recheck, faulty []text.Name
}

// sign is a fault, if it lasts.
type sign struct {
	cloud.HostFault
	wait      time.Duration
	since     time.Time
	confirmed bool
}

func newHosts(s *store.Store, chassis *Chassis, sessions *Sessions) *Hosts {
	return &Hosts{store: s, chassis: chassis, sessions: sessions, changed: map[text.Name]bool{}, signs: map[text.Name][]sign{}}
}

// Restored takes the faults in a saved state's reports as confirmed, since no second look will come.
func (t *Hosts) Restored(records map[text.Name]cloud.HostRecord) {
	t.restored = map[text.Name]time.Time{}
	for name, record := range records {
		if record.Report != nil {
			t.restored[name], t.changed[name] = record.Report.Read, true
		}
	}
}

// rowsChanged has a host's report held against the rows again.
func (t *Hosts) rowsChanged(name text.Name) {
	if t.reports.Get(name) != nil {
		t.changed[name] = true
	}
}

func (t *Hosts) survey(reports deps.Map[text.Name, *host.Report], confined bool) {
	t.confined = confined
	for name := range reports.ChangedSince(t.reports, deps.Equal) {
		t.changed[name] = true
	}
	if watching := t.chassis.clock.watching(); watching != t.watched {
		t.watched = watching
		for name := range reports.All() {
			t.changed[name] = true
		}
	}
	t.reports = reports
	if len(t.changed) == 0 {
		return
	}
	unheard := t.sessions.listen(t.changed, reports)
	for name := range t.changed {
		var signs []sign
		if report := reports.Get(name); report.Answered() && t.chassis.rows[name] != nil && t.watched {
			signs = t.confirm(report, append(t.signsOf(report), unheard[name]...))
		}
		before := t.faults(name)
		t.signs[name] = signs
		if len(signs) == 0 {
			delete(t.signs, name)
		}
		if judged := t.chassis.judged[name]; !slices.Equal(before, t.faults(name)) || (judged != nil && judged.State == cloud.ChassisSilent) {
			t.chassis.changed[name] = true
		}
	}
	t.sessions.setUnheard(t.changed, t.signs)
	clear(t.changed)
	t.blameTunnels()
	t.recheck, t.faulty = nil, nil
	for _, name := range slices.Sorted(maps.Keys(t.signs)) {
		if slices.ContainsFunc(t.signs[name], func(s sign) bool { return !s.confirmed && !t.refuted(name, s) }) {
			t.recheck = append(t.recheck, name)
		} else {
			t.faulty = append(t.faulty, name)
		}
	}
}

// confirm carries over how long each sign has lasted.
func (t *Hosts) confirm(report *host.Report, signs []sign) []sign {
	type identity struct {
		kind            cloud.HostFaultKind
		subject, device text.Name
	}
	earlier := map[identity]sign{}
	for _, s := range t.signs[report.Chassis] {
		earlier[identity{s.Kind, s.Subject, s.Device}] = s
	}
	for i := range signs {
		s := &signs[i]
		was, known := earlier[identity{s.Kind, s.Subject, s.Device}]
		if known {
			s.since = was.since
		} else {
			s.since = latest(s.since, report.Read)
		}
		s.confirmed = was.confirmed || s.wait == 0 || !report.Read.Before(s.since.Add(s.wait)) || report.Read.Equal(t.restored[report.Chassis])
	}
	return signs
}

// refuted reports whether a controller that seems stopped has written to the database since, as when the prefix leads
// to another than the one that runs.
func (t *Hosts) refuted(name text.Name, s sign) bool {
	return (s.Kind == cloud.ControllerStopped || s.Kind == cloud.ControllerDisconnected) && t.chassis.contacts[name].seen.After(s.since)
}

// faults lists those that a chassis shows of itself.
func (t *Hosts) faults(name text.Name) (faults []cloud.HostFault) {
	for _, s := range t.signs[name] {
		if s.confirmed && s.Kind != cloud.PeerUnheard && !t.refuted(name, s) {
			faults = append(faults, s.HostFault)
		}
	}
	return faults
}

// describe adds what the hosts tell to what the databases do.
func (t *Hosts) describe(chassis *cloud.Chassis) {
	cut, report := t.cuts[chassis.Name], t.reports.Get(chassis.Name)
	chassis.Faults, chassis.CutFrom, chassis.Isolated = t.faults(chassis.Name), cut.peers, cut.all
	if fault := chassis.Fault("", cloud.ControllerStopped, cloud.ControllerDisconnected); fault != nil && chassis.State != cloud.ChassisUnknown {
		chassis.State, chassis.Doubt, chassis.Awaited = cloud.ChassisSilent, "its host says that "+fault.Text, false
	}
	chassis.SwitchRuns = chassis.State == cloud.ChassisSilent && report.Answered() && report.Flows.Problem.Kind == "" && !report.Flows.Lost && !cut.all
}
