package drill_test

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/drill"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// In the healthy cloud, router edge has ext-a on gw1 and ext-b on gw2, both with BFD, and each is the other's standby.
// The members of shop run on node1, behind router tenant, which has no gateway.
type change = func(*cloudtest.Cloud)

func bind(port, chassis string) change {
	return func(c *cloudtest.Cloud) {
		cloudtest.Put(&c.South.PortBindings, port, row.PortBinding{Port: port, Chassis: cloudtest.IDOf(c.South.Chassis, chassis), Up: new(true)})
	}
}

// office is a server behind edge, on node1.
func office(c *cloudtest.Cloud) {
	c.AddPort("dmz", "office", "10.0.1.200")
	bind("office", "node1")(c)
}

func plain(chassis ...string) change {
	return func(c *cloudtest.Cloud) { c.AddPlain("plain", 50, chassis...) }
}

func place(gateway string, chassis ...string) change {
	return func(c *cloudtest.Cloud) { c.Place(gateway, chassis...) }
}

func silent(chassis string) change {
	return func(c *cloudtest.Cloud) { cloudtest.Get(c.South.Heartbeats, chassis).Sequence = 1 }
}

func bfdDown(gateway string) change { return func(c *cloudtest.Cloud) { c.SetBFD(gateway, "down") } }

func addGW3(c *cloudtest.Cloud) { c.AddChassis("gw3", "enable-chassis-as-gw") }

func peer(address string) drill.Failure {
	return drill.Failure{Kind: drill.OfPeer, Name: text.Name(address), Peer: netip.MustParseAddr(address)}
}

func forecast(t *testing.T, snapshot *cloud.Snapshot, failure drill.Failure) (verdicts []string, reasons string) {
	t.Helper()
	outlook, err := drill.Run(snapshot, []drill.Failure{failure}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, effect := range outlook.Forecasts[0].Effects {
		verdicts = append(verdicts, string(effect.Outcome)+" "+effect.Name.String())
		reasons += effect.Why + "\n"
	}
	return verdicts, reasons
}

func TestVerdicts(t *testing.T) {
	gw1, gw2 := drill.ChassisFailure("gw1"), drill.ChassisFailure("gw2")
	metal := func(chassis ...string) change {
		return func(c *cloudtest.Cloud) { c.AddExternalPort("dmz", "metal", "", chassis...) }
	}
	for _, test := range []struct {
		name    string
		given   []change
		failure drill.Failure
		want    []string
		says    string
	}{
		{"a standby takes over", []change{office}, gw2, []string{"moves edge"}, "fails over to gw1"},
		{"a standby's failure costs nothing", []change{office, place("edge-b", "gw1", "gw2")}, gw2, nil, ""},
		{"no standby", []change{office, plain("gw1")}, gw1, []string{"dark plain", "moves edge"}, "no standby"},
		{"one of two uplinks has no standby", []change{office, place("edge-b", "gw2")}, gw2, []string{"degraded edge"}, "loses 1 of 2 uplinks (ext-b)"},
		{"both chassis", []change{office}, drill.ChassisFailure("gw1", "gw2"), []string{"dark edge"}, ""},
		{"the standby lacks the physical network", []change{office, func(c *cloudtest.Cloud) {
			cloudtest.Get(c.South.Chassis, "gw1").OtherConfig["ovn-bridge-mappings"] = "physnet-a:br-a"
		}}, gw2, []string{"degraded edge"}, "ext-b"},
		{"the standby's controller is dead", []change{office, plain("gw1", "gw2"), silent("gw2")}, gw1, []string{"unknown edge", "unknown plain"}, "gw2"},
		{"the standby's uplink is down", []change{office, plain("gw2", "gw1"), bfdDown("edge-a"), func(c *cloudtest.Cloud) {
			c.AddMultihomed("other", 60)
			c.Place("other-a", "gw2")
			c.Place("other-b", "gw1")
		}}, gw2, []string{"dark plain", "degraded other", "moves edge"}, "gw1, whose uplink is down"},

		{"the last chassis gives up", nil, gw2, []string{"dark edge"}, "gw1 is left with no live tunnel"},
		{"also when the stopped one ran nothing", []change{place("edge-b", "gw1", "gw2")}, gw2, []string{"dark edge"}, "gw1 is left with no live tunnel"},
		{"not where it is listed alone", []change{place("edge-a", "gw1"), place("edge-b", "gw1")}, gw2, nil, ""},
		{"not where the other is unregistered", []change{place("edge-a", "gw1", "gw9"), place("edge-b", "gw1", "gw9")}, gw2, nil, ""},
		{"not with a third in the list", []change{addGW3, place("edge-a", "gw1", "gw2", "gw3"), place("edge-b", "gw2", "gw1", "gw3")}, gw2, []string{"moves edge"}, ""},
		{"a third that is not listed is no help", []change{addGW3}, gw2, []string{"dark edge"}, "no live tunnel"},
		{"nor a port on the last chassis itself", []change{office, bind("office", "gw1")}, gw2, []string{"dark edge"}, "no live tunnel"},
		{"nor a host behind an unconnected router", []change{bind("web3", "node1")}, gw2, []string{"dark edge"}, "no live tunnel"},
		{"a host behind a router on the same external network is", []change{office, plain("gw1", "gw2")}, gw2, []string{"moves edge"}, ""},
		{"a host whose controller is dead may be", []change{office, silent("node1")}, gw2, []string{"unknown edge"}, ""},

		{"an external port moves", []change{office, addGW3, metal("gw2", "gw1", "gw3")}, gw2, []string{"moves edge", "moves metal on dmz"}, ""},
		{"an external port's group watches no compute host", []change{office, metal("gw2", "gw1")}, gw2, []string{"dark metal on dmz", "moves edge"}, "no live tunnel"},

		{"a peer with BFD", []change{office}, peer("198.51.100.1"), []string{"degraded edge"}, "loses 1 of 2 uplinks (ext-b)"},
		{"a peer without", []change{office, plain("gw1", "gw2")}, peer("192.0.2.1"), []string{"dark plain", "degraded edge"}, "192.0.2.1"},
		{"the last peer", []change{office, bfdDown("edge-b")}, peer("192.0.2.1"), []string{"dark edge"}, "192.0.2.1"},
		{"a peer that is down already", []change{office, bfdDown("edge-b")}, peer("198.51.100.1"), nil, ""},
		{"the other uplink is on old flows", []change{office, silent("gw2")}, peer("192.0.2.1"), []string{"unknown edge"}, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := cloudtest.Healthy()
			for _, change := range test.given {
				change(c)
			}
			got, reasons := forecast(t, c.Snapshot(), test.failure)
			if !slices.Equal(got, test.want) || !strings.Contains(reasons, test.says) {
				t.Errorf("got %q, want %q and the words %q:\n%s", got, test.want, test.says, reasons)
			}
		})
	}
}

