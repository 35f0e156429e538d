package cmd

import (
	"net/netip"
	"regexp"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/trace"
	"ovnsight/views/report"
)

type traceJSON struct {
	Verdict  reach.Verdict     `json:"verdict"`
	Summary  string            `json:"summary"`
	From     traceEndJSON      `json:"from"`
	To       traceEndJSON      `json:"to"`
	Protocol string            `json:"protocol"`
	Branches []traceBranchJSON `json:"branches"`
	// Unused are kept apart, so that every entry of Branches is a way that connections take.
	Unused []traceBranchJSON `json:"unused"`
}

type traceEndJSON struct {
	Address netip.Addr       `json:"address"`
	Port    uint16           `json:"port,omitempty"`
	Object  *traceObjectJSON `json:"object,omitempty"`
	Network *traceObjectJSON `json:"network,omitempty"`
	Outside bool             `json:"outside,omitempty"`
}

type traceObjectJSON struct {
	Kind reach.Kind `json:"kind"`
	ID   api.ID     `json:"id"`
	Name text.Name  `json:"name"`
}

type traceBranchJSON struct {
	Verdict reach.Verdict   `json:"verdict"`
	Member  netip.AddrPort  `json:"member,omitzero"`
	Hops    []traceHopJSON  `json:"hops"`
	Cause   *traceCauseJSON `json:"cause,omitempty"`
	Hosts   *traceHostsJSON `json:"hosts,omitempty"`
}

// traceHostsJSON is what the hosts' flows do on a way.
type traceHostsJSON struct {
	Agreement trace.Agreement  `json:"agreement"`
	Visits    []traceVisitJSON `json:"visits"`
	PartsAt   *traceHopJSON    `json:"parts_at,omitempty"`
	Unknown   string           `json:"unknown,omitempty"`
}

type traceVisitJSON struct {
	Chassis text.Name      `json:"chassis"`
	Text    string         `json:"text"`
	Drop    *traceDropJSON `json:"drop,omitempty"`
}

type traceDropJSON struct {
	Bridge text.Name `json:"bridge"`
	Table  int       `json:"table"`
	Flow   string    `json:"flow,omitempty"`
}

func traceHostsOf(t *trace.Trace, told *trace.OnHosts) *traceHostsJSON {
	if told == nil {
		return nil
	}
	out := &traceHostsJSON{Agreement: told.Agreement, Visits: []traceVisitJSON{}, Unknown: told.Unknown}
	for _, visit := range told.Visits {
		entry := traceVisitJSON{Chassis: visit.Chassis, Text: report.VisitWords(visit)}
		if drop := visit.Drop; drop != nil {
			entry.Drop = &traceDropJSON{drop.Bridge, drop.Table, drop.Match}
		}
		out.Visits, out.Unknown = append(out.Visits, entry), visit.Unknown
	}
	if told.At != nil {
		out.PartsAt = new(traceHopOf(t, *told.At))
	}
	return out
}

type traceHopJSON struct {
	Leg         reach.Leg        `json:"leg"`
	Step        reach.Step       `json:"step"`
	Object      *traceObjectJSON `json:"object"`
	Source      netip.Addr       `json:"source"`
	Destination netip.Addr       `json:"destination"`
	Text        string           `json:"text"`
	Rule        api.ID           `json:"rule,omitempty"`
	Unenforced  bool             `json:"groups_not_enforced,omitempty"`
}

type traceCauseJSON struct {
	Reason reach.Reason     `json:"reason"`
	Leg    reach.Leg        `json:"leg"`
	Object *traceObjectJSON `json:"object,omitempty"`
	Row    string           `json:"row,omitempty"`
	Text   string           `json:"text"`
	Remedy string           `json:"remedy,omitempty"`
	Cure   string           `json:"command,omitempty"`
	// Finding is check's about the cause. Remedy is then that finding's.
	Finding *traceFindingJSON `json:"finding,omitempty"`
}

