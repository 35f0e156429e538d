package backend

import (
	"errors"
	"slices"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/silence"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/text"
)

// Silences returns those that hold for this cloud, once it has loaded. With an error, it still returns the config file's.
func (b *Backend) Silences() ([]check.Silence, error) {
	silences, id := slices.Clone(b.settings.Silences), b.cloudID()
	stored, err := b.silences.Read()
	for _, s := range stored {
		if s.Cloud.Same(id) {
			silences = append(silences, s.Silence)
		}
	}
	return silences, err
}

// HasNamedSilences reports whether the config file silences an object by a name.
func HasNamedSilences(settings config.Settings) bool {
	return slices.ContainsFunc(settings.Silences, check.Silence.Named)
}

// Silence stores a silence for this cloud, in the operator's name.
func (b *Backend) Silence(s check.Silence) error {
	s.By = text.Name(b.user)
	id := b.cloudID()
	if !id.Same(id) {
		return errors.New("cannot tell which cloud this is, so the silence would never apply; give --nb")
	}
	return b.silences.Add(silence.Stored{Silence: s, Cloud: id})
}

// Unsilence ends a silence.
func (b *Backend) Unsilence(s check.Silence) error {
	if slices.Contains(b.settings.Silences, s) {
		return errors.New("that silence is in the config file: remove it at " + s.By.String())
	}
	return b.silences.Remove(silence.Stored{Silence: s, Cloud: b.cloudID()})
}

// KeepsSilences reports whether a silence outlasts the process. In the demo, or without a home, it does not.
func (b *Backend) KeepsSilences() bool { return b.settings.StateDir != "" }
