package config

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// node is a place in a YAML file. Files are walked and not decoded into structs, so that every message can name a
// line and none quotes a value, and so that a password such as 0123 stays as it was written.
type node struct {
	path string
	key  string // as written
	line int
	yaml *yaml.Node // nil when absent
}

func (n node) place() string { return place(n.path, n.line) }

// name is the key in the one spelling that the readers know.
func (n node) name() string { return strings.ReplaceAll(strings.ToLower(n.key), "-", "_") }

func (n node) empty() bool { return n.yaml == nil || n.yaml.Tag == "!!null" && n.yaml.Anchor == "" }

func (n node) isList() bool { return n.yaml != nil && n.yaml.Kind == yaml.SequenceNode }

func (n node) isMapping() bool { return n.yaml != nil && n.yaml.Kind == yaml.MappingNode }

// What comes along with text pasted from a web page or a chat.
var (
	pastedSpace = regexp.MustCompile(`(?m)^[ \x{a0}]+|:\x{a0}`)
	pastedExtra = regexp.MustCompile("(?m)[ \t]+$|^```\\w*$")
)

func readYAML(path string) (node, error) {
	content, err := readText(path)
	if err != nil {
		return node{}, err
	}
	content = pastedExtra.ReplaceAllString(dropForeignComments(content), "")
	content = pastedSpace.ReplaceAllStringFunc(content, strings.NewReplacer("\u00a0", " ").Replace)
	if !utf8.ValidString(content) {
		return node{}, fmt.Errorf("%s is in neither UTF-8 nor UTF-16: save it as UTF-8", path)
	}
	root := node{path: path, key: "the file", line: 1}
	for decoder := yaml.NewDecoder(strings.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return node{}, syntaxError(path, content, err)
		}
		next := root.child(root.key, document.Content[0].Line, document.Content[0])
		if root.empty() {
			root = next
		} else if !next.empty() {
			return node{}, fmt.Errorf("%s: a second YAML document starts here: remove the --- above it", next.place())
		}
	}
}

// dropForeignComments blanks comments in a legacy encoding, which the parser would refuse.
func dropForeignComments(content string) string {
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		if comment := strings.Index(" "+line, " #"); comment >= 0 && !utf8.ValidString(line) {
			lines[i] = line[:comment]
		}
	}
	return strings.Join(lines, "\n")
}

var (
	tabIndent     = regexp.MustCompile(`(?m)^ *\t`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

func syntaxError(path, content string, err error) error {
	at := func(offset int) string { return place(path, 1+strings.Count(content[:max(offset, 0)], "\n")) }
	// This is the parser's one message that quotes the file, and what it quotes may be a password.
	if anchor := unknownAnchor.FindStringSubmatch(err.Error()); anchor != nil {
		return fmt.Errorf("%s: a value that starts with * needs quotes", at(strings.Index(content, "*"+anchor[1])))
	}
	if tab := tabIndent.FindStringIndex(content); tab != nil {
		return fmt.Errorf("%s: YAML does not allow a tab here: indent with spaces", at(tab[0]))
	}
	return fmt.Errorf("%s is not valid YAML: %s (check the indentation, and put values with punctuation in quotes)",
		path, strings.TrimPrefix(err.Error(), "yaml: "))
}

func (n node) child(key string, line int, content *yaml.Node) node {
	if content.Kind == yaml.AliasNode {
		content = content.Alias
	}
	return node{path: n.path, key: key, line: line, yaml: content}
}

// entries lists a mapping, with what it merges in through << after its own keys.
func (n node) entries() ([]node, error) {
	var entries []node
	taken := map[string]bool{}
	visited := map[*yaml.Node]bool{}
	for queue := []node{n}; len(queue) > 0; queue = queue[1:] {
		mapping := queue[0]
		if mapping.empty() || visited[mapping.yaml] {
			continue
		}
		visited[mapping.yaml] = true
		if !mapping.isMapping() {
			return nil, fmt.Errorf("%s: %s must hold \"key: value\" lines", mapping.place(), mapping.key)
		}
		lines := map[string]int{}
		for i := 0; i+1 < len(mapping.yaml.Content); i += 2 {
			key := mapping.yaml.Content[i]
			entry := mapping.child(key.Value, key.Line, mapping.yaml.Content[i+1])
			if key.Tag == "!!merge" {
				queue = append(queue, entry.items()...)
				continue
			}
			if earlier, repeated := lines[entry.key]; repeated {
				return nil, fmt.Errorf("%s repeats the key of line %d: remove one of them", entry.place(), earlier)
			}
			lines[entry.key] = entry.line
			if !taken[entry.key] {
				taken[entry.key] = true
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}

// get returns the entry with that key, which is empty if there is none.
func (n node) get(key string) (node, error) {
	entries, err := n.entries()
	for _, entry := range entries {
		if entry.key == key {
			return entry, nil
		}
	}
	return node{path: n.path, key: key, line: n.line}, err
}

// items lists a sequence. Anything else counts as a list of one.
func (n node) items() []node {
	if !n.isList() {
		return []node{n}
	}
	items := make([]node, len(n.yaml.Content))
	for i, item := range n.yaml.Content {
		items[i] = n.child(n.key, item.Line, item)
	}
	return items
}

// scalar returns a single value as it was written.
func (n node) scalar() (value, error) {
	switch {
	case n.empty():
		return value{}, nil
	case n.yaml.Kind != yaml.ScalarNode:
		return value{}, fmt.Errorf("%s: %s takes a single value (put one that starts with [ or { in quotes)", n.place(), n.key)
	case !strings.HasPrefix(n.yaml.Tag, "!!") || n.yaml.Tag == "!!null":
		return value{}, fmt.Errorf("%s: a value that starts with ! or & needs quotes", n.place())
	}
	return value{n.yaml.Value, n.place()}, nil
}
