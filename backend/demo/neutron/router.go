package neutron

import (
	"net/http"
	"net/netip"
	"slices"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/rest"
)

type router struct {
	resource
	enabled, snat, ecmp, bfd bool

	// first is the gateway of external_gateway_info. It is one of gateways, or nil even though there are some.
	first      *port
	gateways   []*port
	interfaces []*port
	routes     []Route

	// ifMatch is the revision that the request under way asks for, if it asks for one.
	ifMatch string
}

// checkIfMatch is also called between a request's own transactions, where Neutron trips over its own changes.
func (r *router) checkIfMatch() error {
	if r.ifMatch != "" && r.ifMatch != r.ovnRevision() {
		return rest.Errorf(http.StatusPreconditionFailed, "RevisionNumberConstraintFailed",
			"Constrained to %s, but current revision is %d", r.ifMatch, r.revision)
	}
	return nil
}

// Route is a user's extra route.
type Route struct {
	Destination netip.Prefix `json:"destination"`
	NextHop     netip.Addr   `json:"nexthop"`
}

// RouterSettings is the body of a request to create or update a router. What is nil stays as it is.
type RouterSettings struct {
	Name        *string                `json:"name"`
	Description *string                `json:"description"`
	Enabled     *bool                  `json:"admin_state_up"`
	ECMP        *bool                  `json:"enable_default_route_ecmp"`
	BFD         *bool                  `json:"enable_default_route_bfd"`
	Routes      *[]Route               `json:"routes"`
	Gateway     rest.Nullable[Gateway] `json:"external_gateway_info"`
}

// CreateRouter returns the id of a new router.
func (s *Service) CreateRouter(projectID string, settings RouterSettings) (string, error) {
	r := &router{resource: newResource(projectID, ""), enabled: true, snat: true}
	s.mu.Lock()
	s.routers.Add(r.id, r)
	s.nb.Update(func(tx db.Tx) {
		tx.Insert(db.Router, db.Columns{"name": db.Of(r.ovnName()), "options": {
			"always_learn_from_arp_request": "false", "dynamic_neigh_routers": "true", "mac_binding_age_threshold": "0",
		}})
	})
	s.mu.Unlock()
	return r.id, s.UpdateRouter(r.id, settings)
}

// UpdateRouter is a plain PUT.
func (s *Service) UpdateRouter(id string, settings RouterSettings) error {
	return s.editRouter(id, func(r *router) error { return s.applySettings(r, settings) })
}

// editRouter runs one request, and then tells OVN. A request that fails keeps whatever it had done by then,
// and OVN's router never hears of it.
func (s *Service) editRouter(id string, edit func(*router) error) error {
	s.routerEdits.Lock()
	defer s.routerEdits.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.routers.Get(id)
	if r == nil {
		return notFound("Router", id)
	}
	if err := edit(r); err != nil {
		return err
	}
	s.mu.Unlock()
	s.options.Pause()
	s.mu.Lock()
	s.syncRouter(r)
	return nil
}

func (s *Service) applySettings(r *router, settings RouterSettings) error {
	if s.options.NoMultihoming && (settings.ECMP != nil || settings.BFD != nil) {
		return rest.Errorf(http.StatusBadRequest, "HTTPBadRequest",
			"Unrecognized attribute(s) 'enable_default_route_bfd, enable_default_route_ecmp'")
	}
	if settings.Gateway.Given {
		var gateway Gateway
		rest.Assign(&gateway, settings.Gateway.Value)
		if err := s.setFirstGateway(r, gateway); err != nil {
			return err
		}
	}
	before := *r
	rest.Assign(&r.name, settings.Name)
	rest.Assign(&r.description, settings.Description)
	rest.Assign(&r.enabled, settings.Enabled)
	rest.Assign(&r.ecmp, settings.ECMP)
	rest.Assign(&r.bfd, settings.BFD)
	rest.Assign(&r.routes, settings.Routes)
	if r.resource != before.resource || r.enabled != before.enabled || r.ecmp != before.ecmp || r.bfd != before.bfd ||
		!slices.Equal(r.routes, before.routes) {
		r.revise()
	}
	return nil
}

// AddInterface connects a router to a subnet, at the subnet's gateway address.
func (s *Service) AddInterface(routerID, subnetID string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, sub := s.routers.Get(routerID), s.subnets.Get(subnetID)
	if r == nil {
		return notFound("Router", routerID)
	}
	if sub == nil {
		return notFound("Subnet", subnetID)
	}
	p, err := s.createPort(PortSpec{
		ProjectID: r.projectID, NetworkID: sub.network.id, DeviceID: r.id, DeviceOwner: interfaceOwner,
		FixedIPs: []FixedIP{{SubnetID: sub.id, Address: sub.gateway()}},
	})
	if err != nil {
		return err
	}
	sub.router, r.interfaces = r, append(r.interfaces, p)
	s.updateRouterRow(r, func(tx db.Tx, row *db.Row) {
		addRouterPort(tx, row, r, p)
		writeSNAT(tx, row, r)
	})
	return nil
}
