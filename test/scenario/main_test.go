package scenario_test

import (
	"strings"
	"testing"

	"ovnsight/test/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }

// words splits a command line that needs no quoting.
func words(line string) []string { return strings.Fields(line) }
