package report

import (
	"fmt"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/trace"
)

// drawOnHosts draws what each host's flows do, under the hops that the databases intend.
func drawOnHosts(t *trace.Trace, told *trace.OnHosts) (drawn Path) {
	if told == nil {
		return nil
	}
	if len(told.Visits) == 0 {
		return Path{{Health: cloud.Unknown, Text: "flows on the hosts", Note: "unknown", Under: []Line{notFollowed(told.Unknown)}}}
	}
	for _, visit := range told.Visits {
		hop := Hop{Health: cloud.Good, Text: "flows on " + visit.Chassis.String(), Note: VisitWords(visit)}
		hop.Object = cloud.Ref{Kind: cloud.KindChassis, ID: api.ID(visit.Chassis), Name: visit.Chassis}
		if visit.Unknown != "" {
			hop.Health, hop.Under = cloud.Unknown, []Line{notFollowed(visit.Unknown)}
		} else if visit.Drop != nil {
			hop.Health = cloud.Down
		}
		drawn = append(drawn, hop)
	}
	if last := &drawn[len(drawn)-1]; told.At != nil {
		last.Health = min(last.Health, cloud.Degraded)
		last.Under = []Line{{Text: fmt.Sprintf("The hosts differ from the databases at %q.", TraceHop(t, *told.At).Text), Tone: ToneOf(last.Health)}}
	}
	return drawn
}

func notFollowed(clause string) Line {
	return Line{Text: "Not followed further: " + clause + ".", Tone: Muted}
}

// VisitWords says what one host's flows do with a packet.
func VisitWords(visit trace.Visit) string {
	var parts []string
	if visit.In != "" {
		parts = append(parts, "in by "+visit.In)
	}
	if visit.Source.IsValid() {
		parts = append(parts, "as "+visit.Source.String())
	}
	if visit.Destination.IsValid() {
		parts = append(parts, "to "+endpoint(visit.Destination))
	}
	switch {
	case visit.Drop != nil:
		parts = append(parts, fmt.Sprintf("dropped in table %d of %s", visit.Drop.Table, visit.Drop.Bridge))
	case visit.Out != "":
		parts = append(parts, "out by "+visit.Out)
	default:
		parts = append(parts, "unknown")
	}
	return strings.Join(parts, ", ")
}

// hostsWords ends the verdict on a delivery. It is empty if no host was asked.
func hostsWords(t *trace.Trace) string {
	agreed := 0
	for _, told := range t.OnHosts {
		if told.Agreement == trace.Agrees {
			agreed++
		}
	}
	switch {
	case len(t.OnHosts) == 0:
		return ""
	case agreed == len(t.OnHosts):
		return " The hosts' flows agree."
	case agreed == 0:
		return " The hosts' flows could not confirm it."
	}
	return fmt.Sprintf(" The hosts' flows agree on %d of %d paths, and could not confirm the rest.", agreed, len(t.OnHosts))
}
