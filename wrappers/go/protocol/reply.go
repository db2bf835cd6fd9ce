package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

type event struct {
	Type string          `json:"type"`
	Data json.RawMessage `json:"data,omitempty"`
}

type reply struct {
	Status       int     `json:"status,omitempty"`
	Result       any     `json:"result,omitempty"`
	Error        *string `json:"error,omitempty"`
	Hung         bool    `json:"hung,omitempty"`
	WrapperFault bool    `json:"wrapperFault,omitempty"`
	Events       []event `json:"events"`
}

// refusal is an error of the wrapper's. Any other error is the SDK's.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

// Unsupported is the error for what the SDK's API cannot express.
func Unsupported(format string, args ...any) error {
	return refusal{http.StatusNotImplemented, fmt.Sprintf(format, args...)}
}

// UnknownAction is the error for a name that is not in the protocol.
func UnknownAction(action string) error { return notFound("action " + action) }

// Fault is the error for a malformed request, or a failure of the wrapper itself.
func Fault(format string, args ...any) error {
	return refusal{http.StatusInternalServerError, fmt.Sprintf(format, args...)}
}

func notFound(what string) error { return refusal{http.StatusNotFound, "no such " + what} }

var errHung = refusal{http.StatusGatewayTimeout, "the SDK call did not finish in time"}

func answer(result any, err error, events ...event) reply {
	if events == nil {
		events = []event{}
	}
	if err == nil {
		return reply{Status: http.StatusOK, Result: result, Events: events}
	}
	cause := refusal{http.StatusBadRequest, err.Error()}
	errors.As(err, &cause)
	return reply{
		Status:       cause.status,
		Error:        &cause.text,
		Hung:         cause.status == http.StatusGatewayTimeout,
		WrapperFault: cause.status == http.StatusInternalServerError,
		Events:       events,
	}
}

// attempt turns a panic into an error. Reading a parameter panics with a refusal, which keeps the action table short.
func attempt(work func() (any, error)) (result any, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = cause
		default:
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return work()
}

// safely guards the wrapper's own code, where a panic is never the SDK's.
func safely(handle func() reply) (outcome reply) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			outcome = answer(nil, cause)
		default:
			outcome = answer(nil, Fault("%v", cause))
		}
	}()
	return handle()
}
