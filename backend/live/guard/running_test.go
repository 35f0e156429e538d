package guard_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/guard"
	"ovnsight/backend/model/cloud"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	tick, deadline := time.Tick(2*time.Millisecond), time.After(30*time.Second)
	for !holds() {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// running is a guard with its log.
type running struct {
	t       *testing.T
	backend *backend.Backend
	url     string

	mu  sync.Mutex
	log strings.Builder
}

// start runs a guard until the test ends. With a southbound remote, it serves metrics.
func start(t *testing.T, nb, sb string, adjust ...func(*backend.Backend)) *running {
	r := &running{t: t}
	options := guard.Options{
		Settings: config.Settings{NB: config.Database{Source: nb}, SB: config.Database{Source: sb}},
		Log:      slog.New(slog.NewJSONHandler(r, nil)),
	}
	if sb != "" {
		options.Metrics = must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
		r.url = "http://" + options.Metrics.Addr().String() + "/metrics"
	}
	r.backend = must(backend.Open(t.Context(), backend.Options{Settings: options.Settings, Scope: options.Scope()}))
	for _, change := range adjust {
		change(r.backend)
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- guard.Run(ctx, r.backend, options) }()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
		r.backend.Close()
		if t.Failed() {
			t.Log(r.log.String())
		}
	})
	return r
}

func (r *running) Write(line []byte) (int, error) {
	if !json.Valid(line) {
		r.t.Errorf("not one JSON value: %s", line)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *running) count(text string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(r.log.String(), text)
}

func (r *running) did(action string) int { return r.count(`"action":"` + action + `"`) }

func (r *running) awaitLog(text string, times int) *running {
	r.t.Helper()
	eventually(r.t, "the log has "+text, func() bool { return r.count(text) >= times })
	return r
}

func (r *running) scrape() string {
	request := must(http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.url, nil))
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return string(must(io.ReadAll(response.Body)))
}

func (r *running) awaitMetrics(lines ...string) {
	r.t.Helper()
	for _, line := range lines {
		eventually(r.t, "the metrics have "+line, func() bool { return strings.Contains(r.scrape(), "\n"+line+"\n") })
	}
}

// faults counts the mappings that are required and wrong, and those that are surplus.
func faults(snapshot *cloud.Snapshot) (lost, surplus int) {
	for _, lb := range snapshot.Balancers {
		for _, r := range lb.Rows {
			for _, m := range r.Mappings {
				if m.Need == cloud.Required && m.State.Faulty() {
					lost++
				} else if m.Removable() {
					surplus++
				}
			}
		}
	}
	return lost, surplus
}
