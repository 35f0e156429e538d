package console_test

import "testing"

// "Which routers lost an uplink?"
func TestTaskFindRoutersThatLostAnUplink(t *testing.T) {
	site := lab(t)
	console := site.open()
	console.Keys("3")
	console.AwaitLine("edge", "ext-b", "● up")

	site.Uplink("ext-b", false)
	console.AwaitLine("edge", "ext-b", "✖ down")

	console.Keys("2", "f")
	console.Await("faults only, 1 of")
	console.AwaitLine("▸", "edge", "degraded", "✖ ext-b")

	console.Keys("6")
	console.AwaitLine("ongoing", "edge outbound access degraded")
	console.Await("cause BFD to 198.51.100.1 on ext-b is down")
	console.Keys("E")
	console.AwaitLine("edge", "went from up to down")
}
