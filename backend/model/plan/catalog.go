package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// Catalog is a list of edits. Package catalog holds the whole one.
type Catalog []*Edit

// Lookup returns the edit with this name, or nil.
func (c Catalog) Lookup(name Name) *Edit {
	for _, edit := range c {
		if edit.Name == name {
			return edit
		}
	}
	return nil
}

// Make plans one or more requests as a whole. API records read before fresh are not trusted: see Unread.
func (c Catalog) Make(snapshot *cloud.Snapshot, fresh time.Time, requests ...Request) (*Plan, error) {
	return c.MakeWithin(Limits{Fresh: fresh}, snapshot, requests...)
}

// MakeWithin is Make for a caller that knows more about its connections.
func (c Catalog) MakeWithin(limits Limits, snapshot *cloud.Snapshot, requests ...Request) (*Plan, error) {
	m := &Maker{Catalog: c, Cloud: snapshot, Limits: limits, Plan: &Plan{Requests: requests}}
	// What all the requests lack is asked for at once, since a host's undo has a request for each member.
	var unread Unread
	for _, request := range requests {
		err := m.add(request)
		if more, lacks := errors.AsType[*Unread](err); lacks {
			unread.add(more)
		} else if err != nil && unread.empty() {
			return nil, err
		} else if err != nil {
			break // it may rest on a request that could not be added yet
		}
	}
	if !unread.empty() {
		return nil, &unread
	}
	for i := 0; i < len(m.finishers); i++ { // one may add another
		if err := m.finishers[i](); err != nil {
			return nil, err
		}
	}
	for i := range m.Plan.Resume {
		m.Plan.Resume[i].Resumed = true
	}
	sortPaths(m.Plan.Paths)
	m.Plan.SortRisks()
	m.Plan.Title = text.List(m.Titles)
	m.Plan.Notes = slices.Concat(m.Plan.Unmendable, m.Plan.Notes)
	if m.Plan.NoUndo != "" {
		m.Plan.Undo = nil
	}
	return m.Plan, nil
}

func (m *Maker) add(request Request) error {
	edit := m.Catalog.Lookup(request.Edit)
	if edit == nil {
		return fmt.Errorf("this ovnsight has no edit %q; a newer release may have recorded it", request.Edit)
	}
	if reason := edit.Unavailable(m.Cloud); reason != "" {
		return fmt.Errorf("cannot plan %s: %s", edit.Name, reason)
	}
	if err := edit.validate(request); err != nil {
		return err
	}
	m.Resume = []Request{request}
	if err := edit.Build(m, request); err != nil && (!request.Resumed || !isDone(err)) {
		return err
	}
	m.Plan.Resume = append(m.Plan.Resume, m.Resume...)
	return nil
}

func (e *Edit) validate(request Request) error {
	for _, spec := range e.Fields {
		if spec.Required && strings.TrimSpace(request.Value(spec.Name)) == "" {
			return fmt.Errorf("%s needs a value for %s", e.Name, strings.ToLower(spec.Label))
		}
	}
	return nil
}

// Command writes a request as a shell command.
func (c Catalog) Command(r Request) string {
	words := append([]string{"ovnsight"}, strings.Fields(string(r.Edit))...)
	var arguments, flags []string
	if edit := c.Lookup(r.Edit); edit != nil {
		for _, spec := range edit.Fields {
			for _, value := range r.Values[spec.Name] {
				switch {
				case spec.Positional:
					arguments = append(arguments, value)
				case spec.Switch && value == "true":
					flags = append(flags, "--"+string(spec.Name))
				case !spec.Switch && value != "":
					flags = append(flags, "--"+string(spec.Name), value)
				}
			}
		}
	}
	// A tenant's name may start with a dash, and must not be read as a flag.
	if slices.ContainsFunc(arguments, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		return text.Command(slices.Concat(words, flags, []string{"--"}, arguments)...)
	}
	return text.Command(slices.Concat(words, arguments, flags)...)
}
