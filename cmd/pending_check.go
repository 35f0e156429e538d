package cmd

import "github.com/spf13/cobra"

func newCheckCommand(*app) *cobra.Command { return newGroup("check", "") }
