package plan

import (
	"slices"

	"ovnsight/backend/model/api"
)

// Fact is one object's configuration. Facts are compared with ==, so each is a comparable value that holds the
// object's id. Their text is only for display and for the journal.
type Fact interface{ String() string }

// Has is the Fact that an object has a value.
type Has[Value comparable] struct {
	Object api.ID
	Value  Value
	Words  string
}

func (h Has[Value]) String() string { return h.Words }

// Sentences returns the facts' texts, for a record.
func Sentences(facts []Fact) []string {
	sentences := make([]string, len(facts))
	for i, fact := range facts {
		sentences[i] = fact.String()
	}
	return sentences
}

// Departs says how a plan made just now differs from the one that was confirmed. It is empty if they are the same.
func (p *Plan) Departs(confirmed *Plan) []string {
	if departures := differences(confirmed.Before, p.Before, "was: ", "now: "); len(departures) > 0 {
		return departures
	}
	return differences(slices.Concat(confirmed.After, confirmed.certainSteps()), slices.Concat(p.After, p.certainSteps()), "no longer: ", "instead: ")
}

func differences(was, now []Fact, gone, come string) []string {
	lacking := func(these, those []Fact, prefix string) (lines []string) {
		known := make(map[Fact]bool, len(those))
		for _, fact := range those {
			known[fact] = true
		}
		for _, fact := range these {
			if !known[fact] {
				lines = append(lines, prefix+fact.String())
			}
		}
		return lines
	}
	return append(lacking(was, now, gone), lacking(now, was, come)...)
}

// certainSteps leaves the cures out: which of them are needed changes from moment to moment.
func (p *Plan) certainSteps() []Fact {
	var steps []Fact
	for _, step := range p.Steps {
		if step.OnlyIf != nil {
			continue
		}
		fact := Has[string]{Object: step.Subject.ID, Words: step.Text}
		if step.Call != nil {
			fact.Value = step.Call.Method + " " + step.Call.Path
		}
		steps = append(steps, fact)
	}
	return steps
}
