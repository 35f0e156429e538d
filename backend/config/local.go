package config

import (
	"errors"
	"maps"
	"slices"

	"ovnsight/backend/text"
)

// ResolveLocal chooses the settings that name no cloud: the look, and read-only. The demo runs on these,
// so that no fault in the environment's credentials can stop it.
func ResolveLocal(flags Flags, getenv func(string) string) (Settings, error) {
	var noted origins
	file, err := loadFile(flags, getenv, &noted)
	if err != nil {
		return Settings{}, errors.New(text.Clean(err.Error()))
	}
	readOnly, err := resolveReadOnly(flags, getenv, file.readOnly)
	if err != nil {
		return Settings{}, errors.New(text.Clean(err.Error()))
	}
	return Settings{
		Contexts: slices.Sorted(maps.Keys(file.contexts)),
		ReadOnly: noted.note("read-only", readOnly) != "",
		ASCII:    flags.ASCII || file.ascii.set(),
		Mouse:    flags.Mouse || file.mouse.set(),
		Theme:    noted.note("theme", first(value{flags.Theme, "--theme"}, file.theme)),
		Themes:   file.themes,
		Origins:  noted,
	}, nil
}
