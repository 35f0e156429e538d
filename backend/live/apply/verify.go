package apply

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

const verifyPatience = 30 * time.Second

// verify gives the verdict on a plan whose steps have all run. The plan's own goal holds the API and the northbound
// database to its end state. That is not yet traffic: northd has to compile it, and Octavia to finish.
func (j *Job) verify() (plan.Outcome, []string) {
	patience, called := j.editor.config.Patience, calledSubjects(j.plan)
	differences := j.await(called, min(verifyPatience, patience), func(state plan.State) []string {
		return append(j.plan.Differences(state), j.since(j.leftPending(state))...)
	}, nil)
	differences = append(differences, j.emptied(j.state())...)
	if len(differences) > 0 {
		return plan.Differs, differences
	}
	if !j.watched && !j.plan.Empty() {
		return plan.Unverified, nil
	}
	switch sb := j.before.Cloud.Sources.SB; {
	case sb.State == row.Absent || !j.watched:
		return plan.Done, nil
	case sb.State != row.Live || !sb.Loaded.Has(row.PartsSouth):
		j.warn("the southbound database is not connected, so nothing shows that ovn-northd has compiled this")
		return plan.Unverified, nil
	}
	differences = j.await(nil, min(shortPatience, patience), func(state plan.State) []string {
		if !state.Cloud.Sources.SB.Current(row.PartsSouth) {
			return []string{"OVN's southbound database is no longer connected"}
		}
		if check.NorthdFarBehind(state.Cloud) {
			return []string{"nb_cfg in SB_Global is " + text.Count(state.Cloud.NorthdLag, "step") + " behind NB_Global's"}
		}
		return j.since(j.uncompiled(state))
	}, nil)
	if len(differences) > 0 {
		j.note(func(record *plan.Record) {
			record.Problem = "the southbound database does not show the edit, so traffic goes as before; check that ovn-northd is running"
		})
		return plan.Differs, differences
	}
	return plan.Done, nil
}

// noteOldFaults remembers what was wrong before the first step, which is not this plan's failure.
// A plan that finishes another inherits that one's faults.
func (j *Job) noteOldFaults() {
	if j.plan.Recovers != "" {
		return
	}
	j.oldFaults = j.leftPending(j.before)
	if j.watched && j.before.Cloud.Sources.SB.State == row.Live {
		j.oldFaults = append(j.oldFaults, j.uncompiled(j.before)...)
	}
}

func (j *Job) since(faults []string) []string {
	return slices.DeleteFunc(faults, func(fault string) bool { return slices.Contains(j.oldFaults, fault) })
}

// subjects lists all that the plan edits or creates.
func (j *Job) subjects() []cloud.Ref {
	// The record has those of the plan that this one finishes, too.
	edited := j.record.Subjects
	created := slices.DeleteFunc(calledSubjects(j.plan), func(subject cloud.Ref) bool { return slices.Contains(edited, subject) })
	return slices.Concat(edited, created)
}

func (j *Job) leftPending(state plan.State) []string {
	if !j.plan.Calls() && j.plan.Recovers == "" {
		return nil
	}
	var pending []string
	for _, subject := range j.subjects() {
		if tree := askedTree(state, subject); tree != nil {
			for object := range tree.Objects() {
				if object.Provisioning.Pending() {
					pending = append(pending, fmt.Sprintf("Octavia has left %s (%s) %s", object.Name, object.ID, text.Name(object.Provisioning)))
				}
			}
		}
	}
	return pending
}

// emptied lists the listeners that have lost their last member although the plan did not foresee that.
// Someone who takes no lock can slip an edit in between our last read and our call.
func (j *Job) emptied(state plan.State) []string {
	var emptied []string
	for _, subject := range calledSubjects(j.plan) {
		before, now := j.before.Cloud.Balancer(subject.ID), state.Cloud.Balancer(subject.ID)
		if before == nil || now == nil {
			continue
		}
		for _, was := range service.FollowBalancer(j.before.Cloud, before).Listeners {
			if is := now.Listener(was.ID); was.Serving > 0 && is != nil && is.Deserted() && !slices.Contains(j.plan.Stopped, was.ID) {
				emptied = append(emptied, fmt.Sprintf("%s %d of %s has no member left: someone else edited it at the same moment",
					is.Protocol, is.Port, now.Name))
			}
		}
	}
	return emptied
}

// uncompiled lists what the subjects' northbound rows ask for and the southbound database lacks.
func (j *Job) uncompiled(state plan.State) []string {
	var missing []string
	for _, subject := range j.subjects() {
		if lb := state.Cloud.Balancer(state.ID(subject.ID)); lb != nil {
			missing = append(missing, unprobed(lb)...)
		} else if router := state.Cloud.Router(subject.ID); router != nil && router.Running() {
			missing = append(missing, unbuilt(router)...)
		}
	}
	for _, subject := range calledSubjects(j.plan) {
		if subject.Kind == cloud.KindBalancer {
			missing = append(missing, j.staleVIPs(state, subject)...)
		}
	}
	return missing
}

func unprobed(lb *cloud.Balancer) []string {
	var missing []string
	for member := range lb.AllMembers() {
		if member.ProbeUnbuilt() {
			missing = append(missing, fmt.Sprintf("%s: there is no Service_Monitor for %s", lb.Name, member.Address))
		}
	}
	return missing
}

func unbuilt(router *cloud.Router) []string {
	var missing []string
	for _, gateway := range router.Gateways {
		if gateway.Unbuilt {
			missing = append(missing, fmt.Sprintf("%s: there is no Port_Binding for gateway %s", router.Name, gateway.Label()))
		}
	}
	for _, session := range router.Sessions {
		if session.North != nil && session.South == nil && session.Used == cloud.Yes && session.Gateway != nil && session.Gateway.Hosted != cloud.No {
			missing = append(missing, fmt.Sprintf("%s: there is no southbound BFD row for %s on %s", router.Name, session.Peer, session.Port))
		}
	}
	return missing
}

// staleVIPs compares a load balancer's vips with northd's copy of them.
func (j *Job) staleVIPs(state plan.State, subject cloud.Ref) []string {
	id := state.ID(subject.ID)
	compiled, err := j.cloud.CompiledVIPs(j.editor.ctx, id)
	if errors.Is(err, ovn.ErrNoTable) {
		return nil
	} else if err != nil {
		return []string{err.Error()}
	}
	balance := map[string]int{}
	count := func(vips map[string]string, delta int) {
		for vip, backends := range vips {
			balance[text.Clean(vip+" to "+backends)] += delta
		}
	}
	for _, vips := range compiled {
		count(vips, -1)
	}
	if lb := state.Cloud.Balancer(id); lb != nil {
		for _, r := range lb.Rows {
			count(r.Raw.VIPs, +1)
		}
	}
	var stale []string
	for _, entry := range slices.Sorted(maps.Keys(balance)) {
		if balance[entry] > 0 {
			stale = append(stale, fmt.Sprintf("%s: the southbound database does not send %s", subject.Name, entry))
		} else if balance[entry] < 0 {
			stale = append(stale, fmt.Sprintf("%s: the southbound database still sends %s", subject.Name, entry))
		}
	}
	return stale
}
