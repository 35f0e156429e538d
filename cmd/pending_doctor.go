package cmd

import "github.com/spf13/cobra"

func newDoctorCommand(*app) *cobra.Command { return newGroup("doctor", "") }
