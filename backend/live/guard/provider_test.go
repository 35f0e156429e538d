package guard_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/demo"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
)

const web1, web2, web3 = "10.0.0.11", "10.0.0.12", "10.0.0.13"

var providers = map[string]demo.Provider{
	"lab": demo.ProviderLab, "zed": demo.ProviderZed, "master": demo.ProviderMaster,
}

// tenant edits the load balancer shop straight through Octavia, as Magnum or Terraform would.
type tenant struct {
	*demo.Cloud
	t      *testing.T
	client *openstack.Client
}

func newTenant(t *testing.T, provider demo.Provider) *tenant {
	c := must(demo.Start(demo.Options{Seed: demo.Lab, Provider: provider, Pace: 3 * time.Millisecond}))
	t.Cleanup(c.Close)
	client := must(openstack.Connect(t.Context(), openstack.Options{Cloud: config.Cloud{
		AuthURL: c.AuthURL(), Username: demo.Admin, Password: demo.Password, ProjectName: demo.Project,
	}}))
	t.Cleanup(client.Close)
	return &tenant{Cloud: c, t: t, client: client}
}

func (u *tenant) shop() *api.BalancerTree {
	return must(u.client.FindBalancers(u.t.Context(), "shop"))[0]
}

func (u *tenant) pool(name string) api.PoolTree {
	pools := u.shop().Pools
	return pools[slices.IndexFunc(pools, func(pool api.PoolTree) bool { return string(pool.Name) == name })]
}

func (u *tenant) member(pool, address string, port uint16) string {
	tree := u.pool(pool)
	i := slices.IndexFunc(tree.Details, func(m api.Member) bool { return m.Address.String() == address && m.Port == port })
	return fmt.Sprintf("pools/%s/members/%s", tree.ID, tree.Details[i].ID)
}

func (u *tenant) send(method, path, body string) {
	u.t.Helper()
	call := api.Call{Service: api.Octavia, Method: method, Path: "lbaas/" + path}
	if body != "" {
		call.Body = json.RawMessage(body)
	}
	if _, err := u.client.Send(u.t.Context(), call); err != nil {
		u.t.Fatal(err)
	}
	u.idle()
}

func (u *tenant) idle() {
	if err := u.Idle(u.t.Context()); err != nil {
		u.t.Fatal(err)
	}
}

// batch makes these addresses, each on these ports, the members of shop-http.
func (u *tenant) batch(addresses []string, ports ...int) {
	var members []map[string]any
	subnet := u.pool("shop-https").Details[0].Subnet
	for _, address := range addresses {
		for _, port := range ports {
			members = append(members, map[string]any{"address": address, "protocol_port": port, "subnet_id": subnet})
		}
	}
	u.send("PUT", fmt.Sprintf("pools/%s/members", u.pool("shop-http").ID), `{"members":`+string(must(json.Marshal(members)))+`}`)
}

func (u *tenant) deleteMonitor(pool string) {
	u.send("DELETE", "healthmonitors/"+string(u.pool(pool).Monitor.ID), "")
}

// look reads the northbound database afresh.
func (u *tenant) look() *cloud.Snapshot {
	settings := config.Settings{NB: config.Database{Source: u.NB()}}
	b := must(backend.Open(u.t.Context(), backend.Options{Settings: settings, Scope: backend.Everything}))
	defer b.Close()
	return must(b.Load(u.t.Context()))
}

func (u *tenant) probePorts() (count int) {
	for _, network := range must(u.client.Directory(u.t.Context())).Networks {
		for _, port := range must(u.client.Ports(u.t.Context(), network.ID)) {
			if port.Owner == "ovn-lb-hm:distributed" {
				count++
			}
		}
	}
	return count
}

var edits = map[string]func(u *tenant){
	"delete a member that another pool shares": func(u *tenant) { u.send("DELETE", u.member("shop-http", web1, 8080), "") },
	"delete a member that its own pool shares": func(u *tenant) {
		u.batch([]string{web3}, 8080, 9090)
		u.send("DELETE", u.member("shop-http", web3, 8080), "")
	},
	"disable a member that its own pool shares": func(u *tenant) {
		u.batch([]string{web3}, 8080, 9090)
		u.send("PUT", u.member("shop-http", web3, 8080), `{"member":{"admin_state_up":false}}`)
	},
	"delete an address's members in turn": func(u *tenant) {
		u.send("DELETE", u.member("shop-http", web1, 8080), "")
		u.send("DELETE", u.member("shop-https", web1, 8443), "")
	},
	"change the port ten times": func(u *tenant) {
		for i := range 10 {
			u.batch([]string{web1, web2, web3}, []int{9090, 8080}[i%2])
		}
	},
	"delete a pool": func(u *tenant) { u.send("DELETE", "pools/"+string(u.pool("shop-http").ID), "") },
	"delete both monitors": func(u *tenant) {
		u.deleteMonitor("shop-http")
		u.deleteMonitor("shop-https")
	},
	"change the port, then delete the load balancer": func(u *tenant) {
		u.batch([]string{web1, web2}, 9090)
		u.send("DELETE", "loadbalancers/"+string(u.shop().ID)+"?cascade=true", "")
	},
}

// Each edit is made twice: with guards, it must lose nothing, and leave no more behind than the provider does alone.
func TestEditsOfEachProvider(t *testing.T) {
	for release, provider := range providers {
		for name, edit := range edits {
			t.Run(release+"/"+name, func(t *testing.T) {
				t.Parallel()
				alone := newTenant(t, provider)
				edit(alone)
				_, surplusAlone := faults(alone.look())

				u := newTenant(t, provider)
				a, b := start(t, u.NB(), "").awaitLog(guarding, 1), start(t, u.NB(), "").awaitLog(guarding, 1)
				edit(u)
				eventually(t, "nothing is lost or left over", func() bool {
					lost, surplus := faults(u.look())
					return lost == 0 && surplus <= surplusAlone
				})
				if got, want := u.probePorts(), alone.probePorts(); got != want {
					t.Errorf("%d probe ports, and %d without a guard", got, want)
				}
				if a.did("backed_off")+b.did("backed_off")+a.did("failed")+b.did("failed") > 0 {
					t.Error("a guard backed off or failed")
				}
			})
		}
	}
}

func TestBatchOfALargePoolIsNoFight(t *testing.T) {
	t.Parallel()
	u := newTenant(t, demo.ProviderLab)
	var addresses []string
	for i := range 50 {
		addresses = append(addresses, fmt.Sprint("10.0.0.", 20+i))
		u.AddMachine(fmt.Sprint("node", i), "app", netip.MustParseAddr(addresses[i]), 8080, 9090)
	}
	g := start(t, u.NB(), "").awaitLog(guarding, 1)
	u.batch(addresses, 8080)
	u.batch(addresses, 9090)
	eventually(t, "every member answers", func() bool {
		u.idle()
		return len(u.Answers("shop", 80)) == len(addresses) && len(u.Answers("shop", 443)) == 2
	})
	if g.did("backed_off") > 0 {
		t.Error("the guard backed off")
	}
}
