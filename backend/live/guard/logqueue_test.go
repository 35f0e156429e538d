package guard

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
)

func TestEveryLineIsWrittenOrCountedAsDropped(t *testing.T) {
	reader, blocked := io.Pipe()
	queue := startLogQueue(slog.NewTextHandler(blocked, nil))
	const sent = queuedLines + 500
	for range sent {
		queue.logger().With("database", "nb").Info("restored")
	}
	go func() {
		queue.stop()
		_ = blocked.Close()
	}()
	var written, dropped int
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		if _, count, notice := strings.Cut(lines.Text(), " dropped="); notice {
			var more int
			_, _ = fmt.Sscan(count, &more)
			dropped += more
		} else if strings.HasSuffix(lines.Text(), "msg=restored database=nb") {
			written++
		}
	}
	if written < queuedLines || dropped == 0 || written+dropped != sent || queue.dropped.Load() != int64(dropped) {
		t.Errorf("of %d lines, %d were written, %d reported as dropped and %d counted", sent, written, dropped, queue.dropped.Load())
	}
}
