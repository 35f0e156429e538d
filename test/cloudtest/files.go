package cloudtest

import (
	"context"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
	"ovnsight/test/repo"
)

// Generate has test/big-cloud write a cloud of this many tenants, and returns its two files.
// Every hundredth tenant, from the first, has lost the mapping of 10.0.0.11.
func Generate(t testing.TB, tenants int) (nb, sb string) {
	t.Helper()
	directory := t.TempDir()
	script := repo.Path("test", "big-cloud")
	if output, err := exec.CommandContext(t.Context(), script, directory, strconv.Itoa(tenants)).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return filepath.Join(directory, "nb.db"), filepath.Join(directory, "sb.db")
}

// Load feeds a new builder from two database files.
func Load(t testing.TB, nb, sb string) *build.Builder {
	t.Helper()
	builder := build.New()
	builder.North(read(t, ovn.North, nb, row.PartsNorth), Start)
	builder.South(read(t, ovn.South, sb, row.PartsSouth), Start)
	return builder
}

// Rows returns the rows of a northbound database file.
func Rows(t testing.TB, nb string) row.Changes {
	t.Helper()
	return read(t, ovn.North, nb, row.PartsNorth).Changes
}

// SouthRows returns the rows of a southbound database file.
func SouthRows(t testing.TB, sb string) row.Changes {
	t.Helper()
	return read(t, ovn.South, sb, row.PartsSouth).Changes
}

// Case returns the snapshot of a saved cloud of test/cases, with its ports' names.
func Case(t testing.TB, name string) *cloud.Snapshot {
	t.Helper()
	builder := build.New()
	builder.North(read(t, ovn.North, repo.Path("test", "cases", name, "nb.db.gz"), row.PartsNorth|row.PartNames), Start)
	builder.South(read(t, ovn.South, repo.Path("test", "cases", name, "sb.db.gz"), row.PartsSouth), Start)
	return builder.Snapshot(Start)
}

func read(t testing.TB, database ovn.Database, file string, parts row.Part) row.Update {
	t.Helper()
	source, err := ovn.Open(ovn.Config{Database: database, Source: file, Parts: parts})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var last row.Update
	source.Run(ctx, func(update row.Update) {
		last = update
		if update.Link.State != row.Connecting {
			stop()
		}
	})
	if last.Link.State != row.File {
		t.Fatalf("%s: %s", file, last.Link.Problem)
	}
	return last
}
