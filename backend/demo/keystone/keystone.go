// Package keystone is the demo's identity service: password tokens scoped to one project, the
// service catalog, and the list of projects. It has one domain, one region, an admin and a reader.
package keystone

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"sync"
	"time"

	"ovnsight/backend/demo/rest"
)

// The credentials. Both users have the same password, and a role on Project alone.
const (
	Admin    = "admin"
	Reader   = "reader"
	Password = "lab"
	Project  = "admin"
	Region   = "RegionOne"
)

const (
	tokenLifetime = time.Hour
	timeLayout    = "2006-01-02T15:04:05.000000Z"
)

var domain = rest.Object{"id": "default", "name": "Default"}

// Service is Keystone.
type Service struct {
	endpoints map[string]string

	mu       sync.Mutex
	projects []string
	tokens   map[string]token
}

type token struct {
	who     rest.Identity
	expires time.Time
}

// New returns a Keystone whose catalog has these URLs, by service type.
func New(endpoints map[string]string) *Service {
	return &Service{endpoints: endpoints, projects: []string{Project}, tokens: map[string]token{}}
}

// idOf gives an object the same id in every run.
func idOf(kind, name string) string {
	sum := sha256.Sum256([]byte(kind + " " + name))
	return hex.EncodeToString(sum[:16])
}

// EnsureProject returns the id of the project with that name, which it creates if need be.
func (s *Service) EnsureProject(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.projects, name) {
		s.projects = append(s.projects, name)
	}
	return idOf("project", name)
}

// Authenticate returns the holder of a valid token.
func (s *Service) Authenticate(secret string) (rest.Identity, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tokens[secret]
	return t.who, time.Now().Before(t.expires)
}

// ExpireTokens revokes every token issued so far.
func (s *Service) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

// API returns the service's endpoints.
func (s *Service) API() rest.API {
	return rest.API{
		ErrorBody: rest.KeystoneErrorBody,
		Forbidden: func(*rest.Call) error { return forbidden("identity:update") },
		Routes: []rest.Route{
			{Pattern: "GET /{$}", Public: true, Status: http.StatusMultipleChoices, Handle: versions},
			{Pattern: "GET /v3", Public: true, Handle: version},
			{Pattern: "GET /v3/{$}", Public: true, Handle: version},
			{Pattern: "POST /v3/auth/tokens", Public: true, Status: http.StatusCreated, Handle: s.issueToken},
			{Pattern: "GET /v3/projects", Handle: s.listProjects},
			{Pattern: "GET /v3/auth/projects", Handle: func(c *rest.Call) (rest.Object, error) {
				return projectList(c, []string{Project}), nil
			}},
		},
	}
}

func forbidden(action string) error {
	return rest.Errorf(http.StatusForbidden, "", "You are not authorized to perform the requested action: %s.", action)
}

func versions(c *rest.Call) (rest.Object, error) {
	return rest.Object{"versions": rest.Object{"values": []rest.Object{versionDocument(c)}}}, nil
}

func version(c *rest.Call) (rest.Object, error) {
	return rest.Object{"version": versionDocument(c)}, nil
}

func versionDocument(c *rest.Call) rest.Object {
	return rest.Object{
		"id": "v3.14", "status": "stable", "updated": "2020-04-07T00:00:00Z",
		"links":       []rest.Object{{"rel": "self", "href": c.BaseURL() + "/v3/"}},
		"media-types": []rest.Object{{"base": "application/json", "type": "application/vnd.openstack.identity-v3+json"}},
	}
}

type reference struct {
	ID       string     `json:"id"`
	Name     string     `json:"name"`
	Domain   *reference `json:"domain"`
	Password string     `json:"password"`
}

func (r reference) names(kind, name string) bool {
	inDomain := r.Domain != nil && (r.Domain.ID == domain["id"] || r.Domain.Name == domain["name"])
	return r.ID == idOf(kind, name) || (r.Name == name && inDomain)
}

type authRequest struct {
	Identity struct {
		Methods  []string `json:"methods"`
		Password struct {
			User reference `json:"user"`
		} `json:"password"`
	} `json:"identity"`
	Scope struct {
		Project reference `json:"project"`
	} `json:"scope"`
}

func (s *Service) issueToken(c *rest.Call) (rest.Object, error) {
	auth, err := rest.Decode[authRequest](c, "auth")
	user, name := auth.Identity.Password.User, Reader
	if user.names("user", Admin) {
		name = Admin
	}
	if err != nil || !user.names("user", name) || user.Password != Password || !auth.Scope.Project.names("project", Project) {
		return nil, rest.ErrUnauthorized
	}
	secret, now, projectID := "gAAAAA"+rand.Text(), time.Now().UTC(), idOf("project", Project)
	s.mu.Lock()
	s.tokens[secret] = token{who: rest.Identity{ProjectID: projectID, Admin: name == Admin}, expires: now.Add(tokenLifetime)}
	s.mu.Unlock()

	roles := []string{"reader"}
	if name == Admin {
		roles = append(roles, "member", "manager", "admin")
	}
	c.ReplyHeader.Set("X-Subject-Token", secret)
	return rest.Object{"token": rest.Object{
		"methods": []string{"password"}, "is_domain": false, "catalog": s.catalog(),
		"issued_at": now.Format(timeLayout), "expires_at": now.Add(tokenLifetime).Format(timeLayout),
		"user":    rest.Object{"id": idOf("user", name), "name": name, "domain": domain, "password_expires_at": nil},
		"project": rest.Object{"id": projectID, "name": Project, "domain": domain},
		"roles":   rest.Map(roles, func(role string) rest.Object { return rest.Object{"id": idOf("role", role), "name": role} }),
	}}, nil
}

func (s *Service) catalog() []rest.Object {
	var services []rest.Object
	for kind, url := range s.endpoints {
		endpoints := rest.Map([]string{"public", "internal"}, func(face string) rest.Object {
			return rest.Object{"id": idOf(kind, face), "interface": face, "region": Region, "region_id": Region, "url": url}
		})
		services = append(services, rest.Object{"id": idOf("service", kind), "type": kind, "name": kind, "endpoints": endpoints})
	}
	return services
}

func (s *Service) listProjects(c *rest.Call) (rest.Object, error) {
	if !c.Who.Admin {
		return nil, forbidden("identity:list_projects")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return projectList(c, s.projects), nil
}

func projectList(c *rest.Call, names []string) rest.Object {
	if wanted := c.URL.Query().Get("name"); wanted != "" {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name != wanted })
	}
	projects := rest.Map(names, func(name string) rest.Object {
		id := idOf("project", name)
		return rest.Object{
			"id": id, "name": name, "domain_id": domain["id"], "parent_id": domain["id"], "description": "", "enabled": true,
			"is_domain": false, "tags": []string{}, "links": rest.Object{"self": c.BaseURL() + "/v3/projects/" + id},
		}
	})
	return rest.Object{"projects": projects, "links": rest.Object{"self": c.BaseURL() + c.URL.Path, "next": nil, "previous": nil}}
}
