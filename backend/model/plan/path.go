package plan

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
)

// Path is a set of connections whose fate an edit changes.
type Path struct {
	Effect service.Effect `json:"effect"`
	From   string         `json:"from"`
	To     string         `json:"to"`
	// Why is what stops them afterwards, where the trace names something.
	Why string `json:"why,omitempty"`
	// Target is what they connect to. It is unset for a way out.
	Target reach.Service `json:"-"`
}

var effectWords = map[service.Effect]string{
	service.Loses: "will lose access to", service.LosesSome: "will sometimes fail to reach", service.MayLose: "might lose access to",
	service.LosesMeanwhile: "will temporarily lose access to", service.GainsSome: "will gain intermittent access to", service.MayGain: "might gain access to", service.Gains: "will gain access to",
}

func (p Path) String() string {
	words := p.From + " " + effectWords[p.Effect] + " " + p.To
	if p.Why != "" {
		words += ": " + p.Why
	}
	return words
}

// Lost reports whether connections that work now will or may fail.
func (p Path) Lost() bool {
	return slices.Contains([]service.Effect{service.Loses, service.LosesMeanwhile, service.LosesSome, service.MayLose}, p.Effect)
}

// Trace adds what a trace before and after has found, and notes that one was made.
func (m *Maker) Trace(paths ...Path) {
	m.Plan.Traced, m.Plan.Paths = true, append(m.Plan.Paths, paths...)
}

func sortPaths(paths []Path) {
	slices.SortStableFunc(paths, func(a, b Path) int {
		return cmp.Compare(slices.Index(service.Effects, a.Effect), slices.Index(service.Effects, b.Effect))
	})
}

// Closes reports whether all the requests are meant to close something. What such a plan cuts off is judged as an
// outage, and not as a member that cannot be reached.
func (p *Plan) Closes() bool {
	closing := []Name{
		MemberRemove, MemberDisable, MemberTakeOut, PoolDisable, PoolDelete, MonitorDelete,
		ListenerDisable, ListenerDelete, BalancerDisable, BalancerDelete, ChassisTakeOut,
	}
	return !slices.ContainsFunc(p.Requests, func(request Request) bool { return !slices.Contains(closing, request.Edit) })
}
