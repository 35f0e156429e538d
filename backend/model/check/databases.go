package check

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

var (
	quorumLost = &Rule{
		Code: "db-no-quorum", Severity: Critical, needs: servers,
		Title: "No member of a database's cluster that answers is in touch with a majority",
		Explanation: "Without a majority the database takes no write: no edit takes effect, no port is bound, and no failover is recorded. " +
			"Switches forward on old flows. Members that do not answer us may still be a majority among themselves.",
		Cure: "Start the members that are down, or mend the network between them. If they are gone for good, make a new cluster from a survivor's file.",
	}
	serverUnreachable = &Rule{
		Code: "db-server-unreachable", Severity: Warning, Varies: "info beside a standalone server", needs: servers,
		Title: "A listed database server does not answer",
		Explanation: "It is down or stuck, or only the way from here to it is broken. Nothing shows which, " +
			"so it does not count among the members that its cluster can rely on.",
		Cure: "Start ovsdb-server on its host. If its data is lost, have it join the cluster anew.",
	}
	serverCutOff = &Rule{
		Code: "db-server-cut-off", Severity: Warning, needs: servers,
		Title: "A database server is cut off from its cluster",
		Explanation: "It runs, and says that it is out of touch with a majority of its cluster, or as a relay, with its source. " +
			"It takes no write, its data grows old, and it is no help when another member fails.",
		Cure: "Mend the network between the members, and restart it. If it stays cut off, have it join the cluster anew.",
	}
	serverBehind = &Rule{
		Code: "db-server-behind", Severity: Warning, needs: servers,
		Title: "A database server lags behind its cluster",
		Explanation: "After 6 seconds it still lacked changes that the others had. It is overloaded, or has lost its leader and " +
			"not yet noticed. Its clients see old data, and writes would wait for it if another member failed.",
		Cure: "Check its load, its disk and its link to the leader, and restart it.",
	}
	serverForeign = &Rule{
		Code: "db-server-foreign", Severity: Warning, needs: servers,
		Title: "A listed database server is no member of the cluster",
		Explanation: "It has a cluster of its own, a standalone database or none, as after a reinstall or after it was kicked out. " +
			"Clients with the same list of servers may read and write different data there.",
		Cure: "Take it off the list, or have it join the cluster anew.",
	}

	databaseRules = []*Rule{quorumLost, serverUnreachable, serverCutOff, serverBehind, serverForeign, certificateEnding}
)

// AwaitsServers reports whether a wanted finding may yet come of a server about which there is no evidence so far.
func AwaitsServers(sources cloud.Sources, wanted func(*Finding) bool) bool {
	return slices.ContainsFunc(sources.Databases(), cloud.Database.Undecided) &&
		slices.ContainsFunc(databaseRules, func(rule *Rule) bool { return wanted(&Finding{Code: rule.Code, Severity: rule.Severity}) })
}

// faultyServer is a listed server, and the database that it is listed for.
type faultyServer struct {
	row.Server
	database cloud.Database
}

// databases makes one finding of a host whose servers of both databases have the same trouble.
func (j *judge) databases() {
	type trouble struct {
		state row.ServerState
		place string
	}
	var order []trouble
	servers := map[trouble][]faultyServer{}
	for _, database := range j.cloud.Sources.Databases() {
		lost := database.Quorum().Lost
		if lost {
			j.noQuorum(database)
		}
		for _, server := range database.List {
			if !server.State.Faulty() || !database.Answers() || lost && server.State != row.ServerForeign {
				continue
			}
			key := trouble{server.State, placeOf(server.Remote)}
			if servers[key] == nil {
				order = append(order, key)
			}
			servers[key] = append(servers[key], faultyServer{server, database})
		}
	}
	for _, key := range order {
		j.faultyServers(key.state, key.place, servers[key])
	}
}

// placeOf is a remote's host. A socket, or a port that is forwarded to loopback, says nothing of that, and stands for itself.
func placeOf(remote string) string {
	address, err := url.Parse(strings.Replace(remote, ":", "://", 1))
	if err != nil || address.Scheme == "unix" || address.Hostname() == "localhost" {
		return remote
	}
	if ip, err := netip.ParseAddr(address.Hostname()); err == nil && ip.IsLoopback() {
		return remote
	}
	return address.Hostname()
}

