package openstack_test

import (
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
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
		must(client.Networks(t.Context()))
		must(client.SecurityGroups(t.Context()))
		equal(t, "requests", cloud.Requests()-before, 5+3+4+2+1)
	}
}

func TestNetworksAndGroupsReadSinglyAsInBulk(t *testing.T) {
	_, client := startDemo(t, demo.Options{Seed: demo.Lab, PageSize: 2, Tenants: 1})
	ports := 0
	for _, bulk := range must(client.Networks(t.Context())) {
		got := must(client.Network(t.Context(), bulk.ID, true))
		got.Read, ports = bulk.Read, ports+len(bulk.Ports)
		equal(t, string(bulk.Name), got, bulk)
	}
	groups := must(client.SecurityGroups(t.Context()))
	for _, bulk := range groups {
		equal(t, string(bulk.Name), must(client.SecurityGroups(t.Context(), bulk.ID)), []*api.GroupTree{bulk})
	}
	if ports == 0 || len(groups) == 0 || len(groups[0].Rules) == 0 {
		t.Errorf("read %d ports, and the groups %+v", ports, groups)
	}
}
