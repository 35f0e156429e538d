package reach

import "ovnsight/backend/api"

// Trace follows a connection, and the reply on each branch.
func Trace(_ Cloud, question Question) *Result {
	return &Result{question, Path{Verdict: Unknown, Cause: &Cause{Reason: Unseen, Detail: "the path"}}}
}

// Clients says who can reach a service.
func Clients(Cloud, Service) Audience { return nil }

// Exits says which outside addresses the servers on a router's networks can reach.
func Exits(Cloud, api.ID) Audience { return nil }
