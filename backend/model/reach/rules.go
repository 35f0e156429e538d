package reach

// stage is one of the three places where a switch applies ACLs.
type stage uint8

const (
	beforeBalancing stage = iota
	afterBalancing
	onDelivery
)

var stageNames = [...]string{beforeBalancing: "from-lport", afterBalancing: "apply-after-lb", onDelivery: "to-lport"}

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
	// maybeTracked connections are remembered only if some other rule or a load balancer makes the switch stateful.
	maybeTracked tracking = iota
	tracked
	stateless
)

// aclResult is what the rules of one stage make of a packet.
type aclResult struct {
	// rule decides. It is nil if none matches, and then the packet passes.
	rule *Rule
	// uncertain might match instead, and whyUnreadable says what about it could not be read.
	uncertain     *Rule
	whyUnreadable string
	// stateless says that some stateless rule matches. That alone, at any priority, keeps the packet from being tracked.
	stateless truth
	// stateful says that some rule makes the switch track connections.
	stateful bool
	// selective says that the rules do not treat all addresses on the class side alike.
	selective bool
	// tooLarge is set, and nothing else is, if the rules are past a limit.
	tooLarge *Cause
}

func (w *walk) matchPortOf(network *Switch, at attachment) matchPort {
	port := at.port
	switch {
	case at.routerPort != nil:
		port = w.cloud.Port(at.routerPort.Peer)
	case network.GroupedLocalnet != "" && (at.outside || port.isExternal()):
		port = w.cloud.Port(network.GroupedLocalnet)
	}
	if port == nil || port.isExternal() {
		return matchPort{}
	}
	return matchPort{string(port.ID), port.Groups}
}

// outranks reports whether r is tried before other. Tiers run upwards, and priorities downwards.
func (r *Rule) outranks(other *Rule) bool {
	return other == nil || r.Tier < other.Tier || (r.Tier == other.Tier && r.Priority > other.Priority)
}

// matches tests a rule of the switch, or of a group that the port is in.
func (r *Rule) matches(input *matchInput) truth {
	m := r.Match.parsed()
	if m.anchor.name == r.Group && m.anchor.out == (r.Direction == Ingress) {
		return m.term.test(input) // the anchor holds, and testing it would search the port's groups for each rule
	}
	return m.test(input)
}

// applyRules applies the rules of one stage, and returns the groups of the port that they are about, too.
func (w *walk) applyRules(pkt *packetState, network *Switch, from, to attachment, at stage) (aclResult, []string) {
	end := from
	if at == onDelivery {
		end = to
	}
	own := w.matchPortOf(network, end)
	if len(own.groups)+len(network.Rules) == 0 {
		return aclResult{}, nil
	}
	input := w.inputFor(pkt.header, own, matchPort{})
	if at == onDelivery {
		input.in, input.out = w.matchPortOf(network, from), own
	}
	if len(w.aclResults) > 0 {
		if d := w.aclResults[input.key(network.ID, at)]; d != nil {
			return d.of(&w.class), own.groups
		}
	}
	return w.evaluateRules(input, network, own.groups, end.refOn(network), at), own.groups
}

