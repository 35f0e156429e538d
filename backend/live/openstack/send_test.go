package openstack_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
)

func put(path string) api.Call {
	return api.Call{Service: api.Neutron, Method: http.MethodPut, Path: path, Body: []byte(`{"router":{}}`)}
}

func TestSendIsRepeatedOnlyAfterA401(t *testing.T) {
	f := newFake(t)
	f.HandleFunc(neutron+"routers/r", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"router": {"id": %q}}`, r.Header.Get("If-Match")+" "+string(must(io.ReadAll(r.Body))))
	})
	client := connect(t, f.options())
	f.expire(false)
	call := put("routers/r")
	call.IfRevision = new(7)
	equal(t, "reply", must(client.Send(t.Context(), call)), api.Reply{RequestID: "req-1", ID: `revision_number=7 {"router":{}}`})
	equal(t, "requests", f.seen("PUT"), 2)
}

func TestRefusalsKeepTheServicesWords(t *testing.T) {
	f := newFake(t)
	client := connect(t, f.options())
	for status, body := range map[int]string{
		http.StatusConflict:            `{"faultstring": "It is\n busy.", "debuginfo": null}`,
		http.StatusInternalServerError: `{"NeutronError": {"message": "It is busy."}}`,
		http.StatusForbidden:           `{"error": {"message": "It is busy."}}`,
		http.StatusTooManyRequests:     `<p>It is busy.</p>`,
	} {
		path := fmt.Sprint(status)
		f.answer(neutron+path, status, body)
		_, err := client.Send(t.Context(), put(path))
		equal(t, path, refusal(err), api.Error{Service: api.Neutron, Status: status, Reason: "It is busy.", RequestID: "req-1"})
		equal(t, "ErrNotSent", errors.Is(err, openstack.ErrNotSent), false)
		equal(t, "requests", f.seen("PUT "+neutron+path), 1)
	}
}

func TestARedirectedWriteIsNotASuccess(t *testing.T) {
	f := newFake(t)
	f.Handle(neutron+"moved", http.RedirectHandler(neutron+"here", http.StatusFound))
	f.answer(neutron+"here", http.StatusOK, "{}")
	_, err := connect(t, f.options()).Send(t.Context(), put("moved"))
	equal(t, "status", refusal(err).Status, http.StatusFound)
}

func TestSendKnowsWhetherAWriteMayHaveArrived(t *testing.T) {
	f := newFake(t)
	f.list(neutron + "routers")
	f.HandleFunc(neutron+"cut", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	client := connect(t, f.options())
	equal(t, "a read, whose connection is kept", client.Ping(t.Context(), api.Neutron), nil)
	_, err := client.Send(t.Context(), put("cut"))
	wantError(t, err, "no answer from Neutron")
	equal(t, "ErrNotSent after a cut", errors.Is(err, openstack.ErrNotSent), false)
	equal(t, "requests", f.seen("PUT"), 1)

	f.Close()
	_, err = client.Send(t.Context(), put("cut"))
	equal(t, "ErrNotSent with the server down", errors.Is(err, openstack.ErrNotSent), true)
}

func TestReadOnlySendsNoWrite(t *testing.T) {
	f := newFake(t)
	options := f.options()
	options.ReadOnly = true
	client := connect(t, options)
	for _, service := range []api.Service{api.Keystone, api.Neutron, api.Octavia} {
		for _, method := range []string{"POST", "PUT", "PATCH", "DELETE", "get"} {
			for _, path := range []string{"routers", "auth/tokens", "routers/auth/tokens"} {
				if service == api.Keystone && method == "POST" && path == "auth/tokens" {
					continue
				}
				_, err := client.Send(t.Context(), api.Call{Service: service, Method: method, Path: path})
				if !errors.Is(err, openstack.ErrReadOnly) || !errors.Is(err, openstack.ErrNotSent) {
					t.Errorf("%s %s %s: %v", service, method, path, err)
				}
			}
		}
	}
	equal(t, "requests", f.requests, []string{"POST /v3/auth/tokens"})
}
