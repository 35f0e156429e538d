package apply

// This file holds every reason to refuse an edit, in the order in which they are met:
// Unavailable before it is planned, refuseStuck and addConnectionRisks while it is, Refusal once it has been shown,
// admit before the first call, and stillSafe before each one.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/text"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// RiskUnreachable is the risk of editing while a source that was asked for does not answer.
const RiskUnreachable plan.RiskName = "unreachable-source"

// Consent is what the operator has agreed to.
type Consent struct {
	// Accepted lists the risks that were accepted by name.
	Accepted []plan.RiskName
	// Unattended is whether nobody reads the plan before it runs, as with --yes. Otherwise a person has typed the
	// name of what loses its traffic, and so has accepted the outages that the plan showed.
	Unattended bool
}

// lacks reports whether a risk that was shown still has to be accepted by name.
func (c Consent) lacks(risk plan.Risk) bool {
	typed := !c.Unattended && risk.Outage != ""
	return risk.MustAccept && !typed && !slices.Contains(c.Accepted, risk.Name)
}

// Forbidden says why an edit with these needs could be previewed here but not applied; it is empty if it could be.
func (e *Editor) Forbidden(snapshot *cloud.Snapshot, needs plan.Needs) string {
	identity := snapshot.Sources.API.Identity
	switch {
	case e.config.ReadOnly:
		return "ovnsight is read-only"
	case snapshot.Sources.NB.State == row.File:
		return "the OVN databases are files, which are never written"
	case identity.OnlyReads():
		return fmt.Sprintf("user %s may only read: editing needs the member or admin role", identity.User)
	case needs&plan.NeedsAdmin != 0 && !identity.Admin():
		return fmt.Sprintf("user %s lacks the admin role, which Neutron requires for this", identity.User)
	}
	return ""
}

// Unavailable says why an edit cannot be applied; it is empty if it can.
func (e *Editor) Unavailable(snapshot *cloud.Snapshot, name plan.Name) string {
	edit := catalog.Lookup(name)
	if edit == nil {
		return "this ovnsight has no such edit"
	}
	return cmp.Or(e.Forbidden(snapshot, edit.Needs), edit.Unavailable(snapshot))
}

// unreachable lists the problems of the sources that were given, that the requests have a use for, and that do not answer.
func unreachable(sources cloud.Sources, requests []plan.Request) []string {
	var problems []string
	database := func(name string, link row.Link, parts row.Part) {
		if link.State != row.Absent && !link.Current(parts) {
			problems = append(problems, cmp.Or(link.Problem, "the "+name+" database has not loaded yet"))
		}
	}
	database("northbound", sources.NB, row.PartsNorth)
	database("southbound", sources.SB, row.PartsSouth)
	link := sources.API
	onlyOctavia := link.State == row.Live && link.Balancers.IsZero() && !link.Routers.IsZero()
	needsOctavia := slices.ContainsFunc(requests, func(request plan.Request) bool {
		edit := catalog.Lookup(request.Edit)
		return edit != nil && edit.OnBalancers()
	})
	if link.Problem != "" && (needsOctavia || !onlyOctavia) {
		problems = append(problems, link.Problem)
	}
	return problems
}

// addConnectionRisks adds the risks that come from the connections, which a pure plan cannot see.
func (e *Editor) addConnectionRisks(ctx context.Context, snapshot *cloud.Snapshot, p *plan.Plan) error {
	problems := unreachable(snapshot.Sources, p.Requests)
	if len(problems) > 0 && p.Empty() {
		return errors.New(problems[0]) // what could not be seen may need the edit
	}
	if err := e.checkWrites(ctx, snapshot, p); err != nil {
		return err
	}
	if len(problems) > 0 {
		p.Risks = append(p.Risks, plan.Risk{Name: RiskUnreachable, MustAccept: true,
			Text: "The edit would go ahead although a source does not answer: " + text.Clean(strings.Join(problems, "; ")) + "."})
	}
	return nil
}

// checkWrites finds out whether the northbound database takes the writes that a plan depends on.
func (e *Editor) checkWrites(ctx context.Context, snapshot *cloud.Snapshot, p *plan.Plan) error {
	writes := slices.ContainsFunc(p.Steps, func(step plan.Step) bool { return step.Writes != nil && step.OnlyIf == nil })
	restores := slices.Concat(p.Endangered, restored(p.Keep(plan.State{Cloud: snapshot})))
	if e.config.ReadOnly || snapshot.Sources.NB.State != row.Live || (!writes && len(restores) == 0) {
		return nil
	}
	switch err := e.cloud.Rehearse(ctx); {
	case err == nil:
	case !errors.Is(err, ovn.ErrNoWrites):
		return err
	case writes && !p.Calls():
		return fmt.Errorf("this edit writes to OVN's northbound database, and %w", err)
	default:
		lost := "The plan's own writes to OVN would fail half way"
		slices.Sort(restores)
		if len(restores) > 0 {
			lost = "The mapping of " + text.List(slices.Compact(restores)) + ", which other members need, could not be put back"
		}
		p.Risks = append(p.Risks, plan.Risk{Name: plan.RiskUnguarded, MustAccept: true, Text: fmt.Sprintf("%s: %v.", lost, err)})
	}
	return nil
}

