package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"ovnsight/backend/demo"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/openstack"
)

// callsToOpen counts the requests of a console that loads a demo cloud, and shows each list.
func (b *bench) callsToOpen(options demo.Options) (calls int) {
	ensure(attempt(func(h *harness) {
		cloud := must(demo.Start(options))
		h.Cleanup(cloud.Close)
		c := b.startConsole(h, []string{
			"OVN_NB_DB=" + cloud.NB(), "OVN_SB_DB=" + cloud.SB(), "OS_AUTH_URL=" + cloud.AuthURL(), "OS_REGION_NAME=" + demo.Region,
			"OS_USERNAME=" + demo.Admin, "OS_PASSWORD=" + demo.Password, "OS_PROJECT_NAME=" + demo.Project,
			"OS_USER_DOMAIN_ID=default", "OS_PROJECT_DOMAIN_ID=default",
		})
		c.Keys(balancersTab)
		c.Await("shop")
		c.Keys(routersTab)
		c.Await("edge")
		c.AwaitGone("loading")
		b.rest(3 * time.Second) // for whatever it reads in the background
		calls = cloud.Requests()
	}))
	return calls
}

func (b *bench) apiCalls() []result {
	const few, many, page = 20, 200, 100
	small := b.callsToOpen(demo.Options{Seed: demo.Lab, Tenants: few})
	large := b.callsToOpen(demo.Options{Seed: demo.Lab, Tenants: many})
	paged := b.callsToOpen(demo.Options{Seed: demo.Lab, Tenants: many, PageSize: page})
	return []result{{
		what: "OpenStack calls to open the lists", target: "grow with pages only",
		ours: fmt.Sprintf("%d for %d tenants; %d in pages of %d", large, many, paged, page), peer: fmt.Sprintf("%d tenants: %d", few, small),
		ratio: float64(large) / float64(small), verdict: metIf(large <= small && paged-large < many/2),
	}, recordMemory(many)}
}

// recordMemory is the live heap that Neutron's networks, ports and security groups take.
func recordMemory(tenants int) result {
	cloud := must(demo.Start(demo.Options{Seed: demo.Lab, Tenants: tenants}))
	defer cloud.Close()
	ctx := context.Background()
	client := must(openstack.Connect(ctx, openstack.Options{Cloud: config.Cloud{
		AuthURL: cloud.AuthURL(), Username: demo.Admin, Password: demo.Password, ProjectName: demo.Project,
	}}))
	defer client.Close()
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the first leaves pooled buffers
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	networks, groups := must(client.Networks(ctx)), must(client.SecurityGroups(ctx))
	ports, rules, withBoth := 0, 0, heap()
	for _, group := range groups {
		rules += len(group.Rules)
	}
	withPorts := heap()
	for _, network := range networks {
		ports += len(network.Ports)
	}
	return result{
		what: "Memory of Neutron's ports and rules", target: "none",
		ours: fmt.Sprintf("%d B a port, and %d B a rule", (withPorts-heap())/ports, (withBoth-withPorts)/rules),
	}
}