func (j *judge) noQuorum(database cloud.Database) {
	s := j.suspect(quorumLost, database.Ref(), "no member of the %s cluster that answers is in touch with a majority", database.Name).
		advise("Start the members that are down, or mend the network between the members; `%s` on each shows whom it hears. "+
			"Only if the others are gone for good: %s", appctl(database, "cluster/status"), refound(database))
	for _, server := range database.List {
		s.because("%s", serverEvidence(faultyServer{server, database}))
	}
}

func (j *judge) faultyServers(state row.ServerState, place string, servers []faultyServer) {
	var names, remedies []string
	for _, server := range servers {
		if !slices.Contains(names, server.database.Name) {
			names, remedies = append(names, server.database.Name), append(remedies, serverRemedy(server))
		}
	}
	rule, verb, ofSeveral := serverUnreachable, "does not answer", "do not answer"
	switch state {
	case row.ServerCutOff:
		rule, verb, ofSeveral = serverCutOff, "is cut off", "are cut off"
	case row.ServerBehind:
		rule, verb, ofSeveral = serverBehind, "lags behind", "lag behind"
	case row.ServerForeign:
		rule, verb, ofSeveral = serverForeign, "is no member of the cluster", "are no members of the clusters"
	default:
	}
	summary := fmt.Sprintf("the %s server %s %s", names[0], servers[0].Remote, verb)
	if len(servers) > 1 {
		summary = fmt.Sprintf("the %s servers on %s %s", text.List(names), place, ofSeveral)
	}
	if len(remedies) > 1 {
		remedies = []string{"Northbound: " + remedies[0], "Southbound: " + remedies[1]}
	}
	s := j.suspect(rule, cloud.Ref{Kind: cloud.KindDatabase, ID: api.ID(place), Name: text.Name(place)}, "%s", summary).
		advise("%s", strings.Join(remedies, " "))
	for _, server := range servers {
		s.because("%s", serverEvidence(server))
		if server.Model != row.Relay && server.database.Cluster != "" {
			s.because("%s", quorumEvidence(server.database))
		}
	}
	if !slices.ContainsFunc(servers, func(server faultyServer) bool { return !server.besideStandalone() }) {
		s.rated(Info)
	}
}

// besideStandalone holds for an address of an active-backup pair, of which only one need answer.
func (s faultyServer) besideStandalone() bool {
	return s.State == row.ServerUnreachable && s.Model != row.Relay && s.database.Cluster == "" &&
		slices.ContainsFunc(s.database.List, func(other row.Server) bool { return other.Role() == string(row.Standalone) })
}

func serverEvidence(s faultyServer) string {
	var lacks string
	if s.Behind > 0 {
		lacks = fmt.Sprintf(", and lacks about %d of the log's entries", s.Behind)
	}
	switch {
	case s.Problem != "":
		return s.Remote + ": " + s.Problem
	case s.State == row.ServerForeign && s.Cluster == "":
		return fmt.Sprintf("%s serves a standalone database, while the others are in cluster %.8s", s.Remote, s.database.Cluster)
	case s.State == row.ServerForeign:
		return fmt.Sprintf("%s is in cluster %.8s, and the others in %.8s", s.Remote, s.Cluster, s.database.Cluster)
	case s.State == row.ServerCutOff && s.Model == row.Relay:
		return s.Remote + " is a relay, and says that it has lost its source"
	case s.State == row.ServerCutOff:
		return s.Remote + " says that it is out of touch with its cluster" + lacks
	case s.State == row.ServerBehind && s.Model == row.Relay:
		return s.Remote + " is a relay, and lacks the leader's last transactions"
	}
	return s.Remote + " says that it is connected" + lacks
}

func quorumEvidence(database cloud.Database) string {
	q := database.Quorum()
	words := fmt.Sprintf("%d of the %d listed %s members are known to be well: %s", q.Sound, q.Members, database.Name, q.Outlook())
	if q.Known {
		words += ", if the cluster has no others"
	}
	return words
}
