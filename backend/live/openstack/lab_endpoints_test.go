//go:build lab

package openstack_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
	"ovnsight/test/repo"
)

func inLab(t *testing.T, command ...string) string {
	t.Helper()
	output, err := exec.Command(repo.Path("test", "lab", "lab"), append([]string{"run"}, command...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// addAdminEndpoint lists Neutron under a second name for the same address, so that a choice of interface shows.
func addAdminEndpoint(t *testing.T, client *openstack.Client) {
	id := strings.TrimSpace(inLab(t, "openstack", "endpoint", "create", "--region", "RegionOne", "-f", "value", "-c", "id",
		"network", "admin", "http://localhost:19696"))
	t.Cleanup(func() {
		must(client.Send(context.Background(), api.Call{Service: api.Keystone, Method: "DELETE", Path: "endpoints/" + id}))
	})
}

func TestLabOneFileLeadsBothClientsToTheSameEndpoint(t *testing.T) {
	admin := labCloud(t)
	token, _ := issueToken(admin)
	addAdminEndpoint(t, connect(t, openstack.Options{Cloud: admin}))
	scope := fmt.Sprintf("auth_url: %q, project_name: admin, project_domain_id: default", admin.AuthURL)
	password := "auth: {" + scope + ", username: admin, password: lab, user_domain_id: default}, "
	called := regexp.MustCompile(`-X GET "?(http\S+/v2\.0/)routers`)
	for name, test := range map[string]struct{ entry, host string }{
		"lists":       {password + "region_name: [RegionOne, RegionTwo], interface: [admin, public]", "localhost"},
		"per-service": {password + "interface: public, network_interface: admin", "localhost"},
		"override":    {password + `regions: [localhost], network_endpoint_override: "http://{region_name}:19696", load_balancer_region_name: RegionOne`, "localhost"},
		"token":       {"auth_type: v3token, auth: {" + scope + "}", "127.0.0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(filepath.Dir(os.Getenv("OS_CLIENT_CONFIG_FILE")), name+".yaml")
			must(0, os.WriteFile(file, []byte("clouds: {lab: {"+test.entry+"}}"), 0o600))
			variables := map[string]string{"OS_CLOUD": "lab", "OS_CLIENT_CONFIG_FILE": file, "OS_TOKEN": ""}
			if name == "token" {
				variables["OS_TOKEN"] = string(token)
			}
			theirs := called.FindStringSubmatch(inLab(t, "env", "OS_CLIENT_CONFIG_FILE=/srv/lab/"+name+".yaml", "OS_TOKEN="+variables["OS_TOKEN"],
				"openstack", "--debug", "router", "list"))
			cloud := must(config.Resolve(config.Flags{}, func(name string) string { return variables[name] })).Cloud
			ours := connect(t, openstack.Options{Cloud: *cloud})
			want := "http://" + test.host + ":19696/v2.0/"
			equal(t, "openstack's and ours", append(theirs[min(1, len(theirs)):], ours.Endpoint(api.Neutron)), []string{want, want})
			equal(t, "a read", ours.Ping(t.Context(), api.Neutron), nil)
		})
	}
}

func TestLabTakesTheTokenThatOpenstackIssues(t *testing.T) {
	cloud := config.Cloud{AuthURL: labCloud(t).AuthURL, TokenCommand: config.Secret(repo.Path("test", "lab", "lab") + " run " + config.IssueToken)}
	equal(t, "a read", connect(t, openstack.Options{Cloud: cloud}).Ping(t.Context(), api.Octavia), nil)
}
