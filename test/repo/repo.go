// Package repo finds the repository's files for a test, wherever its package lies.
package repo

import (
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// The root is asked of the go command, because a source file's recorded path is cut short under -trimpath.
var root = sync.OnceValue(func() string {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic("cannot find the repository: go env GOMOD: " + err.Error())
	}
	return filepath.Dir(strings.TrimSpace(string(module)))
})

// Path joins elements to the repository's root.
func Path(elements ...string) string {
	return filepath.Join(root(), filepath.Join(elements...))
}
