package protocol

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// call is one call into the SDK, with the fetches and publishes that it set off.
type call struct {
	session    *Session
	events     []event // guarded by session.mu
	returned   atomic.Bool
	background atomic.Bool
	blocking   bool
	held       []settlement
	settling   sync.WaitGroup
	panicked   atomic.Pointer[error]
}

type settlement struct {
	instant bool
	finish  func()
}

// own runs work with this goroutine's events counted as the call's.
func (c *call) own(work func() (any, error)) (any, error) {
	id := goroutineID()
	c.session.callers.Store(id, c)
	defer c.session.callers.Delete(id)
	return attempt(work)
}

// release lets the call's fetches and publishes finish, now that the SDK has returned.
func (c *call) release(background bool) {
	c.returned.Store(true)
	c.background.Store(background)
	for _, held := range c.held {
		c.settling.Add(1)
		finish := func() (any, error) { held.finish(); return nil, nil }
		if held.instant {
			c.settled(attempt(finish))
		} else {
			go func() { c.settled(c.own(finish)) }()
		}
	}
}

func (c *call) settled(_ any, err error) {
	if err != nil {
		c.panicked.Store(&err)
	}
	c.settling.Done()
}

// join waits until the SDK's listeners have run, since they log after they complete the call's future.
func (c *call) join() error {
	c.settling.Wait()
	if err := c.panicked.Load(); err != nil {
		return *err
	}
	return nil
}

// within gives up on work after the time limit, leaving its goroutine behind.
func within(limit time.Duration, work func() (any, error)) (any, error) {
	var result any
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = attempt(work)
		done <- err
	}()
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case err := <-done:
		return result, err
	case <-timer.C:
		return nil, errHung
	}
}

// goroutineID is the only thing that tells the SDK's timers from a call in progress: its callbacks take no token.
func goroutineID() string {
	var header [32]byte // "goroutine 17 [running]:"
	return string(bytes.Fields(header[:runtime.Stack(header[:], false)])[1])
}
