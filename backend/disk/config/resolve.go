package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"ovnsight/backend/model/text"
	"ovnsight/ovn"
)

// Resolve chooses every setting. With nothing given anywhere it succeeds, and no source is set.
func Resolve(flags Flags, getenv func(string) string) (Settings, error) {
	settings, err := resolve(flags, getenv)
	return settings, printable(err)
}

// printable cleans an error, which may hold a key or a path from any file.
func printable(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(text.Clean(err.Error()))
}

func resolve(flags Flags, getenv func(string) string) (Settings, error) {
	var noted origins
	file, err := loadFile(flags, getenv, &noted)
	if err != nil {
		return Settings{}, err
	}
	named := first(value{flags.Context, "--context"}, variable(getenv, "OVNSIGHT_CONTEXT"))
	chosen, err := file.context(first(named, file.defaultContext))
	if err != nil {
		return Settings{}, err
	}
	settings, err := file.localSettings(flags, chosen.readOnly, getenv, &noted)
	if err != nil {
		return Settings{}, err
	}

	settings.StateDir = userPath(getenv, "XDG_STATE_HOME", ".local/state", "ovnsight")
	settings.Silences = file.silences
	if flags.From != "" {
		if flags.NB+flags.SB+flags.Cloud+flags.Jump+flags.FromConfig+flags.History+flags.Context+flags.Hosts+flags.HostExec != "" {
			return Settings{}, errors.New("--from is a cloud of its own; leave out --from, or the flags that name another")
		}
		settings.From = noted.note("snapshot", value{flags.From, "--from"})
		settings.Origins = noted
		return settings, nil
	}

	// A database file is usually another cloud's, so only what was asked for by name may join it.
	given := flagLayer(flags)
	offline := given.nb.isFile() || given.sb.isFile()
	if offline && flags.Context == "" {
		chosen = namedContext{}
	}
	ambient := !offline && !named.set()

	chosen.layer, err = overService(chosen.layer, chosen.fromConfig.text)
	if err != nil {
		return Settings{}, err
	}
	merged, err := mergeLayers(given, flags.FromConfig, chosen.layer, ambient, getenv)
	if err != nil {
		return Settings{}, err
	}
	settings.Context, settings.Badge = noted.note("context", chosen.name), chosen.badge.text
	settings.Jump, settings.SSHConfig = noted.note("jump", merged.jump), noted.note("ssh config", merged.sshConfig)
	settings.NB, settings.SB = merged.nb.settle("nb", &noted), merged.sb.settle("sb", &noted)
	settings.Cloud, err = resolveCloud(flags, chosen, ambient, getenv, &noted)
	if err != nil {
		return Settings{}, err
	}
	if !named.set() {
		disown(&settings, chosen)
	}
	if settings.Context == "" { // the recording, the silences and the hosts would be another cloud's
		chosen = namedContext{}
	}
	settings.History = noted.note("history", first(value{flags.History, "--history"}, chosen.history))
	settings.Hosts, err = resolveHosts(flags, chosen.hosts, &noted)
	if err != nil {
		return Settings{}, err
	}
	settings.Silences = append(settings.Silences, chosen.silences...)
	settings.Origins = noted
	return settings, nil
}

// disown keeps production from being shown as the default context "staging" because its openrc is sourced.
// The name goes if anything that is written to has been replaced. The badge, a warning, stays while any of it remains.
func disown(settings *Settings, context namedContext) {
	ownNB := context.nb.source.set() && settings.NB.Source == context.nb.source.text
	ownCloud := context.cloud.set() && settings.Cloud != nil && settings.Cloud.Name == context.cloud.text
	if context.nb.source.set() && !ownNB || context.cloud.set() && !ownCloud {
		settings.Context = ""
		if !ownNB && !ownCloud {
			settings.Badge = ""
		}
	}
}

// mergeLayers stacks the sources of OVN and SSH settings. Ambient admits the environment and the local sockets.
func mergeLayers(merged layer, fromConfig string, context layer, ambient bool, getenv func(string) string) (layer, error) {
	merged, err := overService(merged, fromConfig)
	if err != nil {
		return layer{}, err
	}
	if ambient {
		environment, err := environmentLayer(getenv)
		if err != nil {
			return layer{}, err
		}
		merged = merged.over(environment)
	}
	merged = merged.over(context)
	if ambient && !merged.jump.set() {
		merged = overLocalSockets(merged, getenv)
	}
	return merged, nil
}

// overLocalSockets adds the sockets that exist, unless a database is elsewhere: then they would be another cloud's.
func overLocalSockets(merged layer, getenv func(string) string) layer {
	var local layer
	local.nb.source = localSocket(ovn.North, getenv)
	local.sb.source = localSocket(ovn.South, getenv)
	if merged.nb.source.set() && merged.nb.source.text != local.nb.source.text ||
		merged.sb.source.set() && merged.sb.source.text != local.sb.source.text {
		return merged
	}
	return merged.over(local)
}

func localSocket(database ovn.Database, getenv func(string) string) value {
	remote, found := ovn.DefaultSocket(database, getenv)
	if !found {
		return value{}
	}
	return value{remote, "OVN's local socket"}
}

// truth reads a switch. The result is set only when the switch is on.
func truth(v value) (value, error) {
	switch strings.ToLower(strings.TrimSpace(v.text)) {
	case "true", "yes", "on", "1":
		return value{"true", v.from}, nil
	case "false", "no", "off", "0", "":
		return value{}, nil
	}
	return value{}, fmt.Errorf("%s: %q is neither true nor false", v.from, v.text)
}

// userPath finds name in an XDG base directory. It is empty for a user without a home.
func userPath(getenv func(string) string, baseVariable, belowHome, name string) string {
	if base := getenv(baseVariable); filepath.IsAbs(base) {
		return filepath.Join(base, name)
	}
	if home := getenv("HOME"); home != "" {
		return filepath.Join(home, belowHome, name)
	}
	return ""
}

// expandHome does for a path in a file what a shell does for one on the command line.
func expandHome(path string, getenv func(string) string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && getenv("HOME") != "" {
		return filepath.Join(getenv("HOME"), rest)
	}
	return path
}
