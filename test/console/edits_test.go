package console_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"ovnsight/backend/demo"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
)

func TestEveryEditIsReachedFromItsObject(t *testing.T) {
	console := lab(t).openAt(200, 50)
	places := map[string]struct{ word, title string }{
		"gateway": {"edge", "Routers › edge"}, "router": {"edge", "Routers › edge"}, "bfd": {"edge", "Routers › edge"},
		"chassis": {"gw1", "Chassis › gw1"}, string(plan.MonitorCreate): {"shop-dns", "› shop"},
	}
	for _, edit := range catalog.All() {
		name := string(edit.Name)
		noun, _, _ := strings.Cut(name, " ")
		switch place := places[noun]; {
		case edit.Name == plan.BalancerCreate:
			console.Keys("1")
		case edit.Name == plan.BFDClean:
			console.Keys("3")
		case edit.Name == plan.MonitorCreate:
			console.goTo(places[name].word, places[name].title)
		case place.word != "":
			console.goTo(place.word, place.title)
		default:
			console.goTo("10.0.0.11:8443", "› shop")
		}
		console.Type("e" + name)
		console.Await("› "+name, "▸ "+name+" ")
		console.Keys("enter")
		screen := console.AwaitThat("the form or the plan of "+name, func(screen string) bool {
			return strings.Contains(screen, name+" · ") || strings.Contains(screen, "Preview on") ||
				strings.Contains(screen, "Nothing was changed")
		})
		for _, complaint := range []string{"needs a value", " matches ", "Load balancer *", "Router *", "Gateway *", "Listener *"} {
			if strings.Contains(screen, complaint) {
				t.Errorf("%s does not take its object from the selection:\n%s", name, screen)
			}
		}
		console.Keys("esc", "7")
		console.Await("No edit of this cloud has been recorded")
	}
}

func TestCancelIsTheDefault(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.goTo("10.0.0.11:8080", "› shop")
	console.Keys("d")
	console.Await("Apply this plan?", "2 -> 1")
	console.Type("\x1b[200~y\x1b[201~") // pasted, not pressed
	console.Keys("enter")
	console.AwaitGone("Apply this plan?")
	console.Keys("q")
	console.Wait()
	if site.Writes() != 0 {
		t.Errorf("%d writes after a cancelled plan", site.Writes())
	}
}

func TestMarkedRowsActOnceAndAnOutageIsTyped(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.goTo("10.0.0.11:8080", "› shop")
	console.Keys("space", "space")
	console.Await("2 marked")
	console.Keys("d")
	console.Await("OUTAGE", "To go on, type: shop")
	console.Keys("y", "enter")
	console.Await("That does not match.")
	if site.Writes() != 0 {
		t.Fatal("a wrong word applied the plan")
	}
	console.Keys("backspace")
	console.confirmTyped("shop")
	console.Await("Done and verified")
	site.wantAnswers(80)
	site.wantAnswers(443, "web1:8443", "web2:8443")
}

func TestAPlanningErrorReturnsToTheForm(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.goTo("10.0.0.11:8080", "› shop")
	console.Type("p90900\r")
	console.Await("member set-port ·", "65535")
	console.AwaitLine("Port", "90900")
	console.Keys("backspace", "enter")
	console.Await("Apply this plan?", "9090")
}

func TestOpensOnWhatIsWrongAndRepairsIt(t *testing.T) {
	t.Parallel()
	site := newSite(t, demo.Options{})
	console := site.overview(80, 24)
	console.AwaitLine("✖ shop", "has no port mapping")
	console.Type("/no port mapping\r")
	console.Keys("enter")
	console.AwaitLine("▸", "web1", "▲ not sent", "MISSING")
	console.Await("web1 is out of rotation, although Octavia says ONLINE.", "Press r to restore it.")
	console.Keys("esc", "r")
	console.apply()
	console.AwaitGone("has no port mapping")
	site.wantAnswers(443, "web1:8443", "web2:8443")
}

