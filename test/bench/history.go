package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/timeline"
)

// recording measures what it costs to keep the churn's history, and to open it. All guards watch the same churn.
func (b *bench) recording() []result {
	s := b.cloud(b.tenants)
	folder, spare := filepath.Join(b.home, "recording"), filepath.Join(b.home, "spare")
	defer func() { _, _ = os.RemoveAll(folder), os.RemoveAll(spare) }()
	// They only report, so that none has more to do for being the first to repair. Another does that.
	b.startGuard(s)
	flags := [][]string{{"--metrics", "127.0.0.1:0"}, {"--metrics", "127.0.0.1:0", "--record", folder}, {}, {"--record", spare}}
	pids, used := make([]int, len(flags)), make([]time.Duration, len(flags))
	for i := range flags {
		ready := "msg=guarding"
		if i%2 == 1 {
			ready = "msg=recording"
		}
		pids[i] = b.startGuardUntil(s, ready, 1, append(flags[i], "--dry-run")...)
	}
	b.rest(b.idle / 4)
	for i, pid := range pids {
		used[i] = -cpuTime(pid)
	}
	size, began := folderSize(folder), time.Now()
	stop := b.startChurn(s)
	b.rest(b.churn / 2)
	stop()
	for i, pid := range pids {
		used[i] += cpuTime(pid)
	}
	ended := time.Now()
	hourly := float64(folderSize(folder)-size) / ended.Sub(began).Hours()
	b.rest(2 * time.Second)
	return append([]result{
		compared("`guard --metrics --record` in churn: CPU time", "without `--record`", used[1], used[0], 1.1, spellTime),
		{what: "The same without `--metrics`", target: "none", ours: spellTime(used[3]), peer: "without `--record`: " + spellTime(used[2]), ratio: float64(used[3]) / float64(used[2])},
		{what: "The recording's growth in churn", target: "none", ours: spellMemory(int64(hourly)) + " an hour"},
	}, b.openings(s, folder, began, ended)...)
}

func folderSize(folder string) (size int64) {
	ensure(filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			size += must(entry.Info()).Size()
		}
		return err
	}))
	return size
}

// openings tries the moment that is the furthest from its segment's start.
func (b *bench) openings(s *served, folder string, began, ended time.Time) []result {
	worst := ended
	if segments := must(filepath.Glob(filepath.Join(folder, "2*"))); len(segments) > 1 {
		worst = must(time.Parse("20060102T150405.000Z", filepath.Base(segments[1]))).Add(-time.Millisecond)
	}
	// Every rule runs, but only one that the churn never trips is printed, so that both commands print the same.
	check := func(args ...string) func() cost {
		return b.runner(job{args: append([]string{b.binary, "check", "--code", "gateway-leftover"}, args...), marker: "no findings", times: 1})
	}
	ours, peer := b.alternate(
		check("--history", folder, "--at", worst.Format(time.RFC3339Nano)),
		check("--nb", filepath.Join(s.generated, "nb.db"), "--sb", filepath.Join(s.generated, "sb.db")))
	return []result{
		timed("`check --at` the costliest moment of a recording", "`check` on the plain files", ours, peer, 2),
		latency("Stepping to the next change", steps(b.ctx, must(history.OpenRecording(folder)), began), 100*time.Millisecond),
	}
}

// steps times the model's part of the console's key. The keys' row has the frame's.
func steps(ctx context.Context, archive *history.Archive, from time.Time) (samples []time.Duration) {
	var cursor history.Cursor
	defer cursor.Close()
	past := must(archive.Past(ctx, from, from.Add(30*time.Second)))
	for i, at := range timeline.Stops(past.Events) {
		began := time.Now()
		must(cursor.Moment(ctx, archive, []time.Time{at}))
		if i > 0 {
			samples = append(samples, time.Since(began))
		}
	}
	if len(samples) == 0 {
		ensure(fmt.Errorf("the recording has %d events", len(past.Events)))
	}
	return samples
}
