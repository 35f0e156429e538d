package console_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/ovsdbtest"
	"ovnsight/test/terminal"
)

func TestScreensShowTheirFactsAtAnySize(t *testing.T) {
	site := lab(t)
	for _, size := range [][2]int{{80, 24}, {200, 50}} {
		console := site.openAt(size[0], size[1])
		for _, screen := range []struct {
			keys  string
			lines [][]string
		}{
			{"1", [][]string{{"▸ shop", "10.0.0.100", "admin", "● ok"}}},
			{"\rj", [][]string{
				{"TCP 443 → shop-https", "ONLINE", "every 2s", "2/2"}, {"▸", "web1  10.0.0.11:8080", "ONLINE", "online", "● yes", "ok, used by 2"},
				{"✔ enabled", "✔ in the VIP's backends", "✔ monitored", "✔ mapped", "✔ probe online"},
			}},
			{"i", [][]string{{"NB Load_Balancer "}, {"10.0.0.100:443 = "}}},
			{"q2", [][]string{{"edge", "● ok", "● ext-a  ● ext-b"}}},
			{"/edge\r\r", [][]string{
				{"ECMP on", "BFD on", "SNAT off"}, {"ext-a first", "● ok", "gw1:", "gw2:"},
				{"default route", "via 192.0.2.1", "BFD up >"},
			}},
			{"3", [][]string{{"edge", "ext-a", "192.0.2.1", "● up", ">", "▆", "gw"}, {"sends every 1000 ms", "multiplier 5"}}},
			{"4", [][]string{{"gw1", "● alive", "physnet-a"}, {"If gw1 fails"}}},
			{"5", [][]string{{"Findings"}}},
			{"6", [][]string{{"There are no outages."}}},
			{"7", [][]string{{"No edit of this cloud has been recorded."}}},
		} {
			console.Type(screen.keys)
			for _, line := range screen.lines {
				console.AwaitLine(line...)
			}
		}
	}
}

func TestFilterSortAndGoTo(t *testing.T) {
	t.Parallel()
	console := newSite(t, demo.Options{}).open()
	console.Type("1/project:payments")
	console.Await("/project:payments, 3 of 13", "ledger-db")
	console.Type(" 10.20.1.\r")
	console.Await("1 of 13")
	console.Keys("esc", "g", "s")
	console.Await("by name", "▸ checkout ")
	console.Keys("S")
	console.Await("reversed", "▸ shop")
	console.goTo("ldgrdb", "Load balancers › ledger-db")
	console.Keys("esc")
	console.Await("▸ shop")
}

func TestSelectionFollowsItsObjectAndFreezeHolds(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.Keys("3")
	console.AwaitLine("▸", "ext-a")
	site.Uplink("ext-b", false)
	screen := console.AwaitLine("ext-b", "✖ down")
	console.AwaitLine("▸", "ext-a")
	if strings.Index(screen, "ext-b") > strings.Index(screen, "ext-a") {
		t.Errorf("trouble does not sort first:\n%s", screen)
	}

	console.Await("Findings (")
	console.Keys("z")
	console.Await("FROZEN")
	site.Uplink("ext-b", true)
	console.AwaitGone("Findings (")
	console.AwaitLine("ext-b", "✖ down")
	console.Keys("z")
	console.AwaitLine("ext-b", "● up")
}

func TestEventsAreFoundByTheNameThatTheyShow(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.Keys("6", "E")
	site.Uplink("ext-b", false)
	console.AwaitLine("edge", "BFD to 198.51.100.1 went from up to down")
	site.run("member", "remove", "shop-http", "web1", "--yes")
	site.run("member", "remove", "shop-https", "web1", "--yes")
	console.AwaitLine("shop", "10.0.0.11 removed: nothing")

	console.Type("/store\r")
	console.AwaitGone("mapping of")
	site.run("lb", "rename", "shop", "store", "--yes")
	console.goTo("10.0.0.100", "Load balancers › store")
	console.Keys("6", "E")
	console.AwaitLine("store", "10.0.0.11 removed: nothing")
	console.Await("/store, ")
	console.AwaitGone("BFD to")
	console.Keys("enter")
	console.Await("PAST", "Load balancers › shop")
	console.Keys("esc", "o")
	console.Await("Load balancers › store")
}

