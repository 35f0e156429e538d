package reach

import "slices"

// policyChoice is the policy that applies to a packet, or nil. whyUnreadable, if set, says why that is not certain.
type policyChoice struct {
	policy        *Policy
	whyUnreadable string
}

func (p *Policy) matches(input *matchInput) truth { return p.Match.test(input) }

func (input *matchInput) choosePolicy(policies []*Policy) (c policyChoice) {
	for _, next := range policies {
		if c.policy != nil && next.Priority < c.policy.Priority {
			continue
		}
		tied := c.policy != nil && next.Priority == c.policy.Priority
		switch matches := next.matches(input); {
		case matches == maybe:
			c = policyChoice{next, input.whyUnreadable}
		case matches == yes && !tied:
			c = policyChoice{policy: next}
		case matches == yes && (next.Action != c.policy.Action || !slices.Equal(next.NextHops, c.policy.NextHops)):
			c.whyUnreadable = "two policies of one priority disagree, and OVN may take either"
		}
	}
	return c
}

// effect is equal for the choices that do the same to a packet, and blame the same row.
func (c policyChoice) effect() policyChoice {
	if c.whyUnreadable == "" && c.policy != nil && c.policy.Action == Allow {
		return policyChoice{}
	}
	return c
}

// policyFor returns false if the walk gives up.
func (w *walk) policyFor(pkt *packetState, v visit, out *RouterPort) (policyChoice, bool) {
	input := w.inputFor(pkt.header, matchPort{name: v.in.Name}, matchPort{name: out.Name})
	if input.classSide == neither {
		return input.choosePolicy(v.router.Policies), w.spend(len(v.router.Policies), v.router.ref())
	}
	key := input.key(v.router.ID, 0)
	d := w.policies[key]
	if d == nil {
		d = decideAll(input, v.router.ref(), v.router.Policies, func(p *Policy) *Match { return p.Match }, func(policies []*Policy) (_, _ policyChoice) {
			c := input.choosePolicy(policies)
			return c, c.effect()
		})
		if d == nil {
			return policyChoice{}, false
		}
		remember(&w.policies, key, d)
	}
	return d.of(&w.class), true
}

// applyPolicies returns the ways that the packet takes after all, or nil if it has been stopped.
func (w *walk) applyPolicies(pkt *packetState, v visit, ways []way) []way {
	chosen, ok := w.policyFor(pkt, v, ways[0].out)
	policy := chosen.policy
	if !ok {
		return nil
	}
	if policy == nil {
		return ways
	}
	cause := Cause{Reason: UnreadablePolicy, Object: v.router.ref(), Row: policy.Row, Detail: chosen.whyUnreadable}
	switch {
	case chosen.whyUnreadable != "":
	case policy.Action == Allow:
		w.record(pkt, Hop{Step: StepPolicy, Object: v.router.ref(), Policy: policy})
		return ways
	case policy.Action == Drop:
		cause.Reason, cause.Detail = PolicyDrop, policy.Match.Text
	case policy.Action == Reroute:
		var rerouted []way
		for _, nextHop := range policy.NextHops {
			if out := v.router.portTowards(nextHop, ""); out != nil {
				rerouted = append(rerouted, way{out: out, policy: policy, nextHop: nextHop})
			}
		}
		if len(rerouted) > 0 && len(rerouted) == len(policy.NextHops) {
			return rerouted
		}
		cause.Detail = "its next hop is on none of the router's subnets"
	default:
		cause.Detail = "a trace does not follow the action " + string(policy.Action)
	}
	w.stop(pkt, cause)
	return nil
}
