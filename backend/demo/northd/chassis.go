package northd

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/demo/db"
)

// Chassis is a gateway chassis, or a compute host.
type Chassis struct {
	Name, Hostname, TunnelIP string
	Zone                     string // may be empty
	Compute                  bool
	// Spare keeps a compute host empty, but for the machines that are moved there.
	Spare    bool
	Physnets []string

	state ChassisState
}

// ChassisState is whether a chassis runs, or how it has ended.
type ChassisState int

// The states of a chassis.
const (
	Running    ChassisState = iota
	Stopped                 // its controller has exited, and taken its rows away
	PoweredOff              // its rows stay, but it answers nothing, and its tunnels are down
)

// AddChassis starts a chassis.
func (n *Northd) AddChassis(c Chassis) { n.alter(func() { n.chassis = append(n.chassis, &c) }) }

// SetChassis starts or ends a chassis, and reports whether there is one of that name.
func (n *Northd) SetChassis(name string, state ChassisState) (found bool) {
	n.alter(func() {
		at := slices.IndexFunc(n.chassis, func(c *Chassis) bool { return c.Name == name })
		if at >= 0 {
			n.chassis[at].state, found = state, true
		}
	})
	return found
}

func (n *Northd) running(name string) bool {
	return slices.ContainsFunc(n.chassis, func(c *Chassis) bool { return c.Name == name && c.state == Running })
}

func (n *Northd) registerChassis(nb, sb db.Tx) {
	sequence := db.Int(0)
	for global := range nb.All(db.NBGlobal) {
		sequence = global.Get("nb_cfg")
		n.lastSequence, n.sequence = n.sequence, global.Int("nb_cfg")
		if global.Int("sb_cfg") != n.sequence {
			global.Set("sb_cfg_timestamp", db.Int(int(time.Now().UnixMilli())))
		}
		global.Set("sb_cfg", sequence)
		global.Set("hv_cfg", sequence)
	}
	for global := range sb.All(db.SBGlobal) {
		global.Set("nb_cfg", sequence)
	}
	for _, c := range n.chassis {
		if c.state == PoweredOff {
			continue
		}
		if c.state == Stopped {
			for _, row := range slices.Concat(sb.FindAll(db.Chassis, c.Name), sb.FindAll(db.ChassisPrivate, c.Name)) {
				row.Delete()
			}
			continue
		}
		row := sb.Find(db.Chassis, c.Name)
		if row == nil {
			row = c.register(sb)
		}
		private := sb.Find(db.ChassisPrivate, c.Name)
		if private == nil {
			private = sb.Insert(db.ChassisPrivate, db.Columns{
				"name": db.Of(c.Name), "nb_cfg_timestamp": db.Int(int(time.Now().UnixMilli())),
			})
		}
		private.Set("chassis", db.Of(row.ID))
		if !maps.Equal(private.Get("nb_cfg"), sequence) {
			private.Set("nb_cfg", sequence)
			private.Set("nb_cfg_timestamp", db.Int(int(time.Now().UnixMilli())))
		}
	}
}

func (c *Chassis) register(sb db.Tx) *db.Row {
	options := "enable-chassis-as-gw"
	if c.Zone != "" {
		options += ",availability-zones=" + c.Zone
	}
	if c.Compute {
		options = ""
	}
	var bridges []string
	for _, physnet := range c.Physnets {
		bridges = append(bridges, physnet+":br-"+strings.TrimPrefix(physnet, "physnet-"))
	}
	encap := sb.Insert(db.Encap, db.Columns{
		"type": db.Of("geneve"), "ip": db.Of(c.TunnelIP), "chassis_name": db.Of(c.Name), "options": {"csum": "true"},
	})
	return sb.Insert(db.Chassis, db.Columns{
		"name": db.Of(c.Name), "hostname": db.Of(c.Hostname), "encaps": db.Of(encap.ID),
		"other_config": {"ovn-cms-options": options, "ovn-bridge-mappings": strings.Join(bridges, ","), "is-interconn": "false"},
	})
}

