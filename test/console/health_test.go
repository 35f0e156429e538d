package console_test

import (
	"regexp"
	"testing"

	"ovnsight/test/ovsdbtest"
	"ovnsight/test/terminal"
)

// Nothing stops edge's traffic in this cloud: only a rule knows that it is in trouble.
func TestTheConsoleShowsTheHealthThatCheckFinds(t *testing.T) {
	const name = "next-external-port-left"
	files := lab(t).with("OS_AUTH_URL=", "OVN_NB_DB="+ovsdbtest.CaseFile(name, "nb"), "OVN_SB_DB="+ovsdbtest.CaseFile(name, "sb"))
	term := terminal.Start(t, files.command(), 140, 24)
	term.Await("Routers")
	term.Keys("2")
	term.AwaitThat("edge to be degraded", regexp.MustCompile(`(?m)edge .*degraded|degraded.* edge `).MatchString)
}
