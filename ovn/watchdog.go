package ovn

import (
	"context"
	"slices"
	"time"
)

func silence(period time.Duration) *Failure {
	return fail(StageProtocol, "check the network and the server's load", "the server has been silent for %v", period)
}

// watchSilence sends echo requests until ctx or the connection ends. It marks a silent link stale, and in the end gives it up.
func (n *session) watchSilence(ctx context.Context) error {
	in := n.conn.in
	in.longestPause.Store(int64(n.source.echoPause() + lateAnswer))
	samples := []time.Duration{n.firstRTT}
	for pause := n.source.echoPause(); sleep(ctx, pause); {
		loading, asked, paused := n.loading(), time.Now(), in.pauseBegan.Load()
		wasSilent, err := n.echo(ctx)
		if err != nil {
			return err
		}
		if wasSilent {
			// A late answer may have old changes queued behind it. The link is live again only after a prompt one.
			pause = 0
			continue
		}
		pause = n.source.echoPause()
		if time.Since(asked) < lateAnswer && in.pauseBegan.Load() == paused {
			in.pauseBegan.Store(0)
		} else if in.pauseBegan.Load() != 0 {
			pause = 0
		}
		if !loading {
			samples = append(samples[max(0, len(samples)-2):], time.Since(asked))
		}
		n.report(nil, func() {
			// The least of three, because a busy server delays single answers.
			if rtt := slices.Min(samples); (rtt - n.rtt).Abs() > max(5*time.Millisecond, n.rtt/4) {
				n.rtt = rtt
			}
			n.silent = false
		})
	}
	return context.Cause(ctx)
}

// echo waits for one answer, for as long as other bytes keep coming.
func (n *session) echo(ctx context.Context) (wasSilent bool, err error) {
	timing, asked := n.source.timing, time.Now()
	timer := time.NewTimer(timing.Silence)
	defer timer.Stop()
	defer time.AfterFunc(n.source.echoPause()+lateAnswer, func() { n.report(nil, func() {}) }).Stop() // see noteUnheard
	// Queueing blocks only behind requests that the server has stopped reading.
	sendCtx, cancel := context.WithTimeoutCause(ctx, timing.Silence, silence(timing.Silence))
	defer cancel()
	request, err := n.conn.send(sendCtx, "echo", nil)
	if err != nil {
		return false, err
	}
	for {
		select {
		case <-request.done:
			return wasSilent, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-timer.C:
		}
		quiet, limit := min(n.conn.in.quiet(), time.Since(asked)), n.source.silenceLimit()
		if quiet < timing.Silence {
			timer.Reset(timing.Silence - quiet)
			continue
		}
		if n.loading() {
			limit = timing.Load
		}
		if quiet >= limit {
			return false, silence(limit)
		}
		wasSilent = true
		n.report(nil, func() { n.silent = true })
		timer.Reset(min(limit-quiet, timing.Silence))
	}
}

// sleep reports whether the period passed before ctx ended.
func sleep(ctx context.Context, period time.Duration) bool {
	timer := time.NewTimer(period)
	defer timer.Stop()
	select {
	case <-timer.C:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
