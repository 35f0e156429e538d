// Package debuglog carries the log of --debug to whatever talks to a cloud.
//
// Nothing that is logged may hold a secret: no header, and no body of a request to Keystone or of any answer.
package debuglog

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"
)

// Open appends to a file that only its owner can read. It refuses one that holds anything but such a log: a line
// added to a database or a config file would damage it.
func Open(path string) (log *slog.Logger, end func(), err error) {
	if holdsSomethingElse(path) {
		return nil, nil, fmt.Errorf("%s is there already, and is not a log of --debug; give another name", path)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot write the log of --debug: %w", err)
	}
	return slog.New(slog.NewTextHandler(file, nil)), func() { _ = file.Close() }, nil
}

func holdsSomethingElse(path string) bool {
	// /dev/stderr may lead to a file that has other output in it.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	const lineStart = slog.TimeKey + "="
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(lineStart))))
	return len(start) > 0 && string(start) != lineStart
}

type key struct{}

// With returns a context that carries the log.
func With(ctx context.Context, log *slog.Logger) context.Context {
	return context.WithValue(ctx, key{}, log)
}

// From returns the context's log, or one that discards.
func From(ctx context.Context) *slog.Logger {
	if log, ok := ctx.Value(key{}).(*slog.Logger); ok {
		return log
	}
	return slog.New(slog.DiscardHandler)
}

// Transport logs each HTTP request once its answer begins.
type Transport struct {
	Next http.RoundTripper
	Log  *slog.Logger
}

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	began, address := time.Now(), *request.URL
	address.User = nil
	response, err := t.Next.RoundTrip(request)
	facts := []any{"method", request.Method, "url", address.String(), "took", time.Since(began)}
	if err != nil {
		t.Log.Warn("request", append(facts, "error", err)...)
	} else {
		t.Log.Info("request", append(facts, "status", response.StatusCode, "request_id", response.Header.Get("X-Openstack-Request-Id"))...)
	}
	return response, err
}
