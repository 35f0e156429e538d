package check

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// causeKey names something that can be wrong, such as "chassis gw1". It links a cause with its symptoms.
type causeKey string

func causeKeyOf(noun string, identity any) causeKey { return causeKey(fmt.Sprint(noun, " ", identity)) }

// suspect is a finding before it is known whether it is a symptom of another, and whether it has lasted.
type suspect struct {
	Finding
	needs source
	hold  hold
	// causes and follows link it with others: it is a symptom of the first suspect that causes a causeKey which it follows.
	causes, follows []causeKey
	// ofCloud is whether it was found in judging the cloud as a whole.
	ofCloud bool
	// culprit, if set, is what to list in its place when the object that stops its path has no finding, and standIn is that listed.
	culprit   *culprit
	standIn   *suspect
	isStandIn bool
	// excuse holds until a finding about the cause shows that nobody meant it.
	excuse service.Excuse
	// hidden lists its symptoms on the same object.
	hidden []*brief
	// expires, if set, is when it stops being a finding although nothing changes.
	expires time.Time
	// retired is whether its object has been judged again.
	retired bool
	// listed is how the last report showed it.
	listed listing
	// filed is how a report showed it as a symptom.
	filed filing
}

// same reports whether two suspects say the same, whether or not a report has shown them.
func (s *suspect) same(other *suspect) bool {
	unlisted := *s
	unlisted.listed, unlisted.filed, unlisted.standIn = other.listed, other.filed, other.standIn
	return reflect.DeepEqual(&unlisted, other)
}

// judge applies the rules to one object.
type judge struct {
	cloud    *cloud.Snapshot
	services *service.Cloud
	now      time.Time
	suspects []*suspect
}

// suspect records a finding. A cause must be recorded before its symptoms.
func (j *judge) suspect(rule *Rule, object cloud.Ref, format string, arguments ...any) *suspect {
	s := &suspect{
		Finding: Finding{
			Code: rule.Code, Severity: rule.Severity, Object: object,
			Summary: clean(format, arguments...), Explanation: rule.Explanation, Remedy: strings.ReplaceAll(rule.Cure, "`", ""),
		},
		needs: rule.needs,
		hold:  hold{wait: rule.wait},
	}
	j.suspects = append(j.suspects, s)
	return s
}

// clean formats text for a finding. Rows hold raw strings that a tenant may have chosen, so all text goes through it.
func clean(format string, arguments ...any) string {
	return text.Clean(fmt.Sprintf(format, arguments...))
}

// about tells the finding apart from others of its rule on the same object.
func (s *suspect) about(format string, arguments ...any) *suspect {
	s.subject = clean(format, arguments...)
	return s
}

func (s *suspect) rated(severity Severity) *suspect {
	s.Severity = severity
	return s
}

func (s *suspect) because(format string, arguments ...any) *suspect {
	s.Evidence = append(s.Evidence, clean(format, arguments...))
	return s
}

// fixedBy gives the plan that cures it.
func (s *suspect) fixedBy(requests ...plan.Request) *suspect {
	s.Fix, s.Remedy = requests, commands(requests)
	return s
}

func commands(requests []plan.Request) string {
	lines := make([]string, len(requests))
	for i, request := range requests {
		lines[i] = catalog.Command(request)
	}
	return strings.Join(lines, " && ")
}

// advise gives a step that only an operator should take.
func (s *suspect) advise(format string, arguments ...any) *suspect {
	s.Fix, s.Remedy = nil, clean(format, arguments...)
	return s
}

// needing adds to the sources that this one finding rests on.
func (s *suspect) needing(more source) { s.needs |= more }

func (s *suspect) waiting(wait time.Duration) *suspect {
	s.hold.wait = wait
	return s
}

func (s *suspect) causing(keys ...causeKey) *suspect {
	s.causes = append(s.causes, keys...)
	return s
}

func (s *suspect) following(keys ...causeKey) *suspect {
	s.follows = append(s.follows, keys...)
	return s
}

// brief is the little that is kept of a suspect which is listed under another. An outage has tens of thousands.
type brief struct {
	symptom
	key    string
	hold   hold
	excuse service.Excuse
}

func (s *suspect) brief() *brief {
	return &brief{symptom{s.Code, s.Object.Owner, s.Object.ID, s.Severity, s.Summary, s.blames, s.endings}, s.Key(), s.hold, s.excuse}
}

// under returns it as a symptom of a cause. A finding about the cause shows that nobody meant it.
func (b *brief) under(cause *suspect) *symptom {
	if b.excuse == service.NoExcuse || cause.isStandIn {
		return &b.symptom
	}
	unmeant := b.symptom
	unmeant.severity = Critical
	return &unmeant
}

// roots files each of one object's suspects under its cause, and returns those that have none.
func roots(suspects []*suspect) []*suspect {
	var found, causes []*suspect
	var blamed blames[*suspect]
	for _, s := range suspects {
		root := blamed.find(s.endings, nil)
		if i := slices.IndexFunc(causes, s.isSymptomOf); i >= 0 {
			root = causes[i]
		}
		if root != nil {
			hidden := s.brief()
			root.hidden = append(root.hidden, hidden)
			root.Severity = min(root.Severity, hidden.under(root).severity) // now, because roots are kept in order
		} else {
			root, found = s, append(found, s)
			if len(s.causes) > 0 {
				causes = append(causes, s)
			}
		}
		blamed.add(root, s.blames)
	}
	return found
}

func (s *suspect) isSymptomOf(cause *suspect) bool {
	return slices.ContainsFunc(s.follows, func(t causeKey) bool { return slices.Contains(cause.causes, t) })
}
