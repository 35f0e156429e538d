package demo

import (
	"slices"
	"sync"
	"time"
)

// mendWait is how long rows that drop requests are given to be mended. The real provider takes seconds for each step,
// and the demo's is held meanwhile, so the count does not depend on how fast the machine runs whoever mends.
const mendWait = 5 * time.Second

// traffic holds the streams of requests that are running.
type traffic struct {
	mu      sync.Mutex
	streams []*stream
}

// stream is the requests to one port of a load balancer.
type stream struct {
	cloud        *Cloud
	balancerID   string
	port         uint16
	failing      bool
	failed, sent int
}

// Traffic sends a request to a load balancer's port between any two transactions of the provider, and one at the end.
// It fails if the rows give it no backend, or may give it one that does not answer, and nobody mends them before
// the provider goes on. A gap that is closed within that step does not count: only the lab can measure those.
func (c *Cloud) Traffic(lbName string, port uint16) (stop func() (failed, sent int)) {
	balancer, found := c.octavia.Balancer(lbName)
	mustExist(found, "load balancer", lbName)
	s := &stream{cloud: c, balancerID: balancer.ID, port: port}
	c.traffic.mu.Lock()
	defer c.traffic.mu.Unlock()
	c.traffic.streams = append(c.traffic.streams, s)
	return func() (failed, sent int) {
		c.traffic.mu.Lock()
		defer c.traffic.mu.Unlock()
		c.traffic.streams = slices.DeleteFunc(c.traffic.streams, func(other *stream) bool { return other == s })
		s.send()
		return s.failed, s.sent
	}
}

func (t *traffic) send() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.streams {
		s.send()
	}
}

func (s *stream) send() {
	deadline, dropped := time.Now().Add(mendWait), s.dropped()
	for dropped && !s.failing && time.Now().Before(deadline) && s.cloud.sleep(idlePoll) {
		dropped = s.dropped()
	}
	s.sent++
	s.failing = dropped
	if dropped {
		s.failed++
	}
}

func (s *stream) dropped() bool {
	served := s.cloud.northd.Served(s.balancerID, s.port)
	for _, backend := range served {
		if !s.cloud.northd.Answering(backend) {
			return true
		}
	}
	return len(served) == 0
}
