package openstack_test

import (
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/openstack"
)

func startDemo(t *testing.T, options demo.Options) (*demo.Cloud, *openstack.Client) {
	cloud := must(demo.Start(options))
	t.Cleanup(cloud.Close)
	return cloud, connect(t, openstack.Options{Cloud: config.Cloud{
		AuthURL: cloud.AuthURL(), Username: demo.Admin, Password: demo.Password, ProjectName: demo.Project,
	}})
}

func TestEveryWayOfReadingAgrees(t *testing.T) {
	cloud, client := startDemo(t, demo.Options{Seed: demo.Lab, PageSize: 2, Tenants: 3})
	cloud.ExpireTokens()
	balancers, routers := must(client.Balancers(t.Context())), must(client.Routers(t.Context()))
	equal(t, "counts", []int{len(balancers), len(routers)}, []int{1 + 3, 3 + 3})
	for _, bulk := range balancers {
		want := must(client.WithMembers(t.Context(), bulk))
		for _, got := range append(must(client.FindBalancers(t.Context(), string(bulk.Name))), must(client.Balancer(t.Context(), bulk.ID))) {
			got.Read = want.Read
			equal(t, string(bulk.Name), got, want)
		}
	}
	for _, bulk := range routers {
		got := must(client.Router(t.Context(), bulk.ID))
		got.Read = bulk.Read
		equal(t, string(bulk.Name), got, bulk)
	}
}

func TestCallsDoNotGrowWithObjects(t *testing.T) {
	for _, tenants := range []int{0, 30} {
		cloud, client := startDemo(t, demo.Options{Seed: demo.Lab, Tenants: tenants})
		before := cloud.Requests()
		must(client.Balancers(t.Context()))
		must(client.Routers(t.Context()))
		must(client.Directory(t.Context()))
		equal(t, "requests", cloud.Requests()-before, 5+3+4)
	}
}
