package openstack_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

func TestConnectIsOneRequest(t *testing.T) {
	for _, suffix := range []string{"", "/", "/v3", "/v3/", "/v2.0"} {
		f := newFake(t)
		options := f.options()
		options.Cloud.AuthURL += suffix
		client := connect(t, options)
		equal(t, "requests", f.requests, []string{"POST /v3/auth/tokens"})
		equal(t, "identity", client.Identity(), api.Identity{
			User: "ops", Project: api.Project{ID: "p", Name: "shop"}, Roles: []text.Name{"reader"},
			AuthURL: f.URL + "/v3", Region: "one", Octavia: true, Neutron: true,
		})
		equal(t, "roots", []string{client.Endpoint(api.Octavia), client.Endpoint(api.Neutron)},
			[]string{f.URL + "/octavia/v2/", f.URL + "/neutron/v2.0/"})
	}
}

func TestEachWayOfLoggingIn(t *testing.T) {
	for cloud, want := range map[config.Cloud]string{
		{Username: "u", UserDomainID: "d", UserDomainName: "D", Password: "p", ProjectID: "1", ProjectName: "n", ProjectDomainID: "d"}: `` +
			`{"user":{"domain":{"id":"d"},"name":"u","password":"p"}}},"scope":{"project":{"id":"1"}}`,
		{Username: "u", UserDomainName: "D", Password: "p", ProjectName: "n"}:           `"project":{"domain":{"name":"D"},"name":"n"}`,
		{UserID: "1", Username: "u", Password: "p", SystemScope: true}:                  `{"id":"1","password":"p"}}},"scope":{"system":`,
		{ApplicationCredentialID: "1", ApplicationCredentialSecret: "s"}:                `"application_credential":{"id":"1","secret":"s"}`,
		{ApplicationCredentialName: "n", ApplicationCredentialSecret: "s", UserID: "1"}: `{"name":"n","secret":"s","user":{"id":"1"}}`,
		{Token: "t", ProjectID: "1"}:                                                    `"token":{"id":"t"}},"scope"`,
	} {
		f := newFake(t)
		cloud.AuthURL = f.URL
		connect(t, openstack.Options{Cloud: cloud})
		if !strings.Contains(f.logins[0], want) {
			t.Errorf("want %s in %s", want, f.logins[0])
		}
	}
}

func TestChoosingFromTheCatalog(t *testing.T) {
	f := newFake(t)
	f.catalog += "," + endpoint("network", "two", "internal", "@/two")
	try := func(region, face string) (*openstack.Client, error) {
		options := f.options()
		options.Cloud.Region, options.Cloud.Interface = region, face
		return openstack.Connect(t.Context(), options)
	}
	_, err := try("", "")
	wantError(t, err, "has the regions one and two")
	_, err = try("three", "")
	wantError(t, err, `in region "three", only in one and two`)
	_, err = try("two", "")
	wantError(t, err, "no public endpoint, only internal")

	client := must(try("two", "internal"))
	equal(t, "Neutron", client.Endpoint(api.Neutron), f.URL+"/two/v2.0/")
	equal(t, "Octavia", client.Identity().Octavia, false)
	equal(t, "load balancers", must(client.Balancers(t.Context())), nil)
	equal(t, "one", must(client.Balancer(t.Context(), "a")), nil)

	options := f.options()
	options.Cloud.Region, options.Cloud.Octavia.Override = "one", f.URL+"/override/v2.0"
	equal(t, "override", connect(t, options).Endpoint(api.Octavia), f.URL+"/override/v2/")
}

