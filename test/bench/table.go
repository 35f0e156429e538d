package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

type verdict string

const (
	met         verdict = "met"
	missed      verdict = "MISSED"
	notMeasured verdict = "not measured"
)

func metIf(condition bool) verdict {
	if condition {
		return met
	}
	return missed
}

// result is one line of the table.
type result struct {
	what, target, ours, peer string
	ratio                    float64 // zero without a peer
	verdict                  verdict
}

// compared is the result of a target that is a ratio.
func compared[T ~int64](what, peerName string, ours, peer T, most float64, format func(T) string) result {
	ratio := float64(ours) / float64(peer)
	return result{
		what: what, target: fmt.Sprintf("ratio ≤ %g", most), ours: format(ours), peer: peerName + ": " + format(peer),
		ratio: ratio, verdict: metIf(ratio <= most),
	}
}

// latency is the result of a target for the 99th percentile.
func latency(what string, samples []time.Duration, under time.Duration) result {
	p99 := percentile(samples, 99)
	return result{
		what: what, target: fmt.Sprintf("99%% < %d ms", under.Milliseconds()), verdict: metIf(p99 < under),
		ours: fmt.Sprintf("%s (median %s, of %d)", spellTime(p99), spellTime(median(samples)), len(samples)),
	}
}

func percentile[T cmp.Ordered](samples []T, percent float64) T {
	rank := int(math.Ceil(percent / 100 * float64(len(samples))))
	return slices.Sorted(slices.Values(samples))[rank-1]
}

func median[T cmp.Ordered](samples []T) T { return percentile(samples, 50) }

func spellTime(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

func spellMemory(bytes int64) string { return fmt.Sprintf("%d MiB", bytes>>20) }

func printTable(out io.Writer, results []result, markdown bool) {
	lines := [][]string{{"What", "Target", "ovnsight", "Compared with", "Ratio", "Verdict"}}
	for _, r := range results {
		var ratio string
		if r.ratio != 0 {
			ratio = fmt.Sprintf("%.2f", r.ratio)
		}
		lines = append(lines, []string{r.what, r.target, r.ours, r.peer, ratio, string(r.verdict)})
	}
	if markdown {
		for _, cells := range slices.Insert(lines, 1, slices.Repeat([]string{"---"}, len(lines[0]))) {
			fmt.Fprintln(out, "|", strings.Join(cells, " | "), "|")
		}
		return
	}
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, cells := range lines {
		fmt.Fprintln(aligned, strings.ReplaceAll(strings.Join(cells, "\t"), "`", ""))
	}
	_ = aligned.Flush()
}