// UnacceptedError refuses a plan for the risks that must be accepted by name, and are not.
type UnacceptedError struct{ Risks []plan.Risk }

func (e *UnacceptedError) Error() string {
	texts := make([]string, len(e.Risks))
	for i, risk := range e.Risks {
		texts[i] = risk.Text
	}
	return strings.TrimSuffix(strings.Join(texts, " "), ".")
}

// Cure returns the commands that would remove the risks, as one line for a shell; it is empty if none would.
func (e *UnacceptedError) Cure() string {
	var commands []string
	for _, risk := range e.Risks {
		if risk.Command != "" && !slices.Contains(commands, risk.Command) {
			commands = append(commands, risk.Command)
		}
	}
	return strings.Join(commands, " && ")
}

// Refusal says why a plan may not run with this consent. It reads nothing, so Apply can still refuse one that passes.
func (e *Editor) Refusal(p *plan.Plan, consent Consent) error {
	snapshot := e.cloud.Snapshot()
	for _, request := range p.Requests {
		if reason := e.Unavailable(snapshot, request.Edit); reason != "" {
			return errors.New(reason)
		}
	}
	if consent.Unattended && len(p.ShortIDs) > 0 {
		return fmt.Errorf("%s, which needs a person to confirm it; give the name, or at least %d characters of the id",
			p.ShortIDs[0], plan.ShortestID)
	}
	unaccepted := slices.DeleteFunc(slices.Clone(p.Risks), func(risk plan.Risk) bool { return !consent.lacks(risk) })
	if len(unaccepted) > 0 {
		return &UnacceptedError{unaccepted}
	}
	return nil
}

// admit waits for its turn and makes the plan again from fresh reads. It returns an error, with what changed,
// unless that is the confirmed plan.
func (j *Job) admit(earlier []*Job) ([]string, error) {
	e, confirmed := j.editor, j.plan
	if err := e.Refusal(confirmed, j.consent); err != nil {
		return nil, err
	}
	for _, other := range earlier {
		record := other.Record()
		shared := slices.ContainsFunc(record.Subjects, func(subject cloud.Ref) bool { return slices.Contains(confirmed.Subjects, subject) })
		if shared && record.Outcome == plan.Running {
			return nil, fmt.Errorf("%q is still at work on the same object; try again when it has ended", record.Title)
		}
	}
	if held, ok := j.takeTurns(); !ok {
		return nil, fmt.Errorf("another ovnsight is still editing %s; try again when it has ended, or raise --patience", held.Name)
	}
	current, err := e.Plan(e.ctx, confirmed.Requests...)
	if err == nil && len(j.busy(j.state(), calledSubjects(current))) > 0 {
		if waiting, err := j.awaitRest(calledSubjects(current)); err != nil {
			return waiting, err
		}
		current, err = e.Plan(e.ctx, confirmed.Requests...)
	}
	if err != nil {
		return nil, fmt.Errorf("the plan is no longer valid: %w", err)
	}
	// A person agreed to what they read. A script asked for its request, whatever else has changed beside it.
	departures := current.Departs(confirmed)
	if j.consent.Unattended && sameCalls(current, confirmed) {
		departures = nil
	}
	departures = append(departures, j.newRisks(current)...)
	if len(departures) > 0 {
		return departures, errors.New("the cloud has changed since the plan was made; plan it again")
	}
	current.Title, current.Recovers, current.Undoes, current.Inherited = confirmed.Title, confirmed.Recovers, confirmed.Undoes, confirmed.Inherited
	j.plan = current
	return nil, nil
}

// awaitRest waits for Octavia to finish another's edit, but not for a load balancer that is stuck.
func (j *Job) awaitRest(subjects []cloud.Ref) ([]string, error) {
	for deadline := time.Now().Add(j.editor.config.Patience); ; {
		waiting := j.await(subjects, min(stuckRecheck, time.Until(deadline)), nil, nil)
		if len(waiting) == 0 {
			return nil, nil
		}
		if err := j.editor.stuck(j.state(), subjects); err != nil {
			return waiting, err
		}
		if time.Now().After(deadline) {
			return waiting, errors.New("it cannot be edited now; if it stays pending, ovnsight check gives the remedy")
		}
	}
}

// stuckRecheck is longer than a step of the provider's.
const stuckRecheck = 3 * time.Second

