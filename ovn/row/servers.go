package row

// ServerState is how one of a database's listed servers is doing.
type ServerState string

// The states of a server. The values appear in JSON output, in metrics and in recordings.
const (
	ServerOK          ServerState = "ok"          // in touch with its cluster or source, and level with the other listed servers
	ServerChecking    ServerState = "checking"    // there is no evidence yet, or its trouble has only just begun
	ServerBehind      ServerState = "behind"      // it has not caught up with the others in time
	ServerCutOff      ServerState = "cut-off"     // it says that it is out of touch with its cluster or source
	ServerForeign     ServerState = "foreign"     // it is no member of the cluster that the others are in
	ServerUnreachable ServerState = "unreachable" // we get no answer, which does not show that it is down
)

// ServerStates lists the states, worst first.
var ServerStates = []ServerState{ServerForeign, ServerCutOff, ServerUnreachable, ServerBehind, ServerChecking, ServerOK}

// Faulty reports whether something is known to be wrong.
func (s ServerState) Faulty() bool { return s != ServerOK && s != ServerChecking }

// Model is how a server stores its database.
type Model string

// The models, as the _Server database spells them.
const (
	Standalone Model = "standalone"
	Clustered  Model = "clustered"
	Relay      Model = "relay"
)

// Server is one listed server.
type Server struct {
	Remote string
	State  ServerState
	// Answers is whether it speaks to us now.
	Answers bool
	// Model, Cluster and ID are what it last said, and are empty if it never has. Only a member has the two ids.
	Model       Model
	Cluster, ID string
	Leader      bool
	// Behind is how many log entries a faulty member lacks, to within a tenth.
	Behind int
	// Problem is why we have no connection to it.
	Problem string
}

// Role is leader, follower, relay or standalone; it is empty for a server that does not answer, or does not say.
func (s Server) Role() string {
	switch {
	case !s.Answers:
		return ""
	case s.Model != Clustered:
		return string(s.Model)
	case s.Leader:
		return "leader"
	}
	return "follower"
}

// Servers is all that a database's listed servers tell of themselves. It is immutable.
type Servers struct {
	// Cluster is the id of the cluster that was named, or else that most of them are in; it is empty if there is none.
	Cluster string
	List    []Server
	// Certificates lists those that the connections rest on.
	Certificates []Certificate
	// Roster is nil unless a host was asked.
	Roster *Roster
}

// Roster is a cluster's own list of its members, which only a member's host gives. It is immutable.
type Roster struct {
	Cluster string
	// FromLeader is whether the leader gave it. Only that hears from all the others.
	FromLeader bool
	Members    []RosterMember
	// Problem is why there is no list.
	Problem string
}

// RosterMember is one member of a Roster.
type RosterMember struct {
	// ID is the start of its server id, and Address where it listens for its peers.
	ID, Address string
	Heard       bool
}
