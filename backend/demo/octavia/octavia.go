// Package octavia is the demo's Octavia API. It validates and records a write, marks the objects
// pending, answers, and leaves the rest to the provider's queue. Load balancers of the amphora
// provider exist in the API alone.
package octavia

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/neutron"
	"ovnsight/backend/demo/provider"
	"ovnsight/backend/demo/rest"
)

// Service is Octavia. It is safe for concurrent use.
type Service struct {
	release provider.Release
	neutron *neutron.Service
	driver  *provider.Provider

	mu        sync.Mutex
	objects   map[string]*object
	balancers rest.Table[balancer]
	listeners rest.Table[listener]
	pools     rest.Table[pool]
	members   rest.Table[member]
	monitors  rest.Table[monitor]
}

// New returns an Octavia with no objects. pause passes the time between its provider's transactions.
func New(release provider.Release, nb *db.Database, network *neutron.Service, pause func()) *Service {
	s := &Service{release: release, neutron: network, objects: map[string]*object{}}
	s.driver = provider.New(release, nb, network, s, pause)
	return s
}

// Provider returns the OVN provider, whose queue the caller must run.
func (s *Service) Provider() *provider.Provider { return s.driver }

// object is what all of Octavia's objects have.
type object struct {
	id, name, description, projectID string
	tags                             []string
	enabled                          bool
	provisioning                     provider.Provisioning
	operating                        provider.Operating
	created, updated                 time.Time

	stuck  bool   // deaf to the provider, by an injected fault
	unlink func() // takes it and its children out of the service
}

// settings are the fields that any object's request may have.
type settings struct {
	Name        *string   `json:"name"`
	Description *string   `json:"description"`
	Enabled     *bool     `json:"admin_state_up"`
	Tags        *[]string `json:"tags"`
}

func (o *object) apply(given settings) {
	rest.Assign(&o.name, given.Name)
	rest.Assign(&o.description, given.Description)
	rest.Assign(&o.enabled, given.Enabled)
	rest.Assign(&o.tags, given.Tags)
}

func newObject(projectID string, given settings) object {
	o := object{
		id: uuid.NewString(), projectID: projectID, enabled: true, tags: []string{}, created: time.Now().UTC(),
		provisioning: provider.PendingCreate, operating: provider.Offline,
	}
	o.apply(given)
	return o
}

func (s *Service) register(o *object, unlink func()) {
	s.objects[o.id] = o
	o.unlink = func() {
		delete(s.objects, o.id)
		unlink()
	}
}

// Report takes the provider's news.
func (s *Service) Report(statuses []provider.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, status := range statuses {
		o := s.objects[status.ID]
		if o == nil || o.stuck {
			continue
		}
		o.provisioning, o.updated = status.Provisioning, time.Now().UTC()
		if status.Operating != "" {
			o.operating = status.Operating
		}
		if status.Provisioning == provider.Deleted {
			o.unlink()
		}
	}
}

// Enabled returns an object's admin_state_up.
func (s *Service) Enabled(id string) (enabled, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.objects[id]
	return o != nil && o.enabled, o != nil
}

// change is a write that has been accepted and recorded, with the work that it leaves for the provider.
type change struct {
	balancer *balancer
	target   *object
	jobs     []provider.Job
	reply    rest.Object
}

func (s *Service) dispatch(c change, fault rest.Fault) {
	for _, o := range c.balancer.tree() {
		o.stuck = false // a new write is the way out of ERROR
	}
	if !c.balancer.usesOVN() {
		c.jobs = []provider.Job{finish(c.balancer.tree())}
	}
	c.balancer.updated = time.Now().UTC()
	if fault.Stick != "" && !fault.Applied {
		c.jobs = nil
	}
	switch stick := provider.Provisioning(fault.Stick); stick {
	case "":
	case provider.Failed:
		others := rest.Map(c.balancer.tree(), func(o *object) provider.Status {
			return provider.Status{ID: o.id, Provisioning: provider.Active}
		})
		c.target.stuck = true
		c.jobs = append(c.jobs, func() []provider.Status {
			s.mu.Lock()
			defer s.mu.Unlock()
			c.target.provisioning = stick
			return others
		})
	default:
		for _, o := range []*object{c.target, &c.balancer.object} {
			o.provisioning, o.stuck = stick, true
		}
	}
	s.driver.Submit(c.jobs...)
}

// finish stands in for a provider that has nothing to do in OVN.
func finish(objects []*object) provider.Job {
	statuses := rest.Map(objects, func(o *object) provider.Status {
		switch {
		case o.provisioning == provider.PendingDelete:
			return provider.Status{ID: o.id, Provisioning: provider.Deleted}
		case o.enabled:
			return provider.Status{ID: o.id, Provisioning: provider.Active, Operating: provider.Online}
		}
		return provider.Status{ID: o.id, Provisioning: provider.Active, Operating: provider.Offline}
	})
	return func() []provider.Status { return statuses }
}

func notFound(kind, id string) error {
	return rest.Errorf(http.StatusNotFound, "", "%s %s not found.", kind, id)
}

func conflict(format string, args ...any) error {
	return rest.Errorf(http.StatusConflict, "", format, args...)
}

func immutable(kind, id string) error {
	return conflict("%s %s is immutable and cannot be updated.", kind, id)
}

func invalid(format string, args ...any) error {
	return rest.Errorf(http.StatusBadRequest, "", "Validation failure: "+format, args...)
}

func invalidField(field string, value any, rule string) error {
	return rest.Errorf(http.StatusBadRequest, "", "Invalid input for field/attribute %s. Value: '%v'. %s", field, value, rule)
}

func checkRange(field string, value, least, most int) error {
	if value < least {
		return invalidField(field, value, fmt.Sprint("Value should be greater or equal to ", least))
	}
	if value > most {
		return invalidField(field, value, fmt.Sprint("Value should be lower or equal to ", most))
	}
	return nil
}

func unsupported(format string, args ...any) error {
	return rest.Errorf(http.StatusNotImplemented, "", "Provider 'ovn' does not support a requested option: "+format, args...)
}
