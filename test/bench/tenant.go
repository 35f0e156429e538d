package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"ovnsight/test/ovsdbtest"
)

const tenantGenerator = "test/big-tenant"

// tenantSizes are the directions in which one tenant can grow, each with a usual size for a large one.
var tenantSizes = []struct {
	direction, what string
	usual           int
	// target is where the trace goes, by way of what has grown.
	target string
}{
	{"rules", "rules in a group", 400, "10.0.0.100:80"},
	{"groups", "groups on a port", 20, "10.0.0.100:80"},
	{"address-sets", "address sets in a group's rules", 100, "10.0.0.100:80"},
	{"ports", "ports in a group", 300, "10.0.0.100:80"},
	{"members", "members of a pool", 100, "10.0.0.100:81"},
	{"listeners", "listeners", 100, "10.0.0.100:1000"},
	{"floating-ips", "floating IPs on a router", 300, "203.0.113.1:443"},
	{"subnets", "subnets on a router", 50, "20.0.0.1"},
	{"routes", "routes on a router", 400, "203.0.113.1:443"},
	{"policies", "policies on a router", 400, "203.0.113.1:443"},
	{"hops", "routers in a chain of equal routes", 6, "172.16.0.1"},
}

func (b *bench) tenant(direction string, size int) *served {
	directory := filepath.Join(b.home, fmt.Sprint(direction, "-", size))
	ovsdbtest.Run(b.harness, "python3", tenantGenerator, directory, direction, strconv.Itoa(size))
	serve := func(file string) *ovsdbtest.Server { return ovsdbtest.Serve(b.harness, filepath.Join(directory, file)) }
	return &served{tenants: 1, nb: serve("nb.db"), sb: serve("sb.db"), generated: directory}
}

// largeTenant has a row for each direction, with the command whose own CPU time grows the most.
func (b *bench) largeTenant() (results []result) {
	for _, size := range tenantSizes {
		small, large := b.tenant(size.direction, size.usual), b.tenant(size.direction, 10*size.usual)
		var worst result
		for _, command := range []struct {
			what, marker string
			args         []string
		}{
			// Asked only about paths, check does not wait before it reports the lost mapping.
			{"`check`", "", []string{"check", "--code", "path-unreadable", "--code", "listener-unreachable"}},
			{"`show lb`", "WHO CAN REACH IT", []string{"show", "lb", "shop"}},
			{"`trace`", "DELIVERED", []string{"trace", "vm-0-16", size.target}},
			{"a preview", "Paths: traced", []string{"repair", "shop", "--dry-run"}},
		} {
			args := slices.Concat([]string{b.binary}, command.args)
			many, few := b.alternate(b.runner(large.job(command.marker, 1, args...)), b.runner(small.job(command.marker, 1, args...)))
			what := fmt.Sprintf("One tenant with %d %s: CPU time of %s", 10*size.usual, size.what, command.what)
			if r := compared(what, fmt.Sprint("with ", size.usual), many.cpu, few.cpu, 11, spellTime); r.ratio > worst.ratio {
				worst = r
			}
		}
		results = append(results, worst)
	}
	return results
}
