package cmd

import "github.com/spf13/cobra"

func newListCommand(*app) *cobra.Command { return newGroup("list", "") }
