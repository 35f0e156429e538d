package widget

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Words is what a row can be found by.
type Words struct {
	// Name is matched loosely when nothing matches exactly.
	Name    string
	Project string
	// Rest holds addresses, ids and states.
	Rest string
}

func (w Words) lower() *Words {
	return &Words{Name: strings.ToLower(w.Name), Project: strings.ToLower(w.Project), Rest: strings.ToLower(w.Rest)}
}

// Filter is a parsed query: every word must occur, and project:NAME narrows it to a project.
type Filter struct {
	query    string
	terms    []string
	projects []string
}

// ParseFilter reads a query.
func ParseFilter(query string) Filter {
	filter := Filter{query: query}
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		if project, ok := strings.CutPrefix(word, "project:"); ok {
			filter.projects = append(filter.projects, project)
		} else {
			filter.terms = append(filter.terms, word)
		}
	}
	return filter
}

// Empty reports whether the filter lets everything through.
func (f Filter) Empty() bool { return len(f.terms)+len(f.projects) == 0 }

// find returns the matching rows. If there is none, it returns those whose names are similar, and says so.
func (f Filter) find(rows int, words func(int) *Words) (matches []int, similar bool) {
	var inProject []int
	for i := range rows {
		w := words(i)
		if len(f.projects) > 0 && !slices.ContainsFunc(f.projects, func(p string) bool { return strings.Contains(w.Project, p) }) {
			continue
		}
		inProject = append(inProject, i)
		if !slices.ContainsFunc(f.terms, w.lacks) {
			matches = append(matches, i)
		}
	}
	if len(matches) > 0 || len(f.terms) != 1 || !LooksLikeName(f.terms[0]) {
		return matches, false
	}
	matches = slices.DeleteFunc(inProject, func(i int) bool { return !HasInOrder(words(i).Name, f.terms[0]) })
	return matches, len(matches) > 0
}

// HasInOrder reports whether a name holds a word's letters in order. It is a fuzzy match without the cost of a score.
func HasInOrder(name, word string) bool {
	for _, letter := range word {
		at := strings.IndexRune(name, letter)
		if at < 0 {
			return false
		}
		name = name[min(at+utf8.RuneLen(letter), len(name)):]
	}
	return true
}

func (w *Words) lacks(term string) bool {
	return !strings.Contains(w.Name, term) && !strings.Contains(w.Rest, term) && !strings.Contains(w.Project, term)
}

// LooksLikeName reports whether a word may be matched loosely. A part of an address may not.
func LooksLikeName(word string) bool {
	return strings.Trim(word, "0123456789./") != "" && !strings.Contains(word, ":")
}
