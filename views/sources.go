package views

import (
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// Source is the condition of one connection, whichever kind it is.
type Source struct {
	Name    string
	State   row.LinkState
	Since   time.Time
	Problem string
	// Loading is whether it is still on its way to its first full answer.
	Loading bool
	// servers is empty unless one of a database's listed servers is not well.
	servers widget.Line
}

// Sources lists NB, SB and the APIs.
func Sources(sources cloud.Sources) []Source {
	database := func(name string, link row.Link, parts row.Part, servers cloud.Database) Source {
		loading := link.State == row.Connecting || (link.State == row.Live && !link.Loaded.Has(parts))
		return Source{name, link.State, link.Since, link.Problem, loading, serversMark(servers)}
	}
	api := sources.API
	unlisted := (api.Identity.Octavia && api.Balancers.IsZero()) || (api.Identity.Neutron && api.Routers.IsZero())
	return []Source{
		database("NB", sources.NB, row.PartsNorth, cloud.NorthDatabase(sources.NB)),
		database("SB", sources.SB, row.PartsSouth, cloud.SouthDatabase(sources.SB)),
		{"API", api.State, api.Since, api.Problem, api.State == row.Connecting || (api.State == row.Live && unlisted), nil},
	}
}

// Broken reports whether the source was asked for, and is not answering.
func (s Source) Broken() bool { return s.State == row.Failed || s.State == row.Stale }

// Status words the source's condition in a few cells. While the model is behind, "connected" would suggest that the screen is current.
func (s Source) Status(clock *Clock, behind bool) widget.Line {
	var state widget.Line
	switch {
	case s.Broken():
		state = lookBad.say(string(s.State) + " " + clock.Age(s.Since))
	case s.Loading:
		state = widget.In(themes.Warning, widget.Hollow+" loading")
	case s.State == row.Absent:
		state = widget.Muted(widget.Dash + " none")
	case len(s.servers) > 0 && !behind:
		state = s.servers
	case s.State == row.File:
		state = widget.Plain(widget.Up + " file")
	case behind:
		state = widget.In(themes.Warning, widget.Hollow+" behind")
	default:
		state = widget.In(themes.Good, widget.Up)
	}
	return widget.Concat(widget.Plain(s.Name+" "), state)
}

// Loading reports whether any source is.
func Loading(sources cloud.Sources) bool {
	return slices.ContainsFunc(Sources(sources), func(s Source) bool { return s.Loading })
}

func anyBroken(sources cloud.Sources) bool {
	return slices.ContainsFunc(Sources(sources), Source.Broken)
}

// NewSources describes each connection.
func NewSources(snapshot *cloud.Snapshot, now time.Time, behind bool) Dialog {
	return NewText("Sources", sourceLines(snapshot, now, behind))
}

func sourceLines(snapshot *cloud.Snapshot, now time.Time, behind bool) []widget.Line {
	database := func(link row.Link) widget.Line {
		rtt := emptyIf(link.RTT == 0, link.RTT.Round(10*time.Microsecond).String())
		return facts(widget.Plain(link.Remote), widget.Plain(link.Role), fact("schema", link.Schema), fact("round trip", rtt))
	}
	who := snapshot.Sources.API.Identity
	details := []widget.Line{database(snapshot.Sources.NB), database(snapshot.Sources.SB), facts(
		widget.Plain(who.AuthURL), fact("region", who.Region), fact("user", string(who.User)),
		fact("project", string(who.Project.Name)), fact("roles", joined(who.Roles, " ")),
	)}
	without := []string{
		"Give --nb to see what OVN runs, and to keep mappings right.",
		"Give --sb to see probes, BFD and which chassis run.",
		"Give --os-cloud, or source an openrc, to see names and to edit.",
	}
	servers := append(each(snapshot.Sources.Databases(), serverLines), nil)
	var out []widget.Line
	for i, source := range Sources(snapshot.Sources) {
		advice := widget.Plain(emptyIf(source.State != row.Absent, without[i]))
		out = append(out, source.Status(&Clock{Now: now}, behind))
		out = append(out, widget.Indent(lines(details[i], widget.In(themes.Warning, source.Problem), advice), 2)...)
		out = append(out, widget.Indent(servers[i], 2)...)
	}
	return slices.Concat(out, []widget.Line{nil}, lines(
		widget.In(themes.Bad, snapshot.Mismatch), fact("OVN release", snapshot.Northd.String()), certificateLine(&snapshot.Sources),
		widget.Muted("A lost connection comes back by itself. To test each hop, run: ovnsight doctor"),
	))
}

// nothing explains an empty list. It says that there are none only if the sources have loaded, and so would show them.
func (s *State) nothing(things, advice string) []widget.Line {
	sources := s.Cloud.Sources
	switch {
	case Loading(sources):
		return lines(widget.Inf(themes.Muted, "Loading %s%s", things, widget.Ellipsis))
	case anyBroken(sources):
		return lines(
			widget.Inf(themes.Warning, "No %s were found, but a source is not answering.", things),
			widget.Plain("ovnsight keeps trying. To test each hop, run: ovnsight doctor"),
		)
	}
	return lines(widget.Inf(themes.Text, "There are no %s.", things), widget.Muted(advice))
}

// nothingInOVN explains an empty list of things that only OVN knows.
func (s *State) nothingInOVN(things, advice string) []widget.Line {
	if sources := s.Cloud.Sources; !Loading(sources) && sources.NB.State == row.Absent && sources.SB.State == row.Absent {
		return lines(
			widget.Inf(themes.Warning, "Only OVN knows of %s, and it is not connected.", things),
			widget.Plain("Start ovnsight with --nb and --sb."),
		)
	}
	return s.nothing(things, advice)
}

func gone(what string) []widget.Line {
	return lines(widget.Inf(themes.Warning, "This %s no longer exists.", what), widget.Muted("Esc goes back."))
}
