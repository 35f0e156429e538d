package scenario_test

import (
	"slices"
	"strings"
	"testing"

	"ovnsight/test/scenario"
	"ovnsight/test/terminal"
)

// console is the real binary in a real terminal of 80x24.
type console struct{ *terminal.Terminal }

func openConsole(t *testing.T, c *scenario.Cloud, args ...string) console {
	term := console{terminal.Start(t, c.Command(args...), 80, 24)}
	term.Await("NB ●", "SB ●", "API ●")
	return term
}

func (c console) goTo(word, title string) {
	c.Type(":" + word + "\r")
	c.AwaitThat(title+" with no dialog", func(screen string) bool {
		return strings.Contains(screen, title) && !strings.Contains(screen, "Go to")
	})
}

// confirm accepts the preview of a plan.
func (c console) confirm(title string) {
	c.Await(title, "Apply this plan?")
	c.Keys("y")
}

// apply confirms a plan, and waits for its end.
func (c console) apply(title string) {
	c.confirm(title)
	c.Await("Done and verified: " + title[:min(len(title), 30)])
}

func TestByKeysAMappingLastsAsLongAsItsLastMember(t *testing.T) {
	c := scenario.Open(t, scenario.Shop)
	port := c.Members("shop-http")[0].PortText()
	term := openConsole(t, c)

	term.goTo("10.0.0.11:"+port, "Load balancers › shop")
	term.AwaitLine("▸", "web1", ":"+port, "ok, used by 2")
	term.Keys("d")
	term.apply("remove web1 10.0.0.11:" + port + " from shop-http")
	term.AwaitLine("web1", "10.0.0.11:8443", "online", "● yes", "ok, used by 1")
	c.WantAnswers("shop", 443, "web1:8443", "web2:8443")
	c.WantAnswers("shop", 80, "web2:"+port)

	term.goTo("10.0.0.11:8443", "Load balancers › shop")
	term.AwaitLine("▸", "web1", ":8443")
	term.Keys("d")
	term.apply("remove web1 10.0.0.11:8443 from shop-https")
	if mapped := c.Mapped("shop"); !slices.Equal(mapped, []string{"10.0.0.12"}) {
		t.Errorf("%q are mapped, want web2 alone", mapped)
	}
	c.WantAnswers("shop", 443, "web2:8443")

	c.Apply("member", "add", "shop-http", "web1")
	c.Apply("member", "add", "shop-https", "web1")
	wantShopOn(c, port)
}

func TestByKeysBFDIsLiveAndANewGatewayComesUp(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	c.Need(scenario.Multihoming)
	edge, found := borrowRouter(t, c, "edge")
	term := openConsole(t, c)
	term.Keys("3")
	term.AwaitLine("edge", "198.51.100.1", "● up")

	t.Cleanup(func() { c.Uplink("b", true) })
	c.Uplink("b", false)
	term.AwaitLine("edge", "198.51.100.1", "✖ down")
	if c.Demo == nil {
		edge.wantTenantTraffic(found.on(found.gateways[0]))
	}
	c.Uplink("b", true)
	term.AwaitLine("edge", "198.51.100.1", "● up")

	term.goTo("edge", "Routers › edge")
	term.Keys("a")
	term.Await("gateway add · router edge", "ext-b")
	term.Keys("down", "enter")
	term.apply("add gateway ext-b to router edge")
	term.Keys("3")
	term.AwaitThat("three sessions that are up", func(screen string) bool {
		return len(slices.DeleteFunc(strings.Split(screen, "\n"), func(line string) bool {
			return !strings.Contains(line, "edge ") || !strings.Contains(line, "● up") || strings.Contains(line, "→")
		})) == 3
	})
	if sessions := c.South("BFD"); len(sessions) != 3 {
		t.Errorf("OVN has %d sessions, want 3", len(sessions))
	}
	c.Apply("journal", "undo")
}
