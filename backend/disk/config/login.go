package config

import (
	"fmt"
	"strings"

	"ovnsight/backend/model/text"
)

// IssueToken makes OpenStack's own client log in, in any way that it knows, and print the token alone.
const IssueToken = "openstack token issue -f value -c id"

// readLogin picks the way of logging in, and reads only the options that belong to it.
func (o options) readLogin(cloud *Cloud, noted *origins) error {
	method := strings.TrimPrefix(strings.ToLower(o["auth_type"].text), "v3")
	hasCredential := o["application_credential_id"].set() || o["application_credential_name"].set()
	switch {
	case o[tokenCommandOption].set():
		o.readScope(cloud, noted)
		cloud.TokenCommand = noted.noteSecret("token command", o[tokenCommandOption])
		return nil
	case method == "applicationcredential" || method == "" && hasCredential:
		return o.readApplicationCredential(cloud, noted)
	case method == "token" || method == "" && o["token"].set() && !o["password"].set():
		o.readScope(cloud, noted)
		cloud.Token = noted.noteSecret("token", o["token"])
		if cloud.Token == "" {
			return missingOption("token")
		}
		return nil
	case method == "password" || method == "":
		o.readScope(cloud, noted)
		cloud.Password = noted.noteSecret("password", o["password"])
		return o.readUser(cloud, noted)
	}
	issue := IssueToken
	if cloud.Name != "" {
		issue += " " + text.Command("--os-cloud", cloud.Name)
	}
	return fmt.Errorf("%s: ovnsight has no auth_type %q of its own: use an application credential, or let openstack log in, with %s",
		o["auth_type"].from, o["auth_type"].text, text.Command("--token-command", issue))
}

func (o options) readApplicationCredential(cloud *Cloud, noted *origins) error {
	const id, name, secret = "application_credential_id", "application_credential_name", "application_credential_secret"
	cloud.ApplicationCredentialID = noted.note(id, o[id])
	cloud.ApplicationCredentialName = noted.note(name, o[name])
	cloud.ApplicationCredentialSecret = noted.noteSecret(secret, o[secret])
	switch {
	case !o[id].set() && !o[name].set():
		return missingOption(id)
	case !o[secret].set():
		return missingOption(secret)
	case !o[id].set():
		return o.readUser(cloud, noted) // a name is unique only within its user
	}
	return nil
}

func (o options) readUser(cloud *Cloud, noted *origins) error {
	cloud.Username = noted.note("username", o["username"])
	cloud.UserID = noted.note("user_id", o["user_id"])
	cloud.UserDomainID, cloud.UserDomainName = o.domain("user_domain", noted)
	if cloud.Username == "" && cloud.UserID == "" {
		return missingOption("username")
	}
	return nil
}

func (o options) readScope(cloud *Cloud, noted *origins) {
	cloud.ProjectName = noted.note("project_name", o["project_name"])
	cloud.ProjectID = noted.note("project_id", o["project_id"])
	cloud.ProjectDomainID, cloud.ProjectDomainName = o.domain("project_domain", noted)
	cloud.SystemScope = noted.note("system_scope", o["system_scope"]) != ""
}

// domain reads the user's or the project's domain, or failing that the one given for both.
func (o options) domain(kind string, noted *origins) (id, name string) {
	for _, prefix := range []string{kind, "domain", "default_domain"} {
		if id, name := o[prefix+"_id"], o[prefix+"_name"]; id.set() || name.set() {
			return noted.note(kind+"_id", id), noted.note(kind+"_name", name)
		}
	}
	return "", ""
}
