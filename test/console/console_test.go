// Package console_test drives the whole program by keys, in a terminal, against the demo cloud.
package console_test

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/cmd"
	"ovnsight/test/terminal"
)

// asProgram makes the test binary run as ovnsight, which saves linking a second one.
const asProgram = "CONSOLE_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cmd.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr, os.Getenv))
	}
	os.Exit(m.Run())
}

// site is a cloud, and an operator's environment for it.
type site struct {
	*demo.Cloud
	t   *testing.T
	env []string
}

func newSite(t *testing.T, options demo.Options) *site {
	t.Helper()
	cloud, err := demo.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cloud.Close)
	return &site{Cloud: cloud, t: t, env: []string{
		asProgram + "=1", "HOME=" + t.TempDir(), "OVN_RUNDIR=" + t.TempDir(),
		"OVN_NB_DB=" + cloud.NB(), "OVN_SB_DB=" + cloud.SB(),
		"OS_AUTH_URL=" + cloud.AuthURL(), "OS_REGION_NAME=" + demo.Region, "OS_USERNAME=" + demo.Admin, "OS_PASSWORD=" + demo.Password,
		"OS_PROJECT_NAME=" + demo.Project, "OS_USER_DOMAIN_ID=default", "OS_PROJECT_DOMAIN_ID=default",
	}}
}

// lab is a healthy cloud: load balancer shop with web1 and web2, and routers edge and plain.
func lab(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	return newSite(t, demo.Options{Seed: demo.Lab})
}

func (s *site) with(env ...string) *site {
	changed := *s
	changed.env = slices.Concat(s.env, env)
	return &changed
}

func (s *site) command(arguments ...string) *exec.Cmd {
	command := exec.Command(os.Args[0], arguments...)
	command.Env = s.env
	return command
}

// run runs a command as another operator would.
func (s *site) run(arguments ...string) {
	s.t.Helper()
	if output, err := s.command(arguments...).CombinedOutput(); err != nil {
		s.t.Fatalf("ovnsight %q: %v\n%s", arguments, err, output)
	}
}

// console is the program in its terminal.
type console struct {
	*terminal.Terminal
	t *testing.T
}

// open starts the console at 80x24, waits until it has loaded, and goes to the load balancers.
func (s *site) open(arguments ...string) console {
	s.t.Helper()
	return s.openAt(80, 24, arguments...)
}

func (s *site) openAt(width, height int, arguments ...string) console {
	s.t.Helper()
	console := s.overview(width, height, arguments...)
	console.Keys("1")
	console.Await("\n Load balancers  ")
	return console
}

// overview starts the console, and presses no key.
func (s *site) overview(width, height int, arguments ...string) console {
	s.t.Helper()
	term := terminal.Start(s.t, s.command(arguments...), width, height)
	term.AwaitThat("the sources to load", func(screen string) bool {
		return strings.Contains(screen, " API ") && !strings.Contains(screen, "loading")
	})
	return console{term, s.t}
}

// goTo goes to an object, and waits for its screen.
func (c console) goTo(word, title string) {
	c.t.Helper()
	c.Type(":" + word + "\r")
	c.AwaitThat(title+" with no dialog", func(screen string) bool {
		return strings.Contains(screen, title) && !strings.Contains(screen, "Go to")
	})
}

// apply confirms a plan that causes no outage, and waits for its end.
func (c console) apply(preview ...string) {
	c.t.Helper()
	c.Await(append(preview, "Apply this plan?")...)
	c.Keys("y")
	c.Await("Done and verified")
}

func (s *site) wantAnswers(port uint16, want ...string) {
	s.t.Helper()
	if got := s.Answers("shop", port); !slices.Equal(got, want) {
		s.t.Errorf("port %d is answered by %v, want %v", port, got, want)
	}
}
