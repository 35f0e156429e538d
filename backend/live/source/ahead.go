package source

import (
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// joinAhead derives the facts while the server is still sending the security groups, which come last and are no part of
// them. It is for a command that would otherwise start only when all has arrived.
func (c *Cloud) joinAhead() {
	parts := c.config.Scope.Parts
	early := parts & row.PartsNorth &^ row.PartSecurity
	err := c.await(c.ctx, func(s cloud.Sources) bool {
		// Whatever comes later than this makes all the facts stale again.
		return !loading(s.NB, early) && !loading(s.SB, parts&row.PartsSouth) && s.API.State != row.Connecting
	})
	if err == nil && loading(c.Sources().NB, parts&^row.PartsSouth) {
		c.Snapshot()
	}
}
