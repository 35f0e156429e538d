package doctor

import (
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/history"
)

// checkHistory opens the snapshot or the recording, if the settings name one.
func checkHistory(settings config.Settings) []Check {
	const recordingLag = time.Minute
	path, open := settings.History, history.OpenRecording
	if settings.From != "" {
		path, open = settings.From, history.OpenSnapshot
	}
	if path == "" {
		return nil
	}
	archive, err := open(path)
	if err != nil {
		return []Check{check(HopHistory, path, Failed, "%v", err)}
	}
	defer archive.Close()
	span, err := archive.Span()
	switch {
	case err != nil:
		return []Check{check(HopHistory, path, Failed, "%v", err)}
	case archive.Kind == history.Recording && time.Since(span.Until) > recordingLag:
		return []Check{check(HopHistory, path, Warning, "covers %s, and has stopped; see that guard --record runs", span)}
	}
	return []Check{check(HopHistory, path, OK, "covers %s", span)}
}
