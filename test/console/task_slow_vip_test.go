package console_test

import "testing"

// "A tenant says 10.0.0.100:443 is slow."
func TestTaskFindWhyAVIPIsSlow(t *testing.T) {
	site := lab(t)
	site.SetMachine("web2", false)
	console := site.open()
	console.Await("Findings (")

	console.goTo("10.0.0.100:443", "Load balancers › shop")

	console.AwaitLine("▸", "web2", "10.0.0.12:8443", "offline", "▲ not sent")
	console.Await("web2 is out of rotation", "It does not answer OVN's probe, because", "is bound to no chassis")
}
