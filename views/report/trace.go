package report

import (
	"fmt"
	"net/netip"
	"strings"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/trace"
)

var verdictHealth = map[reach.Verdict]cloud.Health{
	reach.Delivered: cloud.Good, reach.Partial: cloud.Degraded, reach.Dropped: cloud.Down, reach.Unknown: cloud.Unknown, reach.Unused: cloud.Idle,
}

// TraceTitle says what was asked: "client (10.0.0.5) to shop (10.0.0.100), TCP 80".
func TraceTitle(t *trace.Trace) Line {
	q := t.Question
	end := func(ref cloud.Ref, address netip.Addr) string {
		if ref.Name == "" || string(ref.Name) == address.String() {
			return address.String()
		}
		return fmt.Sprintf("%s (%s)", ref.Name, address)
	}
	return Line{Text: fmt.Sprintf("%s to %s, %s", end(t.From, q.Source), end(t.To, q.To.Addr()), q.Protocol.Title(q.To.Port())), Tone: Heading}
}

// TraceVerdict sums a trace up in a sentence.
func TraceVerdict(t *trace.Trace) Line {
	count := map[reach.Verdict]int{}
	first := map[reach.Verdict]*reach.Cause{}
	leaves, untranslated, unenforced, unasked, probed := false, false, false, false, true
	for branch := range t.Branches() {
		count[branch.Verdict]++
		if count[branch.Verdict] == 1 {
			first[branch.Verdict] = branch.Cause
		}
		listens, out := false, false
		for _, hop := range branch.Hops {
			if hop.Leg == reach.Request {
				out = hop.Step == reach.StepLeave // and does not come back
			}
			unenforced, unasked = unenforced || hop.Unenforced, unasked || t.Unenforced(hop) != ""
			untranslated = untranslated || (hop.Untranslated && hop.Leg == reach.Request)
			listens = listens || (hop.Monitored && hop.Probe == reach.ProbeOnline)
		}
		leaves, probed = leaves || out, probed && (listens || branch.Verdict == reach.Unused)
	}
	ways := count[reach.Delivered] + count[reach.Dropped] + count[reach.Unknown]
	var sentence string
	switch {
	case t.Verdict == reach.Partial:
		sentence = fmt.Sprintf("dropped on %d of %d ways: %s.", count[reach.Dropped], ways, first[reach.Dropped].Text())
	case t.Verdict != reach.Delivered:
		sentence = first[t.Verdict].Text() + "."
	case leaves && untranslated:
		sentence = "it leaves the cloud without SNAT, and a reply would get back if the outside has a route to it. ovnsight cannot see that."
	case leaves:
		sentence = "it leaves the cloud, and a reply would get back. ovnsight cannot see beyond the cloud."
	case probed:
		sentence = "the path is open both ways, and the probes get answers."
	default:
		sentence = "the path is open both ways. ovnsight cannot see whether the server answers."
	}
	if t.Verdict == reach.Delivered {
		sentence += hostsWords(t)
	}
	if unenforced && t.Verdict == reach.Delivered {
		sentence += " The security groups of a bare-metal or SR-IOV port are not enforced."
	}
	if unasked && t.Verdict == reach.Delivered {
		sentence += " A security group on the way is not enforced as asked."
	}
	if unused := count[reach.Unused]; unused > 0 && t.Verdict == reach.Delivered {
		sentence += fmt.Sprintf(" OVN is not using %d of the %d paths.", unused, ways+unused)
	}
	return Line{Text: strings.ToUpper(string(t.Verdict)) + ": " + sentence, Tone: ToneOf(verdictHealth[t.Verdict])}
}

// Trace draws a trace: each hop of the request, each fork, and the reply.
func Trace(t *trace.Trace) Path { return drawTrace(t, &t.Path) }

