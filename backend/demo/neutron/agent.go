package neutron

import (
	"strings"
	"time"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/rest"
)

// agentDownTime is Neutron's option of that name, as in the lab.
const agentDownTime = 16 * time.Second

// listAgents first advances nb_cfg, unless it has lately. A controller is dead once it is two steps behind, and its
// last answer is older than agentDownTime.
func (s *Service) listAgents(c *rest.Call) (rest.Object, error) {
	if !c.Who.Admin {
		return c.List("agents", nil, nil)
	}
	var sequence int
	s.nb.Update(func(tx db.Tx) {
		for global := range tx.All(db.NBGlobal) {
			const key = "neutron:liveness_check_at"
			if last, _ := time.Parse(time.RFC3339Nano, global.IDs()[key]); time.Since(last) >= agentDownTime/2 {
				global.Put("external_ids", key, time.Now().Format(time.RFC3339Nano))
				global.Set("nb_cfg", db.Int(global.Int("nb_cfg")+1))
				global.Set("nb_cfg_timestamp", db.Int(int(time.Now().UnixMilli())))
			}
			sequence = global.Int("nb_cfg")
		}
	})
	var agents []rest.Object
	s.sb.View(func(tx db.Tx) {
		for _, private := range tx.Rows(db.ChassisPrivate) {
			for _, chassis := range private.Refs("chassis") {
				agents = append(agents, agentView(chassis, private, sequence))
			}
		}
	})
	return c.List("agents", agents, nil)
}

func agentView(chassis, private *db.Row, sequence int) rest.Object {
	answered, kind := time.UnixMilli(int64(private.Int("nb_cfg_timestamp"))), "OVN Controller agent"
	if strings.Contains(chassis.Get("other_config")["ovn-cms-options"], "enable-chassis-as-gw") {
		kind = "OVN Controller Gateway agent"
	}
	return rest.Object{
		"id": chassis.Name(), "binary": "ovn-controller", "agent_type": kind, "host": chassis.Text("hostname"),
		"alive":               sequence-private.Int("nb_cfg") <= 1 || time.Since(answered) < agentDownTime,
		"heartbeat_timestamp": answered.UTC().Format(time.DateTime),
		"configurations":      rest.Object{"chassis_name": chassis.Name()},
	}
}
