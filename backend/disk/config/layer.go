package config

import (
	"fmt"
	"strings"

	"github.com/google/shlex"

	"ovnsight/ovn"
)

// layer is what one source of settings has to say.
type layer struct {
	nb, sb          databaseLayer
	jump, sshConfig value
}

type databaseLayer struct {
	source, privateKey, certificate, caCert, serverName value
}

// over fills what l leaves open from a weaker layer.
func (l layer) over(weaker layer) layer {
	return layer{
		nb:        l.nb.over(weaker.nb),
		sb:        l.sb.over(weaker.sb),
		jump:      first(l.jump, weaker.jump),
		sshConfig: first(l.sshConfig, weaker.sshConfig),
	}
}

func (d databaseLayer) over(weaker databaseLayer) databaseLayer {
	return databaseLayer{
		source:      first(d.source, weaker.source),
		privateKey:  first(d.privateKey, weaker.privateKey),
		certificate: first(d.certificate, weaker.certificate),
		caCert:      first(d.caCert, weaker.caCert),
		serverName:  first(d.serverName, weaker.serverName),
	}
}

func (d databaseLayer) isFile() bool { return d.source.set() && ovn.IsFile(d.source.text) }

// settle turns the layer into a Database, noting each setting under the database's short name.
func (d databaseLayer) settle(name string, noted *origins) Database {
	if !d.source.set() {
		return Database{}
	}
	return Database{
		Source: noted.note(name, d.source),
		TLS: ovn.TLS{
			PrivateKey:  noted.note(name+" private key", d.privateKey),
			Certificate: noted.note(name+" certificate", d.certificate),
			CACert:      noted.note(name+" CA certificate", d.caCert),
			ServerName:  noted.note(name+" server name", d.serverName),
		},
	}
}

func flagLayer(flags Flags) layer {
	nb := databaseLayer{
		privateKey:  value{flags.PrivateKey, "--private-key"},
		certificate: value{flags.Certificate, "--certificate"},
		caCert:      value{flags.CACert, "--ca-cert"},
		serverName:  value{flags.ServerName, "--ssl-server-name"},
	}
	sb := nb
	nb.source = value{tidyRemotes(flags.NB), "--nb"}
	sb.source = value{tidyRemotes(flags.SB), "--sb"}
	return layer{nb: nb, sb: sb, jump: value{flags.Jump, "--jump"}, sshConfig: value{flags.SSHConfig, "--ssh-config"}}
}

func environmentLayer(getenv func(string) string) (layer, error) {
	nb, err := ctlEnvironment(getenv, "OVN_NB_DB", "OVN_NBCTL_OPTIONS")
	if err != nil {
		return layer{}, err
	}
	sb, err := ctlEnvironment(getenv, "OVN_SB_DB", "OVN_SBCTL_OPTIONS")
	return layer{nb: nb, sb: sb}, err
}

// ctlEnvironment reads the two variables of ovn-nbctl or ovn-sbctl. Options that are not about connecting are skipped.
func ctlEnvironment(getenv func(string) string, sourceVariable, optionsVariable string) (databaseLayer, error) {
	database := databaseLayer{source: variable(getenv, sourceVariable)}
	words, err := shlex.Split(getenv(optionsVariable))
	if err != nil {
		return database, fmt.Errorf("%s has an unclosed quote or ends in a backslash: correct it or unset it", optionsVariable)
	}
	options := map[string]*value{
		"--db": &database.source, "--ssl-server-name": &database.serverName,
		"--private-key": &database.privateKey, "-p": &database.privateKey,
		"--certificate": &database.certificate, "-c": &database.certificate,
		"--ca-cert": &database.caCert, "-C": &database.caCert,
	}
	for i := 0; i < len(words); i++ {
		name, argument := splitOption(words[i])
		target := options[name]
		if target == nil {
			continue
		}
		if name == words[i] && i+1 < len(words) {
			i++
			argument = words[i]
		}
		if argument == "" || strings.HasPrefix(argument, "-") {
			return database, fmt.Errorf("%s has %s without a value: correct it or unset it", optionsVariable, name)
		}
		*target = value{argument, optionsVariable}
	}
	database.source.text = tidyRemotes(database.source.text)
	return database, nil
}

// splitOption separates --name=argument and -nargument.
func splitOption(word string) (name, argument string) {
	if strings.HasPrefix(word, "--") {
		name, argument, _ = strings.Cut(word, "=")
		return name, argument
	}
	if len(word) > 2 {
		return word[:2], word[2:]
	}
	return word, ""
}

// variable reads an environment variable, less the carriage return left by an rc file saved on Windows.
func variable(getenv func(string) string, name string) value {
	return value{strings.TrimSuffix(getenv(name), "\r"), name}
}

// tidyRemotes drops the quotes, spaces and spare commas that people put in a remote list. A file's name is left alone.
func tidyRemotes(source string) string {
	remotes := strings.FieldsFunc(source, func(r rune) bool { return r == ',' || r == '\n' })
	var tidy []string
	for _, remote := range remotes {
		remote = strings.Trim(remote, " \t\r\"'")
		if remote != "" {
			tidy = append(tidy, remote)
		}
	}
	if len(tidy) > 0 && ovn.IsFile(tidy[0]) {
		return source
	}
	return strings.Join(tidy, ",")
}
