package octavia

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"ovnsight/backend/demo/rest"
)

type handler = func(*rest.Call) (rest.Object, error)

var errForbidden = rest.Errorf(http.StatusForbidden, "", "Policy does not allow this request to be performed.")

// API returns the service's endpoints, under both of the prefixes that Octavia answers to.
func (s *Service) API() rest.API {
	routes := []rest.Route{{Pattern: "GET /{$}", Public: true, Handle: versions}}
	for _, route := range s.routes() {
		method, path, _ := strings.Cut(route.Pattern, " ")
		for _, prefix := range []string{"/v2", "/v2.0"} {
			routes = append(routes, rest.Route{
				Pattern: method + " " + prefix + "/lbaas/" + path, Status: route.Status, Handle: s.locked(route.Handle),
			})
		}
	}
	return rest.API{Routes: routes, ErrorBody: errorBody, Forbidden: func(*rest.Call) error { return errForbidden }}
}

func (s *Service) locked(handle handler) handler {
	return func(c *rest.Call) (rest.Object, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return handle(c)
	}
}

func errorBody(e *rest.Error) rest.Object {
	culprit := "Client"
	if e.Status >= http.StatusInternalServerError {
		culprit = "Server"
	}
	return rest.Object{"faultcode": culprit, "faultstring": e.Message, "debuginfo": nil}
}

func versions(c *rest.Call) (rest.Object, error) {
	links := []rest.Object{{"rel": "self", "href": c.BaseURL() + "/v2"}}
	return rest.Object{"versions": []rest.Object{
		{"id": "v2.0", "status": "SUPPORTED", "updated": "2016-12-11T00:00:00Z", "links": links},
		{"id": "v2.28", "status": "CURRENT", "updated": "2024-08-21T00:00:00Z", "links": links},
	}}, nil
}

func (s *Service) routes() []rest.Route {
	byBalancer := rest.Filters{"loadbalancer_id": mentions("loadbalancers"), "load_balancer_id": mentions("loadbalancers")}
	balancers := kind[balancer, *balancer]{s, "Load Balancer", "loadbalancer", &s.balancers}
	listeners := kind[listener, *listener]{s, "Listener", "listener", &s.listeners}
	pools := kind[pool, *pool]{s, "Pool", "pool", &s.pools}
	members := kind[member, *member]{s, "Member", "member", &s.members}
	monitors := kind[monitor, *monitor]{s, "Health Monitor", "healthmonitor", &s.monitors}
	const created, noContent = http.StatusCreated, http.StatusNoContent
	return []rest.Route{
		{Pattern: "GET loadbalancers", Handle: balancers.list(nil)},
		{Pattern: "GET loadbalancers/{loadbalancer}", Handle: balancers.show},
		{Pattern: "GET loadbalancers/{loadbalancer}/status", Handle: balancers.with(showStatus)},
		{Pattern: "POST loadbalancers", Status: created, Handle: func(c *rest.Call) (rest.Object, error) {
			return write(s, c, "loadbalancer", func(asked newBalancer) (change, error) {
				asked.ProjectID = cmp.Or(asked.ProjectID, c.Who.ProjectID)
				return s.createBalancer(asked)
			})
		}},
		{Pattern: "PUT loadbalancers/{loadbalancer}", Handle: writeTo(balancers, "loadbalancer", s.updateBalancer)},
		{Pattern: "DELETE loadbalancers/{loadbalancer}", Status: noContent, Handle: func(c *rest.Call) (rest.Object, error) {
			return balancers.remove(func(b *balancer) (change, error) { return s.deleteBalancer(b, flag(c, "cascade")) })(c)
		}},

		{Pattern: "GET listeners", Handle: listeners.list(byBalancer)},
		{Pattern: "GET listeners/{listener}", Handle: listeners.show},
		{Pattern: "POST listeners", Status: created, Handle: create(s, "listener", s.createListener)},
		{Pattern: "PUT listeners/{listener}", Handle: writeTo(listeners, "listener", s.updateListener)},
		{Pattern: "DELETE listeners/{listener}", Status: noContent, Handle: listeners.remove(s.deleteListener)},

		{Pattern: "GET pools", Handle: pools.list(byBalancer)},
		{Pattern: "GET pools/{pool}", Handle: pools.show},
		{Pattern: "POST pools", Status: created, Handle: create(s, "pool", s.createPool)},
		{Pattern: "PUT pools/{pool}", Handle: writeTo(pools, "pool", s.updatePool)},
		{Pattern: "DELETE pools/{pool}", Status: noContent, Handle: pools.remove(s.deletePool)},

		{Pattern: "GET pools/{pool}/members", Handle: pools.with(func(c *rest.Call, p *pool) (rest.Object, error) {
			return c.List("members", rest.Map(p.members, (*member).view), nil)
		})},
		{Pattern: "POST pools/{pool}/members", Status: created, Handle: writeTo(pools, "member", s.createMember)},
		{Pattern: "PUT pools/{pool}/members", Status: http.StatusAccepted, Handle: func(c *rest.Call) (rest.Object, error) {
			_, err := writeTo(pools, "members", func(p *pool, list []newMember) (change, error) {
				return s.replaceMembers(p, list)
			})(c)
			return nil, err
		}},
		{Pattern: "GET pools/{pool}/members/{member}", Handle: s.inPool(members.show)},
		{Pattern: "PUT pools/{pool}/members/{member}", Handle: s.inPool(writeTo(members, "member", s.updateMember))},
		{Pattern: "DELETE pools/{pool}/members/{member}", Status: noContent, Handle: s.inPool(members.remove(s.deleteMember))},

		{Pattern: "GET healthmonitors", Handle: monitors.list(rest.Filters{"pool_id": mentions("pools")})},
		{Pattern: "GET healthmonitors/{healthmonitor}", Handle: monitors.show},
		{Pattern: "POST healthmonitors", Status: created, Handle: create(s, "healthmonitor", s.createMonitor)},
		{Pattern: "PUT healthmonitors/{healthmonitor}", Handle: writeTo(monitors, "healthmonitor", s.updateMonitor)},
		{Pattern: "DELETE healthmonitors/{healthmonitor}", Status: noContent, Handle: monitors.remove(s.deleteMonitor)},
	}
}

func showStatus(_ *rest.Call, b *balancer) (rest.Object, error) {
	return rest.Object{"statuses": rest.Object{"loadbalancer": b.statusTree()}}, nil
}

func flag(c *rest.Call, name string) bool { return strings.EqualFold(c.URL.Query().Get(name), "true") }

// mentions filters by a field that lists references.
func mentions(field string) func(rest.Object, []string) bool {
	return func(item rest.Object, ids []string) bool {
		references, _ := item[field].([]reference)
		return slices.ContainsFunc(references, func(r reference) bool { return slices.Contains(ids, r.ID) })
	}
}

// inPool refuses a member that is addressed through another pool.
func (s *Service) inPool(handle handler) handler {
	return func(c *rest.Call) (rest.Object, error) {
		if m := s.members.Get(c.PathValue("member")); m != nil && m.pool.id != c.PathValue("pool") {
			return nil, notFound("Member", m.id)
		}
		return handle(c)
	}
}
