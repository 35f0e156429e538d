package console_test

import (
	"strings"
	"testing"
)

// A terminal without bracketed paste sends pasted text as keys.
func TestPastedTextAppliesNothing(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.goTo("10.0.0.12:8080", "› shop")
	console.Type("d" + strings.Repeat("sudo yum -y update && systemctl try-restart haproxy\r", 16))
	console.Await("remove web2", "Apply this plan?")
	if site.Writes() > 0 {
		t.Fatal("the text applied a plan")
	}

	console.Type("sudo yum -y update")
	console.Keys("esc")
	console.AwaitGone("Preview on")
	if console.Keys("q"); console.Wait() != 0 || site.Writes() > 0 {
		t.Error("text that was pasted onto a waiting preview applied it")
	}
}
