package console_test

import "testing"

// "gw1 reboots in ten minutes."
func TestTaskEmptyAChassisBeforeItsReboot(t *testing.T) {
	site := lab(t)
	console := site.open()

	console.goTo("gw1", "Chassis › gw1")
	// Left with no live tunnel, gw2 would give the gateways up.
	console.Await("If gw1 fails", "Goes down: 3 listeners and the outbound access of 2 routers", "→ gw2")
	console.Keys("o")
	console.apply("take chassis gw1 out of service")
	console.Await("Do not stop gw1 yet", "Servers left to migrate", "web3  10.0.0.13")
	console.Keys("esc")
	console.Await("Goes down: 3 listeners: ", "Nothing moves.")

	console.Keys("7", "u")
	console.apply("undo:")
	console.Await("Done and verified: undo:")
	console.Keys("u")
	console.Await("this is an undo")
	console.Keys("1", "u")
	console.Await("the latest edit was an undo")
	console.goTo("gw1", "Chassis › gw1")
	console.AwaitLine("active", "→ gw2")
}

// "node1 reboots, and it is no gateway."
func TestTaskSeeWhatAComputeHostTakesDown(t *testing.T) {
	console := lab(t).open("--demo")
	console.goTo("node1", "Chassis › node1")
	console.Await("It is a compute host", "If node1 fails", "Goes down: ")
}
