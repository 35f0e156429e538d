package apply

import "ovnsight/backend/model/plan"

// cure sends a step's follow-up calls one at a time, for as long as one is needed that may still be sent.
func (j *Job) cure(i int, step plan.Step) (plan.StepState, error) {
	outcome, sent := plan.StepSkipped, map[string]int{}
	for {
		var cure plan.Cure
		next := plan.Step{Subject: step.Subject, Call: &cure.Call, OnlyIf: func(state plan.State) bool {
			for _, cure = range step.Cures(state) {
				if sent[cure.Path] <= cure.Repeats {
					return true
				}
			}
			return false
		}}
		switch state, err := j.perform(i, next); state {
		case plan.StepDone:
			outcome = state
			sent[cure.Path]++
		case plan.StepSkipped:
			return outcome, nil
		default:
			return state, err
		}
		if cure.Grace > 0 {
			next.Until, next.Grace = cure.Until, cure.Grace
			if state, _, err := j.awaitStep(i, next); err != nil {
				return state, err
			}
		}
	}
}
