package check

import (
	"math/bits"
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// source is a set of things that a rule reads.
type source uint16

const (
	north        source = 1 << iota
	south               // all of the southbound database
	hosting             // something that tells which chassis runs a gateway
	southIfGiven        // BFD's status, which is read from the northbound database only if there is no other
	openStack
	octavia
	neutron
	everyProject
	portRecords // Neutron's, of whichever networks and security groups have been read
	servers     // a database that is served, and not read from a file
	connections // the same, or the APIs
	hosts       // which say nothing unless they are asked, so that no report lists their rules as not run

	anyRecords = octavia | neutron | portRecords
	anySouth   = south | hosting | southIfGiven
)

var sourceNames = [...]string{
	"NB", "SB", "SB (or OVN 23.09 and later)", "SB if one is given", "OpenStack", "Octavia", "Neutron", "the admin role", "Neutron",
	"a database server", "a database server or OpenStack", "the hosts",
}

// Needs names the sources without which the rule does not run.
func (r *Rule) Needs() []string {
	var names []string
	for i, name := range sourceNames {
		if r.needs&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// lacks says why each source cannot be used; a reason is empty if it can.
type lacks struct {
	reasons [len(sourceNames)]string
	// comparison is why the API cannot be compared with OVN.
	comparison string
}

func lacksOf(snapshot *cloud.Snapshot, unlisted bool) lacks {
	var l lacks
	lack := func(what source, reason string) { l.reasons[bits.TrailingZeros16(uint16(what))] = reason }
	sb, link := snapshot.Sources.SB, snapshot.Sources.API
	noSouth := databaseLack("southbound", "--sb", sb, row.PartsSouth)
	lack(north, databaseLack("northbound", "--nb", snapshot.Sources.NB, row.PartsNorth))
	lack(south, noSouth)
	if sb.State != row.Absent {
		lack(southIfGiven, noSouth)
	}
	if sb.State != row.Absent || !snapshot.Northd.ReportsHosting() {
		lack(hosting, noSouth)
	}
	lack(openStack, apiLack(link))
	lack(portRecords, apiLack(link))
	lack(octavia, serviceLack("Octavia", link, link.Identity.Octavia, link.Balancers))
	lack(neutron, serviceLack("Neutron", link, link.Identity.Neutron, link.Routers))
	for i := range l.reasons {
		if what := source(1) << i; unlisted && link.State == row.Live && what > openStack {
			lack(what, "")
		}
	}
	if !slices.ContainsFunc(snapshot.Sources.Databases(), cloud.Database.Answers) {
		lack(servers, "no database server was asked, or none answers")
		if link.State != row.Live {
			lack(connections, l.reason(servers))
		}
	}
	if !link.Identity.Admin() {
		lack(everyProject, "the token lacks the admin role, so other projects' objects may be hidden from it")
	}
	if snapshot.Mismatch != "" {
		l.comparison = "OpenStack and the OVN databases are not the same cloud"
	}
	return l
}

func databaseLack(name, flag string, link row.Link, parts row.Part) string {
	switch {
	case link.Current(parts):
		return ""
	case link.State == row.Absent:
		return "no " + name + " database was given (" + flag + ")"
	case link.State == row.Failed:
		return "the " + name + " database cannot be read"
	case link.State == row.Stale:
		return "the data from the " + name + " database is stale"
	}
	return "the " + name + " database has not been loaded"
}

func apiLack(link cloud.APILink) string {
	switch link.State {
	case row.Live:
		return ""
	case row.Absent:
		return "no OpenStack credentials were given (--os-cloud)"
	case row.Connecting:
		return "the OpenStack APIs have not answered yet"
	default:
		return "the OpenStack APIs are not answering"
	}
}

func serviceLack(name string, link cloud.APILink, offered bool, listed time.Time) string {
	switch {
	case link.State != row.Live:
		return apiLack(link)
	case !offered:
		return "the cloud's catalog has no " + name
	case listed.IsZero():
		return name + "'s objects have not been listed"
	}
	return ""
}

// reason says why these sources cannot be used together; it is empty if they can.
func (l lacks) reason(needs source) string {
	for i, lack := range l.reasons {
		if needs&(1<<i) != 0 && lack != "" {
			return lack
		}
	}
	if needs.compares() {
		return l.comparison
	}
	return ""
}

// compares reports whether a rule holds OVN's rows against the API's records.
func (s source) compares() bool { return s&north != 0 && s&anyRecords != 0 }

func (l lacks) notRun() []NotRun {
	var notRun []NotRun
	for _, rule := range Rules() {
		if reason := l.reason(rule.needs); reason != "" && !rule.NeedsHosts() {
			notRun = append(notRun, NotRun{rule.Code, reason})
		}
	}
	return notRun
}

// moving reports whether any of these sources can still change.
func moving(sources cloud.Sources, needs source) bool {
	return needs&anyRecords != 0 ||
		(needs&north != 0 && sources.NB.State == row.Live) ||
		(needs&anySouth != 0 && sources.SB.State == row.Live)
}
