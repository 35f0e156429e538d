// Package judgetest gives a backend a judge that can be made to hang.
package judgetest

import (
	"log/slog"
	"sync"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/live/watch"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
)

// Gate holds up every judgement that starts while it is shut. The zero value is open.
type Gate struct{ shut sync.RWMutex }

// Shut makes the next judgement hang.
func (g *Gate) Shut() { g.shut.Lock() }

// Open lets it go on.
func (g *Gate) Open() { g.shut.Unlock() }

// Fit puts the gate before a backend's judge. It is for a backend that has judged nothing yet.
func (g *Gate) Fit(b *backend.Backend) {
	b.Loop.Close()
	b.Loop = watch.Start(b.Cloud, func() watch.Judge { return gated{check.NewJudge(), g} }, slog.New(slog.DiscardHandler))
}

type gated struct {
	*check.Judge
	gate *Gate
}

func (j gated) Check(facts *cloud.Snapshot, now time.Time) *check.State {
	j.gate.shut.RLock()
	defer j.gate.shut.RUnlock()
	return j.Judge.Check(facts, now)
}
