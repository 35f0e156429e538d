package main

import (
	"fmt"
	"time"

	"ovnsight/backend/demo"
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
	}}
}