func drawTrace(t *trace.Trace, path *reach.Path) (drawn Path) {
	hops := path.Hops
	for len(hops) > 0 && hops[0].Leg == reach.Request {
		drawn, hops = append(drawn, TraceHop(t, hops[0])), hops[1:]
	}
	drawn = append(drawn, drawOnHosts(t, t.OnHosts[path])...)
	if len(hops) > 0 {
		drawn = append(drawn, drawReply(t, hops))
	}
	if path.Verdict == reach.Unused && len(drawn) > 0 {
		drawn[0].Under = explain(t, path.Cause, Muted)
	} else if path.Cause != nil {
		drawn = append(drawn, drawCause(t, path.Cause))
	}
	if path.Then != nil {
		drawn[len(drawn)-1].Note += ", on to " + path.Then.Router.Label()
	}
	if len(path.Forks) == 0 {
		return drawn
	}
	if len(path.Forks) == 1 && path.Forks[0].Verdict != reach.Unused {
		return append(drawn, drawTrace(t, path.Forks[0])...)
	}
	if t.OnHosts[path] != nil && len(hops) == 0 { // the ways back must not seem to be a host's
		drawn = append(drawn, Hop{Text: "reply"})
	}
	last := &drawn[len(drawn)-1]
	last.Health = verdictHealth[path.Verdict]
	for _, fork := range path.Forks {
		branch := drawTrace(t, fork)
		branch[0].Health = verdictHealth[fork.Verdict]
		last.Branches = append(last.Branches, branch)
	}
	for _, junction := range path.Junctions {
		drawn = append(drawn, drawTrace(t, &junction.Path)...)
	}
	return drawn
}

// drawReply puts a stretch of the way back on one line, since it mostly mirrors the way there.
func drawReply(t *trace.Trace, hops []reach.Hop) Hop {
	var parts []string
	for _, hop := range hops {
		switch hop.Step {
		case reach.StepRoute:
			parts = append(parts, "by "+hop.Object.Label())
			if hop.NextHop.IsValid() {
				parts[len(parts)-1] += " via " + hop.NextHop.String()
			}
		case reach.StepRouter:
			parts = append(parts, "at "+hop.Object.Label())
		case reach.StepTranslate:
			if hop.Packet.Source.Addr() != hop.Was && (hop.NAT == nil || hop.NAT.Logical.Addr() == hop.Was) {
				parts = append(parts, "as "+hop.Packet.Source.Addr().String())
			}
		case reach.StepEgress, reach.StepIngress:
			if hop.Leg == reach.Reply {
				parts = append(parts, "allowed by "+groupWords(t, hop.Rule))
			}
		case reach.StepDeliver:
			parts = append(parts, "reaches "+hop.Object.Label())
		case reach.StepLeave:
			parts = append(parts, "leaves by "+hop.Object.Label())
		default:
		}
	}
	return Hop{Health: cloud.Good, Text: "reply", Note: strings.Join(parts, ", "), Object: traceRef(hops[0].Object)}
}

func drawCause(t *trace.Trace, cause *reach.Cause) Hop {
	verdict := cause.Reason.Verdict()
	hop := Hop{Health: verdictHealth[verdict], Text: string(verdict), Object: traceRef(cause.Object)}
	switch {
	case verdict != reach.Dropped:
	case cause.Leg == reach.Reply:
		hop.Text = "reply dropped"
	case cause.Leg == reach.Later:
		hop.Text = "connects, then hangs"
	}
	if cause.Object.Kind != "" {
		hop.Text += " at " + cause.Object.Label()
	}
	var groups []text.Name
	for _, group := range cause.Groups {
		if group != reach.DropGroup {
			groups = append(groups, t.Cloud.Directory.GroupRef(group).Name)
		}
	}
	if len(groups) > 0 {
		hop.Note = "security groups: " + text.List(groups)
	}
	hop.Under = explain(t, cause, ToneOf(hop.Health))
	return hop
}

func explain(t *trace.Trace, cause *reach.Cause, tone Tone) []Line {
	var lines page
	clause, cure := cause.Text(), cause.Cure()
	lines.add(tone, "%s%s.", strings.ToUpper(clause[:1]), clause[1:])
	found := t.Explain(cause)
	switch {
	case found == nil:
	case strings.HasSuffix(clause, found.Summary):
		lines.add(tone, "Finding %s.", found.Code)
	default:
		lines.add(tone, "Finding %s: %s.", found.Code, found.Summary)
	}
	switch {
	case found != nil && found.Cures:
		lines.add(Plain, "Remedy: %s", found.Remedy)
	case cure.Command != "":
		lines.add(Plain, "%s:", cure.Advice)
		lines.add(Plain, "  %s", check.Named(t.Cloud, cure.Command))
	case cure.Advice != "":
		lines.add(Plain, "%s.", cure.Advice)
	}
	return lines
}

func traceRef(ref reach.Ref) cloud.Ref {
	object := cloud.Ref{Kind: cloud.Kind(ref.Kind), ID: ref.ID, Name: ref.Name}
	if ref.Kind == reach.KindBalancer || ref.Kind == reach.KindRouter {
		object.Owner = ref.ID
	}
	return object
}
