package plan

import (
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// ShortestID is how much of an id names an object without confirmation: as much as the lists print.
const ShortestID = 8

// ShortID is a word that named an object only by being the start of its id, and is shorter than ShortestID.
// Among many tenants nearly any such word names something, so a person has to confirm the match.
type ShortID struct {
	Noun, Word string
	ID         api.ID
	Name       text.Name
}

func (s ShortID) String() string {
	return fmt.Sprintf("%q is read as the start of the id of %s %s (%s)", s.Word, s.Noun, s.Name, s.ID)
}

// Named notes what a word was resolved to. Every word that may be the start of an id has to pass through here.
func (p *Plan) Named(noun, word string, id api.ID, names ...text.Name) {
	if len(word) >= ShortestID || word == string(id) || !strings.HasPrefix(string(id), word) || slices.Contains(names, text.Name(word)) {
		return
	}
	short := ShortID{Noun: noun, Word: word, ID: id}
	if len(names) > 0 {
		short.Name = names[0]
	}
	if !slices.Contains(p.ShortIDs, short) {
		p.ShortIDs, p.Notes = append(p.ShortIDs, short), append(p.Notes, short.String()+".")
	}
}

// Pick is cloud.Pick for a word of a request.
func Pick[T any](m *Maker, noun, word string, candidates []cloud.Candidate[T]) (T, error) {
	found, err := cloud.Match(noun, word, candidates)
	if err == nil {
		m.Plan.Named(noun, word, found.ID, found.Names...)
	}
	return found.Value, err
}

// FindBalancer resolves a word of a request.
func (m *Maker) FindBalancer(word string) (*cloud.Balancer, error) {
	lb, err := m.Cloud.FindBalancer(word)
	if err == nil {
		m.Plan.Named("load balancer", word, lb.ID, lb.Name)
	}
	return lb, err
}

// FindRouter resolves a word of a request.
func (m *Maker) FindRouter(word string) (*cloud.Router, error) {
	router, err := m.Cloud.FindRouter(word)
	if err == nil {
		m.Plan.Named("router", word, router.ID, router.Name)
	}
	return router, err
}

// FindGateway resolves a word of a request.
func (m *Maker) FindGateway(router *cloud.Router, word string) (*cloud.Gateway, error) {
	gateway, err := router.FindGateway(word)
	if err == nil {
		m.Plan.Named("gateway", word, gateway.ID, gateway.Name)
	}
	return gateway, err
}

// FindChassis resolves a word of a request.
func (m *Maker) FindChassis(word string) (*cloud.Chassis, error) {
	chassis, err := m.Cloud.FindChassis(word)
	if err == nil {
		m.Plan.Named("chassis", word, api.ID(chassis.Name), chassis.Names()...)
	}
	return chassis, err
}

// FindHost resolves a word of a request.
func (m *Maker) FindHost(word string) (*cloud.Chassis, error) {
	host, err := m.Cloud.FindHost(word)
	if err == nil {
		m.Plan.Named("chassis", word, api.ID(host.Name), host.Names()...)
	}
	return host, err
}

// FindNetwork resolves a word of a request.
func (m *Maker) FindNetwork(word string) (api.Network, error) {
	network, err := m.Cloud.Directory.FindNetwork(word)
	if err == nil {
		m.Plan.Named("network", word, network.ID, network.Name)
	}
	return network, err
}

// FindSubnet resolves a word of a request. A network, if given, narrows the search.
func (m *Maker) FindSubnet(word string, network api.ID) (api.Subnet, error) {
	subnet, err := m.Cloud.Directory.FindSubnet(word, network)
	if err == nil {
		m.Plan.Named("subnet", word, subnet.ID, subnet.Name)
	}
	return subnet, err
}

// FindProject resolves a word of a request.
func (m *Maker) FindProject(word string) (api.Project, error) {
	project, err := m.Cloud.Directory.FindProject(word)
	if err == nil {
		m.Plan.Named("project", word, project.ID, project.Name)
	}
	return project, err
}

// Browse returns a maker that only resolves words, for a form's choices.
func Browse(snapshot *cloud.Snapshot) *Maker { return &Maker{Cloud: snapshot, Plan: &Plan{}} }
