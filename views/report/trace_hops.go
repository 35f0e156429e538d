package report

import (
	"cmp"
	"fmt"
	"net/netip"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/trace"
)

// TraceHop words one hop of a trace.
func TraceHop(t *trace.Trace, hop reach.Hop) Hop {
	drawn := Hop{Health: cloud.Good, Object: traceRef(hop.Object)}
	name, packet, say := hop.Object.Label(), hop.Packet, fmt.Sprintf
	switch hop.Step {
	case reach.StepSend:
		drawn.Text, drawn.Note = name, say("%s on %s%s", packet.Source.Addr(), hop.On.Label(), onChassis(hop.Host))
		if hop.Object.Kind == reach.KindNetwork {
			drawn.Text, drawn.Note = "a server on "+name, say("as %s, with no rules of its own", packet.Source.Addr())
		}
	case reach.StepEnter:
		drawn.Text, drawn.Note = packet.Source.Addr().String(), "from outside, by "+name
	case reach.StepEgress:
		drawn.Text, drawn.Note = "let out of "+name, ruleWords(t, hop.Rule)
	case reach.StepIngress:
		drawn.Text, drawn.Note = "let in to "+name, ruleWords(t, hop.Rule)
	case reach.StepBalance:
		drawn.Text, drawn.Note = hop.Object.String(), say("%s, on %s", endpoint(packet.Destination), hop.On)
		if hop.Balancer.Forwarding {
			drawn.Text = "port forwarding"
		}
	case reach.StepBackend:
		drawBackend(t, hop, &drawn)
	case reach.StepHairpin:
		drawn.Text, drawn.Note = "hairpin", say("the member is the client, so the source becomes %s", packet.Source.Addr())
	case reach.StepRouter:
		drawn.Text, drawn.Note = hop.Object.String(), "equal routes"
	case reach.StepPolicy:
		drawn.Text, drawn.Note = "policy of "+name, "allows "+hop.Policy.Match.Text
	case reach.StepRoute:
		drawn.Text, drawn.Note = say("%s to %s", hop.Object, hop.On.Label()), routeWords(hop)
	case reach.StepGateway:
		drawn.Text, drawn.Note = say("gateway of %s on %s", name, hop.On.Label()), onChassis(hop.Host)
		if hop.NAT != nil {
			drawn.Text = "distributed floating IP " + hop.NAT.External.String()
		}
		drawn.Note = drawn.Note[min(len(drawn.Note), len(", ")):]
	case reach.StepResident:
		drawn.Text, drawn.Note = say("interface of %s on %s", name, hop.On.Label()), "only with its gateway"+onChassis(hop.Host)
	case reach.StepTranslate:
		drawTranslation(hop, &drawn)
	case reach.StepDeliver:
		drawn.Text, drawn.Note = "delivered to "+name, endpoint(packet.Destination)+onChassis(hop.Host)
	case reach.StepLeave:
		drawn.Text = say("leaves by %s for %s", name, cmp.Or(hop.NextHop, packet.Destination.Addr()))
		if hop.Untranslated {
			drawn.Under = []Line{{Text: say("It has no SNAT, so the outside needs a route back to %s.", packet.Source.Addr()), Tone: Warning}}
		}
		drawn.Note = learntWords(t.Cloud, hop.Learnt)
	}
	if hop.Unenforced {
		drawn.Under = []Line{{Text: "Its security groups are not enforced: OVN applies none to a bare-metal or SR-IOV port.", Tone: Warning}}
	}
	if why := t.Unenforced(hop); why != "" {
		drawn.Under = append(drawn.Under, Line{Text: "Not as requested: " + why + ".", Tone: Warning})
	}
	return drawn
}

// learntWords tells of the MAC that a router has for a neighbour outside. Without ageing, it stays when the neighbour's changes.
func learntWords(snapshot *cloud.Snapshot, learnt *reach.Neighbour) string {
	if learnt == nil {
		return ""
	}
	if learnt.Stamp <= 0 {
		return "MAC " + learnt.MAC.String()
	}
	age := snapshot.Sources.Clock(time.Now()).Sub(time.UnixMilli(int64(learnt.Stamp)))
	return fmt.Sprintf("MAC %s, learnt %s ago", learnt.MAC, text.Age(max(age, 0)))
}

func endpoint(address netip.AddrPort) string {
	if address.Port() == 0 {
		return address.Addr().String()
	}
	return address.String()
}

func onChassis(host reach.Host) string {
	if host.Chassis == "" {
		return ""
	}
	return ", chassis " + host.Chassis.String()
}

func drawBackend(t *trace.Trace, hop reach.Hop, drawn *Hop) {
	address := hop.Packet.Destination
	drawn.Text, drawn.Note = "member "+endpoint(address), "not probed"
	if hop.Balancer.Forwarding {
		drawn.Text, drawn.Note = "to "+endpoint(address), ""
	}
	if hop.Monitored && hop.Probe != reach.ProbeAbsent {
		drawn.Note = "probe " + map[reach.Probe]string{
			reach.ProbeOnline: "online", reach.ProbeOffline: "offline", reach.ProbeUnmapped: "missing", reach.ProbeUnknown: "unknown",
		}[hop.Probe]
	}
	if lb := t.Cloud.Balancer(hop.Object.ID); lb != nil {
		for member := range lb.AllMembers() {
			if member.Address == address {
				drawn.Object = member.Ref
			}
		}
	}
}

func drawTranslation(hop reach.Hop, drawn *Hop) {
	now := hop.Packet.Source.Addr()
	switch nat := hop.NAT; {
	case nat == nil:
		drawn.Text = hop.Object.String()
	case nat.Type == reach.SNAT:
		drawn.Text = "SNAT"
	default:
		drawn.Text = "floating IP"
	}
	if hop.NAT != nil && hop.NAT.External == hop.Was {
		now = hop.Packet.Destination.Addr()
	}
	drawn.Note = fmt.Sprintf("%s becomes %s", hop.Was, now)
}

func routeWords(hop reach.Hop) string {
	switch {
	case hop.Policy != nil:
		return fmt.Sprintf("via %s, by the policy %s", hop.NextHop, hop.Policy.Match.Text)
	case hop.Route == nil:
		return "connected"
	}
	bfd := map[reach.BFDState]string{reach.BFDUp: ", BFD up", reach.BFDDown: ", BFD down", reach.BFDUnknown: ", BFD unknown", reach.BFDUnheard: ", BFD hears nothing"}
	return fmt.Sprintf("%s via %s%s", hop.Route.Prefix, hop.NextHop, bfd[hop.BFD])
}

func ruleWords(t *trace.Trace, rule *reach.Rule) string {
	words := groupWords(t, rule) + ": " + rule.Describe(func(group string) string { return t.Cloud.Directory.GroupRef(group).Name.String() })
	if rule.Action == reach.AllowStateless {
		words += ", stateless"
	}
	return words
}

func groupWords(t *trace.Trace, rule *reach.Rule) string {
	if rule.Group == "" {
		return "the network's ACL"
	}
	return "group " + t.Cloud.Directory.GroupRef(rule.Group).Name.String()
}
