// Extras writes ovnsight's man pages and shell completions, from its own command tree, into a directory.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"ovnsight/cmd"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: extras DIRECTORY")
		os.Exit(1)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "extras:", err)
		os.Exit(1)
	}
}

func write(directory string) error {
	for _, kind := range []string{"man", "bash", "zsh", "fish"} {
		if err := os.MkdirAll(filepath.Join(directory, kind), 0o755); err != nil {
			return err
		}
	}
	root := cmd.NewRoot()
	root.DisableAutoGenTag = true
	root.Long += "\n\n# COMMANDS\n\n" + commands(root) + reference
	header := &doc.GenManHeader{Section: "1", Source: "ovnsight", Manual: "ovnsight manual"}
	return errors.Join(
		doc.GenManTree(root, header, filepath.Join(directory, "man")),
		root.GenBashCompletionFileV2(filepath.Join(directory, "bash", "ovnsight"), true),
		root.GenZshCompletionFile(filepath.Join(directory, "zsh", "_ovnsight")),
		root.GenFishCompletionFile(filepath.Join(directory, "fish", "ovnsight.fish"), true),
	)
}

// commands lists the top commands in Markdown, which is what cobra makes a man page from.
func commands(root *cobra.Command) string {
	var list strings.Builder
	for _, command := range root.Commands() {
		if command.IsAvailableCommand() {
			fmt.Fprintf(&list, "**%s**\n: %s\n\n", command.Name(), command.Short)
		}
	}
	return list.String()
}

const reference = `# EXIT STATUS

0 on success, 1 on any failure, and 2 when **check** has findings.

# ENVIRONMENT

**OVN_NB_DB**, **OVN_SB_DB**, **OVN_NBCTL_OPTIONS**, **OVN_SBCTL_OPTIONS**, **OVN_RUNDIR**
: As for ovn-nbctl(8) and ovn-sbctl(8).

**OS_CLOUD**, **OS_AUTH_URL** and the rest of an openrc
: As for openstack(1).

**OVNSIGHT_CONFIG**, **OVNSIGHT_CONTEXT**, **OVNSIGHT_READ_ONLY**
: As the options of the same names.

# FILES

~/.config/ovnsight/config.yaml
: Contexts and themes. It is optional.

~/.local/state/ovnsight
: The journal of edits.

The manual is in share/doc/ovnsight; start with connecting.md.
`
