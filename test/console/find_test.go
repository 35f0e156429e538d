package console_test

import (
	"testing"

	"ovnsight/backend/demo"
)

func TestAnyAddressLeadsSomewhere(t *testing.T) {
	t.Parallel()
	console := newSite(t, demo.Options{}).open()
	console.goTo("web3", "Port › web3") // no member has this name, so the ports' names must be fetched
	console.Await("10.0.0.13", "no load balancer, floating IP or route")
	console.goTo("10.0.0.12", "Port › web2")
	console.AwaitLine("▸ Used by", "member web2")
	console.Keys("enter")
	console.AwaitLine("▸", "web2  10.0.0.12:")

	console.Type("1/10.20.1.12\r")
	console.Await("1 of 13", "▸ ledger-db")
	console.Type("2/10.30.0.0/24\r")
	console.Await("1 of 12", "▸ infra")
	console.Type("\r/floating\r")
	console.AwaitLine("▸ floating IP", "for 10.30.0.4")
	console.Keys("w")
	console.Await("TCP 443", "DELIVERED", "delivered to vpn")
	console.Keys("esc", "enter")
	console.Await("Port › vpn")
}

func TestOneKeyTracesAListenerARouterAndAPort(t *testing.T) {
	console := lab(t).open()
	console.goTo("10.0.0.100:53", "› shop")
	console.Keys("w")
	console.Await("to shop (10.0.0.100), UDP 53", "DELIVERED")
	console.goTo("edge", "Routers › edge")
	console.Keys("w")
	console.Await("to 203.0.113.9, ping", "leaves by ext-a", "leaves by ext-b")
	console.Keys("esc", "P", "g", "enter")
	console.Await("Network › dmz", "10.0.1.0/24")
	console.goTo("10.0.0.13", "Port › web3")
	console.Keys("w")
	console.Await("Trace › web3 (10.0.0.13) to ", "DELIVERED")
}

func TestTheCursorGoesToWhatWasMade(t *testing.T) {
	console := lab(t).openAt(100, 40)
	console.goTo("10.0.0.11:8080", "› shop")
	console.Type("aweb3")
	console.Await("10.0.0.13")
	console.Type(" \r")
	console.apply()
	console.AwaitLine("▸", "web3  10.0.0.13:8080")
}
