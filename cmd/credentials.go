package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/term"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/text"
)

// askCredentials gets what only the user can give, while the terminal is still free.
func (a *app) askCredentials(ctx context.Context, cloud *config.Cloud) (err error) {
	if _, interactive := a.terminal(); interactive && cloud != nil && cloud.TokenCommand != "" {
		cloud.Token, err = openstack.AskForToken(ctx, cloud.TokenCommand, a.in, a.err)
		return err
	}
	return a.askPassword(cloud)
}

// askPassword completes credentials that lack only the password.
func (a *app) askPassword(cloud *config.Cloud) error {
	if cloud == nil || !cloud.NeedsPassword() {
		return nil
	}
	descriptor, interactive := a.terminal()
	if !interactive {
		return fmt.Errorf("OpenStack user %s has no password, and there is no terminal to ask on; set OS_PASSWORD, or put it in secure.yaml", cloud.Username)
	}
	// In raw mode Ctrl-C is a key, so it cannot end the process while the echo is off.
	state, err := term.MakeRaw(descriptor)
	if err != nil {
		return fmt.Errorf("cannot ask for the password: %w", err)
	}
	defer func() { _ = term.Restore(descriptor, state) }()
	prompt := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{a.in, a.err}, "")
	password, err := prompt.ReadPassword("OpenStack password for " + text.Clean(cloud.Username) + ": ")
	if err != nil || password == "" {
		return errors.New("no password was given")
	}
	cloud.Password = config.Secret(password)
	return nil
}
