package debuglog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyALogIsAddedTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for range 2 {
		log, end, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		log.Info("line")
		end()
	}
	if content, _ := os.ReadFile(path); strings.Count(string(content), "msg=line") != 2 {
		t.Errorf("the log holds %q", content)
	}
	if err := os.WriteFile(path, []byte("OVSDB JSON"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, _, err := Open(path); err == nil || !strings.Contains(err.Error(), "give another name") {
		t.Errorf("a database file gave %v", err)
	}
}
