package views

import (
	"cmp"
	"fmt"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/trace"
	"ovnsight/views/report"
)

// endsForm asks for a trace's ends, starting from the present ones.
func (s *traceScreen) endsForm() Dialog {
	const from, to, service, via plan.Field = "from", "to", "service", "via"
	target, _ := trace.ParseTarget(s.words.To)
	var port string
	if target.Port != 0 {
		port = fmt.Sprintf("%d/%s", target.Port, target.Protocol)
	}
	start := func(value string) func(*cloud.Snapshot, plan.Request) []string {
		return func(*cloud.Snapshot, plan.Request) []string { return strings.Fields(value) }
	}
	offer := func(choices []plan.Choice) func(*cloud.Snapshot, plan.Request) []plan.Choice {
		return func(*cloud.Snapshot, plan.Request) []plan.Choice { return choices }
	}
	const anyEnd = "Pick one, or type any port's name or id, address or load balancer."
	ends, anywhere := offer(s.otherEnds()), plan.Choice{Value: "-", Label: "whichever fits"}
	form := newForm(s.state, &plan.Edit{Name: "trace", Summary: "Follow a connection and its reply. No packet is sent.", Fields: []plan.FieldSpec{
		{Name: from, Label: "From", Help: anyEnd, Required: true, Open: true, Choices: ends, Current: start(s.words.From)},
		{Name: to, Label: "To", Help: anyEnd, Required: true, Open: true, Choices: ends, Current: start(target.Host)},
		{Name: service, Label: "Port", Help: "Such as 443 or 53/udp. Without one, it is a ping.", Current: start(port)},
		{Name: via, Label: "Via", Help: "The network that From is on, or comes in by from outside.", Open: true,
			Choices: offer(append([]plan.Choice{anywhere}, s.entrances()...)), Current: start(cmp.Or(s.words.Via, anywhere.Value))},
	}}, "its two ends", []plan.Request{plan.Ask("trace")})
	form.verb, form.then = "trace", func(requests []plan.Request) Intent {
		r := requests[0]
		words := trace.Words{From: r.Value(from), To: withService(r.Value(to), r.Value(service)), Via: r.Value(via)}
		// The old client's way in says nothing of a new one's.
		if words.Via == anywhere.Value || (words.From != s.words.From && words.Via == s.words.Via) {
			words.Via = ""
		}
		if _, err := trace.ParseTarget(withService("HOST", r.Value(service))); err != nil {
			form.Reject(err)
			return nil
		}
		return Close{Then: s.ask(words)}
	}
	return form
}

// withService puts a port after a destination, unless that was typed with one.
func withService(host, service string) string {
	if typed, err := trace.ParseTarget(host); service == "" || strings.EqualFold(service, reach.ICMP.String()) || (err == nil && typed.Port != 0) {
		return host
	}
	if strings.Count(host, ":") > 1 && !strings.HasPrefix(host, "[") {
		host = "[" + host + "]"
	}
	return host + ":" + service
}

// otherEnds offers the servers around the path, and the load balancers on their networks.
func (s *traceScreen) otherEnds() (choices []plan.Choice) {
	if s.answer == nil {
		return nil
	}
	snapshot, networks := s.answer.Cloud, map[api.ID]bool{}
	for _, port := range s.answer.Neighbours() {
		networks[port.Network.ID] = true
		choices = append(choices, plan.Choice{Value: string(port.ID), Label: fmt.Sprintf("%s  %s  on %s", port.Name, report.Words(port.Addresses), port.Network.Name)})
	}
	for _, b := range snapshot.Balancers {
		if len(b.VIPs) > 0 && (networks[b.VIPs[0].Network] || b.ID == s.answer.To.ID || b.ID == s.answer.From.ID) {
			choices = append(choices, plan.Choice{Value: string(b.ID), Label: fmt.Sprintf("%s  %s  load balancer", report.BalancerName(s.state.Cloud.Balancer(b.ID)), b.VIP())})
		}
	}
	return choices
}

func (s *traceScreen) entrances() (choices []plan.Choice) {
	for _, network := range s.state.Cloud.Networks {
		if network.Physnet != "" || string(network.ID) == s.words.Via {
			choices = append(choices, plan.Choice{Value: string(network.ID), Label: network.Name.String()})
		}
	}
	return choices
}
