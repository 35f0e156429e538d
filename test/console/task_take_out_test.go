package console_test

import "testing"

// "Take web2 out everywhere, then put it back."
func TestTaskTakeAMachineOutAndPutItBack(t *testing.T) {
	site := lab(t)
	console := site.open()

	console.goTo("web2", "Load balancers › shop")
	console.Keys("o")
	console.apply("take web2 10.0.0.12 out of every pool", "2 -> 0")
	console.AwaitGone("10.0.0.12:8443")
	site.wantAnswers(80, "web1:8080")
	site.wantAnswers(443, "web1:8443")

	console.Keys("u")
	console.apply("undo: take web2")
	console.AwaitLine("web2", "10.0.0.12:8443", "online", "● yes", "ok, used by 2")
	site.wantAnswers(80, "web1:8080", "web2:8080")
	site.wantAnswers(443, "web1:8443", "web2:8443")
}
