package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

// overService puts the [ovn] section of an ml2_conf.ini or octavia.conf under a stronger layer.
func overService(stronger layer, path string) (layer, error) {
	if path == "" {
		return stronger, nil
	}
	content, err := readText(path)
	if err != nil {
		return layer{}, err
	}
	service, err := readService(path, content)
	return stronger.over(service), err
}

func readService(path, content string) (layer, error) {
	lines, found := ovnSection(content)
	if !found {
		return layer{}, fmt.Errorf("%s has no [ovn] section: give Neutron's ml2_conf.ini or Octavia's octavia.conf", path)
	}
	parsed, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, SpaceBeforeInlineComment: true, AllowPythonMultilineValues: true, SkipUnrecognizableLines: true,
	}, []byte(strings.Join(lines, "\n")))
	if err != nil {
		// The parser's own message quotes the line.
		return layer{}, fmt.Errorf("the [ovn] section of %s is not valid INI: look for an unclosed quote or bracket", path)
	}
	var service layer
	known := map[string]*value{
		"ovn_nb_connection": &service.nb.source, "ovn_sb_connection": &service.sb.source,
		"ovn_nb_private_key": &service.nb.privateKey, "ovn_sb_private_key": &service.sb.privateKey,
		"ovn_nb_certificate": &service.nb.certificate, "ovn_sb_certificate": &service.sb.certificate,
		"ovn_nb_ca_cert": &service.nb.caCert, "ovn_sb_ca_cert": &service.sb.caCert,
	}
	names := slices.Collect(maps.Keys(known))
	for _, key := range parsed.Section("").Keys() {
		if target := known[key.Name()]; target != nil {
			written := inlineComment.ReplaceAllString(key.Value(), "")
			*target = value{strings.Trim(written, " \t\n\"'“”‘’"), place(path, lastLineOf(key.Name(), lines))}
		} else if meant, slip := misspelt(key.Name(), names); slip {
			return layer{}, fmt.Errorf("%s: unknown key %q; the nearest known key is %q",
				place(path, lastLineOf(key.Name(), lines)), key.Name(), meant)
		}
	}
	service.nb.source.text = tidyRemotes(service.nb.source.text)
	service.sb.source.text = tidyRemotes(service.sb.source.text)
	if !service.nb.source.set() && !service.sb.source.set() {
		service.nb.source = value{"tcp:127.0.0.1:6641", "the default for " + path}
		service.sb.source = value{"tcp:127.0.0.1:6642", "the default for " + path}
	}
	return service, nil
}

var (
	sectionHeader = regexp.MustCompile(`^\s*\[\s*([^\]]*?)\s*\]\s*([#;].*)?$`)
	assignment    = regexp.MustCompile(`^\s*\w+\s*=`)
	inlineComment = regexp.MustCompile(`(?m)(^|\s)[#;].*$`)
)

// ovnSection returns the file's lines with all but those of [ovn] blanked. Line numbers are kept, and the passwords
// in other sections never meet the parser.
func ovnSection(content string) (lines []string, found bool) {
	lines = strings.Split(strings.ReplaceAll(content, "\u00a0", " "), "\n")
	inside := false
	for i, line := range lines {
		header := sectionHeader.FindStringSubmatch(line)
		switch {
		case header != nil:
			inside = strings.EqualFold(header[1], "ovn")
			found = found || inside
			lines[i] = ""
		case !inside:
			lines[i] = ""
		case assignment.MatchString(line):
			lines[i] = strings.TrimSpace(line) // indented, it would continue the value above
		}
	}
	return lines, found
}

// lastLineOf finds the assignment that counts.
func lastLineOf(key string, lines []string) int {
	for i, line := range slices.Backward(lines) {
		if strings.HasPrefix(strings.ToLower(strings.TrimSpace(line)), key) {
			return i + 1
		}
	}
	return 1
}