func (w *walk) evaluateRules(input *matchInput, network *Switch, groups []string, object Ref, at stage) aclResult {
	rules, stateful, count := w.rulesOf(network, groups, at)
	if cause := w.pastRowLimit(object, count, "rules"); cause != nil {
		r := aclResult{tooLarge: cause}
		remember(&w.aclResults, input.key(network.ID, at), sameForAll(r))
		return r
	}
	if !w.spend(len(rules)+count/10, object) {
		return aclResult{tooLarge: w.gaveUp}
	}
	// Most rules admit anyone, and then a class need not be split by the others, nor their address sets be read.
	input.anyAddress = input.classSide != neither
	r := input.decide(rules)
	r.stateful = stateful
	if !input.anyAddress || (r.uncertain == nil && r.stateless != maybe) {
		if count >= longList {
			remember(&w.aclResults, input.key(network.ID, at), sameForAll(r))
		}
		return r
	}
	d := decideAll(input, object, rules, func(r *Rule) *Match { return r.Match }, func(rules []*Rule) (_, _ aclResult) {
		r := input.decide(rules)
		r.stateful, r.selective = stateful, true
		return r, r.effect()
	})
	if d == nil {
		return aclResult{tooLarge: w.gaveUp}
	}
	remember(&w.aclResults, input.key(network.ID, at), d)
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

// anyAllowing stands for every rule that lets a packet pass. No rule at all differs, since a switch may drop by default.
var anyAllowing = &Rule{Action: Allow}

// effect is equal for the results that do the same to a packet, and blame the same rule.
func (r aclResult) effect() aclResult {
	if r.uncertain != nil {
		r.rule = nil
	} else if r.rule != nil && !r.rule.Action.refuses() {
		r.rule = anyAllowing
	}
	if r.uncertain == nil {
		r.whyUnreadable = ""
	}
	return r
}

func (input *matchInput) decide(rules []*Rule) aclResult {
	for tier := 0; ; {
		r := input.decideFrom(tier, rules)
		if r.uncertain != nil && r.rule != nil && !r.uncertain.outranks(r.rule) &&
			(r.rule.outranks(r.uncertain) || r.rule.Action == r.uncertain.Action) {
			r.uncertain = nil
		}
		if r.uncertain != nil || r.rule == nil || r.rule.Action != Pass {
			return r
		}
		tier = r.rule.Tier + 1
	}
}

// decideFrom finds the best rule that matches, and the best that may. The tiers below the given one have been passed.
func (input *matchInput) decideFrom(tier int, rules []*Rule) (r aclResult) {
	for _, rule := range rules {
		matches := rule.matches(input)
		switch rule.Action {
		case Allow, AllowRelated, Drop, Reject, Pass:
		case AllowStateless:
			r.stateless = max(r.stateless, matches)
		default:
			matches, input.whyUnreadable = min(matches, maybe), "a trace does not follow the action "+string(rule.Action)
		}
		switch {
		case matches == no || rule.Tier < tier:
		case matches == maybe:
			if rule.outranks(r.uncertain) || (!r.uncertain.outranks(rule) && rule.Action.refuses()) {
				r.uncertain, r.whyUnreadable = rule, input.whyUnreadable
			}
		case rule.outranks(r.rule):
			r.rule = rule
		case !r.rule.outranks(rule) && rule.Action.refuses() != r.rule.Action.refuses() && rule.outranks(r.uncertain):
			r.uncertain, r.whyUnreadable = rule, "a rule of the same priority says the opposite, and OVN may take either"
		}
	}
	return r
}

// skipsTracking reports whether a stateless rule keeps a packet for a port from connection tracking.
func (w *walk) skipsTracking(pkt *packetState, network *Switch, from, to attachment) bool {
	r, _ := w.applyRules(pkt, network, from, to, onDelivery)
	if r.tooLarge != nil {
		pkt.noteDoubt(*r.tooLarge)
	}
	return r.stateless == yes
}

// filter applies one stage's rules, and reports whether the packet passes.
func (w *walk) filter(pkt *packetState, network *Switch, from, to attachment, at stage) bool {
	r, groups := w.applyRules(pkt, network, from, to, at)
	if groups == nil && len(network.Rules) == 0 && !network.DropsByDefault {
		return true
	}
	end, step, blocked := from, StepEgress, EgressBlocked
	if at == onDelivery {
		end, step, blocked = to, StepIngress, IngressBlocked
	}
	object := end.refOn(network)
	w.selective = w.selective || r.selective
	// Routers' ports and the outside are never tracked, so their rules see replies too, unless one comes straight from a guest.
	guest := end.router == nil && !end.outside && !end.port.isExternal()
	if !guest && pkt.leg == Reply && from.port != nil && pkt.server == tracked {
		return true
	}
	state := &pkt.server
	if (at == onDelivery) == (pkt.leg == Reply) {
		state = &pkt.client
	}
	known := guest && pkt.leg == Reply && r.stateless != yes && *state != stateless
	refused := r.rule != nil && r.rule.Action.refuses()
	switch {
	case known && *state == tracked:
		return true
	case r.tooLarge != nil:
		return w.stop(pkt, *r.tooLarge)
	case r.uncertain != nil:
		return w.stop(pkt, Cause{Reason: UnreadableRule, Object: object, Row: r.uncertain.Row, Rule: r.uncertain, Detail: r.whyUnreadable})
	case r.rule == nil && network.DropsByDefault && pkt.leg == Request:
		return w.stop(pkt, Cause{Reason: DefaultACLDrop, Object: network.ref(), Detail: stageNames[at]})
	case r.rule == nil && network.DropsByDefault:
		return w.stop(pkt, Cause{Reason: Unseen, Object: network.ref(), Detail: "a trace does not follow default_acl_drop for a reply that no ACL allows"})
	case known && refused:
		return w.stop(pkt, Cause{Reason: Unseen, Object: object, Rule: r.rule, Detail: "nothing shows that its switch tracks connections"})
	case refused:
		return w.stop(pkt, Cause{Reason: blocked, Object: object, Row: r.rule.Row, Rule: r.rule, Groups: groups})
	case guest && pkt.leg == Reply && at != afterBalancing && !known && r.stateless != yes && r.stateful && pkt.Protocol != UDP:
		// Tracking sees a reply whose request it never saw, and calls it invalid.
		return w.stop(pkt, Cause{Reason: blocked, Object: object, Groups: groups})
	}
	if guest && pkt.leg == Request && at != afterBalancing {
		switch {
		case r.stateless == yes:
			*state = stateless
		case r.stateful || pkt.balanced != nil:
			*state = tracked
		}
	}
	if r.rule != nil {
		w.record(pkt, Hop{Step: step, Object: object, Rule: r.rule})
	}
	return true
}
