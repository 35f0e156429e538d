package check

import (
	"fmt"
	"net/netip"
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
		Cure: "Start the members that are down, or repair the network between them. If they are gone for good, make a new cluster from a survivor's file.",
	}
	serverUnreachable = &Rule{
		Code: "db-server-unreachable", Severity: Warning, Varies: "info beside a standalone server", needs: servers,
		Title: "A listed database server does not answer",
		Explanation: "It is down or stuck, or only the network path from here to it is broken. Unless the leader's host shows that it runs, " +
			"it does not count among the members that its cluster can rely on.",
		Cure: "Start ovsdb-server on its host. If its data is lost, have it join the cluster anew.",
	}
	serverCutOff = &Rule{
		Code: "db-server-cut-off", Severity: Warning, needs: servers,
		Title: "A database server is cut off from its cluster",
		Explanation: "It runs, and says that it is out of touch with a majority of its cluster, or as a relay, with its source. " +
			"It takes no write, its data grows old, and it is no help when another member fails.",
		Cure: "Repair the network between the members, and restart it. If it stays cut off, have it join the cluster anew.",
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
	memberLost = &Rule{
		Code: "db-member-lost", Severity: Warning, needs: servers,
		Title: "A cluster has a member that is not listed, and that its leader does not hear",
		Explanation: "It counts towards the majority that the cluster needs, and gives no vote. Often it was replaced, and never kicked out. " +
			"Only the leader's host shows this, so it is found only where hosts are asked.",
		Cure: "Start it. If it is gone for good, kick it out with `cluster/kick`.",
	}

	databaseRules = []*Rule{quorumLost, serverUnreachable, serverCutOff, serverBehind, serverForeign, memberLost, certificateEnding}
)

// WantsServers reports whether any finding about the databases' servers would be wanted.
func WantsServers(wanted func(*Finding) bool) bool {
	return slices.ContainsFunc(databaseRules, func(rule *Rule) bool { return wanted(&Finding{Code: rule.Code, Severity: rule.Severity}) })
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
		} else {
			j.lostMembers(database)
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
	host := cloud.RemoteHost(remote)
	if ip, err := netip.ParseAddr(host); host == "" || host == "localhost" || err == nil && ip.IsLoopback() {
		return remote
	}
	return host
}

// unheard lists the unlisted members that the leader does not hear. They are explained if there are as many listed
// servers that do not answer as members, and that the roster has under no known name: those may be the same.
func unheard(database cloud.Database) (members []row.RosterMember, explained bool) {
	members = slices.DeleteFunc(database.Unlisted(), func(member row.RosterMember) bool { return database.Heard(member) != cloud.No })
	nameless := slices.DeleteFunc(database.Members(), func(server row.Server) bool {
		_, found := database.InRoster(server)
		return found || server.State == row.ServerOK
	})
	return members, len(members) <= len(nameless)
}

func (j *judge) lostMembers(database cloud.Database) {
	members, explained := unheard(database)
	if explained {
		return
	}
	for _, member := range members {
		object := cloud.Ref{Kind: cloud.KindDatabase, ID: api.ID(member.Address), Name: text.Name(member.Address)}
		j.suspect(memberLost, object, "the %s leader does not hear the member at %s", database.Name, member.Address).about("%s", member.ID).
			because("cluster/status lists it as %s, and --%s is not known to", member.ID, database.ID).because("%s", quorumEvidence(database)).
			advise("Start ovsdb-server there. If it is gone for good, run `%s` on the leader.", appctl(database, "cluster/kick", member.ID))
	}
}

// leadersWord tells whether it is the server that is down, or only our way to it. It is empty if the leader was not asked.
func leadersWord(s faultyServer) string {
	member, found := s.database.InRoster(s.Server)
	others, explained := unheard(s.database)
	switch {
	case found && s.database.Heard(member) == cloud.Yes && s.State == row.ServerUnreachable:
		return "the leader hears it, so it runs, and only its clients' port or the network path from here is at fault"
	case found && s.database.Heard(member) == cloud.No:
		return fmt.Sprintf("the leader does not hear its member %s at %s", member.ID, member.Address)
	case !found && explained && len(others) > 0 && s.Model != row.Relay:
		return fmt.Sprintf("the leader does not hear its member %s at %s, which may be this one", others[0].ID, others[0].Address)
	}
	return ""
}

func (j *judge) noQuorum(database cloud.Database) {
	s := j.suspect(quorumLost, database.Ref(), "no member of the %s cluster that answers is in touch with a majority", database.Name).
		advise("Start the members that are down, or repair the network between the members; `%s` on each shows whom it hears. "+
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
		word := leadersWord(server)
		if word != "" {
			s.because("%s", word)
		}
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
	kind := "listed " + database.Name
	if database.Counted() {
		kind = database.Name
	}
	words := fmt.Sprintf("%d of the %d %s members are known to be healthy: %s", q.Sound, q.Members, kind, q.Outlook())
	if q.Known && !database.Counted() {
		words += ", if the cluster has no others"
	}
	return words
}
