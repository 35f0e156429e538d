package scenario_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

// strictGroup is a security group that takes the place of the seeded open one on some ports.
type strictGroup struct {
	*scenario.Cloud
	id string
}

func confine(t *testing.T, c *scenario.Cloud, servers []string, open ...int) strictGroup {
	c.Call(scenario.Neutron, "POST", "security-groups", `{"security_group": {"name": "confined"}}`)
	g := strictGroup{c, c.Named(scenario.Neutron, "security-groups", "confined").ID}
	t.Cleanup(func() {
		g.put(servers, c.Named(scenario.Neutron, "security-groups", "open").ID)
		if scenario.InLab {
			c.Call(scenario.Neutron, "DELETE", "security-groups/"+g.id, "")
		}
	})
	for _, port := range open {
		g.allow(port, "0.0.0.0/0")
	}
	g.put(servers, g.id)
	return g
}

func (g strictGroup) allow(port int, from string) {
	g.Call(scenario.Neutron, "POST", "security-group-rules", fmt.Sprintf(`{"security_group_rule": {"security_group_id": %q, "direction": "ingress",
		"protocol": "tcp", "port_range_min": %d, "port_range_max": %[2]d, "remote_ip_prefix": %q}}`, g.id, port, from))
}

// put returns when OVN has it: Neutron writes the northbound database before it answers.
func (g strictGroup) put(servers []string, group string) {
	for _, server := range servers {
		g.Call(scenario.Neutron, "PUT", "ports/"+g.Named(scenario.Neutron, "ports", server).ID, fmt.Sprintf(`{"port": {"security_groups": [%q]}}`, group))
	}
}

func TestAPoolIsNotMovedToABlockedPort(t *testing.T) {
	c := scenario.Open(t, scenario.Shop)
	member := c.Members("shop-http")[0]
	now := member.PortText()
	number, blocked := otherPort(c)
	group := confine(t, c, []string{"web1", "web2"}, int(member.Port), 8443)

	refusal := c.Want(1, words("pool set-port shop-http "+blocked+" --yes"), "10.0.0.0/24 on app will lose access to TCP 80 of shop").Err
	rule := "openstack security group rule create --ingress --protocol tcp --dst-port " + blocked + " --remote-ip 10.0.0.0/24 " + group.id
	if !strings.Contains(refusal, "--accept member-unreachable") || strings.Count(refusal, rule) != 1 {
		t.Errorf("the refusal is: %s", refusal)
	}
	c.WantMembers("shop-http", "web1:"+now, "web2:"+now)
	c.WantAnswers("shop", 80, "web1:"+now, "web2:"+now)

	group.allow(int(number), "10.0.0.0/24")
	c.Want(0, words("pool set-port shop-http "+blocked+" --dry-run"), "No client loses or gains")
}

func TestTheRuleThatOpensTheWayAdmitsOnlyTodaysClients(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	group := confine(t, c, []string{"web1", "web2"})
	group.allow(8080, "10.0.0.5/32")
	group.allow(8080, "10.0.0.64/26")
	for _, southbound := range []string{c.Env["OVN_SB_DB"], ""} {
		c.Env["OVN_SB_DB"] = southbound
		refusal := c.Want(1, words("pool set-port shop-http 9090 --yes"), "--remote-ip 10.0.0.5/32", "--remote-ip 10.0.0.64/26").Err
		if strings.Count(refusal, "--remote-ip") != 2 {
			t.Errorf("the refusal is: %s", refusal)
		}
	}
}

func TestEveryWayToABlockedMemberMustBeAccepted(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Apply(words("pool create shop spare --member web3:9090")...)
	c.Apply(words("member add shop-https web3:9090 --disabled")...)
	confine(t, c, []string{"web1", "web3"}, 8080, 8443)
	for _, edit := range []string{
		"member add shop-http web3:9090", "member set-port shop-http web1 9090", "pool set-members shop-http web1:9090 web2:9090",
		"pool set-port shop-http 9090 --no-wait", "member enable shop-https web3", "listener set-pool 80 spare",
	} {
		c.Want(1, words(edit+" --yes"), "[member-unreachable, must be accepted]", "--dst-port 9090")
	}
	c.WantMembers("shop-http", "web1:8080", "web2:8080")

	c.Want(0, words("member add shop-http web3:9090 --yes --accept member-unreachable"), "will sometimes fail to reach TCP 80 of shop")
	// Nobody is worse off for these, and the last ones are meant to close something.
	for _, edit := range []string{"member set-port shop-http web3 9091 --no-wait", "lb rename shop store", "member remove shop-http web1 web2 --accept clients-cut-off,last-healthy-member", "listener delete 443"} {
		c.Apply(words(edit)...)
	}
}

func TestAPreviewListsThePathsThatChange(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	effects := func(edit string) (found []string) {
		var output struct {
			Plan struct {
				Traced bool
				Paths  []struct{ Effect, From, To string }
			}
		}
		if err := json.Unmarshal([]byte(c.Want(0, words(edit+" --dry-run -o json")).Out), &output); err != nil || !output.Plan.Traced {
			t.Errorf("%s was not traced: %v", edit, err)
		}
		for _, path := range output.Plan.Paths {
			found = append(found, path.From+" "+path.Effect+" "+path.To)
		}
		return found
	}
	for edit, want := range map[string][]string{
		"member remove shop-http web1":                nil,
		"router resync edge":                          nil,
		"gateway remove edge ext-b":                   nil,
		"gateway add edge ext-a":                      {"servers on dmz may-lose addresses outside, through edge"},
		"chassis evacuate gw1":                        nil,
		"listener disable 443":                        {"10.0.0.0/24 on app loses TCP 443 of shop"},
		"listener create shop 54 --pool shop-dns":     {"10.0.0.0/24 on app gains UDP 54 of shop"},
		"gateway add tenant ext-a":                    {"servers on app gains addresses outside, through tenant"},
		"gateway set-priorities --router edge ext-a=": {"servers on dmz loses-some addresses outside, through edge"},
	} {
		if have := effects(edit); !slices.Equal(have, want) {
			t.Errorf("%s: %q, want %q", edit, have, want)
		}
	}
}
