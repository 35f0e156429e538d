package plan

import (
	"cmp"
	"slices"
)

// Effect is what an edit does to a path. The values appear in JSON.
type Effect string

// The effects.
const (
	Loses          Effect = "loses"
	LosesMeanwhile Effect = "loses-meanwhile" // they fail between two steps, and work again afterwards
	LosesSome      Effect = "loses-some"      // a share of its connections fails afterwards
	MayLose        Effect = "may-lose"        // they get through now, and no source shows whether they will afterwards
	GainsSome      Effect = "gains-some"      // all fail now, and only a share afterwards
	MayGain        Effect = "may-gain"        // no source shows that they get through afterwards, or that they do not
	Gains          Effect = "gains"
)

var worstFirst = []Effect{Loses, LosesMeanwhile, LosesSome, MayLose, GainsSome, MayGain, Gains}

// Path is a set of connections whose fate an edit changes.
type Path struct {
	Effect Effect `json:"effect"`
	From   string `json:"from"`
	To     string `json:"to"`
	// Why is what stops them afterwards, where the trace names something.
	Why string `json:"why,omitempty"`
}

var effectWords = map[Effect]string{
	Loses: "will no longer reach", LosesSome: "will fail at times to reach", MayLose: "may no longer reach",
	LosesMeanwhile: "will for a while not reach", GainsSome: "will at times reach", MayGain: "may come to reach", Gains: "will reach",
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
	return slices.Contains([]Effect{Loses, LosesMeanwhile, LosesSome, MayLose}, p.Effect)
}

// Trace adds what a trace before and after has found, and notes that one was made.
func (m *Maker) Trace(paths ...Path) {
	m.Plan.Traced, m.Plan.Paths = true, append(m.Plan.Paths, paths...)
}

func sortPaths(paths []Path) {
	slices.SortStableFunc(paths, func(a, b Path) int {
		return cmp.Compare(slices.Index(worstFirst, a.Effect), slices.Index(worstFirst, b.Effect))
	})
}

// Closes reports whether all the requests are meant to close something. What such a plan cuts off is judged as an
// outage, and not as a member that cannot be reached.
func (p *Plan) Closes() bool {
	closing := []Name{
		MemberRemove, MemberDisable, MemberTakeOut, PoolDisable, PoolDelete, MonitorDelete,
		ListenerDisable, ListenerDelete, BalancerDisable, BalancerDelete,
	}
	return !slices.ContainsFunc(p.Requests, func(request Request) bool { return !slices.Contains(closing, request.Edit) })
}
