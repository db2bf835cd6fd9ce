package protocol

import (
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Session runs the actions of one context, and sorts its events into replies and the background queue.
type Session struct {
	context   Context
	echo      bool
	payloadID string
	stuck     atomic.Bool
	stopped   atomic.Bool
	callers   sync.Map // goroutine id to *call
	handles   sync.Map // name to func() error

	mu      sync.Mutex
	queue   []event
	arrived sync.Cond
}

func newSession(echo bool) *Session {
	s := &Session{echo: echo}
	s.arrived.L = &s.mu
	return s
}

// Echoes says whether ready and refresh events carry their data.
func (s *Session) Echoes() bool { return s.echo }

// Stopped says whether the context has been deleted, after which it must send nothing.
func (s *Session) Stopped() bool { return s.stopped.Load() }

func (s *Session) stop() { s.stopped.Store(true) }

// Log records an event for the call that caused it, or else for the events action.
func (s *Session) Log(kind string, data json.RawMessage) {
	c := s.caller()
	s.mu.Lock()
	defer s.mu.Unlock()
	if c != nil && !c.background.Load() {
		c.events = append(c.events, event{kind, data})
		return
	}
	s.queue = append(s.queue, event{kind, data})
	s.arrived.Broadcast()
}

// Settle runs finish, which waits for a fetch or publish (not at all when instant) and completes the SDK's future.
// Those futures lose a listener that is added while they complete, so the two never overlap: finish runs after the
// current call has returned, or, for a timer, before the SDK sees the future. Only a blocking call must do its own waiting.
func (s *Session) Settle(instant bool, finish func()) {
	switch c := s.caller(); {
	case c == nil || c.returned.Load() || (c.blocking && instant):
		finish()
	case c.blocking:
		go attempt(func() (any, error) { finish(); return nil, nil })
	default:
		c.held = append(c.held, settlement{instant, finish})
	}
}

func (s *Session) caller() *call {
	found, _ := s.callers.Load(goroutineID())
	c, _ := found.(*call)
	return c
}

func (s *Session) create(sdk SDK, id string, params Params, limit time.Duration) reply {
	return s.run(limit, func(c *call) (any, error) {
		context, err := sdk.Create(s, params)
		if err != nil {
			return nil, err
		}
		s.context = context
		if Optional(params, "wait", true) && Optional(params.Object("options"), "payloadThrottle", 0) <= 0 {
			c.release(false)
			if err := c.join(); err != nil {
				return nil, err
			}
		} else {
			defer c.release(true)
		}
		state := map[string]any{"contextId": id}
		for key, action := range map[string]string{"ready": "isReady", "failed": "isFailed", "finalized": "isFinalized"} {
			if state[key], err = context.Act(action, nil); err != nil {
				return nil, err
			}
		}
		return state, nil
	})
}

func (s *Session) act(action string, params Params, limit time.Duration) reply {
	if s.stuck.Load() {
		return answer(nil, errHung)
	}
	if action == "events" {
		return s.backgroundEvents(params)
	}
	outcome := s.run(limit, func(c *call) (any, error) {
		switch action {
		case "publish", "refresh", "finalize":
			if Optional(params, "blocking", false) {
				c.blocking = true
				return s.context.Act(action, params)
			}
			wait, err := s.begin(c, action, params, false)
			if err != nil {
				return nil, err
			}
			return nil, wait()
		case "publishAsync", "refreshAsync", "finalizeAsync":
			handle := Optional(params, "handle", "")
			wait, err := s.begin(c, strings.TrimSuffix(action, "Async"), params, true)
			if err == nil {
				s.handles.Store(handle, wait)
			}
			return nil, err
		case "await":
			wait, found := s.handles.Load(Optional(params, "handle", ""))
			if !found {
				return nil, Fault("no call was begun with the handle %s", params["handle"])
			}
			return nil, wait.(func() error)()
		default:
			return s.context.Act(action, params)
		}
	})
	if outcome.Hung || (outcome.Error != nil && s.context.Locked()) {
		s.stuck.Store(true)
	}
	return outcome
}

func (s *Session) begin(c *call, action string, params Params, background bool) (func() error, error) {
	defer c.release(background)
	wait, err := s.context.Begin(action, params)
	return func() error {
		if err := c.join(); err != nil {
			return err
		}
		return wait()
	}, err
}

func (s *Session) run(limit time.Duration, work func(*call) (any, error)) reply {
	c := &call{session: s}
	result, err := within(limit, func() (any, error) {
		return c.own(func() (any, error) { return work(c) })
	})
	if errors.Is(err, errHung) {
		return answer(nil, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return answer(result, err, c.events...)
}

func (s *Session) backgroundEvents(params Params) reply {
	count, expired := Optional(params, "count", 0), false
	timer := time.AfterFunc(time.Duration(Optional(params, "within", 3000))*time.Millisecond, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		expired = true
		s.arrived.Broadcast()
	})
	defer timer.Stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) < count && !expired {
		s.arrived.Wait()
	}
	if count <= 0 || count > len(s.queue) {
		count = len(s.queue)
	}
	events := s.queue[:count]
	s.queue = s.queue[count:]
	return answer(nil, nil, events...)
}
