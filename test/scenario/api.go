package scenario

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Service is an API, by its type in the catalog.
type Service string

// The services.
const (
	Neutron Service = "network"
	Octavia Service = "load-balancer"
)

type reply struct {
	status int
	token  string
	body   []byte
}

func (c *Cloud) exchange(method, address, body string) reply {
	c.t.Helper()
	request, err := http.NewRequest(method, address, strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("X-Auth-Token", c.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header.Get("X-Subject-Token"), answer}
}

func (c *Cloud) decode(encoded []byte, into any) {
	c.t.Helper()
	if err := json.Unmarshal(encoded, into); err != nil {
		c.t.Fatalf("%v in %s", err, encoded)
	}
}

func (c *Cloud) login() {
	c.t.Helper()
	answer := c.exchange(http.MethodPost, c.authURL+"/auth/tokens", fmt.Sprintf(`{"auth": {
		"identity": {"methods": ["password"], "password": {"user": {"name": "admin", "domain": {"id": "default"}, "password": %q}}},
		"scope": {"project": {"name": "admin", "domain": {"id": "default"}}}}}`, c.password))
	var issued struct {
		Token struct {
			Catalog []struct {
				Type      Service
				Endpoints []struct{ URL string }
			}
		}
	}
	c.decode(answer.body, &issued)
	c.token, c.endpoints = answer.token, map[Service]string{}
	for _, service := range issued.Token.Catalog {
		c.endpoints[service.Type] = strings.TrimSuffix(service.Endpoints[0].URL, "/") + "/v2.0/"
	}
}

// Call sends a request straight to an API, as another tool would, and fails the test unless it succeeds.
// The path starts below the version: "routers", "lbaas/pools".
func (c *Cloud) Call(service Service, method, path, body string) []byte {
	c.t.Helper()
	var answer reply
	c.Await("Octavia to take "+method+" "+path, func() bool {
		answer = c.exchange(method, c.endpoints[service]+path, body)
		return !strings.Contains(string(answer.body), "immutable")
	})
	if answer.status >= http.StatusMultipleChoices {
		c.t.Fatalf("%s %s: %d\n%s", method, path, answer.status, answer.body)
	}
	return answer.body
}

// Get decodes an API's answer.
func (c *Cloud) Get(service Service, path string, into any) {
	c.t.Helper()
	c.decode(c.Call(service, http.MethodGet, path, ""), into)
}

// Object holds the fields of API objects that scenarios look at.
type Object struct {
	ID           string
	Name         string
	Project      string `json:"project_id"`
	Enabled      bool   `json:"admin_state_up"`
	Provisioning string `json:"provisioning_status"`
	Operating    string `json:"operating_status"`
	VIP          string `json:"vip_address"`
	Address      string
	Port         uint16 `json:"protocol_port"`
	Subnet       string `json:"subnet_id"`
	DefaultPool  string `json:"default_pool_id"`
	Monitor      string `json:"healthmonitor_id"`
	Owner        string `json:"device_owner"`
	Delay        int
	FixedIPs     []struct {
		Subnet  string `json:"subnet_id"`
		Address string `json:"ip_address"`
	} `json:"fixed_ips"`
}

// PortText is a member's or a listener's port, as it is typed.
func (o Object) PortText() string { return strconv.Itoa(int(o.Port)) }

// List returns a collection, such as "ports?name=web1".
func (c *Cloud) List(service Service, path string) []Object {
	c.t.Helper()
	var page map[string]json.RawMessage
	c.Get(service, path, &page)
	var objects []Object
	for key, list := range page {
		if !strings.HasSuffix(key, "_links") {
			c.decode(list, &objects)
		}
	}
	return objects
}

// Named returns the one object of a collection that has this name.
func (c *Cloud) Named(service Service, collection, name string) Object {
	c.t.Helper()
	objects := c.List(service, collection+"?name="+url.QueryEscape(name))
	if len(objects) != 1 {
		c.t.Fatalf("%d %s are named %s, want 1", len(objects), collection, name)
	}
	return objects[0]
}
