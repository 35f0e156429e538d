// Package silence keeps the silences that were made from the console or a command, in one JSON file.
package silence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/plan"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

// MaxFileSize is far above the size of ten thousand silences.
const MaxFileSize = 16 << 20

// Stored is a silence, and the cloud that it holds for.
type Stored struct {
	check.Silence
	Cloud plan.CloudID `json:"cloud"`
}

// Same reports whether both silence the same findings.
func (s Stored) Same(other Stored) bool {
	return s.Code == other.Code && s.Object == other.Object && s.Cloud.Same(other.Cloud)
}

type content struct {
	Version  int      `json:"version"`
	Silences []Stored `json:"silences"`
}

// Store is the silences of one state directory. It is safe for concurrent use, also by several processes.
type Store struct {
	directory string
	mu        sync.Mutex
	unsaved   []Stored
}

// In returns the store of a state directory. Without one, silences last as long as the process.
func In(directory string) *Store { return &Store{directory: directory} }

// Path is where the silences are.
func (s *Store) Path() string { return filepath.Join(s.directory, "silences.json") }

// Read returns every silence, also those that are over.
func (s *Store) Read() ([]Stored, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.read()
}

func (s *Store) read() ([]Stored, error) {
	if s.directory == "" {
		return slices.Clone(s.unsaved), nil
	}
	if _, err := os.Stat(s.directory); err != nil {
		return nil, nil //nolint:nilerr // whoever has no such directory, or cannot enter its parent, has made no silence
	}
	file, err := os.Open(s.Path())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the silences: %w", err)
	}
	defer file.Close()
	encoded, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	var c content
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(encoded, []byte("\ufeff")), &c)
	}
	switch {
	case len(encoded) > MaxFileSize:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB; move it away to start without silences", s.Path(), MaxFileSize>>20)
	case c.Version > Version:
		return nil, fmt.Errorf("%s holds version %d silences, and this ovnsight reads version %d; upgrade ovnsight", s.Path(), c.Version, Version)
	case err != nil || c.Version < 1:
		return nil, fmt.Errorf("%s is damaged, or is not a file of silences; mend it, or move it away to start without silences", s.Path())
	}
	return c.Silences, nil
}

// Add stores a silence in place of any of the same findings.
func (s *Store) Add(silence Stored) error {
	return s.change(func(all []Stored) []Stored { return append(slices.DeleteFunc(all, silence.Same), silence) })
}

// Remove ends a silence.
func (s *Store) Remove(silence Stored) error {
	return s.change(func(all []Stored) []Stored { return slices.DeleteFunc(all, silence.Same) })
}

// change also forgets the silences that are over. It replaces the file only once the new one is whole.
func (s *Store) change(edit func([]Stored) []Stored) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.directory == "" {
		s.unsaved = edit(s.unsaved)
		return nil
	}
	unwritable := func(err error) error {
		return fmt.Errorf("cannot save the silences: %w; set XDG_STATE_HOME to a folder that you can write to, or use the config file", err)
	}
	if err := os.MkdirAll(s.directory, 0o700); err != nil {
		return unwritable(err)
	}
	lock, err := os.Open(s.directory)
	if err != nil {
		return unwritable(err)
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return unwritable(err)
	}
	all, err := s.read()
	if err != nil {
		return err
	}
	all = edit(slices.DeleteFunc(all, func(stored Stored) bool { return stored.Over(time.Now()) }))
	encoded, err := json.MarshalIndent(content{Version, all}, "", "  ")
	if err == nil {
		err = renameio.WriteFile(s.Path(), append(encoded, '\n'), 0o600, renameio.WithTempDir(s.directory))
	}
	if err != nil {
		return unwritable(err)
	}
	return nil
}
