package source_test

import (
	"testing"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/source"
	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

func TestPortNamesLoadOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	file := ovsdbtest.CaseFile("security-groups", "nb")
	for _, nb := range []string{file, ovsdbtest.Serve(t, file).Remote()} {
		c, err := source.Open(t.Context(), source.Config{
			Settings: config.Settings{NB: config.Database{Source: nb}}, Scope: source.Scope{Parts: row.PartsNorth}, Patience: time.Minute,
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.Close)
		c.Start()
		if before, err := c.Load(t.Context()); err != nil || before.NamesLoaded() || len(before.PortsNamed("web1")) > 0 {
			t.Fatalf("%s: names came unasked, or %v", nb, err)
		}
		if err := c.LoadNames(t.Context()); err != nil {
			t.Fatal(err)
		}
		if after := c.Snapshot(); len(after.PortsNamed("web1")) != 1 || !after.Sources.NB.Current(row.PartsNorth|row.PartNames) {
			t.Errorf("%s: found %v, with the link %+v", nb, after.PortsNamed("web1"), after.Sources.NB)
		}
	}
}
