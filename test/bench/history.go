package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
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
	first, began := lastMark(folder), time.Now()
	size := folderSize(folder)
	stop := b.startChurn(s)
	b.rest(b.churn / 2)
	stop()
	for i, pid := range pids {
		used[i] += cpuTime(pid)
	}
	ended := time.Now()
	hourly := growthOf(folder, size, first) / ended.Sub(began).Hours()
	b.rest(2 * time.Second)
	return append([]result{
		compared("`guard --metrics --record` in churn: CPU time", "without `--record`", used[1], used[0], 1.1, spellTime),
		{what: "The same without `--metrics`", target: "none", ours: spellTime(used[3]), peer: "without `--record`: " + spellTime(used[2]), ratio: float64(used[3]) / float64(used[2])},
		{what: "The recording's growth in churn", target: "≤ 150 MiB an hour", ours: spellMemory(int64(hourly)) + " an hour", verdict: metIf(hourly <= 150<<20)},
	}, b.openings(s, folder, began, ended)...)
}

// segmentMark is a segment's until.json.
type segmentMark struct {
	Until   time.Time `json:"until"`
	Sizes   [3]int64  `json:"sizes"`
	Copy    int64     `json:"copy"`
	Changes int       `json:"changes"`
	Events  struct {
		From  time.Time `json:"from"`
		Until time.Time `json:"until"`
		Size  int64     `json:"size"`
	} `json:"events"`
}

func segmentsIn(folder string) []string { return must(filepath.Glob(filepath.Join(folder, "2*"))) }

func lastMark(folder string) (mark segmentMark) {
	segments := segmentsIn(folder)
	ensure(json.Unmarshal(must(os.ReadFile(filepath.Join(segments[len(segments)-1], "until.json"))), &mark))
	return mark
}

const segmentLayout = "20060102T150405.000Z"

func startOf(segment string) time.Time {
	return must(time.Parse(segmentLayout, filepath.Base(segment)[:len(segmentLayout)]))
}

// growthOf adds the share of the next full copy that the last segment's changes have used up, so that a short run counts it too.
func growthOf(folder string, before int64, first segmentMark) float64 {
	last := lastMark(folder)
	plain := func(mark segmentMark) float64 { return float64(mark.Sizes[0] + mark.Sizes[1] + mark.Sizes[2]) }
	return float64(folderSize(folder)-before) + float64(last.Copy)*max(0, plain(last)/plain(first)-1)
}

// night measures the commands on eight hours of churn, which it makes of one whole segment.
func (b *bench) night() []result {
	const tenants, target = 500, 10 * time.Second
	s, folder, night := b.cloud(tenants), filepath.Join(b.home, "evening"), filepath.Join(b.home, "night")
	defer func() { _, _ = os.RemoveAll(folder), os.RemoveAll(night) }()
	b.startGuardUntil(s, "msg=recording", 1, "--record", folder)
	stop, began := b.startChurn(s), time.Now()
	for len(segmentsIn(folder)) < 2 && time.Since(began) < b.churn {
		b.rest(time.Second)
	}
	stop()
	repeatSegment(segmentsIn(folder)[0], night, 8*time.Hour)
	router := must(must(history.OpenRecording(folder)).Past(b.ctx, began, began, history.EveryEvent)).End.Routers[0]
	var results []result
	for _, command := range []struct{ name, marker string }{{"events", "CHANGE"}, {"events " + string(router.ID), "CHANGE"}, {"outages", "CAUSE"}} {
		args := slices.Concat([]string{b.binary}, strings.Fields(command.name), []string{"--history", night})
		took := b.runner(job{args: args, marker: command.marker, times: 1})().elapsed
		results = append(results, result{
			what: "`" + strings.Replace(command.name, string(router.ID), "ROUTER", 1) + "` on a night of churn, with 500 tenants", target: "< 10 s",
			ours: spellTime(took), verdict: metIf(took < target),
		})
	}
	return results
}

// repeatSegment makes a recording of links to one segment's files. A reader takes it for one whose clock was set back
// at each segment's end.
func repeatSegment(segment, folder string, length time.Duration) {
	var mark struct {
		segmentMark
		SetBack int64 `json:"set_back"`
	}
	ensure(json.Unmarshal(must(os.ReadFile(filepath.Join(segment, "until.json"))), &mark))
	start := startOf(segment)
	period := mark.Until.Sub(start)
	mark.SetBack, mark.Events.From = period.Milliseconds(), mark.Events.Until.Add(-period)
	for number := 1; time.Duration(number-1)*period < length; number++ {
		copied := filepath.Join(folder, fmt.Sprintf("%s-%d", start.Format(segmentLayout), number))
		ensure(os.MkdirAll(copied, 0o700))
		for _, file := range must(filepath.Glob(filepath.Join(segment, "*.zst"))) {
			ensure(os.Link(file, filepath.Join(copied, filepath.Base(file))))
		}
		ensure(os.WriteFile(filepath.Join(copied, "until.json"), must(json.Marshal(mark)), 0o600))
	}
	ensure(os.Link(filepath.Join(filepath.Dir(segment), "ovnsight.json"), filepath.Join(folder, "ovnsight.json")))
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
	if segments := segmentsIn(folder); len(segments) > 1 {
		worst = startOf(segments[1]).Add(-time.Millisecond)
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
		latency("Stepping to the next change, three times a second", b.steps(folder, began, time.Second/3), 100*time.Millisecond),
		latency("The same, with the key held down", b.steps(folder, began, 0), 100*time.Millisecond),
	}
}

// steps times the model's part of the console's key. The keys' row has the frame's.
func (b *bench) steps(folder string, from time.Time, pause time.Duration) (samples []time.Duration) {
	var cursor history.Cursor
	var preparing sync.WaitGroup
	defer cursor.Close()
	defer preparing.Wait()
	archive := must(history.OpenRecording(folder))
	past := must(archive.Past(b.ctx, from, from.Add(30*time.Second), history.EveryEvent))
	stops := timeline.Stops(past.Events)
	for i, at := range stops {
		began := time.Now()
		must(cursor.Moment(b.ctx, archive, []time.Time{at}))
		if i > 0 {
			samples = append(samples, time.Since(began))
		}
		preparing.Go(func() { cursor.Prepare(stops[i+1 : min(len(stops), i+1+history.StepsAhead)]) })
		b.rest(pause)
	}
	if len(samples) == 0 {
		ensure(fmt.Errorf("the recording has %d events", len(past.Events)))
	}
	return samples
}