func TestReaderIsToldWhy(t *testing.T) {
	console := lab(t).with("OS_USERNAME=" + demo.Reader).open()
	console.goTo("web1", "› shop")
	console.Keys("d")
	console.Await("remove is unavailable: user reader may only read")
	console.Keys("?")
	console.Await("remove the member", "unavailable: user reader may only read")
}

func TestAFailedEditGivesItsAccount(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.goTo("10.0.0.11:8080", "› shop")
	site.Inject(demo.Fault{Method: http.MethodDelete, Status: http.StatusForbidden})
	console.Keys("d")
	console.Await("Apply this plan?")
	console.Keys("y")
	console.Await("403", "[failed]")
	console.Keys("esc")
	console.Await("last edit failed: press 7")
	site.wantAnswers(80, "web1:8080", "web2:8080")
}

func TestWithoutOVNTheRiskIsAcceptedByName(t *testing.T) {
	site := lab(t)
	console := site.with("OVN_NB_DB=", "OVN_SB_DB=").open()
	console.goTo("10.0.0.11:8080", "› shop")
	console.Keys("d")
	const ask = "type its name: "
	_, rest, _ := strings.Cut(console.Await(ask, "must be accepted", "esc cancel"), ask)
	console.Keys("y", "enter")
	console.Await("That does not match.")
	if site.Writes() != 0 {
		t.Fatal("the plan was applied although its risk was not accepted")
	}
	console.Keys("backspace")
	console.confirmTyped(strings.Fields(rest)[0])
	console.Await("Done, but not verified in OVN")
}

func TestAPreviewKeepsItsTargetAndAStalePlanIsRefused(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.goTo("10.0.0.11:8080", "› shop")
	console.Keys("d")
	console.Await("Apply this plan?")
	site.run("member", "remove", "shop-http", "10.0.0.11:8080", "--yes")
	console.Keys("y")
	console.Await("Refused, and nothing was sent", "web1")
	site.wantAnswers(80, "web2:8080")
}

// startSlowEdit moves a pool on a cloud whose provider takes its time.
func startSlowEdit(t *testing.T) (*site, console) {
	t.Helper()
	t.Parallel()
	site := newSite(t, demo.Options{Seed: demo.Lab, Pace: 60 * time.Millisecond})
	console := site.open()
	console.goTo("shop-http", "› shop")
	console.Type("p9090\r")
	console.Await("Apply this plan?")
	console.Keys("y")
	console.Await("Running: ", "step 2 of")
	return site, console
}

func TestLeavingWaitsForTheEdit(t *testing.T) {
	for name, leave := range map[string]func(console){
		"quit":    func(c console) { c.Keys("q"); c.Await("Waiting for it to end", "Done and verified") },
		"SIGTERM": func(c console) { c.Signal(syscall.SIGTERM); c.Await("Waiting for it to end"); c.Signal(syscall.SIGINT) },
		"hang-up": func(c console) { c.HangUp() },
	} {
		t.Run(name, func(t *testing.T) {
			site, console := startSlowEdit(t)
			leave(console)
			if code := console.Wait(); code != 0 {
				t.Errorf("exit code %d:\n%s", code, console.Screen())
			}
			site.wantAnswers(80, "web1:9090", "web2:9090")
			site.wantAnswers(443, "web1:8443", "web2:8443")
		})
	}
}

func TestAKilledEditIsOfferedAtTheNextStart(t *testing.T) {
	site, killed := startSlowEdit(t)
	killed.Signal(syscall.SIGKILL)
	killed.Wait()
	if err := site.Idle(t.Context()); err != nil {
		t.Fatal(err)
	}

	console := site.overview(80, 24)
	console.Await("An edit was left unfinished", "r verify and repair")
	console.Keys("r")
	console.apply("finish: ")
	site.wantAnswers(80, "web1:9090", "web2:9090")
	site.wantAnswers(443, "web1:8443", "web2:8443")
	console.Keys("7")
	console.AwaitLine("recovered", "shop-http")
}
