package reach

import "slices"

// policyChoice is the policy that applies to a packet, or nil. unread, if set, says why that is not certain.
type policyChoice struct {
	policy *Policy
	unread string
}

func (p *Policy) matches(s *scene) truth { return p.Match.test(s) }

func (s *scene) choosePolicy(policies []*Policy) (c policyChoice) {
	for _, next := range policies {
		if c.policy != nil && next.Priority < c.policy.Priority {
			continue
		}
		tied := c.policy != nil && next.Priority == c.policy.Priority
		switch matches := next.matches(s); {
		case matches == maybe:
			c = policyChoice{next, s.unread}
		case matches == yes && !tied:
			c = policyChoice{policy: next}
		case matches == yes && (next.Action != c.policy.Action || !slices.Equal(next.NextHops, c.policy.NextHops)):
			c.unread = "two policies of one priority disagree, and OVN may take either"
		}
	}
	return c
}

// effect is equal for the choices that do the same to a packet, and blame the same row.
func (c policyChoice) effect() policyChoice {
	if c.unread == "" && c.policy != nil && c.policy.Action == Allow {
		return policyChoice{}
	}
	return c
}

// policyFor returns false if the walk gives up.
func (w *walk) policyFor(f *flight, v visit, out *RouterPort) (policyChoice, bool) {
	s := w.sceneOf(f.header, place{name: v.in.Name}, place{name: out.Name})
	if s.subject == neither {
		return s.choosePolicy(v.router.Policies), w.spend(len(v.router.Policies), v.router.ref())
	}
	key := s.key(v.router.ID, 0)
	d := w.policies[key]
	if d == nil {
		d = decideAll(s, v.router.ref(), v.router.Policies, func(p *Policy) *Match { return p.Match }, func(policies []*Policy) (_, _ policyChoice) {
			c := s.choosePolicy(policies)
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
func (w *walk) applyPolicies(f *flight, v visit, ways []way) []way {
	chosen, ok := w.policyFor(f, v, ways[0].out)
	policy := chosen.policy
	if !ok {
		return nil
	}
	if policy == nil {
		return ways
	}
	cause := Cause{Reason: UnreadablePolicy, Object: v.router.ref(), Row: policy.Row, Detail: chosen.unread}
	switch {
	case chosen.unread != "":
	case policy.Action == Allow:
		w.note(f, Hop{Step: StepPolicy, Object: v.router.ref(), Policy: policy})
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
	w.stop(f, cause)
	return nil
}
