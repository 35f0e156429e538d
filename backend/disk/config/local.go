package config

import (
	"maps"
	"slices"
)

// ResolveLocal chooses the settings that name no cloud: the look, and read-only. The demo runs on these,
// so that no fault in the environment's credentials can stop it.
func ResolveLocal(flags Flags, getenv func(string) string) (Settings, error) {
	var noted origins
	file, err := loadFile(flags, getenv, &noted)
	if err != nil {
		return Settings{}, printable(err)
	}
	settings, err := file.localSettings(flags, value{}, getenv, &noted)
	settings.Origins = noted
	return settings, printable(err)
}

func (f *configFile) localSettings(flags Flags, contextReadOnly value, getenv func(string) string, noted *origins) (Settings, error) {
	readOnly, err := truth(variable(getenv, "OVNSIGHT_READ_ONLY"))
	if flags.ReadOnly {
		readOnly = value{"true", "--read-only"}
	}
	return Settings{
		Contexts: slices.Sorted(maps.Keys(f.contexts)),
		ReadOnly: noted.note("read-only", first(readOnly, contextReadOnly, f.readOnly)) != "",
		ASCII:    flags.ASCII || f.ascii.set(),
		Mouse:    flags.Mouse || f.mouse.set(),
		Theme:    noted.note("theme", first(value{flags.Theme, "--theme"}, f.theme)),
		Themes:   f.themes,
	}, err
}
