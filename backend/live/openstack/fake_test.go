package openstack_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fake is a cloud of canned answers, for the odd ones that neither the lab nor the demo gives.
type fake struct {
	*httptest.Server
	*http.ServeMux

	mu       sync.Mutex
	catalog  string // @ stands for the server's URL
	tokens   int    // only the last one issued is valid
	refusing bool
	logins   []string
	requests []string
}

func endpoint(kind, region, face, url string) string {
	return fmt.Sprintf(`{"type": %q, "endpoints": [{"region_id": %q, "interface": %q, "url": %q}]}`, kind, region, face, url)
}

func unstartedFake(t *testing.T) *fake {
	f := &fake{ServeMux: http.NewServeMux()}
	f.catalog = endpoint("load-balancer", "one", "public", "@/octavia") + "," + endpoint("network", "one", "public", "@/neutron/v2.0/")
	f.answer(octavia, http.StatusNotFound, `{"faultstring": "Object not found."}`)
	f.answer(neutron, http.StatusNotFound, `{"NeutronError": {"type": "RouterNotFound", "message": "Router could not be found"}}`)
	f.Server = httptest.NewUnstartedServer(http.HandlerFunc(f.serve))
	t.Cleanup(f.Close)
	return f
}

func newFake(t *testing.T) *fake {
	f := unstartedFake(t)
	f.Start()
	return f
}

func (f *fake) serve(w http.ResponseWriter, r *http.Request) {
	if f.admit(w, r) {
		f.ServeHTTP(w, r)
	}
}

func (f *fake) admit(w http.ResponseWriter, r *http.Request) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests = append(f.requests, r.Method+" "+r.URL.RequestURI())
	w.Header().Set("X-Openstack-Request-Id", "req-1")
	login := r.URL.Path == "/v3/auth/tokens"
	if login {
		body, _ := io.ReadAll(r.Body)
		f.logins = append(f.logins, string(body))
	}
	if f.refusing || !login && r.Header.Get("X-Auth-Token") != strconv.Itoa(f.tokens) {
		http.Error(w, `{"error": {"message": "Who are you?"}}`, http.StatusUnauthorized)
		return false
	}
	if login {
		f.tokens++
		w.Header().Set("X-Subject-Token", strconv.Itoa(f.tokens))
		w.WriteHeader(map[string]int{"POST": http.StatusCreated, "GET": http.StatusOK}[r.Method])
		_, _ = fmt.Fprintf(w, `{"token": {"user": {"name": "ops"}, "project": {"id": "p", "name": "shop"}, "roles": [{"name": "Reader"}],
			"catalog": [%s]}}`, strings.ReplaceAll(f.catalog, "@", f.URL))
	}
	return !login
}

func (f *fake) expire(refusing bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tokens++
	f.refusing = refusing
}

// seen counts the requests that start with prefix.
func (f *fake) seen(prefix string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(f.requests), func(request string) bool { return !strings.HasPrefix(request, prefix) }))
}

func (f *fake) answer(pattern string, status int, body string) {
	f.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// list serves records two to a page and ignores filters. Its links name a host that does not serve them and, as
// Octavia's do, drop the filters.
func (f *fake) list(path string, records ...string) {
	key := path[strings.LastIndex(path, "/")+1:]
	f.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(cmp.Or(r.FormValue("marker"), "0"))
		to, links := min(from+2, len(records)), ""
		if to-from == 2 {
			links = fmt.Sprintf(`{"rel": "next", "href": "http://behind-the-proxy.invalid/?limit=2&marker=%d"}`, to)
		}
		_, _ = fmt.Fprintf(w, `{%q: [%s], "%[1]s_links": [%[3]s]}`, key, strings.Join(records[from:to], ","), links)
	})
}

func (f *fake) options() openstack.Options {
	return openstack.Options{Cloud: config.Cloud{AuthURL: f.URL, Username: "ops", Password: "hunter2", ProjectName: "shop"}}
}

func connect(t *testing.T, options openstack.Options) *openstack.Client {
	t.Helper()
	client, err := openstack.Connect(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %s\nwant %s", what, must(json.Marshal(got)), must(json.Marshal(want)))
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("want an error with %q and no secret, got: %v", phrase, err)
	}
}

func refusal(err error) api.Error {
	if refused, ok := errors.AsType[*api.Error](err); ok {
		return *refused
	}
	return api.Error{Reason: fmt.Sprint("not a refusal: ", err)}
}
