package openstack_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/api"
)

const octavia, neutron = "/octavia/v2/lbaas/", "/neutron/v2.0/"

// shopFake has load balancers a, b and c. The record of a does not name its newest pool, a3.
func shopFake(t *testing.T) *fake {
	f := newFake(t)
	const a = `{"id": "a", "name": "shop", "vip_port_id": "vip", "pools": [{"id": "a1"}, {"id": "a2"}, {"id": "deleted"}],
		"additional_vips": [{"ip_address": "fd00::1", "subnet_id": "s", "port_id": "vip2"}]}`
	under := func(balancer, id, rest string) string {
		return fmt.Sprintf(`{"id": %q, "loadbalancers": [{"id": %q}]%s}`, id, balancer, rest)
	}
	f.answer(octavia+"loadbalancers/a", http.StatusOK, `{"loadbalancer": `+a+`}`)
	f.list(octavia+"loadbalancers", a, `{"id": "b", "name": "SHOP", "vip_address": "what"}`, `{"id": "c"}`)
	f.list(octavia+"listeners", under("a", "http", ""), under("c", "bad", `, "protocol_port": 70000`), under("new", "orphan", ""))
	f.list(octavia+"pools", under("a", "a1", `, "members": [{"id": "m1"}]`), under("a", "a2", ""), under("a", "a3", ""), under("c", "c1", ""))
	f.list(octavia+"healthmonitors", `{"id": "hm", "pools": [{"id": "a1"}]}`)
	f.list(octavia+"pools/a1/members", `{"id": "m1"}`, `{"id": "m2", "address": "\u001b[2J"}`, `{"id": "m3"}`)
	f.list(octavia + "pools/a2/members")
	f.list(octavia+"pools/a3/members", `{"id": "m4"}`)
	f.list(neutron+"floatingips", `{"id": "f1", "port_id": "vip2", "router_id": "r1"}`, `{"id": "unused", "port_id": null}`)
	return f
}

func outline(trees ...*api.BalancerTree) (lines []string) {
	for _, tree := range trees {
		words := []string{string(tree.ID)}
		for _, listener := range tree.Listeners {
			words = append(words, "listener:"+string(listener.ID))
		}
		for _, pool := range tree.Pools {
			words = append(words, "pool:"+string(pool.ID))
			if pool.Monitor != nil {
				words = append(words, string(pool.Monitor.ID))
			}
			for _, member := range pool.Details {
				words = append(words, string(member.ID))
			}
		}
		for _, floating := range tree.FloatingIPs {
			words = append(words, "floating:"+string(floating.ID))
		}
		lines = append(append(lines, strings.Join(words, " ")), tree.Unreadable...)
	}
	return lines
}

const unreadableMember = `member m2: cannot read address "\u001b[2J"`

func TestBalancersJoinsPagedListsAndKeepsWhatItCanRead(t *testing.T) {
	f := shopFake(t)
	client := connect(t, f.options())
	trees := must(client.Balancers(t.Context()))
	bulk := []string{
		"a listener:http pool:a1 hm pool:a2 pool:a3 floating:f1",
		"b", `loadbalancer b: cannot read vip_address "what"`,
		"c pool:c1", "listener bad: cannot read protocol_port 70000",
	}
	equal(t, "trees", outline(trees...), bulk)
	equal(t, "additional VIP", trees[0].AdditionalVIPs[0].Address.String(), "fd00::1")
	equal(t, "one request a page", f.seen("GET"), 2+2+3+1+2)

	detailed := must(client.WithMembers(t.Context(), trees[0]))
	equal(t, "detailed", outline(detailed), []string{"a listener:http pool:a1 hm m1 m3 pool:a2 pool:a3 floating:f1", unreadableMember})
	equal(t, "pages of members", f.seen("GET "+octavia+"pools/"), 2)
	equal(t, "flags", []bool{trees[0].Detailed, detailed.Detailed}, []bool{false, true})
	equal(t, "the original", outline(trees...), bulk)
}

