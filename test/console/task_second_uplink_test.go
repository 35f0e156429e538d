package console_test

import "testing"

// "Give plain a second uplink with BFD."
func TestTaskGiveARouterASecondUplink(t *testing.T) {
	console := lab(t).open()

	console.goTo("plain", "Routers › plain")
	console.Keys("a")
	console.Await("gateway add · router plain", "ext-b")
	console.Keys("down", "tab", "tab", "tab", "space", "tab", "space", "enter")
	console.apply("add gateway ext-b to router plain", "ECMP on and BFD on")

	console.AwaitLine("default route", "via 192.0.2.1", "● BFD up")
	console.AwaitLine("default route", "via 198.51.100.1", "● BFD up")
}
