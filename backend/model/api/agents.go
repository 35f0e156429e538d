package api

import (
	"time"

	"ovnsight/backend/model/text"
)

// Controllers is Neutron's verdict on the ovn-controllers. It calls one alive until it has missed two questions,
// so only the dead are worth keeping.
type Controllers struct {
	// Read is when the list was requested.
	Read time.Time
	// Dead holds the names of chassis.
	Dead []text.Name
}
