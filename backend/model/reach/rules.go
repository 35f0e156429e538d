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

func (w *walk) judge(f *flight, network *Switch, from, to station, at stage) (ruling, []string) {
	own := w.placeOf(from)
	if at == onDelivery {
		own = w.placeOf(to)
	}
	if len(own.groups)+len(network.Rules) == 0 {
		return ruling{}, nil
	}
	s := &w.scene
	*s = scene{walk: w, header: f.header, in: own}
	if at == onDelivery {
		s.in, s.out = w.placeOf(from), own
	}
	// Most rules admit anyone, and then a class need not be split by the others, nor their address sets be read.
	if s.anyone = f.subject != neither; s.anyone {
		if r := s.rule(network, own.groups, at); r.doubtful == nil && r.stateless != maybe {
			return r, own.groups
		}
		s.anyone, w.selective = false, true
	}
	return s.rule(network, own.groups, at), own.groups
}

func (s *scene) rule(network *Switch, groups []string, at stage) ruling {
	for tier := 0; ; {
		var r ruling
		r.weigh(s, network.Rules, at, tier)
		for _, name := range groups {
			if group := s.walk.cloud.Group(name); group != nil {
				r.weigh(s, group.Rules, at, tier)
			}
		}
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

// weigh takes in more rules. Those below the tier have been passed.
func (r *ruling) weigh(s *scene, rules []*Rule, at stage, tier int) {
	for _, rule := range rules {
		r.stateful = r.stateful || rule.Action == AllowRelated
		if rule.stage() != at {
			continue
		}
		matches := rule.Match.parsed().test(s)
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
}

// skipsTracking reports whether a stateless rule keeps a packet for a port from connection tracking.
func (w *walk) skipsTracking(f *flight, network *Switch, from, to station) bool {
	r, _ := w.judge(f, network, from, to, onDelivery)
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
	object := end.port.refOn(network)
	if end.router != nil {
		object = end.router.ref()
	}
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
	case r.doubtful != nil:
		return w.stop(f, Cause{Reason: UnreadableRule, Object: object, Row: r.doubtful.Row, Rule: r.doubtful, Detail: r.unread})
	case known && refused:
		return w.stop(f, Cause{Reason: Unseen, Object: object, Rule: r.rule, Detail: "nothing shows that its switch tracks connections"})
	case refused:
		return w.stop(f, Cause{Reason: blocked, Object: object, Row: r.rule.Row, Rule: r.rule, Groups: groups})
	case guest && f.leg == Reply && !known && r.stateless != yes && r.stateful && f.Protocol != UDP:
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
