package reach

// stage is one of the three places where a switch applies ACLs.
type stage uint8

const (
	beforeBalancing stage = iota
	afterBalancing
	onDelivery
)

func (r *Rule) stage() stage {
	switch {
	case r.Direction == Ingress:
		return onDelivery
	case r.AfterBalancing:
		return afterBalancing
	}
	return beforeBalancing
}

func (a Action) refuses() bool { return a == Drop || a == Reject }

// tracking says what a switch remembers of a connection at one port.
type tracking uint8

const (
	// perhapsTracked connections are remembered only if some other rule or a load balancer makes the switch stateful.
	perhapsTracked tracking = iota
	tracked
	stateless
)

// ruling is what the rules of one stage make of a packet.
type ruling struct {
	// rule decides. It is nil if none matches, and then the packet passes.
	rule *Rule
	// doubtful might match instead, and unread says what about it could not be read.
	doubtful *Rule
	unread   string
	// stateless says that some stateless rule matches. That alone, at any priority, keeps the packet from being tracked.
	stateless truth
	// stateful says that some rule makes the switch track connections.
	stateful bool
	// selective says that the rules do not treat all of the subject's addresses alike.
	selective bool
	// tooLarge is set, and nothing else is, if the rules are past a limit.
	tooLarge *Cause
}

func (w *walk) placeOf(at station) place {
	port := at.port
	if at.plug != nil {
		port = w.cloud.Port(at.plug.Peer)
	}
	if port == nil {
		return place{}
	}
	return place{string(port.ID), port.Groups}
}

// outranks reports whether r is tried before other. Tiers run upwards, and priorities downwards.
func (r *Rule) outranks(other *Rule) bool {
	return other == nil || r.Tier < other.Tier || (r.Tier == other.Tier && r.Priority > other.Priority)
}

// matches tests a rule of the switch, or of a group that the port is in.
func (r *Rule) matches(s *scene) truth {
	m := r.Match.parsed()
	if m.anchor.name == r.Group && m.anchor.out == (r.Direction == Ingress) {
		return m.term.test(s) // a search of the port's groups for each rule would cost their square
	}
	return m.test(s)
}

// judge applies the rules of one stage, and returns the groups of the port that they are about, too.
func (w *walk) judge(f *flight, network *Switch, from, to station, at stage) (ruling, []string) {
	end := from
	if at == onDelivery {
		end = to
	}
	own := w.placeOf(end)
	if len(own.groups)+len(network.Rules) == 0 {
		return ruling{}, nil
	}
	s := w.sceneOf(f.header, own, place{})
	if at == onDelivery {
		s.in, s.out = w.placeOf(from), own
	}
	if len(w.rulings) > 0 {
		if d := w.rulings[s.key(network.ID, at)]; d != nil {
			return d.of(&w.class), own.groups
		}
	}
	return w.judgeAfresh(s, network, own.groups, end.refOn(network), at), own.groups
}

func (w *walk) judgeAfresh(s *scene, network *Switch, groups []string, object Ref, at stage) ruling {
	rules, stateful, count := w.rulesOf(network, groups, at)
	if cause := w.pastRowLimit(object, count, "rules"); cause != nil {
		r := ruling{tooLarge: cause}
		remember(&w.rulings, s.key(network.ID, at), alike(r))
		return r
	}
	if !w.spend(len(rules)+count/10, object) {
		return ruling{tooLarge: w.gaveUp}
	}
	// Most rules admit anyone, and then a class need not be split by the others, nor their address sets be read.
	s.anyone = s.subject != neither
	r := s.decide(rules)
	r.stateful = stateful
	if !s.anyone || (r.doubtful == nil && r.stateless != maybe) {
		if count >= longList {
			remember(&w.rulings, s.key(network.ID, at), alike(r))
		}
		return r
	}
	d := decideAll(s, object, rules, func(r *Rule) *Match { return r.Match }, func(rules []*Rule) (_, _ ruling) {
		r := s.decide(rules)
		r.stateful, r.selective = stateful, true
		return r, r.effect()
	})
	if d == nil {
		return ruling{tooLarge: w.gaveUp}
	}
	remember(&w.rulings, s.key(network.ID, at), d)
	return d.of(&w.class)
}

// rulesOf returns the rules of one stage, which last until the next call. stateful and count are about all stages.
func (w *walk) rulesOf(network *Switch, groups []string, at stage) (_ []*Rule, stateful bool, count int) {
	rules := w.scratch.rules[:0]
	add := func(more []*Rule) {
		count += len(more)
		for _, rule := range more {
			stateful = stateful || rule.Action == AllowRelated
			if rule.stage() == at {
				rules = append(rules, rule)
			}
		}
	}
	add(network.Rules)
	for _, name := range groups {
		if group := w.cloud.Group(name); group != nil {
			add(group.Rules)
		}
	}
	w.scratch.rules = rules
	return rules, stateful, count
}

