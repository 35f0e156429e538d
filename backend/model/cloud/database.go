package cloud

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Database is one of OVN's two databases, with what its listed servers tell.
type Database struct {
	// ID is nb or sb, and Name northbound or southbound. Schema is what OVSDB calls it.
	ID, Name, Schema string
	row.Servers
}

// NorthDatabase describes the northbound database of a link. A file has no servers.
func NorthDatabase(link row.Link) Database {
	return Database{"nb", "northbound", "OVN_Northbound", *cmp.Or(link.Servers, &row.Servers{})}
}

// SouthDatabase is NorthDatabase for the southbound one.
func SouthDatabase(link row.Link) Database {
	return Database{"sb", "southbound", "OVN_Southbound", *cmp.Or(link.Servers, &row.Servers{})}
}

// Databases returns the northbound and the southbound database.
func (s *Sources) Databases() []Database { return []Database{NorthDatabase(s.NB), SouthDatabase(s.SB)} }

// Ref names the database.
func (d Database) Ref() Ref {
	return Ref{Kind: KindDatabase, ID: api.ID(d.ID), Name: text.Name(d.Name)}
}

// Answers reports whether any of its servers does. If none does, the trouble may well be at our end.
func (d Database) Answers() bool {
	return slices.ContainsFunc(d.List, func(s row.Server) bool { return s.Answers })
}

// Undecided reports whether a moment's wait will tell more about one of its servers.
func (d Database) Undecided() bool {
	return d.Answers() && slices.ContainsFunc(d.List, func(s row.Server) bool { return s.State == row.ServerChecking })
}

// Members lists the servers that are, or are meant to be, members of its cluster. One that is listed under two names
// is there once, as it looks at best.
func (d Database) Members() (members []row.Server) {
	if d.Cluster == "" {
		return nil
	}
	for _, server := range d.List {
		same := slices.IndexFunc(members, func(other row.Server) bool { return other.ID != "" && other.ID == server.ID })
		switch {
		case server.Model == row.Relay:
		case same < 0:
			members = append(members, server)
		case server.State == row.ServerOK:
			members[same] = server
		}
	}
	return members
}

// Leader returns the one listed member that leads. There is none during an election, or while a deposed one has yet to notice.
func (d Database) Leader() (leader row.Server, found bool) {
	leaders := slices.DeleteFunc(d.Members(), func(s row.Server) bool { return !s.Leader || s.Cluster != d.Cluster || s.State.Faulty() })
	if len(leaders) != 1 {
		return row.Server{}, false
	}
	return leaders[0], true
}

// Quorum is how near a cluster is to stopping.
type Quorum struct {
	// Members counts the cluster's members, and Sound those that are known to be well.
	Members, Sound int
	// Spare is how many more may fail, at least. It means nothing unless Known.
	Spare int
	Known bool
	// Lost is whether members say that they are out of touch with a majority, and none says otherwise.
	Lost bool
}

// smallestCluster is the least that survives a failure. A shorter list is taken for a part of its cluster.
const smallestCluster = 3

// Quorum takes the listed members for all unless they are Counted: a server does not tell its clients of the others.
func (d Database) Quorum() Quorum {
	members := d.Members()
	q := Quorum{Members: len(members), Known: len(members) >= smallestCluster && !d.Undecided()}
	hasRelays := slices.ContainsFunc(d.List, func(s row.Server) bool { return s.Model == row.Relay })
	states := map[row.ServerState]int{}
	for _, member := range members {
		states[member.State]++
		if member.Model == "" && hasRelays { // it may be one more of those
			q.Known = false
		}
	}
	q.Sound = states[row.ServerOK]
	q.Lost = q.Members > 1 && states[row.ServerCutOff] > 0 && q.Sound+states[row.ServerBehind]+states[row.ServerChecking] == 0
	if d.Counted() {
		q.Members = len(d.Roster.Members)
		q.Sound, q.Known = d.countRoster()
		q.Known = q.Known && !d.Undecided()
	}
	q.Spare = max(0, q.Sound-(q.Members/2+1))
	return q
}

// Outlook says in words how many more members may fail.
func (q Quorum) Outlook() string {
	switch {
	case q.Lost:
		return "no quorum"
	case !q.Known:
		return "how many more may fail is unknown"
	case q.Spare == 0:
		return "none to spare"
	}
	return fmt.Sprintf("%d to spare", q.Spare)
}

// Certificate is one that connections rest on, with every place where it was met.
type Certificate struct {
	row.Certificate
	Places []string
}

// Ending reports whether it ends soon, or has.
func (c Certificate) Ending(now time.Time) bool {
	return !now.Before(c.Ends.Add(-row.CertificateNotice))
}

// Certificates lists those of the databases and the APIs, the first to end first.
func (s *Sources) Certificates() (all []Certificate) {
	databases := s.Databases()
	for _, met := range slices.Concat(databases[0].Certificates, databases[1].Certificates, s.API.Certificates) {
		at := slices.IndexFunc(all, func(c Certificate) bool { return c.Fingerprint == met.Fingerprint })
		if at < 0 {
			at, all = len(all), append(all, Certificate{Certificate: met})
		}
		if !slices.Contains(all[at].Places, met.Where) {
			all[at].Places = append(all[at].Places, met.Where)
		}
	}
	slices.SortStableFunc(all, func(a, b Certificate) int { return a.Ends.Compare(b.Ends) })
	return all
}

// Propagation is how long the last step of nb_cfg took to take effect.
type Propagation struct {
	// At is when the step was made. It is zero if none is known, and the rest then means nothing.
	At time.Time
	// Watched is whether it was timed by our own clock. If not, the times are from the stamps of northd and the chassis,
	// and a chassis whose clock is ahead looks slow.
	Watched bool
	// Northd is the time to the southbound database, and Chassis that to the Slowest of the chassis that follow.
	// Slowest is empty if that is not known.
	Northd, Chassis time.Duration
	Slowest         text.Name
	// Skewed names a chassis whose stamp cannot be that of its answer: its clock is off, or its controller has restarted.
	Skewed text.Name
}

// SilentHosts names every chassis that has stopped following the database, compute nodes included.
func (s *Snapshot) SilentHosts() (names []text.Name) {
	for _, host := range s.Hosts {
		if host.State == ChassisSilent {
			names = append(names, host.Name)
		}
	}
	return names
}
