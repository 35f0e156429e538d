package service

import (
	"fmt"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
)

// The functions of this file judge the security groups of a listener's members. To admit only some clients is a
// tenant's choice. To admit no one, or different clients on different members, is a fault.

func filtered(share reach.Share) bool {
	return share.Verdict == reach.Dropped && share.Cause.Reason.Filtered()
}

// refused reports whether rules alone keep everyone out.
func refused(shares reach.Shares) bool {
	return shares.Open() == reach.Dropped && !slices.ContainsFunc(shares, func(share reach.Share) bool {
		return !share.Cause.Reason.Filtered() && !share.From.Outside
	}) && slices.ContainsFunc(shares, func(share reach.Share) bool { return share.Cause.Reason.Filtered() })
}

func refusal(shares reach.Shares) *reach.Cause {
	return shares[slices.IndexFunc(shares, filtered)].Cause
}

// checkRules notes the members whose rules admit no one, and reports whether any member's admit someone.
func (w balancerWalk) checkRules(listener *Listener, serving []memberPaths) bool {
	closed := slices.DeleteFunc(slices.Clone(serving), func(paths memberPaths) bool { return !refused(paths.all) })
	if len(closed) == len(serving) {
		fault := Fault{
			Kind: ListenerClosed, Object: listener.Ref, Health: cloud.Down, Cause: refusal(closed[0].all),
			Text: fmt.Sprintf("no client can reach %s %d", listener.Protocol, listener.Port),
		}
		for _, paths := range closed {
			fault.Evidence = append(fault.Evidence, fmt.Sprintf("member %s admits no client; its probe is %s", paths.member.Label(), paths.member.Probe))
			fault.Others = append(fault.Others, refusal(paths.all))
		}
		w.lb.Faults.add(fault)
		return false
	}
	for _, paths := range closed {
		w.lb.Faults.add(Fault{
			Kind: MemberClosed, Object: paths.member.Ref, Text: "no client can reach " + paths.member.Label(), Health: cloud.Degraded, Cause: refusal(paths.all),
		})
	}
	return true
}

func (w balancerWalk) checkFloatingRules(listener *Listener, serving []memberPaths) {
	for i, vip := range w.lb.VIPs {
		if vip.Role != cloud.FloatingVIP {
			continue
		}
		var outside reach.Shares
		var causes []*reach.Cause
		for _, paths := range serving {
			outside = append(outside, paths.byVIP[i]...)
			if refused(paths.byVIP[i]) {
				causes = append(causes, refusal(paths.byVIP[i]))
			}
		}
		if refused(outside) {
			w.lb.Faults.add(Fault{
				Kind: FloatingClosed, Object: listener.Ref, Health: cloud.Degraded, Cause: causes[0], Others: causes, Address: vip.Address,
				Text: fmt.Sprintf("floating IP %s admits no outside client on %s %d", vip.Address, listener.Protocol, listener.Port),
			})
		}
	}
}

// compareSiblings finds the members that refuse clients whom another admits: those clients then fail at random.
func (w balancerWalk) compareSiblings(listener *Listener, serving []memberPaths) {
	for i := range w.lb.VIPs {
		var admitted func(*netipx.IPSet) bool // by any member; most pools never need it
		for _, paths := range serving {
			for _, share := range paths.byVIP[i] {
				if !filtered(share) || paths.member.Path != cloud.Yes {
					continue
				}
				if admitted == nil {
					admitted = reach.Overlapping(admittedByAny(serving, i))
				}
				if admitted(share.Addresses) {
					w.addNarrow(listener, paths.member, share, serving, i)
					break
				}
			}
		}
	}
}

func admittedByAny(serving []memberPaths, vip int) *netipx.IPSet {
	var all reach.Shares
	for _, paths := range serving {
		all = append(all, paths.byVIP[vip]...)
	}
	return all.Admitted()
}

func (w balancerWalk) addNarrow(listener *Listener, member *Member, share reach.Share, serving []memberPaths, vip int) {
	refusedHere := reach.Overlapping(share.Addresses)
	sibling := serving[slices.IndexFunc(serving, func(paths memberPaths) bool { return refusedHere(paths.byVIP[vip].Admitted()) })]
	lost := Both(share.Addresses, sibling.byVIP[vip].Admitted())
	w.lb.Faults.add(Fault{
		Kind: MemberNarrow, Object: member.Ref, Health: cloud.Degraded, Cause: share.Cause,
		Text:     fmt.Sprintf("on %s %d, %s admits fewer clients than %s", listener.Protocol, listener.Port, member.Name, sibling.member.Name),
		Evidence: []string{fmt.Sprintf("%s admits %s, and %s does not", sibling.member.Label(), reach.Describe(lost), member.Label())},
	})
}