func TestALostConnectionShowsAndComesBack(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.Keys("3")
	console.AwaitLine("ext-a", "● up")

	site.SetReachable(false)
	console.Await("NB is stale", "SB is stale", "? 2 stale")
	console.AwaitGone("● up")
	console.Keys("1")
	console.AwaitLine("shop", "? unknown")
	console.Keys("5")
	console.Await("did not run")

	site.SetReachable(true)
	console.AwaitGone("stale")
	console.Keys("3")
	console.AwaitLine("ext-a", "● up")
}

func TestAStalledNorthdShowsAboveHealthyLists(t *testing.T) {
	site := lab(t)
	site.env = slices.DeleteFunc(site.env, func(variable string) bool { return strings.HasPrefix(variable, "OS_") })
	nb, sb := ovsdbtest.Case(t, "healthy") // no northd runs beside these
	console := site.open("--nb", nb.Remote(), "--sb", sb.Remote())
	console.Keys("2")
	step := `{"op":"mutate","table":%q,"where":[],"mutations":[["nb_cfg","+=",1]]}`
	nb.Transact(t, fmt.Sprintf(step, "NB_Global"))
	console.Await("ovn-northd is not running")
	sb.Transact(t, fmt.Sprintf(step, "SB_Global"))
	console.AwaitGone("ovn-northd")
}

func TestTheJournalIsNotCalledEmptyBeforeItIsRead(t *testing.T) {
	site := lab(t)
	site.Inject(demo.Fault{PathContains: "tokens", Hang: true})
	term := terminal.Start(t, site.command(), 80, 24)
	term.Await("NB ●", "SB ●")
	term.Keys("7")
	term.Await("Reading the journal")
}

func TestOVNAloneSaysWhatIsMissing(t *testing.T) {
	site := lab(t)
	site.env = slices.DeleteFunc(site.env, func(variable string) bool { return strings.HasPrefix(variable, "OS_") })
	console := site.open()
	console.AwaitLine("10.0.0.100", "● ok")
	console.Keys("a")
	console.Await("API – none", "it needs OpenStack credentials")
}

func TestCopyUsesOSC52AndShowsTheValue(t *testing.T) {
	console := lab(t).open()
	console.Await("▸ shop")
	console.Type("Yvip\r")
	console.Await("Copied: 10.0.0.100")
	console.AwaitThat("OSC 52", func(string) bool {
		return strings.Contains(console.Output(), "\x1b]52;c;"+base64.StdEncoding.EncodeToString([]byte("10.0.0.100")))
	})
}

func TestSwitchContext(t *testing.T) {
	first := lab(t)
	second := newSite(t, demo.Options{})
	config := filepath.Join(t.TempDir(), "config.yaml")
	settings := fmt.Sprintf(`version: 1
contexts:
  staging: {nb: %q, sb: %q}
  production: {nb: %q, sb: %q, badge: red, read_only: true}
  typo: {nb: "tcp:"}
`, first.NB(), first.SB(), second.NB(), second.SB())
	if err := os.WriteFile(config, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	console := first.open("--config", config, "--context", "staging")
	console.Type("Ctypo\r")
	console.Await("Still on staging")
	console.Keys("esc")
	console.Type("Cprod\r")
	console.AwaitLine("production", "read-only", "NB ●")
	console.Keys("2")
	console.Await("cdn-origin")
}

func TestAChassisShowsWhatOnlyItsHostKnows(t *testing.T) {
	console := lab(t).openAt(80, 24, "--demo")
	console.Type("4")
	console.AwaitLine("gw3", "▲ tunnels")
	console.Type("/gw3\r\r")
	console.AwaitLine("tunnels", "MTU 1400; it needs 1500")
	console.AwaitLine("uplink", "eth-b has carrier")
	console.AwaitLine("controller", "connected")
}
