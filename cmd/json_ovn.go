package cmd

import (
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// ovnJSON is the health of OVN itself.
type ovnJSON struct {
	Databases     []databaseJSON    `json:"databases"`
	LastChange    *lastChangeJSON   `json:"last_change"`
	SilentChassis []text.Name       `json:"silent_chassis"`
	Certificates  []certificateJSON `json:"certificates"`
}

type databaseJSON struct {
	Database     string         `json:"database"`
	Cluster      string         `json:"cluster"`
	Members      int            `json:"members"`
	AllCounted   bool           `json:"all_counted"`
	FailuresLeft *int           `json:"failures_left"`
	Servers      []serverJSON   `json:"servers"`
	Unlisted     []unlistedJSON `json:"unlisted"`
}

type unlistedJSON struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	Heard   string `json:"heard"`
}

type serverJSON struct {
	Remote  string          `json:"remote"`
	State   row.ServerState `json:"state"`
	Role    string          `json:"role"`
	Cluster string          `json:"cluster"`
	ID      string          `json:"id"`
	Behind  int             `json:"behind"`
	Problem string          `json:"problem"`
}

type lastChangeJSON struct {
	Time           timeJSON  `json:"time"`
	Watched        bool      `json:"watched"`
	NorthdSeconds  float64   `json:"northd_seconds"`
	ChassisSeconds *float64  `json:"chassis_seconds"`
	SlowestChassis text.Name `json:"slowest_chassis"`
}

type certificateJSON struct {
	Use         row.CertificateUse `json:"use"`
	Subject     text.Name          `json:"subject"`
	Fingerprint string             `json:"fingerprint"`
	Ends        timeJSON           `json:"ends"`
	UsedBy      []string           `json:"used_by"`
}

func ovnOf(snapshot *cloud.Snapshot) *ovnJSON {
	served := slices.DeleteFunc(snapshot.Sources.Databases(), func(d cloud.Database) bool { return len(d.List) == 0 })
	shape := &ovnJSON{
		Databases: mapped(served, databaseOf), SilentChassis: neverNil(snapshot.SilentHosts()),
		Certificates: mapped(snapshot.Sources.Certificates(), func(c cloud.Certificate) certificateJSON {
			return certificateJSON{c.Use, text.Name(c.Subject), c.Fingerprint, timeJSON(c.Ends), c.Places}
		}),
	}
	if p := snapshot.Propagation; !p.At.IsZero() {
		shape.LastChange = &lastChangeJSON{Time: timeJSON(p.At), Watched: p.Watched, NorthdSeconds: p.Northd.Seconds(), SlowestChassis: p.Slowest}
		if p.Slowest != "" {
			shape.LastChange.ChassisSeconds = new(p.Chassis.Seconds())
		}
	}
	return shape
}

func databaseOf(d cloud.Database) databaseJSON {
	quorum := d.Quorum()
	shape := databaseJSON{Database: d.ID, Cluster: d.Cluster, Members: quorum.Members, Servers: mapped(d.List, func(s row.Server) serverJSON {
		return serverJSON{s.Remote, s.State, s.Role(), s.Cluster, s.ID, s.Behind, s.Problem}
	})}
	shape.AllCounted = d.Counted()
	shape.Unlisted = mapped(d.Unlisted(), func(m row.RosterMember) unlistedJSON { return unlistedJSON{m.ID, m.Address, d.Heard(m).String()} })
	if quorum.Known {
		shape.FailuresLeft = &quorum.Spare
	}
	return shape
}
