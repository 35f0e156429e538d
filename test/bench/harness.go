package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"
)

// bench is one run of the program.
type bench struct {
	options
	// harness ends with the row at hand.
	*harness
	ctx  context.Context
	home string
}

// harness lets the tests' servers and terminals run outside a test. It has the methods of testing.TB that they call.
type harness struct {
	testing.TB
	cleanups []func()
}

// failure ends a measurement. It travels as a panic, because Fatal must not return.
type failure struct{ error }

func (h *harness) Helper()                           {}
func (h *harness) Failed() bool                      { return false }
func (h *harness) Cleanup(cleanup func())            { h.cleanups = append(h.cleanups, cleanup) }
func (h *harness) Fatal(words ...any)                { h.Fatalf("%s", fmt.Sprint(words...)) }
func (h *harness) Fatalf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func (h *harness) Errorf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (h *harness) TempDir() string {
	directory := must(os.MkdirTemp("", "bench"))
	h.Cleanup(func() { _ = os.RemoveAll(directory) })
	return directory
}

func (h *harness) close() {
	for _, cleanup := range slices.Backward(h.cleanups) {
		cleanup()
	}
	h.cleanups = nil
}

// attempt runs work, cleans up after it, and returns its failure.
func attempt(work func(*harness)) (err error) {
	h := &harness{}
	defer h.close()
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case failure:
			err = problem.error
		default:
			panic(problem)
		}
	}()
	work(h)
	return nil
}

func ensure(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	ensure(err)
	return value
}

// rest lets time pass, unless the run is interrupted.
func (b *bench) rest(d time.Duration) {
	select {
	case <-time.After(d):
	case <-b.ctx.Done():
		ensure(b.ctx.Err())
	}
}
