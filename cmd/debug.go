package cmd

import (
	"time"

	"github.com/spf13/cobra"

	"ovnsight/backend/disk/debuglog"
)

// addDebugFlag gives every command --debug. The function that it returns ends the log.
func addDebugFlag(root *cobra.Command) (end func(error)) {
	path := root.PersistentFlags().String("debug", "", "append calls, transactions and timings to this `FILE`, for a bug report")
	ended := func(error) {}
	root.PersistentPreRunE = func(c *cobra.Command, args []string) error {
		if *path == "" {
			return nil
		}
		log, closeLog, err := debuglog.Open(*path)
		if err != nil {
			return err
		}
		began := time.Now()
		log.Info("started", "version", version(), "command", c.CommandPath(), "arguments", args)
		c.SetContext(debuglog.With(c.Context(), log))
		ended = func(err error) {
			log.Info("ended", "took", time.Since(began), "error", err)
			closeLog()
		}
		return nil
	}
	return func(err error) { ended(err) }
}
