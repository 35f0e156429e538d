// Command ovnsight is a terminal console for operators of OpenStack on OVN.
package main

import (
	"context"
	"os"

	"ovnsight/cmd"
)

func main() {
	os.Exit(cmd.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr, os.Getenv))
}
