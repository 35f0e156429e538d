package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// reader takes in the value of one key of the config file.
type reader func(node) error

// readers are the keys that a mapping may hold.
type readers map[string]reader

// readKeys hands each entry to its reader. An unknown key is an error: a misspelt read_only must not go unnoticed.
func readKeys(mapping node, known readers) error {
	lines := map[string]int{}
	return each(func(entry node) error {
		read := known[entry.name()]
		if read == nil {
			meant, _ := nearest(entry.name(), slices.Collect(maps.Keys(known)))
			return fmt.Errorf("%s: unknown key %q; the nearest known key is %q", entry.place(), entry.key, meant)
		}
		if earlier, repeated := lines[entry.name()]; repeated {
			return fmt.Errorf("%s repeats the key of line %d: remove one of them", entry.place(), earlier)
		}
		lines[entry.name()] = entry.line
		return read(entry)
	})(mapping)
}

// each reads a mapping whose keys the user chooses.
func each(read reader) reader {
	return func(mapping node) error {
		entries, err := mapping.entries()
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := read(entry); err != nil {
				return err
			}
		}
		return nil
	}
}

// into reads a single value, less the curly quotes that a word processor makes of straight ones.
func into(target *value) reader {
	return func(n node) (err error) {
		*target, err = n.scalar()
		target.text = strings.Trim(target.text, " \u00a0\n“”‘’")
		return err
	}
}

func switchInto(target *value) reader {
	return func(n node) (err error) {
		err = into(target)(n)
		if err != nil {
			return err
		}
		if !target.set() {
			return fmt.Errorf("%s: %s needs true or false", n.place(), n.key)
		}
		*target, err = truth(*target)
		return err
	}
}

// listInto reads a YAML list or a comma list, and gives a comma list.
func listInto(target *value) reader {
	return func(n node) error {
		var words []string
		for _, item := range n.items() {
			var word value
			if err := into(&word)(item); err != nil {
				return err
			}
			words = append(words, word.text)
		}
		*target = value{strings.Join(words, ","), n.place()}
		return nil
	}
}

func colorInto(target *value) reader {
	return func(n node) error {
		if n.empty() {
			return fmt.Errorf("%s: %s has no colour: # starts a comment, so write \"#rrggbb\" in quotes", n.place(), n.key)
		}
		return into(target)(n)
	}
}
