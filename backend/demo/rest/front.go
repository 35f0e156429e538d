package rest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
)

const maxBodyBytes = 8 << 20

// Fault spoils the next request that matches it.
type Fault struct {
	Method       string // empty matches any
	PathContains string

	// Status is answered in place of the service's own reply.
	Status int
	// Hang leaves the request without an answer until the client gives up.
	Hang bool
	// Stick, for a write to Octavia, is the provisioning status that the object keeps after the write is
	// accepted. PENDING_UPDATE also holds its load balancer, for good. ERROR leaves the parents ACTIVE.
	Stick string
	// Applied has the work done all the same.
	Applied bool
}

// Route is one endpoint of a service.
type Route struct {
	Pattern string // as for http.ServeMux
	Status  int    // of success; zero means 200
	Public  bool   // needs no token
	Handle  func(*Call) (Object, error)
}

// API describes one service.
type API struct {
	Routes    []Route
	ErrorBody func(*Error) Object
	// Forbidden words the refusal of a write by someone who may only read.
	Forbidden func(*Call) error
}

// Front stands before all services: it counts requests, checks tokens and injects faults.
type Front struct {
	Authenticate func(token string) (Identity, bool)
	PageSize     int

	mu       sync.Mutex
	faults   []Fault
	requests int
	writes   int
}

// ErrUnauthorized answers a missing, wrong or expired credential.
var ErrUnauthorized = &Error{Status: http.StatusUnauthorized, Message: "The request you have made requires authentication."}

// KeystoneErrorBody is how Keystone, and its middleware in the other services, words an error.
func KeystoneErrorBody(e *Error) Object {
	return Object{"error": Object{"code": e.Status, "title": http.StatusText(e.Status), "message": e.Message}}
}

// Inject queues a fault.
func (f *Front) Inject(fault Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults = append(f.faults, fault)
}

// Counts returns how many requests came, and how many of them, refused or not, asked for a change.
func (f *Front) Counts() (requests, writes int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests, f.writes
}

// Handler serves api.
func (f *Front) Handler(api API) http.Handler {
	missing := Route{Pattern: "/", Handle: func(*Call) (Object, error) {
		return nil, Errorf(http.StatusNotFound, "HTTPNotFound", "The resource could not be found.")
	}}
	mux := http.NewServeMux()
	for _, route := range slices.Concat(api.Routes, []Route{missing}) {
		mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) { f.serve(api, route, w, r) })
	}
	return mux
}

func isWrite(r *http.Request) bool {
	asksForToken := r.Method == http.MethodPost && r.URL.Path == "/v3/auth/tokens"
	return r.Method != http.MethodGet && r.Method != http.MethodHead && !asksForToken
}

// admit counts the request and returns the fault that was waiting for it, if any.
func (f *Front) admit(r *http.Request) Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests++
	if isWrite(r) {
		f.writes++
	}
	for i, fault := range f.faults {
		if (fault.Method == "" || fault.Method == r.Method) && strings.Contains(r.URL.Path, fault.PathContains) {
			f.faults = slices.Delete(f.faults, i, i+1)
			return fault
		}
	}
	return Fault{}
}

func (f *Front) serve(api API, route Route, w http.ResponseWriter, r *http.Request) {
	call := &Call{Request: r, Fault: f.admit(r), ReplyHeader: w.Header(), pageSize: f.PageSize}
	var reply Object
	var err error
	// The body is read even for a request that will hang: only then does net/http notice the client leaving.
	call.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if skipped := (call.Fault.Status != 0 || call.Fault.Hang) && !call.Fault.Applied; err == nil && !skipped {
		reply, err = f.run(api, route, call)
	}
	if call.Fault.Hang {
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	}
	if status := call.Fault.Status; status != 0 {
		err = Errorf(status, "HTTP"+strings.ReplaceAll(http.StatusText(status), " ", ""), "%s", http.StatusText(status))
	}

	status := max(route.Status, http.StatusOK)
	if err != nil {
		refusal, ok := errors.AsType[*Error](err)
		if !ok {
			refusal = &Error{Status: http.StatusBadRequest, Type: "HTTPBadRequest", Message: err.Error()}
		}
		status, reply = refusal.Status, api.ErrorBody(refusal)
		if status == http.StatusUnauthorized {
			reply = KeystoneErrorBody(refusal)
		}
	}
	w.Header().Set("X-Openstack-Request-Id", "req-"+uuid.NewString())
	if reply == nil {
		w.WriteHeader(status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // fails only if the client has left
}

func (f *Front) run(api API, route Route, call *Call) (Object, error) {
	if !route.Public {
		who, known := f.Authenticate(call.Header.Get("X-Auth-Token"))
		if !known {
			return nil, ErrUnauthorized
		}
		call.Who = who
		if isWrite(call.Request) && !who.Admin {
			return nil, api.Forbidden(call)
		}
	}
	return route.Handle(call)
}
