package ovn

import (
	"context"
	"errors"
	"regexp"
)

// ErrLocked means that another client holds the lock.
var ErrLocked = errors.New("another client holds the lock")

var notInLockName = regexp.MustCompile(`\W`)

// TryLock takes one of the server's advisory locks, which change no row. It is held until unlock is called or the
// connection ends. Each member of a cluster has locks of its own.
func (w *Writer) TryLock(ctx context.Context, name string) (unlock func(), err error) {
	n, err := w.source.live()
	if err != nil {
		return nil, err
	}
	name = "ovnsight_" + notInLockName.ReplaceAllString(name, "_")
	// A request that was not granted stays in the server's queue until it is withdrawn.
	unlock = func() { _, _ = n.conn.send(context.WithoutCancel(ctx), "unlock", nil, name) }
	var answer struct {
		Locked bool `json:"locked"`
	}
	err = n.ask(ctx, "lock", &answer, name)
	if err == nil && answer.Locked {
		return unlock, nil
	}
	if !errors.As(err, new(refusal)) {
		unlock()
	}
	if err == nil {
		err = ErrLocked
	}
	return nil, err
}