// stuck refuses the edit of a load balancer that has been pending for too long. A greater patience allows for a slow provider.
func (e *Editor) stuck(state plan.State, subjects []cloud.Ref) error {
	for _, subject := range subjects {
		if tree := askedTree(state, subject); tree != nil && tree.PendingFor() > max(api.StuckAfter, e.config.Patience/2) {
			return fmt.Errorf("%s has been PENDING for %s, and Octavia takes no edit of it. Unless the provider's log shows that it is still at work, "+
				"run this in Octavia's database: %s", subject.Name, text.Age(tree.PendingFor()), tree.UnlockSQL())
		}
	}
	return nil
}

// refuseStuck looks twice, since our clock may be ahead of Octavia's.
func (e *Editor) refuseStuck(ctx context.Context, snapshot *cloud.Snapshot, p *plan.Plan) error {
	if e.stuck(plan.State{Cloud: snapshot}, calledSubjects(p)) == nil {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(stuckRecheck):
	}
	if err := e.cloud.Read(ctx, p.Subjects...); err != nil {
		return err
	}
	return e.stuck(plan.State{Cloud: e.cloud.Snapshot()}, calledSubjects(p))
}

// sameCalls reports whether two plans edit the same load balancers, and nothing else, in the same steps.
func sameCalls(a, b *plan.Plan) bool {
	onlyBalancers := !slices.ContainsFunc(a.Subjects, func(subject cloud.Ref) bool { return subject.Kind != cloud.KindBalancer })
	return onlyBalancers && a.Calls() && slices.Equal(a.Subjects, b.Subjects) && slices.Equal(certainCalls(a.Steps), certainCalls(b.Steps))
}

func certainCalls(steps []plan.Step) []string {
	var texts []string
	for _, step := range steps {
		if step.Call != nil && step.OnlyIf == nil {
			texts = append(texts, step.Text)
		}
	}
	return texts
}

// newRisks lists the risks of a plan made just now that would have needed the operator's consent, and lack it.
func (j *Job) newRisks(current *plan.Plan) []string {
	var risks []string
	for _, risk := range current.Risks {
		shown := slices.ContainsFunc(j.plan.Risks, func(old plan.Risk) bool { return old.Name == risk.Name && old.Text == risk.Text })
		if slices.Contains(j.consent.Accepted, risk.Name) || shown {
			continue
		}
		if risk.MustAccept || (risk.Outage != "" && !j.consent.Unattended) {
			risks = append(risks, fmt.Sprintf("new risk: %s [%s]", risk.Text, risk.Name))
		}
	}
	return risks
}

// errLookAgain asks for another try at a step, because reading has taken time.
var errLookAgain = errors.New("the cloud has changed")

// stillSafe is asked before each call, with its subject at rest and just read. Step i and those after it are still to run.
func (j *Job) stillSafe(i int, subject cloud.Ref) error {
	if err := j.stillProtected(); err != nil {
		return err
	}
	state := j.state()
	if membersUnread(state, subject) {
		return errLookAgain
	}
	if !j.known.editedByOthers(state, subject) {
		return nil
	}
	if subject.Kind != cloud.KindBalancer {
		// A router's calls list all its gateways, so they would undo the other edit.
		return fmt.Errorf("someone else changed %s meanwhile, so the rest was not sent", subject.Name)
	}
	rest, err := j.editor.Plan(j.editor.ctx, j.Record().Resume...)
	if err != nil {
		return fmt.Errorf("someone else changed %s meanwhile, and the plan is no longer valid: %w", subject.Name, err)
	}
	reasons, remaining := j.newRisks(rest), certainCalls(j.plan.Steps[i:])
	for _, call := range certainCalls(rest.Steps) {
		if !slices.Contains(remaining, call) {
			reasons = append(reasons, "it would now have to "+call)
		}
	}
	if len(reasons) > 0 {
		return fmt.Errorf("someone else changed %s meanwhile, so the rest was not sent; %s",
			subject.Name, strings.TrimSuffix(strings.Join(reasons, "; "), "."))
	}
	j.known.learn(state, subject)
	return errLookAgain
}

// stillProtected holds a call back until the mappings are as the plan needs them, and could be put back after it.
func (j *Job) stillProtected() error {
	if !j.watched || j.unguarded() {
		return nil
	}
	writes := j.plan.Keep(j.state())
	var err error
	if len(restored(writes)) > 0 {
		err = j.mend(writes)
	} else if len(j.plan.Endangered) > 0 {
		err = j.cloud.Rehearse(j.editor.ctx)
	}
	if err != nil {
		return fmt.Errorf("mappings cannot be put back, so the rest was not sent: %w", err)
	}
	return nil
}

// unguarded reports whether the operator has been shown, and has accepted, that mappings cannot be put back.
func (j *Job) unguarded() bool {
	return slices.ContainsFunc(j.plan.Risks, func(risk plan.Risk) bool { return risk.Name == plan.RiskUnguarded })
}
