package guard

import (
	"context"
	"log/slog"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// action is what the guard did about one mapping, or why it did nothing. Logs and metrics carry these words.
type action string

const (
	none          action = ""
	restored      action = "restored"
	takenBack     action = "taken_back"
	failed        action = "failed"
	backedOff     action = "backed_off"
	cannotRestore action = "cannot_restore"
	wouldRestore  action = "would_restore"
)

// event is one line of the log.
type event struct {
	action  action
	lb      *cloud.Balancer
	row     *cloud.Row
	mapping *cloud.Mapping
	// wrongSince is when the guard first saw the mapping wrong.
	wrongSince time.Time
	pause      time.Duration
	err        error
	// repeated marks a failure that has been logged already.
	repeated bool
}

func (s rowView) event(a action, mapping *cloud.Mapping, e *mappingState) event {
	return event{action: a, lb: s.lb, row: s.row, mapping: mapping, wrongSince: e.wrongSince, pause: e.pause}
}

func (e event) log(ctx context.Context, logger *slog.Logger, now time.Time) {
	if e.repeated {
		return
	}
	m := e.mapping
	attrs := []slog.Attr{
		slog.String("action", string(e.action)), slog.String("lb", e.lb.ID.String()), slog.String("vip", e.lb.VIP().String()),
		slog.String("protocol", text.Clean(string(e.row.Protocol))), slog.String("row", e.row.Raw.UUID.String()),
		slog.String("address", m.Address.String()), slog.Int("members", m.Sharers),
	}
	was, value := slog.String("was", string(m.State)), slog.String("value", text.Clean(m.Want.Value()))
	level := slog.LevelWarn
	var message string
	switch e.action {
	case restored:
		level, message = slog.LevelInfo, "restored a mapping"
		attrs = append(attrs, was, value, slog.Float64("after_ms", float64(now.Sub(e.wrongSince).Microseconds())/1000))
	case takenBack:
		level, message = slog.LevelInfo, "took back a mapping that no member needs any more"
		attrs = append(attrs, slog.String("value", text.Clean(m.Value)))
	case wouldRestore:
		message, attrs = "would restore a mapping", append(attrs, was, value)
	case cannotRestore:
		message = "cannot restore a mapping; ovnsight check has the remedy"
		attrs = append(attrs, was, slog.String("reason", string(m.Want.Obstacle)))
	case backedOff:
		message = "something keeps undoing this mapping, so it stays wrong for a while"
		attrs = append(attrs, was, slog.Float64("pause_s", e.pause.Seconds()))
	default:
		level, message = slog.LevelError, "the write failed, and will be tried again"
		attrs = append(attrs, slog.String("error", text.Clean(e.err.Error())))
	}
	logger.LogAttrs(ctx, level, message, attrs...)
}
