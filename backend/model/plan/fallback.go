package plan

// Fallback is what a plan does about a step that has not worked.
type Fallback struct {
	// Problem, if set, fails the plan once Steps have run. Without one, the plan goes on after them.
	Problem string
	Steps   []Step
}

// Doubt adds to what may keep the end state from being verified. doubts lists what nothing has shown.
func (m *Maker) Doubt(doubts func(State) []string) { m.Plan.doubts = append(m.Plan.doubts, doubts) }

// Doubts lists what nothing has shown to work, although the cloud is as the plan wanted it.
func (p *Plan) Doubts(state State) []string {
	var doubts []string
	for _, doubt := range p.doubts {
		doubts = append(doubts, doubt(state)...)
	}
	return doubts
}