// effect is equal for the rulings that do the same to a packet, and blame the same rule.
func (r ruling) effect() ruling {
	if r.doubtful != nil || (r.rule != nil && !r.rule.Action.refuses()) {
		r.rule = nil
	}
	if r.doubtful == nil {
		r.unread = ""
	}
	return r
}

func (s *scene) decide(rules []*Rule) ruling {
	for tier := 0; ; {
		r := s.decideFrom(tier, rules)
		if r.doubtful != nil && r.rule != nil && !r.doubtful.outranks(r.rule) &&
			(r.rule.outranks(r.doubtful) || r.rule.Action == r.doubtful.Action) {
			r.doubtful = nil
		}
		if r.doubtful != nil || r.rule == nil || r.rule.Action != Pass {
			return r
		}
		tier = r.rule.Tier + 1
	}
}

// decideFrom finds the best rule that matches, and the best that may. The tiers below the given one have been passed.
func (s *scene) decideFrom(tier int, rules []*Rule) (r ruling) {
	for _, rule := range rules {
		matches := rule.matches(s)
		switch rule.Action {
		case Allow, AllowRelated, Drop, Reject, Pass:
		case AllowStateless:
			r.stateless = max(r.stateless, matches)
		default:
			matches, s.unread = min(matches, maybe), "a trace does not follow the action "+string(rule.Action)
		}
		switch {
		case matches == no || rule.Tier < tier:
		case matches == maybe:
			if rule.outranks(r.doubtful) || (!r.doubtful.outranks(rule) && rule.Action.refuses()) {
				r.doubtful, r.unread = rule, s.unread
			}
		case rule.outranks(r.rule):
			r.rule = rule
		case !r.rule.outranks(rule) && rule.Action.refuses() != r.rule.Action.refuses() && rule.outranks(r.doubtful):
			r.doubtful, r.unread = rule, "a rule of the same priority says the opposite, and OVN may take either"
		}
	}
	return r
}

// skipsTracking reports whether a stateless rule keeps a packet for a port from connection tracking.
func (w *walk) skipsTracking(f *flight, network *Switch, from, to station) bool {
	r, _ := w.judge(f, network, from, to, onDelivery)
	if r.tooLarge != nil {
		f.suspect(*r.tooLarge)
	}
	return r.stateless == yes
}

// filter applies one stage's rules, and reports whether the packet passes.
func (w *walk) filter(f *flight, network *Switch, from, to station, at stage) bool {
	r, groups := w.judge(f, network, from, to, at)
	if groups == nil && len(network.Rules) == 0 {
		return true
	}
	end, step, blocked := from, StepEgress, EgressBlocked
	if at == onDelivery {
		end, step, blocked = to, StepIngress, IngressBlocked
	}
	object := end.refOn(network)
	w.selective = w.selective || r.selective
	// Routers' ports and the outside are never tracked, so their rules see replies too, unless one comes straight from a guest.
	guest := end.router == nil && !end.outside
	if !guest && f.leg == Reply && from.port != nil && f.server == tracked {
		return true
	}
	state := &f.server
	if (at == onDelivery) == (f.leg == Reply) {
		state = &f.client
	}
	known := guest && f.leg == Reply && r.stateless != yes && *state != stateless
	refused := r.rule != nil && r.rule.Action.refuses()
	switch {
	case known && *state == tracked:
		return true
	case r.tooLarge != nil:
		return w.stop(f, *r.tooLarge)
	case r.doubtful != nil:
		return w.stop(f, Cause{Reason: UnreadableRule, Object: object, Row: r.doubtful.Row, Rule: r.doubtful, Detail: r.unread})
	case known && refused:
		return w.stop(f, Cause{Reason: Unseen, Object: object, Rule: r.rule, Detail: "nothing shows that its switch tracks connections"})
	case refused:
		return w.stop(f, Cause{Reason: blocked, Object: object, Row: r.rule.Row, Rule: r.rule, Groups: groups})
	case guest && f.leg == Reply && at != afterBalancing && !known && r.stateless != yes && r.stateful && f.Protocol != UDP:
		// Tracking sees a reply whose request it never saw, and calls it invalid.
		return w.stop(f, Cause{Reason: blocked, Object: object, Groups: groups})
	}
	if guest && f.leg == Request && at != afterBalancing {
		switch {
		case r.stateless == yes:
			*state = stateless
		case r.stateful || f.balanced != nil:
			*state = tracked
		}
		if at == onDelivery {
			w.admitting = r.rule
		}
	}
	if r.rule != nil {
		w.note(f, Hop{Step: step, Object: object, Rule: r.rule})
	}
	return true
}
