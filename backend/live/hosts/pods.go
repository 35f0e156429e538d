package hosts

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// podsKept is how long a list of pods is used. One list serves every host, and only a new shell needs it.
const podsKept = 15 * time.Second

// podChoice finds a DaemonSet's pod by its node.
type podChoice struct {
	namespace, labels, container string

	mu      sync.Mutex
	listed  time.Time
	byNode  map[string]string
	problem host.Problem
}

// shellCommand opens a shell in the pod on a host.
func (c *podChoice) shellCommand(ctx context.Context, hostname text.Name) ([]string, host.Problem) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.listed) > podsKept {
		c.list(ctx)
	}
	if c.problem.Kind != "" {
		return nil, c.problem
	}
	pod := c.podOn(strings.ToLower(string(hostname)))
	if pod == "" {
		return nil, host.Problem{
			Kind: host.Unreachable, Cause: fmt.Sprintf("no pod labelled %s runs on a node called %s", c.labels, shorten(string(hostname))),
			Cure: "see " + text.Command("kubectl", "-n", c.namespace, "get", "pods", "-l", c.labels, "-o", "wide"),
		}
	}
	return []string{"kubectl", "-n", c.namespace, "exec", "-i", pod, "-c", c.container, "--", "sh"}, host.Problem{}
}

func (c *podChoice) list(ctx context.Context) {
	said := runProcess(ctx, []string{
		"kubectl", "-n", c.namespace, "get", "pods", "-l", c.labels, "--field-selector=status.phase=Running",
		"--no-headers", "-o", "custom-columns=NODE:.spec.nodeName,POD:.metadata.name",
	})
	c.listed, c.byNode, c.problem = time.Now(), map[string]string{}, said.problem("kubectl")
	for line := range strings.Lines(string(said.stdout)) {
		if words := strings.Fields(line); len(words) == 2 && plainName(text.Name(words[1])) {
			c.byNode[words[0]] = words[1]
		}
	}
}

// podOn also takes the one node whose name differs only in its domain. The system-id shows whether that was right.
func (c *podChoice) podOn(hostname string) (pod string) {
	if exact := c.byNode[hostname]; exact != "" {
		return exact
	}
	short, _, _ := strings.Cut(hostname, ".")
	for node, candidate := range c.byNode {
		if first, _, _ := strings.Cut(node, "."); first == short {
			if pod != "" {
				return ""
			}
			pod = candidate
		}
	}
	return pod
}
