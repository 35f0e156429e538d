package cmd

import "github.com/spf13/cobra"

func newGuardCommand(*app) *cobra.Command { return newGroup("guard", "") }
