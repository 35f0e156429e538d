package openstack_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"ovnsight/backend/model/api"
)

// limit answers every other request with a 429.
func limit(f *fake, retryAfter string) {
	var requests atomic.Int32
	f.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%2 == 0 {
			f.serve(w, r)
			return
		}
		w.Header().Set("Retry-After", retryAfter)
		http.Error(w, "slow down", http.StatusTooManyRequests)
	})
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	for _, retryAfter := range []string{"0", "Fri, 31 Dec 1999 23:59:59 GMT"} {
		f := unstartedFake(t)
		limit(f, retryAfter)
		f.Start()
		f.list("/neutron/v2.0/routers")
		client := connect(t, f.options())
		equal(t, "a read", client.Ping(t.Context(), api.Neutron), nil)

		_, err := client.Send(t.Context(), api.Call{Service: api.Neutron, Method: "PUT", Path: "routers/r"})
		equal(t, "a write", refusal(err).Status, http.StatusTooManyRequests)
		equal(t, "writes that got through", f.seen("PUT"), 0)
	}
}

func TestARateLimitPastOurPatienceFailsAtOnce(t *testing.T) {
	f := newFake(t)
	f.HandleFunc("GET /neutron/v2.0/routers", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "86400")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	wantError(t, connect(t, f.options()).Ping(t.Context(), api.Neutron), "429 Too Many Requests")
	equal(t, "requests", f.seen("GET"), 1)
}
