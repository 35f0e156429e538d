package apply

import (
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
)

// await returns nothing once the subjects are at rest and until is satisfied, and otherwise what it was still waiting for.
// OVN's changes wake it at once. The API has to be polled.
func (j *Job) await(subjects []cloud.Ref, patience time.Duration, until func(plan.State) []string, progress func([]string)) []string {
	const firstPoll, slowestPoll = 20 * time.Millisecond, time.Second
	deadline := time.Now().Add(patience)
	var failure error
	for poll := firstPoll; ; poll = min(poll*3/2, slowestPoll) {
		began := time.Now()
		if j.unread || poll > firstPoll {
			failure = j.read(subjects)
		}
		// The provider needs the same APIs to do its work, so slow ones are asked less often.
		next := time.After(max(poll, min(2*time.Since(began), slowestPoll)))
		for due := false; !due; {
			changed, state := j.cloud.Changed(), j.state()
			if failed := j.newlyErrored(state, subjects); len(failed) > 0 {
				return failed
			}
			if err := j.unprotected(state); err != nil && !j.salvaging {
				return []string{err.Error()}
			}
			waiting := j.pending(state, subjects, until, failure)
			if len(waiting) == 0 || time.Now().After(deadline) {
				return waiting
			}
			if progress != nil {
				progress(waiting)
			}
			select {
			case <-changed:
				time.Sleep(firstPoll / 4) // a busy cloud changes all the time
			case <-next:
				due = true
			}
		}
	}
}

func (j *Job) pending(state plan.State, subjects []cloud.Ref, until func(plan.State) []string, failure error) []string {
	switch {
	case j.watched && !state.SeesOVN():
		return []string{"OVN's northbound database is not connected"}
	case failure != nil:
		return []string{failure.Error()}
	}
	if busy := j.busy(state, subjects); len(busy) > 0 || until == nil {
		return busy
	}
	return until(state)
}

// read reads the subjects that exist, and then catches up with OVN, so that its rows are no older than their records.
func (j *Job) read(subjects []cloud.Ref) error {
	state := j.state()
	var existing []cloud.Ref
	for _, subject := range subjects {
		unborn := slices.ContainsFunc(j.plan.Steps, func(step plan.Step) bool { return step.Creates.ID == subject.ID })
		if id := state.ID(subject.ID); id != subject.ID || !unborn {
			existing = append(existing, cloud.Ref{Kind: subject.Kind, ID: id})
		}
	}
	e := j.editor
	err := e.cloud.Read(e.ctx, existing...)
	e.cloud.Sync(e.ctx)
	if len(subjects) > 0 {
		j.lastRead = time.Now()
	}
	j.unread = j.unread && (err != nil || len(subjects) == 0)
	return err
}

func askedTree(state plan.State, subject cloud.Ref) *api.BalancerTree {
	if lb := state.Cloud.Balancer(state.ID(subject.ID)); lb != nil {
		return lb.Asked
	}
	return nil
}

// membersUnread reports whether a list of all load balancers, which has no members, has replaced the job's own read.
// Nothing may be concluded from that record: its members would seem to have been removed.
func membersUnread(state plan.State, subject cloud.Ref) bool {
	tree := askedTree(state, subject)
	return tree != nil && !tree.Detailed
}

func (j *Job) busy(state plan.State, subjects []cloud.Ref) []string {
	var busy []string
	for _, subject := range subjects {
		switch tree := askedTree(state, subject); {
		case tree == nil:
		case membersUnread(state, subject):
			busy = append(busy, fmt.Sprintf("the members of %s have yet to be read again", subject.Name))
		case tree.Busy():
			busy = append(busy, fmt.Sprintf("%s is PENDING in Octavia", subject.Name))
		case j.stillDeleting(tree):
			busy = append(busy, fmt.Sprintf("Octavia still lists what was deleted from %s", subject.Name))
		}
	}
	return busy
}

// stillDeleting is needed because the provider can report everything ACTIVE in the middle of a deletion.
// A step that went by that would take the object for one that stays.
func (j *Job) stillDeleting(tree *api.BalancerTree) bool {
	for object := range tree.Objects() {
		if object.Provisioning != api.Errored && slices.Contains(j.deleted, object.ID) {
			return true
		}
	}
	return false
}

func erroredIn(state plan.State, subjects []cloud.Ref) map[api.ID]bool {
	errored := map[api.ID]bool{}
	for _, subject := range subjects {
		if tree := askedTree(state, subject); tree != nil {
			for object := range tree.Objects() {
				if object.Provisioning == api.Errored {
					errored[object.ID] = true
				}
			}
		}
	}
	return errored
}

// newlyErrored ends a wait early: nothing leaves ERROR by itself.
func (j *Job) newlyErrored(state plan.State, subjects []cloud.Ref) []string {
	var failed []string
	for id := range erroredIn(state, subjects) {
		if j.errored != nil && !j.errored[id] {
			failed = append(failed, fmt.Sprintf("Octavia put %s in ERROR (the provider's log says why)", id))
		}
	}
	slices.Sort(failed)
	return failed
}
