package console_test

import (
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo"
)

func TestEachLineOfTheOverviewLeadsToItsObjects(t *testing.T) {
	site := lab(t)
	console := site.overview(80, 24)
	console.AwaitLine("▸ Load balancers", "● 1 ok")
	console.AwaitLine("Findings", "Every rule ran, and found nothing wrong.")

	site.SetMachine("web2", false)
	console.AwaitLine("Load balancers", "▲ 1 degraded")
	console.AwaitLine("Recent", "shop")
	console.AwaitLine("Findings", "▲ shop:")
	console.Keys("enter")
	console.AwaitLine("▸ shop", "degraded")
	console.Keys("esc", "j", "j", "j", "j")
	console.AwaitLine("▸ Findings")
	console.Keys("enter")
	console.AwaitLine("▸", "web2", "▲ not sent")
	console.Keys("esc", "G", "enter")
	console.Await("╭─ Sources", "round trip")
}

func TestTheSidePaneFollowsTheCursorWithALivePicture(t *testing.T) {
	site := lab(t)
	console := site.openAt(200, 50)
	console.AwaitLine("│", "● web2 10.0.0.12:8443")
	console.Type("2/edge\r")
	console.Await("╭─○ network dmz  10.0.1.1/24", "● router edge", "● peer 198.51.100.1  BFD up")
	site.Uplink("ext-b", false)
	console.Await("▲ router edge", "✖ peer 198.51.100.1  BFD down")
	console.Keys("esc")
	console.Type("/tenant\r")
	console.Await("╭─● shop  10.0.0.100", "router tenant")
}

func TestALongReasonIsReadWholeInASmallWindow(t *testing.T) {
	site := lab(t)
	site.run("lb", "rename", "shop", "the-shop-of-the-northern-region", "--yes")
	site.SetMachine("web2", false)
	console := site.open()
	console.Await("▸ the-shop", "web2 10.0.0.12:8080 cannot answer")
	console.Keys("5")
	console.AwaitThat("the rows to hold their summaries whole", func(screen string) bool {
		rows, _, _ := strings.Cut(screen, "───")
		words := strings.Join(strings.Fields(rows), " ")
		return strings.Contains(words, "in pool shop-http does not answer its probe") && strings.Contains(words, "is bound to no chassis")
	})
}

func TestTheAPIAloneIsQuotedAsUnconfirmed(t *testing.T) {
	site := lab(t)
	site.env = slices.DeleteFunc(site.env, func(variable string) bool {
		return strings.HasPrefix(variable, "OVN_NB") || strings.HasPrefix(variable, "OVN_SB")
	})
	console := site.openAt(120, 30)
	console.AwaitLine("shop", "? ONLINE", "Octavia says ONLINE (unconfirmed)")
	console.goTo("10.0.0.11:8080", "› shop")
	console.Await("Octavia says that web1 is ONLINE, which is unconfirmed.")
	console.Keys("2")
	console.AwaitLine("edge", "? enabled", "Neutron says enabled")
	console.Keys("0")
	if screen := console.Await("Overview  ", "did not run"); strings.Contains(screen, " ok") {
		t.Errorf("something is called ok without OVN:\n%s", screen)
	}
}

func TestANewcomerMeetsATraceWithOneKey(t *testing.T) {
	t.Parallel()
	console := newSite(t, demo.Options{}).overview(80, 24)
	console.Await("w trace checkout")
	console.Keys("w")
	console.Await("PARTIAL", "dropped at checkout3", "openstack security group rule create")
}
