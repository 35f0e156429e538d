package plan

import (
	"cmp"
	"fmt"
	"maps"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
)

// NewObject is an object that a step creates.
type NewObject struct {
	Kind cloud.Kind
	// ID is what the plan calls it until the API has given it an id: a placeholder, or the id of the object that it replaces.
	ID api.ID
}

// Placeholder returns what to call the object that the next step creates. It shows in the preview's calls.
func (m *Maker) Placeholder(kind cloud.Kind) api.ID {
	id := api.ID(fmt.Sprintf("NEW-%s-%d-ID", kind, len(m.Plan.Steps)+1))
	m.Plan.placeholders = append(m.Plan.placeholders, id)
	return id
}

// Created follows the objects that a running plan creates. Each has the id that the API gave it, or none yet.
type Created map[api.ID]api.ID

// NothingCreated is where a plan starts.
func (p *Plan) NothingCreated() Created {
	created := Created{}
	for _, id := range p.placeholders {
		created[id] = ""
	}
	return created
}

// With returns a copy in which one more object has been created.
func (c Created) With(object NewObject, given api.ID) Created {
	next := Created{}
	maps.Copy(next, c)
	next[object.ID] = given
	return next
}

// ID returns the real id of an object that has been created, and any other id as it is.
func (c Created) ID(id api.ID) api.ID { return cmp.Or(c[id], id) }

// objectFields are the fields in which an undo or a resumed request may name an object that the plan creates.
var objectFields = []Field{FieldBalancer, FieldListener, FieldPool}

// Resolve gives requests the real ids. It leaves out those on an object that has not been created: its placeholder
// would later be taken for a name, which anyone can give to an object.
func (c Created) Resolve(requests []Request) []Request {
	var resolved []Request
	for _, request := range requests {
		exists := true
		for _, field := range objectFields {
			if given, planned := c[api.ID(request.Value(field))]; planned {
				request, exists = request.With(field, string(given)), exists && given != ""
			}
		}
		if exists {
			resolved = append(resolved, request)
		}
	}
	return resolved
}

// Made lists the objects that have been created, in order.
func (p *Plan) Made(created Created) []cloud.Ref {
	var made []cloud.Ref
	for _, step := range p.Steps {
		if id := created[step.Creates.ID]; id != "" {
			made = append(made, cloud.Ref{Kind: step.Creates.Kind, ID: id, Owner: created.ID(step.Subject.ID)})
		}
	}
	return made
}
