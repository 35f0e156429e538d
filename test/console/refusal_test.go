package console_test

import (
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/ovsdbtest"
)

func TestTheConsoleAndTheCommandRefuseAlike(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		env  func(*site) []string
		says []string
	}{
		"read-only": {func(*site) []string { return []string{"OVNSIGHT_READ_ONLY=1"} }, []string{"ovnsight is read-only"}},
		"a reader":  {func(*site) []string { return []string{"OS_USERNAME=" + demo.Reader} }, []string{"may only read"}},
		"no SB": {
			func(s *site) []string { return []string{"OVN_SB_DB=unix:" + s.t.TempDir() + "/gone"} },
			[]string{"unreachable-source", "although a source does not answer"},
		},
		"NB takes no writes": {
			func(s *site) []string {
				_, readOnly := ovsdbtest.ServeReadOnly(s.t, ovsdbtest.Dump(s.t, s.NB(), "OVN_Northbound"))
				return []string{"OVN_NB_DB=" + readOnly}
			},
			[]string{"unguarded-mapping", "could not be put back"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			site := lab(t)
			site = site.with(test.env(site)...)
			output, err := site.command("member", "remove", "shop-http", "web1", "--yes").CombinedOutput()
			for _, words := range test.says {
				if err == nil || !strings.Contains(string(output), words) {
					t.Errorf("the command ended with %v, and does not say %q:\n%s", err, words, output)
				}
			}
			console := site.openAt(200, 50)
			console.goTo("10.0.0.11:8080", "› shop")
			console.Keys("d")
			console.Await(test.says...)
			if len(test.says) > 1 {
				console.Await("To accept that risk, type its name: " + test.says[0])
			}
			if site.Writes() > 0 {
				t.Error("something was written")
			}
		})
	}
}
