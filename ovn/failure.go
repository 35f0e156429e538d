package ovn

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Stage is a step on the way to a database's rows.
type Stage string

// The stages, in order. A database file has only StageFile.
const (
	StageConfig   Stage = "configuration"
	StageDial     Stage = "dial"
	StageTLS      Stage = "TLS"
	StageProtocol Stage = "OVSDB"
	StageDatabase Stage = "database"
	StageCluster  Stage = "cluster"
	StageFile     Stage = "file"
)

// Failure says where a connection or a file failed, why, and what to do about it.
type Failure struct {
	Stage Stage
	Cause string
	Cure  string // empty if Cause includes it
	// said is what the server said of itself, if it got that far.
	said member
}

func (f *Failure) Error() string {
	if f.Cure == "" {
		return f.Cause
	}
	return f.Cause + "; " + f.Cure
}

func fail(stage Stage, cure, cause string, args ...any) *Failure {
	return &Failure{Stage: stage, Cause: printable(fmt.Sprintf(cause, args...)), Cure: printable(cure)}
}

// asFailure gives an error that is not yet a Failure the stage and the cure.
func asFailure(err error, stage Stage, cure string) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	return fail(stage, cure, "%v", err)
}

// printable makes text from a server or a file safe to show.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, s)
}
