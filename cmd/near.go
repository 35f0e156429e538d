package cmd

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"ovnsight/backend"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/find"
	"ovnsight/backend/model/near"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn/row"
)

// near narrows a scope to the neighbourhood of what the words name.
func (a *app) near(scope backend.Scope, words near.Words) backend.Scope {
	if a.getenv("OVNSIGHT_LOAD_ALL") == "" {
		scope.Near = &words
	}
	return scope
}

// editWords is what an edit names. It is empty for one that may need the whole cloud: to place gateways, or to search it.
func editWords(edit *plan.Edit, request plan.Request) near.Words {
	switch {
	case edit.Name == plan.BFDSetTimers:
		return near.Words{Routers: request.Values[plan.FieldRouter]}
	case !edit.OnBalancers():
		return near.Words{}
	case request.Value(plan.FieldBalancer) != "":
		return near.Words{Balancers: request.Values[plan.FieldBalancer]}
	}
	return near.Words{Parts: slices.Concat(request.Values[plan.FieldPool], request.Values[plan.FieldListener])}
}

// planNear plans again if a call brings in another network, and on the whole cloud if it fails.
func planNear(ctx context.Context, b *backend.Backend, request plan.Request) (*plan.Plan, error) {
	p, err := b.Plan(ctx, request)
	switch {
	case !b.Near():
		return p, err
	case err != nil:
		_, _ = b.LoadAll(ctx, err.Error()) // the plan tells of a source that failed
		return b.Plan(ctx, request)
	}
	var bodies strings.Builder
	for _, step := range p.Steps {
		if step.Call != nil {
			bodies.Write(step.Call.Body)
		}
	}
	if b.Include(ctx, bodies.String()) {
		return b.Plan(ctx, request)
	}
	return p, nil
}

func traceWords(words trace.Words) near.Words {
	target, err := trace.ParseTarget(words.To)
	if err != nil {
		return near.Words{}
	}
	ends := near.Words{Whole: true}
	if words.Via != "" {
		ends.Networks = []string{words.Via}
	}
	if source, is := find.Address(words.From); !is {
		ends.Ports = []string{words.From}
	} else if ends.Mentions = []row.Mention{{Address: source}}; !source.IsPrivate() {
		ends.Mentions = append(ends.Mentions, row.Mention{Address: source, Around: true})
	}
	if address, err := netip.ParseAddr(strings.Trim(target.Host, "[]")); err == nil {
		ends.Addresses = []netip.Addr{address.Unmap()}
	} else {
		ends.Ports = append(ends.Ports, target.Host, words.To)
	}
	ends.Balancers = slices.DeleteFunc(slices.Clone(ends.Ports), func(word string) bool { return word == words.To && word != target.Host })
	return ends
}

// traceNeedsWholeCloud says why a neighbourhood cannot place a trace's ends; it is empty if it can.
func traceNeedsWholeCloud(snapshot *cloud.Snapshot, words trace.Words) string {
	t, err := trace.Ask(snapshot, words)
	switch {
	case err != nil:
		return err.Error()
	case words.Via != "" && words.Via != string(t.Network.Name) && words.Via != string(t.Network.ID):
		return "other networks' ids may start alike"
	case words.Via != "" || !t.Question.From.Outside:
		return ""
	case t.Question.Source.IsPrivate():
		return "the source may be in any tenant's subnet"
	case !slices.ContainsFunc(snapshot.Network(t.Network.ID).Subnets(), func(subnet netip.Prefix) bool { return subnet.Contains(t.Question.To.Addr()) }):
		return "any external network may lead to the destination"
	}
	return ""
}

// findWords is all that a word of find may be, as a whole.
func findWords(word string) near.Words {
	word = strings.TrimSpace(word)
	if address, is := find.Address(word); is {
		return near.Words{Mentions: []row.Mention{{Address: address}}, Addresses: []netip.Addr{address}}
	}
	if mac, is := find.MAC(word); is {
		return near.Words{Mentions: []row.Mention{{MAC: mac.String()}}}
	}
	words := []string{word}
	ports := near.Words{Ports: words, Routers: words, Networks: words, Whole: true}
	if uuid.Validate(word) == nil {
		ports.Servers = words
	}
	return ports
}

// needsWholeCloud says why check cannot judge the objects by their neighbourhood; it is empty if it can.
// Trouble with a chassis, a session or northd is weighed against the rest of the cloud's.
func (f findingFilter) needsWholeCloud(snapshot *cloud.Snapshot, words []string) string {
	if slices.ContainsFunc(words, func(word string) bool { _, err := snapshot.FindChassis(word); return err == nil }) {
		return "a chassis may be meant"
	}
	var err error
	if f.objects, err = findObjects(snapshot, words); err != nil {
		return err.Error()
	}
	f.least, f.codes = check.Info, nil
	report := check.Look(snapshot, time.Now()).Report
	for _, finding := range slices.Concat(report.Findings, report.Held) {
		if kind := finding.Object.Kind; f.passes(finding) && (finding.Object.Owner == "" || kind == cloud.KindChassis || kind == cloud.KindSession) {
			return string(finding.Code) + " is judged over the whole cloud"
		}
	}
	return ""
}