type traceFindingJSON struct {
	Code     check.Code `json:"code"`
	Severity string     `json:"severity"`
	Object   cloud.Ref  `json:"object"`
	Summary  string     `json:"summary"`
}

func traceObject[Kind ~string](kind Kind, id api.ID, name text.Name) *traceObjectJSON {
	if id == "" {
		return nil
	}
	return &traceObjectJSON{reach.Kind(kind), id, name}
}

func traceJSONOf(t *trace.Trace) traceJSON {
	q := t.Question
	_, summary, _ := strings.Cut(report.TraceVerdict(t).Text, ": ")
	out := traceJSON{
		Verdict: t.Verdict, Summary: summary, Protocol: q.Protocol.String(), Branches: []traceBranchJSON{}, Unused: []traceBranchJSON{},
		From: traceEndJSON{
			Address: q.Source, Object: traceObject(t.From.Kind, t.From.ID, t.From.Name),
			Network: traceObject(t.Network.Kind, t.Network.ID, t.Network.Name), Outside: q.From.Outside,
		},
		To: traceEndJSON{Address: q.To.Addr(), Port: q.To.Port(), Object: traceObject(t.To.Kind, t.To.ID, t.To.Name)},
	}
	onHosts := t.OnHostsOf()
	for branch := range t.Branches() {
		list := &out.Branches
		if branch.Verdict == reach.Unused {
			list = &out.Unused
		}
		*list = append(*list, traceBranchJSON{
			Verdict: branch.Verdict, Member: branch.Backend(), Cause: traceCauseOf(t, branch.Cause), Hosts: traceHostsOf(t, onHosts[0]),
			Hops: mapped(branch.Hops, func(hop reach.Hop) traceHopJSON { return traceHopOf(t, hop) }),
		})
		onHosts = onHosts[1:]
	}
	return out
}

func traceHopOf(t *trace.Trace, hop reach.Hop) traceHopJSON {
	drawn := report.TraceHop(t, hop)
	out := traceHopJSON{
		Leg: hop.Leg, Step: hop.Step, Object: traceObject(hop.Object.Kind, hop.Object.ID, hop.Object.Name),
		Source: hop.Packet.Source.Addr(), Destination: hop.Packet.Destination.Addr(), Text: strings.TrimSuffix(drawn.Text+": "+drawn.Note, ": "),
		Unenforced: hop.Unenforced || t.Unenforced(hop) != "",
	}
	if hop.Rule != nil {
		out.Rule = hop.Rule.ID
	}
	return out
}

func traceCauseOf(t *trace.Trace, cause *reach.Cause) *traceCauseJSON {
	if cause == nil {
		return nil
	}
	cure := cause.Cure()
	out := &traceCauseJSON{
		Reason: cause.Reason, Leg: cause.Leg, Object: traceObject(cause.Object.Kind, cause.Object.ID, cause.Object.Name),
		Text: cause.Text(), Remedy: cure.Advice, Cure: cure.Command,
	}
	if !cause.Row.IsZero() {
		out.Row = cause.Row.String()
	}
	if found := t.Explain(cause); found != nil {
		out.Finding = &traceFindingJSON{found.Code, found.Severity.String(), found.Object, found.Summary}
		if found.Cures {
			out.Remedy, out.Cure = found.Remedy, commandIn(found.Remedy)
		}
	}
	return out
}

// A remedy that has one thing to run ends with it, after at most one sentence of advice.
var remedyCommand = regexp.MustCompile(`^(?:[A-Z][^:]*: )?((?:ovnsight|openstack|ovn-[ns]bctl|ovs-vsctl) .*)$`)

// commandIn is empty for a remedy that has no command, or leaves a choice between several.
func commandIn(remedy string) string {
	if found := remedyCommand.FindStringSubmatch(remedy); found != nil && !strings.Contains(found[1], ". ") && !strings.HasSuffix(found[1], ".") {
		return found[1]
	}
	return ""
}
