package openstack

import (
	"context"
	"net/url"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

type agent struct {
	Alive          *bool `json:"alive"`
	Configurations struct {
		Chassis text.Name `json:"chassis_name"`
	} `json:"configurations"`
}

// Controllers lists Neutron's ovn-controller agents. As at any such list, Neutron then advances nb_cfg, unless it has
// within half its agent_down_time, and each running controller answers in the southbound database.
func (c *Client) Controllers(ctx context.Context) (*api.Controllers, error) {
	controllers := &api.Controllers{Read: time.Now()}
	var agents []item[agent]
	if err := listNeutron(ctx, c, "agents", url.Values{"binary": {"ovn-controller"}}, &agents)(); err != nil {
		return nil, err
	}
	for _, found := range records(agents) {
		if found.Alive != nil && !*found.Alive {
			controllers.Dead = append(controllers.Dead, found.Configurations.Chassis)
		}
	}
	return controllers, nil
}
