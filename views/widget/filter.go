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

// lower returns the words in lower case and in one piece of memory, with Rest holding them all, so that one search will do.
func (w Words) lower() Words {
	all := strings.ToLower(w.Name + "\n" + w.Project + "\n" + w.Rest)
	name, rest, _ := strings.Cut(all, "\n")
	project, _, _ := strings.Cut(rest, "\n")
	return Words{Name: name, Project: project, Rest: all}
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

func (f Filter) matches(w *Words) bool {
	return f.inProject(w) && !slices.ContainsFunc(f.terms, w.lacks)
}

// loose reports whether similar names may stand in when nothing matches.
func (f Filter) loose() bool { return len(f.terms) == 1 && LooksLikeName(f.terms[0]) }

func (f Filter) resembles(w *Words) bool { return f.inProject(w) && HasInOrder(w.Name, f.terms[0]) }

func (f Filter) inProject(w *Words) bool {
	return len(f.projects) == 0 || slices.ContainsFunc(f.projects, func(p string) bool { return strings.Contains(w.Project, p) })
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

func (w *Words) lacks(term string) bool { return !strings.Contains(w.Rest, term) }

// LooksLikeName reports whether a word may be matched loosely. A part of an address may not.
func LooksLikeName(word string) bool {
	return strings.Trim(word, "0123456789./") != "" && !strings.Contains(word, ":")
}