func TestLoginFailures(t *testing.T) {
	f := newFake(t)
	f.Config.Handler = f.ServeMux
	f.answer("/wrong/", http.StatusUnauthorized, `{"error": {"message": "No."}}`)
	f.answer("/page/", http.StatusCreated, "<html>")
	f.answer("/empty/", http.StatusCreated, "{}")
	f.answer("/down/", http.StatusServiceUnavailable, "<html><head><title>x</title></head><h1>No server\n is available</h1>")
	f.Handle("/moved/", http.RedirectHandler("/wrong/", http.StatusTemporaryRedirect))
	f.HandleFunc("/octavia/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Keystone uri="https://keystone.invalid"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	for path, want := range map[string]string{
		"/wrong": `check the password and domain of user "ops"`, "/octavia": "Keystone is at https://keystone.invalid",
		"/absent": "is not Keystone's v3 API", "/page": "is not Keystone's v3 API", "/empty": "holds no token",
		"/down": "503 Service Unavailable: No server is available", "/moved": "redirects to /wrong/",
	} {
		options := f.options()
		options.Cloud.AuthURL += path
		_, err := openstack.Connect(t.Context(), options)
		wantError(t, err, want)
		equal(t, path+" is ErrCredentials", errors.Is(err, openstack.ErrCredentials), path == "/wrong" || path == "/octavia")
	}
	options := f.options()
	f.Close()
	_, err := openstack.Connect(t.Context(), options)
	wantError(t, err, "connection refused; check auth_url")
	options.Cloud.Password = ""
	_, err = openstack.Connect(t.Context(), options)
	wantError(t, err, "there is no password")
}

func TestTLS(t *testing.T) {
	f := unstartedFake(t)
	f.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}
	f.StartTLS()
	save := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	certificate := save("CERTIFICATE", f.Certificate().Raw)
	key := save("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(f.TLS.Certificates[0].PrivateKey)))
	options := f.options()
	refused := func(phrase string) {
		t.Helper()
		_, err := openstack.Connect(t.Context(), options)
		wantError(t, err, phrase)
	}
	refused("give the cloud's CA bundle")
	options.Cloud.CACert = key
	refused("holds no PEM certificate")
	options.Cloud.CACert = certificate
	refused("may want a client certificate")
	options.Cloud.ClientCert, options.Cloud.ClientKey = certificate, key
	for _, insecure := range []bool{false, true} {
		if insecure {
			options.Cloud.CACert, options.Cloud.Insecure = "", true
		}
		met := connect(t, options).Certificates()
		if len(met) != 2 || met[0].Where != f.URL || met[1].Where != certificate || !met[0].Ends.Equal(f.Certificate().NotAfter) {
			t.Errorf("the certificates are %+v", met)
		}
	}
}

func TestDialGetsTheNameUnresolved(t *testing.T) {
	f := newFake(t)
	options := f.options()
	options.Cloud.AuthURL = "http://far-side.invalid:5000"
	var dialled string
	options.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		dialled = address
		return new(net.Dialer).DialContext(ctx, network, f.Listener.Addr().String())
	}
	connect(t, options)
	equal(t, "address", dialled, "far-side.invalid:5000")
}

func TestATokenIsRenewedOnceAndARefusedPasswordIsNotRepeated(t *testing.T) {
	f := newFake(t)
	f.list("/neutron/v2.0/routers")
	options := f.options()
	options.ReadOnly = true
	client := connect(t, options)
	f.expire(false)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { equal(t, "error", client.Ping(t.Context(), api.Neutron), nil) })
	}
	group.Wait()
	equal(t, "logins", f.seen("POST"), 2)

	f.expire(true)
	for range 3 {
		equal(t, "ErrCredentials", errors.Is(client.Ping(t.Context(), api.Neutron), openstack.ErrCredentials), true)
	}
	equal(t, "logins", f.seen("POST"), 3)
}

func TestEachServiceHasItsOwnChoiceOfEndpoint(t *testing.T) {
	f := newFake(t)
	f.catalog += "," + endpoint("network", "one", "internal", "@/inner") + "," + endpoint("load-balancer", "two", "admin", "@/two")
	options := f.options()
	options.Cloud.Region, options.Cloud.Interface = "one", "internal,public"
	roots := func() []string {
		client := connect(t, options)
		return []string{client.Endpoint(api.Neutron), client.Endpoint(api.Octavia)}
	}
	equal(t, "the first interface that each has", roots(), []string{f.URL + "/inner/v2.0/", f.URL + "/octavia/v2/"})
	options.Cloud.Neutron.Interface, options.Cloud.Octavia = "public", config.Endpoint{Region: "two", Interface: "admin"}
	equal(t, "their own", roots(), []string{f.URL + "/neutron/v2.0/", f.URL + "/two/v2/"})
	options.Cloud.Octavia.Region = "three"
	_, err := openstack.Connect(t.Context(), options)
	wantError(t, err, "no load-balancer service with the region_name")
}
