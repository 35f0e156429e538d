// Package scenario runs an operator's steps against a whole cloud: the demo, or with the build tag "lab", the lab.
// It looks at the cloud through its own plain HTTP and OVSDB clients, so that it shares no mistake with the product.
//
//	func TestSomething(t *testing.T) {
//		c := scenario.Open(t, scenario.Routers)         // the demo or the lab; scenario.Demo(t, options) is always the demo
//		c.Need(scenario.Multihoming)                    // not every release's lab has it
//		c.Apply("gateway", "add", "plain", "ext-b")     // runs the command with --yes, and wants exit 0
//		c.Get(scenario.Neutron, "routers", &routers)    // what the API says
//		c.North("BFD")[0].Text("status")                // what OVN runs
//		c.Await("BFD up", func() bool { ... })
//	}
//
// The demo is new for each test. The lab is shared, so a scenario leaves the seeded objects as it found them.
package scenario

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"ovnsight/backend/demo"
	"ovnsight/cmd"
	"ovnsight/test/repo"
)

// Cloud is a seeded cloud, and the environment in which ovnsight reaches it.
type Cloud struct {
	// Demo is nil in the lab.
	Demo *demo.Cloud
	// Env is the whole environment of the commands. A test may change it.
	Env map[string]string

	t                  *testing.T
	nb, sb             string
	authURL, password  string
	token              string
	endpoints          map[Service]string
	patience, interval time.Duration
}

// Open returns the lab if the tests were built for it, and a new demo otherwise.
func Open(t *testing.T, use Use) *Cloud {
	t.Helper()
	return OpenAs(t, use, demo.Options{})
}

// OpenAs is Open for a scenario that needs another demo than the default one.
func OpenAs(t *testing.T, use Use, options demo.Options) *Cloud {
	t.Helper()
	if !InLab {
		t.Parallel()
		return Demo(t, options)
	}
	awaitTurn(t, use)
	c := &Cloud{
		t: t, nb: "tcp:127.0.0.1:16641", sb: "tcp:127.0.0.1:16642", authURL: "http://127.0.0.1:15000/v3", password: "lab",
		patience: 3 * time.Minute, interval: 200 * time.Millisecond,
	}
	c.Lab("run", "true") // fails unless the lab is what listens there
	return c.connect()
}

// Demo returns a new demo with the lab's objects. The lab's run leaves such scenarios out.
func Demo(t *testing.T, options demo.Options) *Cloud {
	t.Helper()
	if InLab {
		t.Skip("demo only: make test runs it")
	}
	options.Seed = demo.Lab
	cloud, err := demo.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cloud.Close)
	c := &Cloud{
		Demo: cloud, t: t, nb: cloud.NB(), sb: cloud.SB(), authURL: cloud.AuthURL(), password: demo.Password,
		patience: 20 * time.Second, interval: 5 * time.Millisecond,
	}
	return c.connect()
}

func (c *Cloud) connect() *Cloud {
	home := c.t.TempDir()
	c.Env = map[string]string{
		"HOME": home, "OVN_RUNDIR": home, "PATH": os.Getenv("PATH"), "TERM": "xterm-256color", "LANG": "C.UTF-8",
		"OVN_NB_DB": c.nb, "OVN_SB_DB": c.sb,
		"OS_AUTH_URL": c.authURL, "OS_USERNAME": "admin", "OS_PASSWORD": c.password, "OS_PROJECT_NAME": "admin",
		"OS_USER_DOMAIN_ID": "default", "OS_PROJECT_DOMAIN_ID": "default",
	}
	c.login()
	return c
}

// Result is how a command ended.
type Result struct {
	Code     int
	Out, Err string
}

// All is everything that the command printed.
func (r Result) All() string { return r.Out + r.Err }

// Run runs a command in this process, with no terminal.
func (c *Cloud) Run(args ...string) Result {
	var out, errOut bytes.Buffer
	code := cmd.Run(context.Background(), args, strings.NewReader(""), &out, &errOut, func(name string) string { return c.Env[name] })
	return Result{code, out.String(), errOut.String()}
}

// Want runs a command, and fails the test unless it exits with code and prints each of the texts.
func (c *Cloud) Want(code int, args []string, texts ...string) Result {
	c.t.Helper()
	result := c.Run(args...)
	if result.Code != code {
		c.t.Fatalf("ovnsight %s: exit %d, want %d\n%s", strings.Join(args, " "), result.Code, code, result.All())
	}
	for _, text := range texts {
		if !strings.Contains(result.All(), text) {
			c.t.Fatalf("ovnsight %s does not say %q:\n%s", strings.Join(args, " "), text, result.All())
		}
	}
	return result
}

// Apply runs an edit with --yes, and fails the test unless it succeeds.
func (c *Cloud) Apply(args ...string) Result {
	c.t.Helper()
	return c.Want(0, append(args, "--yes"))
}

// Await fails the test unless the condition comes true.
func (c *Cloud) Await(what string, condition func() bool) {
	c.t.Helper()
	ticker := time.NewTicker(c.interval)
	defer ticker.Stop()
	for deadline := time.Now().Add(c.patience); !condition(); <-ticker.C {
		if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting for %s", what)
		}
		ticker.Reset(c.interval) // asking without a pause would take the processor from the API that is at work
	}
}

// Uplink cuts or mends the link of ext-a or ext-b, by its letter.
func (c *Cloud) Uplink(side string, up bool) {
	c.t.Helper()
	if c.Demo != nil {
		c.Demo.Uplink("ext-"+side, up)
		return
	}
	c.Lab("uplink", side, map[bool]string{true: "up", false: "down"}[up])
}

// LabCommand returns a run of the lab's script.
func LabCommand(args ...string) *exec.Cmd {
	return exec.Command(repo.Path("test", "lab", "lab"), args...)
}

// Lab runs the lab's script, and returns its output.
func (c *Cloud) Lab(args ...string) string {
	c.t.Helper()
	output, err := LabCommand(args...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("lab %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

var binaryDirectory string

var build = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(binaryDirectory, "ovnsight")
	command := exec.Command("go", "build", "-o", binary, ".")
	command.Dir, command.Stderr = repo.Path(), os.Stderr
	return binary, command.Run()
})

// Main is the tests' TestMain. It owns the directory of the binary.
func Main(m *testing.M) {
	var err error
	binaryDirectory, err = os.MkdirTemp("", "ovnsight")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaryDirectory) }()
	if InLab {
		liftParallelLimit()
	}
	m.Run()
}

// Command returns a run of the real binary, for a terminal or for signals.
func (c *Cloud) Command(args ...string) *exec.Cmd {
	c.t.Helper()
	binary, err := build()
	if err != nil {
		c.t.Fatal(err)
	}
	command := exec.Command(binary, args...)
	for name, value := range c.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}
