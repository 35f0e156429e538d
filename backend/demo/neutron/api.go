package neutron

import (
	"errors"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"ovnsight/backend/demo/rest"
)

// API returns the service's endpoints.
func (s *Service) API() rest.API {
	routes := slices.Concat(
		readRoutes(s, "Network", &s.networks, networkView, nil),
		readRoutes(s, "Subnet", &s.subnets, subnetView, nil),
		readRoutes(s, "Port", &s.ports, portView, rest.Filters{"fixed_ips": hasFixedIP}),
		readRoutes(s, "Router", &s.routers, s.routerView, nil),
		readRoutes(s, "FloatingIP", &s.floatingIPs, floatingIPView, nil),
		s.securityGroupRoutes(),
		[]rest.Route{
			{Pattern: "GET /{$}", Public: true, Handle: versions},
			{Pattern: "GET /v2.0/agents", Handle: s.listAgents},
			{Pattern: "GET /v2.0/extensions", Handle: s.listExtensions},
			{Pattern: "PUT /v2.0/ports/{id}", Handle: s.putPort},
			{Pattern: "PUT /v2.0/routers/{id}", Handle: routerEdit(s, s.applySettings)},
		})
	if !s.options.NoMultihoming {
		routes = append(routes,
			s.gatewayAction("add", s.addGateways),
			s.gatewayAction("update", s.updateGateways),
			s.gatewayAction("remove", s.removeGateways))
	}
	return rest.API{Routes: routes, Forbidden: forbidden, ErrorBody: func(e *rest.Error) rest.Object {
		return rest.Object{"NeutronError": rest.Object{"type": e.Type, "message": e.Message, "detail": ""}}
	}}
}

func forbidden(c *rest.Call) error {
	rule := path.Base(c.URL.Path)
	if !strings.HasSuffix(rule, "_external_gateways") {
		verb := map[string]string{http.MethodPost: "create", http.MethodPut: "update", http.MethodDelete: "delete"}[c.Method]
		collection, _, _ := strings.Cut(strings.TrimPrefix(c.URL.Path, "/v2.0/"), "/")
		rule = verb + "_" + strings.TrimSuffix(collection, "s")
	}
	return rest.Errorf(http.StatusForbidden, "PolicyNotAuthorized", "rule:%s is disallowed by policy", rule)
}

func versions(c *rest.Call) (rest.Object, error) {
	return rest.Object{"versions": []rest.Object{{
		"id": "v2.0", "status": "CURRENT", "links": []rest.Object{{"rel": "self", "href": c.BaseURL() + "/v2.0/"}},
	}}}, nil
}

func (s *Service) extensions() []string {
	aliases := []string{
		"router", "ext-gw-mode", "external-net", "extraroute", "floating-ip-port-forwarding", "filter-validation", "pagination",
		"port-security", "project-id", "provider", "revision-if-match", "standard-attr-revisions", "standard-attr-timestamp",
	}
	if s.options.NoMultihoming {
		return aliases
	}
	return append(aliases, "external-gateway-multihoming", "enable-default-route-ecmp", "enable-default-route-bfd")
}

func extensionView(alias string) rest.Object {
	return rest.Object{"alias": alias, "name": alias, "description": "", "updated": "2023-01-18T00:00:00-00:00", "links": none}
}

func (s *Service) listExtensions(*rest.Call) (rest.Object, error) {
	return rest.Object{"extensions": rest.Map(s.extensions(), extensionView)}, nil
}

// readRoutes returns the endpoints that list and show one kind of object.
func readRoutes[T any](
	s *Service, kind string, table *rest.Table[T], view func(*T, rest.Identity) rest.Object, filters rest.Filters,
) []rest.Route {
	name := strings.ToLower(kind)
	list := func(c *rest.Call) (rest.Object, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		items := rest.Map(table.All(), func(object *T) rest.Object { return view(object, c.Who) })
		return c.List(name+"s", slices.DeleteFunc(items, func(item rest.Object) bool { return item == nil }), filters)
	}
	show := func(c *rest.Call) (rest.Object, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if object := table.Get(c.PathValue("id")); object != nil {
			if item := view(object, c.Who); item != nil {
				return rest.Object{name: item}, nil
			}
		}
		return nil, notFound(kind, c.PathValue("id"))
	}
	return []rest.Route{{Pattern: "GET /v2.0/" + name + "s", Handle: list}, {Pattern: "GET /v2.0/" + name + "s/{id}", Handle: show}}
}

// hasFixedIP takes terms such as ip_address=10.0.0.5. One address must satisfy a term of each kind that is given.
func hasFixedIP(port rest.Object, terms []string) bool {
	addresses, _ := port["fixed_ips"].([]FixedIP)
	return slices.ContainsFunc(addresses, func(ip FixedIP) bool {
		satisfied := map[string]bool{}
		for _, term := range terms {
			key, value, _ := strings.Cut(term, "=")
			satisfied[key] = satisfied[key] || (key == "subnet_id" && value == ip.SubnetID) ||
				(key == "ip_address" && value == ip.Address.String()) ||
				(key == "ip_address_substr" && strings.Contains(ip.Address.String(), value))
		}
		return !slices.Contains(slices.Collect(maps.Values(satisfied)), false)
	})
}

func decodeRouter[T any](c *rest.Call) (T, error) {
	body, err := rest.Decode[T](c, "router")
	if unknown, ok := errors.AsType[rest.UnknownAttributeError](err); ok {
		return body, rest.Errorf(http.StatusBadRequest, "HTTPBadRequest", "Unrecognized attribute(s) '%s'", string(unknown))
	}
	return body, err
}

type gatewayList struct {
	Gateways []Gateway `json:"external_gateways"`
}

func (s *Service) gatewayAction(verb string, act func(*router, []Gateway) error) rest.Route {
	return rest.Route{
		Pattern: "PUT /v2.0/routers/{id}/" + verb + "_external_gateways",
		Handle: routerEdit(s, func(r *router, body gatewayList) error {
			if body.Gateways == nil {
				return nil
			}
			return act(r, body.Gateways)
		}),
	}
}

func routerEdit[T any](s *Service, edit func(*router, T) error) func(*rest.Call) (rest.Object, error) {
	return func(c *rest.Call) (rest.Object, error) {
		body, err := decodeRouter[T](c)
		if err != nil {
			return nil, err
		}
		err = s.editRouter(c.PathValue("id"), func(r *router) error {
			r.ifMatch = strings.TrimPrefix(c.Header.Get("If-Match"), "revision_number=")
			defer func() { r.ifMatch = "" }()
			if err := r.checkIfMatch(); err != nil {
				return err
			}
			return edit(r, body)
		})
		if err != nil {
			return nil, err
		}
		return s.routerReply(c, c.PathValue("id"))
	}
}

func (s *Service) routerReply(c *rest.Call, id string) (rest.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.routers.Get(id)
	if r == nil {
		return nil, notFound("Router", id)
	}
	return rest.Object{"router": s.routerView(r, c.Who)}, nil
}
