package check

import (
	"cmp"
	"fmt"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// The commands that mend a cluster. Words in capitals stand for what only its hosts know. None deletes a file.

func appctl(database cloud.Database, command string, more ...string) string {
	return text.Command(append([]string{"ovn-appctl", "-t", "/run/ovn/ovn" + database.ID + "_db.ctl", command, database.Schema}, more...)...)
}

func serverRemedy(s faultyServer) string {
	status := appctl(s.database, "cluster/status")
	member, inRoster := s.database.InRoster(s.Server)
	switch {
	case s.State == row.ServerUnreachable && inRoster && s.database.Heard(member) == cloud.Yes:
		return "Check that it listens for clients at that address, and any firewall on the way."
	case s.Model == row.Relay && s.State == row.ServerUnreachable:
		return "Start the relay, or repair the network path to it."
	case s.Model == row.Relay:
		return "Check the relay's load, and its network path to the servers that it relays. Then restart it."
	case s.database.Cluster == "":
		return "Start ovsdb-server on its host, or repair the network path to it. If it is gone for good, take it off the list."
	case s.State == row.ServerCutOff:
		return fmt.Sprintf("Repair the network between the members, and restart it; `%s` on it shows whom it hears. If it stays cut off: %s", status, rejoin(s))
	case s.State == row.ServerBehind:
		return fmt.Sprintf("Check its load, its disk and its link to the leader; `%s` on it shows what it has yet to apply. Then restart it.", status)
	case s.State == row.ServerForeign && s.disputed():
		return "Equally many servers answer for each cluster, so first find out which has the right data. Add its id to the list, as cid:ID, and check again."
	case s.State == row.ServerForeign:
		return "If it is not meant to be a member, take it off the list. Otherwise: " + rejoin(s)
	}
	return fmt.Sprintf("Start ovsdb-server on its host. If it runs, `%s` on the leader shows whether the cluster hears it. If its data is lost: %s", status, rejoin(s))
}

// disputed reports whether it may be the others that are in the wrong cluster. Then no advice may set its data aside.
func (s faultyServer) disputed() bool {
	in := func(cluster string) int {
		return len(slices.DeleteFunc(s.database.Members(), func(member row.Server) bool { return !member.Answers || member.Cluster != cluster }))
	}
	return s.Problem == "" && in(s.Cluster) >= in(s.database.Cluster)
}

// rejoin gives the member a new identity. The old one must go first, or it counts as a failed member for ever.
func rejoin(s faultyServer) string {
	member, _ := s.database.InRoster(s.Server)
	id := member.ID
	if s.Cluster == s.database.Cluster {
		id = s.ID
	}
	return fmt.Sprintf("stop it, run `%s` on the leader, and `mv FILE FILE.old && %s` on its host, and start it.",
		appctl(s.database, "cluster/kick", cmp.Or(id, "RAFT_ADDRESS")), join(s.database, text.Command("--cid="+s.database.Cluster)+" "))
}

func join(database cloud.Database, option string) string {
	return "ovsdb-tool " + option + "join-cluster FILE " + database.Schema + " RAFT_ADDRESS LEADER_RAFT_ADDRESS"
}

// refound makes a new cluster of one member's data.
func refound(database cloud.Database) string {
	return "stop a survivor, run `ovsdb-tool cluster-to-standalone FILE.standalone FILE && mv FILE FILE.old && " +
		"ovsdb-tool create-cluster FILE FILE.standalone RAFT_ADDRESS` there, and start it. Add each new member with `" + join(database, "") + "`."
}
