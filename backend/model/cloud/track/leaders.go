package track

import (
	"fmt"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// leadership is what was last seen of who leads one cluster.
type leadership struct {
	// leader is empty while no listed member is known to lead.
	leader row.Server
	// followed holds the ids of the members that have been seen to follow.
	followed map[string]bool
}

// ServersChanged notes a change of leader. Members hand over routinely, as before a snapshot, so that alone is not bad.
func (t *Tracker) ServersChanged(database cloud.Database) {
	if t.leaders[database.ID] == nil {
		t.leaders[database.ID] = &leadership{followed: map[string]bool{}}
	}
	known, members := t.leaders[database.ID], database.Members()
	var former row.Server
	for _, member := range members {
		if member.Remote == known.leader.Remote {
			former = member
		}
		if member.Role() == "follower" {
			known.followed[member.ID] = true
		}
	}
	note := func(bad bool, format string, arguments ...any) {
		t.Events.add(cloud.EventLeader, database.Ref(), bad, text.Clean(fmt.Sprintf(format, arguments...)))
	}
	leader, found := database.Leader()
	stillSound := former.State == row.ServerOK
	switch {
	case !found && len(members) == 1 && former.Role() == "follower":
		note(false, "%s no longer leads", former.Remote)
	case !found || leader.ID == known.leader.ID:
		return
	case stillSound:
		note(false, "%s leads now, and %s follows", leader.Remote, former.Remote)
	case known.leader.ID != "":
		note(true, "%s leads now, after the loss of %s", leader.Remote, known.leader.Remote)
	case known.followed[leader.ID]:
		note(false, "%s leads now", leader.Remote)
	}
	known.leader = leader
}
