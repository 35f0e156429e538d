package plan

import (
	"time"

	"ovnsight/backend/model/api"
)

// Cure is a follow-up call for something that an API accepted and then got wrong.
type Cure struct {
	api.Call
	// Repeats is how often it may be sent again within its step, if the cloud still shows the need.
	Repeats int
	// Until and Grace are as in a Step: a reaction to the call that the next cure has to wait for, if it comes.
	Until func(State) []string
	Grace time.Duration
}
