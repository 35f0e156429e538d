package cmd

import (
	"context"
	"errors"
)

func (a *app) runConsole(context.Context) error { return errors.New("no console yet") }
