package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// storedCloud reads one cloud from secure.yaml, clouds.yaml and its profile in clouds-public.yaml, strongest first.
func storedCloud(name, region value, getenv func(string) string) (options, error) {
	places := []string{"."}
	if user := userPath(getenv, "XDG_CONFIG_HOME", ".config", "openstack"); user != "" {
		places = append(places, user)
	}
	places = append(places, "/etc/openstack")
	cloudsPath := findFile(variable(getenv, "OS_CLIENT_CONFIG_FILE"), "clouds", places)
	if cloudsPath == "" {
		return nil, fmt.Errorf("cannot find cloud %q (from %s): there is no clouds.yaml in this directory, "+
			"~/.config/openstack or /etc/openstack; set OS_CLIENT_CONFIG_FILE to its path", name.text, name.from)
	}
	places = slices.Insert(places, 0, filepath.Dir(cloudsPath))

	var entries []node
	var names []string
	for _, path := range []string{findFile(variable(getenv, "OS_CLIENT_SECURE_FILE"), "secure", places), cloudsPath} {
		entry, others, err := findEntry(path, "clouds", name.text)
		if err != nil {
			return nil, err
		}
		if !entry.empty() {
			entries = append(entries, entry)
		}
		names = others
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s has no cloud %q (from %s): %s", cloudsPath, name.text, name.from, offer(name.text, names))
	}
	stored, err := readEntries(entries, region)
	if err != nil || !stored["profile"].set() {
		return stored, err
	}

	profile := stored["profile"]
	entry, _, err := findEntry(findFile(value{}, "clouds-public", places), "public-clouds", profile.text)
	if err != nil {
		return nil, err
	}
	if entry.empty() && !stored["auth_url"].set() {
		return nil, fmt.Errorf("%s: profile %q is not in a clouds-public.yaml: add it there, or give the cloud an auth_url",
			profile.from, profile.text)
	}
	return readEntries(append(entries, entry), region)
}

// findFile returns the file that the user named, or else the first of that name in places, or else "".
func findFile(named value, stem string, places []string) string {
	if named.set() {
		return named.text
	}
	for _, directory := range places {
		for _, extension := range []string{".yaml", ".yml", ".json"} {
			if path := filepath.Join(directory, stem+extension); exists(path) {
				return path
			}
		}
	}
	return ""
}

// findEntry returns one entry of a file's section, and the names of them all.
func findEntry(path, section, name string) (found node, names []string, err error) {
	if path == "" {
		return node{}, nil, nil
	}
	root, err := readYAML(path)
	if err != nil {
		return node{}, nil, err
	}
	clouds, err := root.get(section)
	if err != nil {
		return node{}, nil, err
	}
	err = each(func(entry node) error {
		names = append(names, entry.key)
		if entry.key == name {
			found = entry
		}
		return nil
	})(clouds)
	return found, names, err
}

// readEntries merges the entries of one cloud, strongest first, and puts the region's own values over them.
func readEntries(entries []node, region value) (options, error) {
	merged := options{}
	var regions node
	for _, entry := range entries {
		found, err := readOptions(entry)
		if err != nil {
			return nil, err
		}
		merged.fill(found)
		if regions.empty() {
			regions, err = regionList(entry)
			if err != nil {
				return nil, err
			}
		}
	}
	regional, err := readRegion(regions, first(region, merged["region_name"]))
	if err != nil {
		return nil, err
	}
	regional.fill(merged)
	return regional, nil
}

// regionList returns an entry's regions, which an older file lists under region_name.
func regionList(entry node) (node, error) {
	if named, err := entry.get("region_name"); err != nil || named.isList() {
		return named, err
	}
	return entry.get("regions")
}

// readRegion reads the wanted item of a regions list, or its first. An item is a name, or a name with values.
func readRegion(regions node, wanted value) (options, error) {
	for _, item := range regions.items() {
		name, values := item, node{}
		if item.isMapping() {
			var err error
			name, err = item.get("name")
			if err != nil {
				return nil, err
			}
			values, err = item.get("values")
			if err != nil {
				return nil, err
			}
		}
		written, err := name.scalar()
		if err != nil {
			return nil, err
		}
		if !wanted.set() || written.text == wanted.text {
			regional, err := readOptions(values)
			regional["region_name"] = first(wanted, written)
			return regional, err
		}
	}
	return options{}, nil
}

// readOptions flattens a cloud's entry and its auth mapping, as OpenStack's own tools do.
func readOptions(entry node) (options, error) {
	found, aliased := options{}, options{}
	keys, err := entry.entries()
	if err != nil {
		return found, err
	}
	if at := slices.IndexFunc(keys, func(key node) bool { return key.name() == "auth" }); at >= 0 {
		auth, err := keys[at].entries()
		if err != nil {
			return found, err
		}
		keys = append(keys, auth...)
	}
	var unknown []node
	for _, key := range keys {
		if current, isAlias := optionAliases[key.name()]; isAlias {
			aliased[current], err = readOption(key)
		} else if slices.Contains(optionNames, key.name()) || slices.Contains(serviceOptionNames(), key.name()) {
			found[key.name()], err = readOption(key)
		} else {
			unknown = append(unknown, key)
			found[key.name()], _ = key.scalar() // a URL may name it
		}
		if err != nil {
			return found, err
		}
	}
	found.fill(aliased)
	// Other tools keep their own keys here, so only a slip for a key that is missing is an error.
	for _, key := range unknown {
		if meant, slip := misspelt(key.name(), append([]string{"auth"}, optionNames...)); slip && !found[meant].set() {
			return found, fmt.Errorf("%s: unknown key %q; the nearest known key is %q", key.place(), key.key, meant)
		}
	}
	return found, nil
}

// readOption reads a single value, or one of the few that may be lists.
func readOption(key node) (written value, err error) {
	switch name := key.name(); {
	case name == "region_name" && key.isList():
		return value{}, nil // see regionList
	case name == "region_name":
		written, err = key.scalar()
		written.text, _, _ = strings.Cut(written.text, ",")
	case strings.HasSuffix(name, "interface") || strings.HasSuffix(name, "endpoint_type"):
		err = listInto(&written)(key)
	default:
		written, err = key.scalar()
	}
	return written, err
}
