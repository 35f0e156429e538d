package cmd

import (
	"runtime/debug"
	"strings"
)

// release is what packaging/version printed when make built this binary.
var release string

// version says which source this binary was built from, or that this is not known.
func version() string {
	if release != "" {
		return release
	}
	// The go command derives this from the checkout, "+dirty" included, unless it was told not to.
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return strings.TrimPrefix(build.Main.Version, "v")
	}
	return "unknown"
}
