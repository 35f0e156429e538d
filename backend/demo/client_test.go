package demo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ovnsight/backend/demo/db"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fields = map[string]any

// user drives a cloud over HTTP. Paths start with "lbaas/" for Octavia, "v3/" for Keystone, and are otherwise Neutron's.
type user struct {
	*Cloud
	t       *testing.T
	client  *http.Client
	header  http.Header
	catalog map[string]string
}

// reply is a decoded JSON document.
type reply struct {
	status int
	header http.Header
	value  any
}

// at descends by member names and list indexes.
func (r reply) at(path ...any) reply {
	for _, step := range path {
		object, _ := r.value.(fields)
		list, _ := r.value.([]any)
		if index, ok := step.(int); ok && index < len(list) {
			r.value = list[index]
		} else {
			r.value = object[fmt.Sprint(step)]
		}
	}
	return r
}

func (r reply) String() string { return fmt.Sprint(r.value) }

func (r reply) list() []reply {
	elements, _ := r.value.([]any)
	replies := make([]reply, len(elements))
	for i := range elements {
		replies[i] = r.at(i)
	}
	return replies
}

func start(t *testing.T, options Options) *user {
	t.Helper()
	cloud, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cloud.Close)
	u := &user{
		Cloud: cloud, t: t, client: &http.Client{Transport: &http.Transport{}}, header: http.Header{}, catalog: map[string]string{},
	}
	t.Cleanup(u.client.CloseIdleConnections)
	u.logIn(Admin, Password)
	return u
}

func startLab(t *testing.T) *user { return start(t, Options{Seed: Lab}) }

func (u *user) logIn(name, password string) int {
	domain := fields{"id": "default"}
	r := u.call("POST", "v3/auth/tokens", fields{"auth": fields{
		"identity": fields{
			"methods": []string{"password"}, "password": fields{"user": fields{"name": name, "password": password, "domain": domain}},
		},
		"scope": fields{"project": fields{"name": Project, "domain": domain}},
	}})
	u.header.Set("X-Auth-Token", r.header.Get("X-Subject-Token"))
	for _, service := range r.at("token", "catalog").list() {
		u.catalog[service.at("type").String()] = service.at("endpoints", 0, "url").String()
	}
	return r.status
}

func (u *user) url(path string) string {
	switch first, rest, _ := strings.Cut(path, "/"); first {
	case "http:":
		return path
	case "v3":
		return u.AuthURL() + "/" + rest
	case "lbaas":
		return u.catalog["load-balancer"] + "/v2.0/" + path
	}
	return u.catalog["network"] + "/v2.0/" + path
}

func (u *user) try(ctx context.Context, method, path string, body any) (reply, error) {
	encoded, _ := json.Marshal(body)
	request, err := http.NewRequestWithContext(ctx, method, u.url(path), bytes.NewReader(encoded))
	if err != nil {
		return reply{}, err
	}
	request.Header = u.header.Clone()
	response, err := u.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	r := reply{status: response.StatusCode, header: response.Header}
	raw, err := io.ReadAll(response.Body)
	if err == nil && len(raw) > 0 {
		err = json.Unmarshal(raw, &r.value)
	}
	return r, err
}

func (u *user) call(method, path string, body any) reply {
	u.t.Helper()
	r, err := u.try(u.t.Context(), method, path, body)
	if err != nil {
		u.t.Fatalf("%s %s: %v", method, path, err)
	}
	return r
}

func (u *user) get(path string) reply { return u.call("GET", path, nil) }

func (u *user) idle() {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), 20*time.Second)
	defer cancel()
	if err := u.Idle(ctx); err != nil {
		u.t.Fatal(err)
	}
}

// do makes a request that must succeed, and waits for all that follows from it.
func (u *user) do(method, path string, body any) reply {
	u.t.Helper()
	r := u.call(method, path, body)
	if r.status >= 300 {
		u.t.Fatalf("%s %s: %d %v", method, path, r.status, r)
	}
	u.idle()
	return r
}

// named returns the one object of that name in a collection.
func (u *user) named(collection, name string) reply {
	u.t.Helper()
	found := u.get(collection + "?name=" + name).at(collection[strings.LastIndex(collection, "/")+1:]).list()
	if len(found) != 1 {
		u.t.Fatalf("%s has %d objects named %s", collection, len(found), name)
	}
	return found[0]
}

func (u *user) id(collection, name string) string { return u.named(collection, name).at("id").String() }

func (u *user) path(collection, name string) string { return collection + "/" + u.id(collection, name) }

// set updates one of Octavia's objects, such as ("pool", "shop-http").
func (u *user) set(kind, name string, changes fields) {
	u.t.Helper()
	u.do("PUT", u.path("lbaas/"+kind+"s", name), fields{kind: changes})
}

func (u *user) members(pool string) string { return u.path("lbaas/pools", pool) + "/members" }

func member(name, address string, port int) fields {
	return fields{"name": name, "address": address, "protocol_port": port}
}

func (u *user) addMember(pool, name, address string, port int) {
	u.t.Helper()
	u.do("POST", u.members(pool), fields{"member": member(name, address, port)})
}

func (u *user) setHTTPMember(name string, changes fields) {
	u.t.Helper()
	u.do("PUT", u.path(u.members("shop-http"), name), fields{"member": changes})
}

func (u *user) removeMember(pool, name string) {
	u.t.Helper()
	u.do("DELETE", u.path(u.members(pool), name), nil)
}

// addExtraPool gives shop an unmonitored TCP pool, with no listener.
func (u *user) addExtraPool() {
	u.t.Helper()
	u.do("POST", "lbaas/pools", fields{"pool": fields{
		"name": "extra", "loadbalancer_id": u.id("lbaas/loadbalancers", "shop"), "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT",
	}})
}

// addExtraService gives that pool a listener on port 81.
func (u *user) addExtraService() {
	u.t.Helper()
	u.addExtraPool()
	u.do("POST", "lbaas/listeners", fields{"listener": fields{
		"name": "extra", "loadbalancer_id": u.id("lbaas/loadbalancers", "shop"), "protocol": "TCP", "protocol_port": 81,
		"default_pool_id": u.id("lbaas/pools", "extra"),
	}})
}

func (u *user) addMonitor(pool string) {
	u.t.Helper()
	u.do("POST", "lbaas/healthmonitors", fields{"healthmonitor": fields{
		"name": pool, "pool_id": u.id("lbaas/pools", pool), "type": "TCP", "delay": 2, "timeout": 1, "max_retries": 2,
	}})
}

// shopRow runs use on shop's TCP row, which it may change.
func (u *user) shopRow(use func(row *db.Row)) {
	id := u.id("lbaas/loadbalancers", "shop")
	u.nb.Update(func(tx db.Tx) { use(tx.Find(db.Balancer, id)) })
}

func (u *user) shopColumn(column string) (value db.Datum) {
	u.shopRow(func(row *db.Row) { value = row.Get(column) })
	return value
}

// column returns one column of every row of a table, sorted.
func column(d *db.Database, table, name string) []string {
	var values []string
	d.View(func(tx db.Tx) {
		for row := range tx.All(table) {
			values = append(values, cmp.Or(row.Text(name), "-"))
		}
	})
	slices.Sort(values)
	return values
}

// expect compares by printed form, so that a list can be written "[a b]".
func (u *user) expect(what string, got, want any) {
	u.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		u.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (u *user) expectAnswers(port uint16, want string) {
	u.t.Helper()
	u.expect(fmt.Sprint("answers on port ", port), u.Answers("shop", port), want)
}
