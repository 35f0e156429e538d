// Package config works out how to reach a cloud from flags, the environment and files, and records where each
// setting came from. It reads files and contacts nothing.
//
// Flags beat --from-config, which beats the environment, which beats the default context, which beats OVN's local
// sockets. A context chosen by name takes nothing from the environment. Read-only, set anywhere, wins.
// No error and no Origin holds a secret.
package config

import (
	"fmt"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/text"
	"ovnsight/ovn"
)

// Flags are the command line's connection and display options. The zero value of each means "not given".
type Flags struct {
	Config, Context                             string
	NB, SB                                      string
	PrivateKey, Certificate, CACert, ServerName string
	Cloud, Region, Interface                    string
	TokenCommand                                string
	Jump, SSHConfig                             string
	Hosts, HostExec                             string
	History, From                               string
	FromConfig                                  string
	Theme                                       string
	ReadOnly, ASCII, Mouse                      bool
}

// Settings are the outcome of Resolve.
type Settings struct {
	Context  string   // the context in use, if any
	Contexts []string // every context in the config file, sorted
	Badge    string   // the context's colour
	NB, SB   Database
	Cloud    *Cloud // nil without OpenStack
	Jump     string
	Hosts    Hosts
	// History is a recording's folder, and From a snapshot, which stands in for every source.
	History, From string
	Silences      []check.Silence
	// SSHConfig replaces the user's ssh config, as ssh's -F does.
	SSHConfig              string
	ReadOnly, ASCII, Mouse bool
	Theme                  string
	Themes                 map[string]UserTheme
	StateDir               string // empty when the user has no home
	Origins                []Origin
}

// NoSource reports whether nothing says where a cloud is.
func (s Settings) NoSource() bool {
	return s.NB.Source+s.SB.Source+s.History+s.From == "" && s.Cloud == nil
}

// ChooseContext tells a user who has contexts, and has chosen none, how to. For any other it is nil.
func (s Settings) ChooseContext() error {
	if s.Context != "" || len(s.Contexts) == 0 {
		return nil
	}
	return fmt.Errorf("no context is chosen: give --context NAME, or set default_context; the config file has %s", text.List(s.Contexts))
}

// Database is how to reach one OVN database.
type Database struct {
	Source string // a remote list or a file; empty for none
	TLS    ovn.TLS
}

// UserTheme is a theme from the config file. Package themes validates its roles and colours.
type UserTheme struct {
	Base   string
	Colors map[string]string
}

// Origin says where one setting came from.
type Origin struct {
	Setting string `json:"setting"`
	Value   string `json:"value"`
	From    string `json:"from"`
}

// value is a setting together with the flag, variable or line that gave it.
type value struct{ text, from string }

func (v value) set() bool { return v.text != "" }

// first returns the first value that is set.
func first(values ...value) value {
	for _, v := range values {
		if v.set() {
			return v
		}
	}
	return value{}
}

// origins collects Origins while settings are chosen.
type origins []Origin

// note records v, if it is set, and returns its text.
func (o *origins) note(setting string, v value) string {
	if v.set() {
		*o = append(*o, Origin{Setting: setting, Value: v.text, From: v.from})
	}
	return v.text
}

func (o *origins) noteSecret(setting string, v value) Secret {
	if v.set() {
		o.note(setting, value{masked, v.from})
	}
	return Secret(v.text)
}
