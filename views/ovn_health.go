package views

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

var serverLooks = map[row.ServerState]look{
	row.ServerOK: lookGood, row.ServerChecking: lookUnknown, row.ServerBehind: lookWarning,
	row.ServerCutOff: lookBad, row.ServerForeign: lookBad, row.ServerUnreachable: lookBad,
}

var heardLooks = map[cloud.Answer]look{cloud.Yes: lookGood, cloud.No: lookBad, cloud.Unsure: lookUnknown}

// ovnGlances is the overview's section on OVN itself. It is empty without OVN.
func (s *State) ovnGlances() (out []*glance) {
	for _, database := range s.Cloud.Sources.Databases() {
		if hasSeveral(database) {
			name := widget.Plain(strings.ToUpper(database.ID) + " ")
			out = append(out, &glance{id: database.ID, text: widget.Concat(name, serversSummary(database)), detail: serverLines(database)})
		}
	}
	if s.Cloud.Sources.HostingCurrent() {
		out = append(out, s.changeGlance())
	}
	if len(out) > 0 {
		out[0].heading = "OVN itself"
	}
	return out
}

// hasSeveral reports whether there is more to say of a database's servers than the link does.
func hasSeveral(database cloud.Database) bool {
	return database.Cluster != "" || len(database.List) > 1
}

// serversMark counts the servers that are well, if any is known not to be.
func serversMark(database cloud.Database) widget.Line {
	if slices.ContainsFunc(database.List, func(s row.Server) bool { return s.State.Faulty() }) {
		return lookWarning.say(fmt.Sprintf("%d/%d", countServers(database, row.ServerOK), len(database.List)))
	}
	if slices.ContainsFunc(database.Unlisted(), func(m row.RosterMember) bool { return database.Heard(m) == cloud.No }) {
		quorum := database.Quorum()
		return lookWarning.say(fmt.Sprintf("%d/%d", quorum.Sound, quorum.Members))
	}
	return nil
}

func countServers(database cloud.Database, state row.ServerState) (count int) {
	for _, server := range database.List {
		if server.State == state {
			count++
		}
	}
	return count
}

func serversSummary(database cloud.Database) widget.Line {
	var parts []widget.Line
	for _, state := range row.ServerStates {
		if count := countServers(database, state); count > 0 {
			parts = append(parts, serverLooks[state].say(fmt.Sprint(count, " ", state)))
		}
	}
	for _, heard := range []cloud.Answer{cloud.No, cloud.Unsure, cloud.Yes} {
		count := len(slices.DeleteFunc(database.Unlisted(), func(m row.RosterMember) bool { return database.Heard(m) != heard }))
		if count > 0 {
			parts = append(parts, heardLooks[heard].say(fmt.Sprint(count, " unlisted")))
		}
	}
	quorum := database.Quorum()
	switch {
	case database.Cluster == "":
	case quorum.Lost:
		parts = append(parts, widget.In(themes.Bad, quorum.Outlook()))
	case quorum.Known && quorum.Spare == 0:
		parts = append(parts, widget.In(themes.Warning, quorum.Outlook()))
	default:
		parts = append(parts, widget.Muted(quorum.Outlook()))
	}
	return widget.Join("  ", parts...)
}

func serverLines(database cloud.Database) (out []widget.Line) {
	if !hasSeveral(database) {
		return nil
	}
	for _, server := range database.List {
		out = append(out, facts(
			serverLooks[server.State].say(text.Clean(server.Remote)), widget.Plain(string(server.State)), widget.Plain(server.Role()),
			fact("entries behind", emptyIf(server.Behind == 0, fmt.Sprint(server.Behind))),
			fact("in cluster", emptyIf(server.Cluster == database.Cluster, fmt.Sprintf("%.8s", server.Cluster))), widget.Muted(server.Problem),
		))
	}
	for _, member := range database.Unlisted() {
		heard := database.Heard(member)
		out = append(out, facts(heardLooks[heard].say(text.Clean(member.Address)), widget.Plain("not listed"), fact("heard by the leader:", heard.String())))
	}
	if roster := database.Roster; roster != nil && roster.Problem != "" {
		out = append(out, widget.Muted("No host has listed the members: "+text.Clean(roster.Problem)))
	}
	quorum := database.Quorum()
	switch {
	case database.Cluster == "" || database.Undecided():
	case database.Counted():
		out = append(out, widget.Inf(themes.Muted, "Cluster %.8s has %s.", database.Cluster, text.Count(quorum.Members, "member")))
	case quorum.Known:
		out = append(out, widget.Inf(themes.Muted, "Cluster %.8s. The count is right if these %d are all its members.", database.Cluster, quorum.Members))
	default:
		out = append(out, widget.Inf(themes.Muted, "Cluster %.8s. Its size is unknown: list all its members in --%s.", database.Cluster, database.ID))
	}
	return out
}

func (s *State) changeGlance() *glance {
	p, silent := s.Cloud.Propagation, s.Cloud.SilentHosts()
	g := &glance{id: "changes", text: widget.Muted("no change has been timed yet")}
	g.detail = lines(widget.Plain("A change is timed when nb_cfg is raised, as Neutron does when its agents are listed."))
	if !p.At.IsZero() {
		g.text = widget.Plain("a change reaches northd in " + briefTime(p.Northd))
		g.detail = append(g.detail, widget.Plain("This one was made at "+timeOfDay(p.At, s.Today)+"."))
	}
	switch {
	case p.Slowest != "":
		g.text = widget.Concat(g.text, widget.Plain(", the last chassis in "+briefTime(p.Chassis)))
		g.detail = append(g.detail, lines(
			widget.Plain("The slowest chassis was "+p.Slowest.String()+"."),
			widget.Muted(emptyIf(p.Watched, "That is by its own clock, which may differ from northd's.")),
		)...)
	case p.Skewed != "":
		g.detail = append(g.detail, widget.Plain("The time to the chassis is unknown: the clock of "+p.Skewed.String()+" is off, or its controller has restarted since."))
	}
	if len(silent) > 0 {
		g.text = widget.Join("  ", lookBad.say(fmt.Sprintf("%d of %s out of sync", len(silent), text.Count(len(s.Cloud.Hosts), "chassis"))), g.text)
		g.detail = slices.Insert(g.detail, 0, lookBad.say("Out of sync with the database: "+text.List(silent)))
	}
	return g
}

func briefTime(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", max(1, d.Milliseconds()))
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// certificateLine tells of the certificate that ends first.
func certificateLine(sources *cloud.Sources) widget.Line {
	certificates := sources.Certificates()
	if len(certificates) == 0 {
		return nil
	}
	return fact("first certificate to expire", text.Clean(certificates[0].Subject)+", on "+certificates[0].Ends.Format(time.DateOnly))
}
