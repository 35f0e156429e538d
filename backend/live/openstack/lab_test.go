//go:build lab

package openstack_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"testing"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
)

func labCloud(t *testing.T) config.Cloud {
	settings, err := config.Resolve(config.Flags{Cloud: "lab"}, os.Getenv)
	if err != nil {
		t.Fatalf("this test needs the lab's environment: %v", err)
	}
	return *settings.Cloud
}

func TestLabReaderSeesTheProjectAndMayNotWrite(t *testing.T) {
	cloud := labCloud(t)
	cloud.Username = "reader"
	client := connect(t, openstack.Options{Cloud: cloud})
	equal(t, "only reads", client.Identity().OnlyReads(), true)
	equal(t, "projects", must(client.Directory(t.Context())).Projects, []api.Project{client.Identity().Project})

	shop := must(client.FindBalancers(t.Context(), "shop"))[0]
	equal(t, "listeners, pools, unreadable", []int{len(shop.Listeners), len(shop.Pools), len(shop.Unreadable)}, []int{3, 3, 0})
	for _, pool := range shop.Pools {
		equal(t, string(pool.Name)+" is monitored", pool.Monitor != nil, pool.Protocol == api.TCP)
		equal(t, string(pool.Name)+" has members", len(pool.Details) > 0, true)
	}
	gatewayPorts := map[string]int{}
	for _, router := range must(client.Routers(t.Context())) {
		gatewayPorts[string(router.Name)] = len(router.GatewayPorts)
	}
	// The seed gives edge a second gateway wherever Neutron takes one.
	equal(t, "gateway ports of edge", gatewayPorts["edge"], map[bool]int{false: 1, true: 2}[must(client.Multihoming(t.Context()))])

	// Zed's Neutron lets a reader write, so this asks Octavia.
	_, err := client.Send(t.Context(), api.Call{
		Service: api.Octavia, Method: "PUT", Path: "lbaas/loadbalancers/" + string(shop.ID), Body: []byte(`{"loadbalancer":{"description":"x"}}`),
	})
	equal(t, "a write", refusal(err).Status, http.StatusForbidden)
}

func TestLabRefusesAStaleRevision(t *testing.T) {
	client := connect(t, openstack.Options{Cloud: labCloud(t)})
	if !must(client.Multihoming(t.Context())) {
		t.Skip("not applicable: only the calls of multihoming carry a revision, and Zed's Neutron ignores one")
	}
	call := api.Call{Service: api.Neutron, Method: "POST", Path: "routers", Body: []byte(`{"router":{"name":"client-test"}}`)}
	id := must(client.Send(t.Context(), call)).ID
	call.Method, call.Path, call.Body = "PUT", "routers/"+string(id), []byte(`{"router":{"name":"client-test-renamed"}}`)
	call.IfRevision = new(must(client.Router(t.Context(), id)).Revision + 1)
	_, err := client.Send(t.Context(), call)
	equal(t, "status", refusal(err).Status, http.StatusPreconditionFailed)
	must(client.Send(t.Context(), api.Call{Service: api.Neutron, Method: "DELETE", Path: call.Path}))
	equal(t, "the deleted router", must(client.Router(t.Context(), id)), nil)
}

// issueToken does what openstack token issue does.
func issueToken(cloud config.Cloud) (token config.Secret, user string) {
	request := fmt.Appendf(nil, `{"auth": {"scope": {"project": {"name": %q, "domain": {"id": "default"}}},
		"identity": {"methods": ["password"], "password": {"user": {"name": %q, "password": %q, "domain": {"id": "default"}}}}}}`,
		cloud.ProjectName, cloud.Username, string(cloud.Password))
	defer http.DefaultClient.CloseIdleConnections()
	response, err := http.Post(cloud.AuthURL+"/auth/tokens", "application/json", bytes.NewReader(request))
	must(0, err)
	defer func() { _ = response.Body.Close() }()
	var body struct{ Token struct{ User api.Ref } }
	must(0, json.NewDecoder(response.Body).Decode(&body))
	return config.Secret(response.Header.Get("X-Subject-Token")), string(body.Token.User.ID)
}

func TestLabTakesATokenAndAnApplicationCredential(t *testing.T) {
	admin := labCloud(t)
	token, user := issueToken(admin)
	client := connect(t, openstack.Options{Cloud: admin})
	path := "users/" + user + "/application_credentials"
	id := string(must(client.Send(t.Context(), api.Call{
		Service: api.Keystone, Method: "POST", Path: path, Body: []byte(`{"application_credential":{"name":"client-test","secret":"s"}}`),
	})).ID)
	defer func() {
		must(client.Send(t.Context(), api.Call{Service: api.Keystone, Method: "DELETE", Path: path + "/" + id}))
	}()

	for _, cloud := range []config.Cloud{
		{Token: token},
		{Token: token, ProjectName: admin.ProjectName},
		{ApplicationCredentialID: id, ApplicationCredentialSecret: "s"},
		{ApplicationCredentialName: "client-test", ApplicationCredentialSecret: "s", Username: admin.Username},
	} {
		cloud.AuthURL = admin.AuthURL
		equal(t, fmt.Sprint(cloud), connect(t, openstack.Options{Cloud: cloud}).Ping(t.Context(), api.Octavia), nil)
	}
	for _, cloud := range []config.Cloud{{Token: "x", ProjectID: "x"}, {ApplicationCredentialID: "x", ApplicationCredentialSecret: "s"}} {
		cloud.AuthURL = admin.AuthURL
		_, err := openstack.Connect(t.Context(), openstack.Options{Cloud: cloud})
		equal(t, fmt.Sprint(err), errors.Is(err, openstack.ErrCredentials), true)
	}
}
