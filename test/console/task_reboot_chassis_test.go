package console_test

import "testing"

// "gw1 reboots in ten minutes."
func TestTaskEmptyAChassisBeforeItsReboot(t *testing.T) {
	site := lab(t)
	console := site.open()

	console.goTo("gw1", "Chassis › gw1")
	// Left with no live tunnel, gw2 would give the gateways up.
	console.Await("If gw1 fails", "Goes dark: 3 listeners and 2 routers' ways out", "→ gw2")
	console.Keys("o")
	console.apply("evacuate")
	console.Await("Goes dark: 3 listeners: ", "Nothing moves.")

	console.Keys("7", "u")
	console.apply("undo:")
	console.goTo("gw1", "Chassis › gw1")
	console.AwaitLine("active", "→ gw2")
}

// "node1 reboots, and it is no gateway."
func TestTaskSeeWhatAComputeHostTakesDown(t *testing.T) {
	console := lab(t).open("--demo")
	console.goTo("node1", "Chassis › node1")
	console.Await("It is a compute host", "If node1 fails", "Goes dark: ")
}
