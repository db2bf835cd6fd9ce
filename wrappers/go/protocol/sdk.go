// Package protocol is the half of the wrapper that does not depend on the SDK: routes, time limits and event queues.
package protocol

// SDK is what the server needs from the half that calls the SDK.
type SDK struct {
	Name         string
	Version      *string
	Capabilities map[string]any
	Diagnostics  map[string]func(Params) any
	Create       func(*Session, Params) (Context, error)
	// Assigner parses the data of an /assign request, and returns what peeks its experiments for one unit.
	Assigner func(Params) (func(uid string) ([]int, error), error)
}

// Context is one of the SDK's contexts.
type Context interface {
	// Act runs a synchronous action.
	Act(action string, params Params) (any, error)
	// Begin starts publish, refresh or finalize, and returns what waits for its outcome.
	Begin(action string, params Params) (wait func() error, err error)
	// Locked says whether a panic has left the context's lock held.
	Locked() bool
	// StopRefreshing stops the refresh timer of a deleted context. It may wait.
	StopRefreshing()
}
