package config

import (
	"fmt"
	"io"
)

const masked = "***"

// Secret is a password or token. It prints and marshals as ***; string(secret) is the real thing.
type Secret string

func (Secret) String() string { return masked }

// Format hides the secret from every verb, also %#v and %d, which do not ask String.
func (Secret) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, masked) }

// MarshalText hides the secret from JSON, YAML and structured logs.
func (Secret) MarshalText() ([]byte, error) { return []byte(masked), nil }