func TestOneBalancer(t *testing.T) {
	f := shopFake(t)
	client := connect(t, f.options())
	want := []string{"a listener:http pool:a1 hm m1 m3 pool:a2 pool:a3 m4 floating:f1", unreadableMember}
	equal(t, "by id", outline(must(client.Balancer(t.Context(), "a"))), want)
	equal(t, "later pages keep the filter", f.seen("GET "+octavia+"pools?limit=2&loadbalancer_id=a&marker="), 2)
	equal(t, "by name", outline(must(client.FindBalancers(t.Context(), "shop"))...), want)
	equal(t, "gone", must(client.Balancer(t.Context(), "gone")), nil)
	equal(t, "unknown id", len(must(client.FindBalancers(t.Context(), "e2c11a09-62ec-4972-83c8-d2184f3d4816"))), 0)
}

func TestRouters(t *testing.T) {
	f := shopFake(t)
	const old = `{"id": "r1", "external_gateway_info": {"network_id": "ext"}}`
	f.answer(neutron+"routers/r1", http.StatusOK, `{"router": `+old+`}`)
	f.list(neutron+"routers", old, `{"id": "r2", "routes": 7}`)
	f.list(neutron+"ports", `{"id": "gw", "device_id": "r1"}`)
	f.list(neutron+"extensions", `{"alias": "router"}`, `{"alias": "qos"}`, `{"alias": "external-gateway-multihoming"}`)
	client := connect(t, f.options())
	trees := must(client.Routers(t.Context()))
	for _, tree := range []*api.RouterTree{trees[0], must(client.Router(t.Context(), "r1"))} {
		equal(t, "parts", []api.ID{tree.Gateways[0].Network, tree.GatewayPorts[0].ID, tree.FloatingIPs[0].ID}, []api.ID{"ext", "gw", "f1"})
	}
	equal(t, "unreadable", trees[1].Unreadable, []string{"router r2: cannot read routes 7"})
	equal(t, "gone", must(client.Router(t.Context(), "gone")), nil)
	equal(t, "multihoming", must(client.Multihoming(t.Context())) && client.Identity().Multihoming, true)
}

func TestDirectoryAndPorts(t *testing.T) {
	f := newFake(t)
	f.answer("/v3/projects", http.StatusForbidden, "")
	f.list("/v3/auth/projects", `{"id": "q", "name": "other"}`)
	f.list(neutron+"networks", `{"id": "n"}`)
	f.answer("GET "+neutron+"security-groups", http.StatusOK, `{"security_groups": [{"id": "g", "name": "web"}]}`)
	f.list(neutron+"subnets", `{"id": "s", "name": "app", "cidr": "pending"}`)
	f.list(neutron+"ports", `{"id": "web"}`)
	client := connect(t, f.options())
	equal(t, "directory", must(client.Directory(t.Context())), api.Directory{
		SecurityGroups: []api.SecurityGroup{{ID: "g", Name: "web"}},
		Projects:       []api.Project{{ID: "q", Name: "other"}, {ID: "p", Name: "shop"}},
		Networks:       []api.Network{{ID: "n"}}, Subnets: []api.Subnet{{ID: "s", Name: "app"}},
	})
	equal(t, "no networks", len(must(client.Ports(t.Context()))), 0)
	var networks []api.ID
	for i := range 120 {
		networks = append(networks, api.ID(fmt.Sprint(i)))
	}
	must(client.Ports(t.Context(), networks...))
	equal(t, "batches", f.seen("GET "+neutron+"ports?fields=id&"), 3)
}

func TestAnOddAnswerIsNeverAnEmptyList(t *testing.T) {
	elsewhere := newFake(t)
	body := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(text)) }
	}
	endless := body(`{"ports": [{}], "ports_links": [{"rel": "next", "href": "?marker=same"}]}`)
	for want, handler := range map[string]http.HandlerFunc{
		"is not Neutron's":    body("<html>Please log in</html>"),
		"check the endpoint":  body(`{"versions": []}`),
		"does not end":        endless,
		"404 Not Found":       http.NotFound,
		"which is not follow": http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP,
		"no answer from":      func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"changed while it was read": func(w http.ResponseWriter, r *http.Request) {
			map[bool]http.HandlerFunc{true: endless, false: http.NotFound}[r.FormValue("marker") == ""](w, r)
		},
	} {
		f := newFake(t)
		f.Handle(neutron+"ports", handler)
		options := f.options()
		options.Timeout = 2 * time.Second
		_, err := connect(t, options).Ports(t.Context(), "n")
		wantError(t, err, want)
	}
	equal(t, "requests to the other host", elsewhere.seen(""), 0)
}
