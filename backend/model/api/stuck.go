package api

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
)

// StuckAfter is how long a load balancer may stay pending with no change of status. The provider takes seconds.
const StuckAfter = 30 * time.Second

// PendingFor is how long a busy tree had gone without a change of status when it was read, by Octavia's clock against
// ours. It is zero if the tree is at rest, or nothing tells.
func (t *BalancerTree) PendingFor() time.Duration {
	since, err := time.Parse("2006-01-02T15:04:05", cmp.Or(t.Updated, t.Created))
	if err != nil || !t.Busy() {
		return 0
	}
	return max(0, t.Read.Sub(since))
}

// UnlockSQL returns the statements that end every pending state of the tree in Octavia's database. The API has no such call.
// What was being updated becomes ACTIVE, since a load balancer in ERROR can only be deleted. What was half made or half
// deleted becomes ERROR.
func (t *BalancerTree) UnlockSQL() string {
	var statements []string
	unlock := func(table string, object Common) {
		next, pending := map[Provisioning]Provisioning{"PENDING_UPDATE": Active, "PENDING_CREATE": Errored, "PENDING_DELETE": Errored}[object.Provisioning]
		if pending && uuid.Validate(string(object.ID)) == nil {
			statements = append(statements, fmt.Sprintf("UPDATE %s SET provisioning_status='%s' WHERE id='%s' AND provisioning_status='%s';",
				table, next, object.ID, object.Provisioning))
		}
	}
	for _, pool := range t.Pools {
		for _, member := range pool.Details {
			unlock("member", member.Common)
		}
		if pool.Monitor != nil {
			unlock("health_monitor", pool.Monitor.Common)
		}
		unlock("pool", pool.Common)
	}
	for _, listener := range t.Listeners {
		unlock("listener", listener.Common)
	}
	unlock("load_balancer", t.Common)
	return strings.Join(statements, " ")
}
