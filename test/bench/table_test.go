package main

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestOneSlowSampleInAHundredIsAllowed(t *testing.T) {
	for slow, want := range map[int]verdict{1: met, 2: missed} {
		samples := slices.Concat(slices.Repeat([]time.Duration{time.Second}, slow), slices.Repeat([]time.Duration{time.Millisecond}, 100-slow))
		if got := latency("", samples, 10*time.Millisecond); got.verdict != want {
			t.Errorf("with %d slow samples: %+v", slow, got)
		}
	}
}

func TestMarkdownShowsFiguresRatioAndVerdict(t *testing.T) {
	var out strings.Builder
	printTable(&out, []result{compared("time", "peer", 800*time.Millisecond, time.Second, 0.75, spellTime)}, true)
	if want := "| time | ratio ≤ 0.75 | 800 ms | peer: 1.00 s | 0.80 | MISSED |\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got:\n%swant its end to be:\n%s", &out, want)
	}
}

func TestFailedMeasurementStillCleansUp(t *testing.T) {
	var cleaned bool
	err := attempt(func(h *harness) {
		h.Cleanup(func() { cleaned = true })
		h.Fatalf("broke after %d", 3)
		t.Error("Fatalf returned")
	})
	if err == nil || err.Error() != "broke after 3" || !cleaned {
		t.Errorf("error %v, cleaned up: %v", err, cleaned)
	}
}
