// Package check turns a snapshot into findings. It is pure: it does no I/O, and is told the time.
//
// A rule has a stable code, and names the sources that it needs; without them the report says that it did not run.
// A finding stands for its symptoms, which are counted and not listed. On a live source, a state that an ordinary
// edit passes through is held back until it has lasted.
package check

//go:generate go test -run TestManualIsCurrent -update

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
)

// Code names a rule. Scripts and alerts depend on it, so it never changes.
type Code string

// Severity is a finding's effect on traffic. The worst sorts first.
type Severity uint8

// The severities.
const (
	Critical Severity = iota // OVN drops traffic that it should carry
	Warning                  // redundancy or monitoring is lost, or traffic goes where it should not
	Info                     // advice, and leftovers that harm nothing
)

var severityNames = [...]string{"critical", "warning", "info"}

func (s Severity) String() string { return severityNames[s] }

// AtLeast reports whether s is as bad as other, or worse.
func (s Severity) AtLeast(other Severity) bool { return s <= other }

// ParseSeverity reads a severity's name.
func ParseSeverity(word string) (Severity, error) {
	for severity, name := range severityNames {
		if strings.EqualFold(word, name) {
			return Severity(severity), nil
		}
	}
	return 0, fmt.Errorf("%q is not a severity; give critical, warning or info", word)
}

// Finding is one fault. Its text is safe to print.
type Finding struct {
	Code     Code
	Severity Severity
	// Object is what is at fault; its Owner is the load balancer or router that it belongs to, if any.
	Object               cloud.Ref
	Summary, Explanation string
	Evidence             []string
	// Remedy is a command, or a step to take.
	Remedy string
	// Fix is empty where no plan is safe.
	Fix []plan.Request
	// Hides counts the symptoms that this finding stands for.
	Hides int

	// subject tells apart the findings of one rule on one object.
	subject  string
	symptoms []*symptom
	// blames describes the paths that it stops, and endings are those of the paths that it was made from.
	blames  []blame
	endings []ending
	// key is set in a report's findings.
	key string
}

// symptom is what is kept of a hidden finding, so that a search for it finds its cause.
type symptom struct {
	code          Code
	owner, object api.ID
	severity      Severity
	summary       string
	blames        []blame
	endings       []ending
}

// Concerns reports whether the finding, or a symptom that it hides, belongs to this load balancer or router.
func (f *Finding) Concerns(owner api.ID) bool {
	return f.Object.Owner == owner || slices.ContainsFunc(f.symptoms, func(s *symptom) bool { return s.owner == owner })
}

// Part is what a finding says of one object: itself, or through a symptom that it hides.
type Part struct {
	Owner, Object api.ID
	Severity      Severity
	Summary       string
}

// Parts yields the finding's own, and then its symptoms'.
func (f *Finding) Parts() iter.Seq[Part] {
	return func(yield func(Part) bool) {
		more := yield(Part{f.Object.Owner, f.Object.ID, f.Severity, f.Summary})
		for _, s := range f.symptoms {
			more = more && yield(Part{s.owner, s.object, s.severity, s.summary})
		}
	}
}

// StandsFor reports whether the finding, or a symptom that it hides, has this code.
func (f *Finding) StandsFor(code Code) bool {
	return f.Code == code || slices.ContainsFunc(f.symptoms, func(s *symptom) bool { return s.code == code })
}

// Key identifies the finding across snapshots.
func (f *Finding) Key() string {
	if f.key != "" {
		return f.key
	}
	return string(f.Code) + " " + string(f.Object.Kind) + " " + string(f.Object.Owner) + " " + string(f.Object.ID) + " " + f.subject
}

func worstFirst(a, b *Finding) int {
	if order := cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Summary, b.Summary)); order != 0 {
		return order
	}
	return cmp.Compare(a.Key(), b.Key())
}

// ByReason groups rules that did not run, with the reasons in order of appearance.
func ByReason(rules []NotRun) (reasons []string, codes map[string][]Code) {
	codes = map[string][]Code{}
	for _, rule := range rules {
		if codes[rule.Reason] == nil {
			reasons = append(reasons, rule.Reason)
		}
		codes[rule.Reason] = append(codes[rule.Reason], rule.Code)
	}
	return reasons, codes
}

// NotRun is a rule that lacked a source.
type NotRun struct {
	Code   Code
	Reason string
}

// Report is the verdict on one snapshot. It is immutable, and a finding that has not changed keeps its pointer.
type Report struct {
	// Findings lists the worst first.
	Findings []*Finding
	// Silenced is empty but in a report that has been sifted.
	Silenced []Silenced
	NotRun   []NotRun
	// Held lists the findings that are held back because they may be an edit in progress, and Unsettled counts them.
	Held      []*Finding
	Unsettled int
	// midEdit lists the load balancers that have such a finding because Octavia is, or has just been, at work on them.
	midEdit []api.ID
	// RecheckAt is when to ask again although nothing has changed; it is zero if there is no need.
	RecheckAt time.Time
}
