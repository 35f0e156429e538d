package cmd

import "github.com/spf13/cobra"

func newShowCommand(*app) *cobra.Command { return newGroup("show", "") }
