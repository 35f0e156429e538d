package cloud

import (
	"net/url"
	"slices"
	"strings"

	"ovnsight/ovn/row"
)

// RemoteHost is the host in an OVSDB address. It is empty for a socket.
func RemoteHost(remote string) string {
	address, err := url.Parse(strings.Replace(remote, ":", "://", 1))
	if err != nil || address.Scheme == "unix" {
		return ""
	}
	return address.Hostname()
}

// Counted reports whether a host has listed the cluster's members.
func (d Database) Counted() bool {
	return d.Roster != nil && d.Roster.Cluster == d.Cluster && len(d.Roster.Members) > 0
}

// Heard says whether the leader hears a member of the roster.
func (d Database) Heard(member row.RosterMember) Answer {
	if !d.Roster.FromLeader {
		return Unsure
	}
	return AnswerOf(member.Heard)
}

// InRoster finds a listed server in the roster: by its id, or if it has given none in this cluster, as the only member on its host.
func (d Database) InRoster(server row.Server) (member row.RosterMember, found bool) {
	if !d.Counted() || server.Model == row.Relay {
		return member, false
	}
	host := RemoteHost(server.Remote)
	matches := slices.DeleteFunc(slices.Clone(d.Roster.Members), func(member row.RosterMember) bool {
		if server.Cluster == d.Cluster {
			return !strings.HasPrefix(server.ID, member.ID)
		}
		return host == "" || host != RemoteHost(member.Address)
	})
	if len(matches) != 1 {
		return member, false
	}
	return matches[0], true
}

// Unlisted returns the members that no listed server is known to be.
func (d Database) Unlisted() []row.RosterMember {
	if !d.Counted() {
		return nil
	}
	unlisted := slices.Clone(d.Roster.Members)
	for _, server := range d.List {
		if listed, found := d.InRoster(server); found {
			unlisted = slices.DeleteFunc(unlisted, func(member row.RosterMember) bool { return member == listed })
		}
	}
	return unlisted
}

// countRoster counts a member as sound by its own word, or where we do not have that, by the leader's.
func (d Database) countRoster() (sound int, known bool) {
	members := d.Members()
	known = true
	for _, member := range d.Roster.Members {
		at := slices.IndexFunc(members, func(server row.Server) bool {
			listed, _ := d.InRoster(server)
			return listed == member && server.Answers && server.Cluster == d.Cluster
		})
		switch {
		case at >= 0 && members[at].State == row.ServerOK, at < 0 && d.Heard(member) == Yes:
			sound++
		case at < 0 && d.Heard(member) == Unsure && slices.Contains(d.Unlisted(), member):
			known = false
		}
	}
	return sound, known
}
