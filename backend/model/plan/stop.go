package plan

import (
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// Safety is whether hosts can be stopped without harm to a service. The values appear in JSON.
type Safety string

// The answers.
const (
	Safe          Safety = "yes"
	Unsafe        Safety = "no"
	SafetyUnknown Safety = "unknown"
)

// StopVerdict says whether some hosts can be stopped.
type StopVerdict struct {
	Hosts []text.Name `json:"hosts"`
	Safe  Safety      `json:"safe"`
	// Reasons says what would be harmed, and what is not known.
	Reasons []string `json:"reasons"`
	// Servers lists what still runs there.
	Servers []Server `json:"servers"`
}

// Server is a machine with a port on a host. Neutron knows only its ports' names.
type Server struct {
	// ID is Nova's. It is empty if the port names no device, or the ports' names have not been loaded.
	ID        api.ID       `json:"id"`
	Name      text.Name    `json:"name"`
	Project   text.Name    `json:"project"`
	Ports     []api.ID     `json:"ports"`
	Addresses []netip.Addr `json:"addresses"`
}

// Harm adds something that a stop would damage.
func (v *StopVerdict) Harm(reason string) { v.Safe, v.Reasons = Unsafe, append(v.Reasons, reason) }

// Doubt adds something that is not known.
func (v *StopVerdict) Doubt(reason string) {
	if v.Safe == Safe {
		v.Safe = SafetyUnknown
	}
	v.Reasons = append(v.Reasons, reason)
}

// JudgeStop has the plan end with a verdict on the cloud as it then is.
func (m *Maker) JudgeStop(judge func(State) *StopVerdict) { m.Plan.judgeStop = judge }

// StopVerdict says whether the plan's hosts can be stopped now. It is nil for a plan that empties none.
func (p *Plan) StopVerdict(state State) *StopVerdict {
	if p.judgeStop == nil {
		return nil
	}
	verdict := p.judgeStop(state)
	for _, doubt := range p.Doubts(state) {
		verdict.Doubt(doubt)
	}
	return verdict
}
