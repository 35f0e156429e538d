package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/text"
	"ovnsight/ovn"
)

// fileVersion is the newest format of the config file that this program reads.
const fileVersion = 1

// configFile is ovnsight's own file. It is empty when there is none.
type configFile struct {
	path                   string
	defaultContext, theme  value
	readOnly, ascii, mouse value
	contexts               map[string]namedContext
	themes                 map[string]UserTheme
	silences               []check.Silence
	getenv                 func(string) string
}

// namedContext is one deployment in the config file.
type namedContext struct {
	layer
	hosts                             hostKeys
	history                           value
	silences                          []check.Silence
	name, badge, readOnly, fromConfig value
	cloud, region, endpointInterface  value
	tokenCommand                      value
}

func loadFile(flags Flags, getenv func(string) string, noted *origins) (*configFile, error) {
	path := first(value{flags.Config, "--config"}, variable(getenv, "OVNSIGHT_CONFIG"))
	if !path.set() {
		path = value{userPath(getenv, "XDG_CONFIG_HOME", ".config", "ovnsight/config.yaml"), "the default place"}
		if !exists(path.text) {
			return &configFile{}, nil
		}
	}
	root, err := readYAML(noted.note("config file", path))
	if err != nil {
		return nil, err
	}
	file := &configFile{path: path.text, contexts: map[string]namedContext{}, themes: map[string]UserTheme{}, getenv: getenv}
	if root.empty() {
		return file, nil
	}
	return file, file.read(root)
}

// exists is false too for a path in a directory that the user cannot enter, such as another user's home under sudo.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (f *configFile) read(root node) error {
	if err := checkVersion(root); err != nil {
		return err
	}
	return readKeys(root, readers{
		"version":         func(node) error { return nil },
		"default_context": into(&f.defaultContext),
		"theme":           into(&f.theme),
		"read_only":       switchInto(&f.readOnly),
		"ascii":           switchInto(&f.ascii),
		"mouse":           switchInto(&f.mouse),
		"contexts":        each(f.readContext),
		"silences":        silencesInto(&f.silences),
		"themes":          each(f.readTheme),
	})
}

// checkVersion comes first, so that a newer file is reported as newer and not by its first unknown key.
func checkVersion(root node) error {
	entries, err := root.entries()
	if err != nil {
		return err
	}
	at := slices.IndexFunc(entries, func(entry node) bool { return entry.name() == "version" })
	if at < 0 {
		return fmt.Errorf("%s has no version: if it is ovnsight's config file, add the line \"version: %d\"", root.path, fileVersion)
	}
	written, err := entries[at].scalar()
	if err != nil {
		return err
	}
	switch version, _ := strconv.ParseFloat(written.text, 64); {
	case version > fileVersion:
		return fmt.Errorf("%s is a version %s config file, and this ovnsight reads version %d: upgrade ovnsight",
			root.path, written.text, fileVersion)
	case version != fileVersion:
		return fmt.Errorf("%s: the version must be %d", entries[at].place(), fileVersion)
	}
	return nil
}

func (f *configFile) readContext(entry node) error {
	var c namedContext
	var tls databaseLayer
	err := readKeys(entry, readers{
		"nb":            f.sourceInto(&c.nb.source),
		"sb":            f.sourceInto(&c.sb.source),
		"private_key":   f.pathInto(&tls.privateKey),
		"certificate":   f.pathInto(&tls.certificate),
		"ca_cert":       f.pathInto(&tls.caCert),
		"server_name":   into(&tls.serverName),
		"from_config":   f.pathInto(&c.fromConfig),
		"cloud":         into(&c.cloud),
		"region":        into(&c.region),
		"interface":     listInto(&c.endpointInterface),
		"token_command": into(&c.tokenCommand),
		"jump":          listInto(&c.jump),
		"ssh_config":    f.pathInto(&c.sshConfig),
		"hosts":         into(&c.hosts.preset),
		"host_exec":     into(&c.hosts.exec),
		"host_exec_ovs": into(&c.hosts.execOVS),
		"host_exec_ovn": into(&c.hosts.execOVN),
		"read_only":     switchInto(&c.readOnly),
		"history":       f.pathInto(&c.history),
		"silences":      silencesInto(&c.silences),
		"badge":         colorInto(&c.badge),
	})
	c.nb, c.sb = c.nb.over(tls), c.sb.over(tls)
	f.contexts[entry.key] = c
	return err
}

func (f *configFile) readTheme(entry node) error {
	var base value
	colors := map[string]string{}
	err := readKeys(entry, readers{
		"base": into(&base),
		"colors": each(func(role node) error {
			var color value
			err := colorInto(&color)(role)
			colors[role.key] = color.text
			return err
		}),
	})
	f.themes[entry.key] = UserTheme{Base: base.text, Colors: colors}
	return err
}

// context looks a context up. With no name it returns an empty one.
func (f *configFile) context(name value) (namedContext, error) {
	found, ok := f.contexts[name.text]
	switch {
	case !name.set():
		return namedContext{}, nil
	case ok:
		found.name = name
		return found, nil
	case f.path == "":
		return found, fmt.Errorf("there is no context %q (from %s), because there is no config file: "+
			"write ~/.config/ovnsight/config.yaml, or name one with --config", name.text, name.from)
	}
	return found, fmt.Errorf("%s has no context %q (from %s): %s", f.path, name.text, name.from,
		offer(name.text, slices.Sorted(maps.Keys(f.contexts))))
}

// offer says what could have been named instead.
func offer(name string, names []string) string {
	if len(names) == 0 {
		return "it has none"
	}
	if meant, slip := misspelt(name, names); slip {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "it has " + text.Clean(text.List(names))
}

// beside makes a path in the file independent of the directory that ovnsight runs in.
func (f *configFile) beside(path string) string {
	path = expandHome(path, f.getenv)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.path), path)
}

func (f *configFile) pathInto(target *value) reader {
	return func(n node) error {
		err := into(target)(n)
		target.text = f.beside(target.text)
		return err
	}
}

func (f *configFile) sourceInto(target *value) reader {
	return func(n node) error {
		err := listInto(target)(n)
		target.text = tidyRemotes(target.text)
		if ovn.IsFile(target.text) {
			target.text = f.beside(target.text)
		}
		return err
	}
}
