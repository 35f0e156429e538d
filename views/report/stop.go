package report

import (
	"strings"

	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// serversShown keeps a verdict readable. JSON has them all.
const serversShown = 50

// StopAnswer says in one line whether hosts can be stopped now.
func StopAnswer(v *plan.StopVerdict) Line {
	var out page
	hosts := text.List(v.Hosts)
	switch {
	case v.Safe == plan.Unsafe:
		out.add(Bad, "Do not stop %s yet: a service still depends on it.", hosts)
	case v.Safe != plan.Safe:
		out.add(Warning, "Cannot tell whether %s can be stopped.", hosts)
	case len(v.Servers) > 0:
		out.add(Good, "%s can be stopped: no load balancer, floating IP or router needs it. %s would stop with it.", hosts, text.Count(len(v.Servers), "server"))
	default:
		out.add(Good, "%s can be stopped: no server runs on it, and no service needs it.", hosts)
	}
	return out[0]
}

// stop ends with the answer and its reasons, so that they stay on screen after a long list of servers.
func (p *page) stop(v *plan.StopVerdict) {
	if v == nil {
		return
	}
	p.servers(v.Servers)
	p.stopAnswer(v)
}

func (p *page) stopAnswer(v *plan.StopVerdict) {
	p.add(Plain, "")
	*p = append(*p, StopAnswer(v))
	for _, reason := range v.Reasons {
		p.add(Plain, "  - %s", reason)
	}
}

// forecastStop leaves the reasons to the plan's risks.
func (p *page) forecastStop(v *plan.StopVerdict) {
	if v == nil {
		return
	}
	p.add(Plain, "")
	switch hosts := text.List(v.Hosts); v.Safe {
	case plan.Safe:
		p.add(Plain, "Afterwards, no service should need %s. The plan checks that when it ends.", hosts)
	case plan.Unsafe:
		p.add(Warning, "Afterwards, a service will still depend on %s.", hosts)
	default:
		p.add(Warning, "Afterwards, a service may still depend on %s: %s.", hosts, text.List(v.Reasons))
	}
	p.servers(v.Servers)
}

func (p *page) servers(servers []plan.Server) {
	p.heading("Servers left to migrate: name, address, project and id", len(servers))
	for _, server := range servers[:min(len(servers), serversShown)] {
		words := []string{server.Name.String(), text.List(server.Addresses)}
		if server.Project != "" {
			words = append(words, server.Project.String())
		}
		if server.ID != "" {
			words = append(words, server.ID.String())
		}
		p.add(Plain, "  %s", strings.Join(words, "  "))
	}
	if more := len(servers) - serversShown; more > 0 {
		p.add(Plain, "  and %d more, which -o json lists", more)
	}
}