// bindGateways puts each gateway port on the live chassis with the highest priority.
func (n *Northd) bindGateways(nb, sb db.Tx) {
	wanted := map[*db.Row]bool{}
	for port := range nb.All(db.RouterPort) {
		ranked := port.Refs("gateway_chassis")
		for _, group := range port.Refs("ha_chassis_group") {
			ranked = group.Refs("ha_chassis")
		}
		host := n.holder(nb, sb, port, ranked)
		if host == nil {
			port.Remove("status", "hosting-chassis")
		} else {
			port.Put("status", "hosting-chassis", host.Name())
		}
		if len(ranked) > 0 {
			wanted[bind(sb, port, host)] = true
		}
	}
	n.bindMachines(nb, sb, wanted)
	for binding := range sb.All(db.PortBinding) {
		if !wanted[binding] {
			binding.Delete()
		}
	}
}

// hostOf spreads the machines over the compute hosts by address. With none, they are on the first chassis, as in the lab.
func (n *Northd) hostOf(switchPort string) string {
	if m := n.machines[switchPort]; m != nil && m.host != "" {
		return m.host
	}
	computes := slices.DeleteFunc(slices.Clone(n.chassis), func(c *Chassis) bool { return !c.Compute || c.Spare })
	if m := n.machines[switchPort]; m != nil && len(computes) > 0 {
		return computes[int(m.Address.As16()[15])%len(computes)].Name
	}
	return n.chassis[0].Name
}

func (n *Northd) bindMachines(nb, sb db.Tx, wanted map[*db.Row]bool) {
	for name, m := range n.machines {
		host := sb.Find(db.Chassis, n.hostOf(name))
		if host == nil || nb.Find(db.SwitchPort, name) == nil {
			continue
		}
		binding, chassis := sb.Find(db.PortBinding, name), db.Of(host.ID)
		if binding == nil {
			binding = sb.Insert(db.PortBinding, db.Columns{"logical_port": db.Of(name)})
		}
		if m.down {
			chassis = nil
		}
		binding.Set("chassis", chassis)
		binding.Set("up", db.Bool(!m.down))
		wanted[binding] = true
	}
}

// holder returns the chassis that a gateway port is bound to. One that is powered off keeps it until another claims it.
func (n *Northd) holder(nb, sb db.Tx, port *db.Row, ranked []*db.Row) *db.Row {
	registered := slices.DeleteFunc(slices.Clone(ranked), func(entry *db.Row) bool {
		return sb.Find(db.Chassis, entry.Text("chassis_name")) == nil
	})
	live := slices.DeleteFunc(slices.Clone(registered), func(entry *db.Row) bool { return !n.running(entry.Text("chassis_name")) })
	if len(live) > 0 {
		best := slices.MaxFunc(live, func(a, b *db.Row) int {
			return cmp.Or(cmp.Compare(a.Int("priority"), b.Int("priority")), cmp.Compare(a.Text("chassis_name"), b.Text("chassis_name")))
		}).Text("chassis_name")
		if len(live) > 1 || len(registered) == 1 || n.reachesHostBehind(nb, port, best) {
			return sb.Find(db.Chassis, best)
		}
	}
	if last := port.Get("status")["hosting-chassis"]; len(ranked) > 0 && !n.running(last) {
		return sb.Find(db.Chassis, last)
	}
	return nil
}

// reachesHostBehind reports whether a chassis has a tunnel to a running host of a machine behind a gateway's router.
func (n *Northd) reachesHostBehind(nb db.Tx, gateway *db.Row, chassis string) bool {
	for port := range nb.All(db.RouterPort) {
		network := nb.Find(db.Switch, port.IDs()["neutron:network_name"])
		if network == nil || port.IDs()["neutron:router_name"] != gateway.IDs()["neutron:router_name"] {
			continue
		}
		for _, plugged := range network.Refs("ports") {
			if host := n.hostOf(plugged.Name()); n.machines[plugged.Name()] != nil && host != chassis && n.running(host) {
				return true
			}
		}
	}
	return false
}

func bind(sb db.Tx, port, host *db.Row) *db.Row {
	name := "cr-" + port.Name()
	binding := sb.Find(db.PortBinding, name)
	if binding == nil {
		binding = sb.Insert(db.PortBinding, db.Columns{
			"logical_port": db.Of(name), "type": db.Of("chassisredirect"),
			"options": {"always-redirect": "true", "distributed-port": port.Name()},
		})
	}
	var chassis db.Datum
	if host != nil {
		chassis = db.Of(host.ID)
	}
	binding.Set("chassis", chassis)
	binding.Set("up", db.Bool(host != nil))
	binding.Set("mac", db.Of(port.Text("mac")+" "+strings.Join(port.Get("networks").Keys(), " ")))
	binding.Set("external_ids", port.IDs())
	return binding
}