func TestVerdictsOnListeners(t *testing.T) {
	for name, test := range map[string]struct {
		web1, web2 string
		want       drill.Outcome
	}{
		"both members are on it": {"node1", "node1", drill.Dark},
		"one member is on it":    {"node1", "gw1", drill.Degraded},
		"none is":                {"gw1", "gw2", ""},
	} {
		c := cloudtest.Healthy()
		bind("web1", test.web1)(c)
		bind("web2", test.web2)(c)
		var want []string
		if test.want != "" {
			want = []string{string(test.want) + " TCP 10.0.0.100:443", string(test.want) + " TCP 10.0.0.100:80"}
		}
		if got, _ := forecast(t, c.Snapshot(), drill.ChassisFailure("node1")); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestAnUnprovenUplinkIsNotCountedOn(t *testing.T) {
	c := cloudtest.Healthy()
	feed := cloudtest.NewFeed(c)
	feed.Snapshot(cloudtest.Start)
	c.Place("edge-b", "gw1", "gw2")
	if got, _ := forecast(t, feed.Snapshot(cloudtest.Start.Add(time.Second)), peer("192.0.2.1")); !slices.Equal(got, []string{"unknown edge"}) {
		t.Errorf("got %q", got)
	}
}

func TestADrillNeedsBothDatabases(t *testing.T) {
	c := cloudtest.Healthy()
	c.SB.State = row.Stale
	if _, err := drill.Run(c.Snapshot(), nil, nil); !errors.Is(err, drill.ErrBlind) {
		t.Errorf("got %v", err)
	}
}

func TestVLANInterfacesAreLostWithTheirGateway(t *testing.T) {
	gw1 := drill.ChassisFailure("gw1")
	vlan := func(chassis ...string) change {
		return func(c *cloudtest.Cloud) {
			c.AddPort("app", "provnet-app", "")
			c.Port("provnet-app").Addresses = []string{"unknown"}
			c.Detail("provnet-app", row.PortDetail{Type: "localnet", Options: map[string]string{"network_name": "physnet-b"}})
			c.AddGateway("tenant", "tenant-a", "ext-a", 60, chassis...)
			bind("web1", "node1")(c)
			for _, port := range c.North.RouterPorts {
				port.Options.ResideOnRedirect = "true"
			}
		}
	}
	withoutVLANs := func(c *cloudtest.Cloud) {
		cloudtest.Get(c.South.Chassis, "gw2").OtherConfig["ovn-bridge-mappings"] = "physnet-a:br-a"
	}
	for name, test := range map[string]struct {
		changes []change
		want    string
	}{
		"with no standby":                    {[]change{vlan("gw1")}, "dark"},
		"with a standby":                     {[]change{vlan("gw1", "gw2")}, "moves"},
		"with a standby that lacks the VLAN": {[]change{vlan("gw1", "gw2"), withoutVLANs}, "dark"},
	} {
		c := cloudtest.Healthy()
		for _, change := range test.changes {
			change(c)
		}
		if verdicts, why := forecast(t, c.Snapshot(), gw1); !slices.Contains(verdicts, test.want+" TCP 10.0.0.100:80") {
			t.Errorf("%s, want the listener %s: %q\n%s", name, test.want, verdicts, why)
		}
	}
}
