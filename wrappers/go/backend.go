package main

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"conformance/wrapper/protocol"
	"github.com/absmartly/go-sdk/sdk"
	"github.com/absmartly/go-sdk/sdk/future"
	"github.com/absmartly/go-sdk/sdk/jsonmodels"
)

// backend is a context's data provider and publisher. It hands on to the SDK's own where the request names a server.
type backend struct {
	session   *protocol.Session
	provider  sdk.ContextDataProvider
	publisher sdk.ContextEventHandler
	failLoad  bool
	throttle  time.Duration

	context     atomic.Pointer[sdk.Context]
	data        atomic.Pointer[json.RawMessage]
	failPublish atomic.Bool
}

func newBackend(session *protocol.Session, p params) (*backend, error) {
	b := &backend{
		session:  session,
		failLoad: protocol.Optional(p, "failLoad", false),
		throttle: protocol.Optional[time.Duration](p.Object("options"), "payloadThrottle", 0) * time.Millisecond,
	}
	b.serve(p["data"])
	client, publishes, err := newClient(p)
	if client != nil {
		b.provider = sdk.CreateDefaultContextDataProvider(client)
		if publishes {
			b.publisher = sdk.CreateDefaultContextEventHandler(client)
		}
	} else if err == nil && p["data"] == nil && !b.failLoad {
		err = protocol.Fault("a context needs data, endpoint, failLoad, client or mode")
	}
	return b, err
}

func (b *backend) attach(created *sdk.Context) *sdkContext {
	b.context.Store(created)
	return &sdkContext{created, b}
}

func (b *backend) serve(data json.RawMessage) {
	if data != nil {
		b.data.Store(&data)
	}
}

func (b *backend) failNextPublish() error {
	if b.publisher != nil {
		return protocol.Unsupported("this context publishes through the SDK's own client")
	}
	b.failPublish.Store(true)
	return nil
}

func (b *backend) GetContextData() *future.Future {
	created := b.context.Load()
	if b.session.Stopped() && created != nil && created.RefreshTimer_ != nil {
		// A load that ends after the deletion starts a timer, which has just re-armed itself for this tick.
		created.RefreshTimer_.Stop()
	}
	if created != nil || b.throttle <= 0 {
		return b.relay(b.fetch())
	}
	return b.relay(future.Call(func() (future.Value, error) {
		time.Sleep(b.throttle)
		return b.fetch().Get(context.Background())
	}))
}

func (b *backend) fetch() *future.Future {
	switch {
	case b.session.Stopped():
		return completed(nil, context.Canceled)
	case b.failLoad:
		//lint:ignore ST1005 the protocol fixes this text
		return completed(nil, errors.New("Context load failed"))
	case b.provider != nil:
		return b.provider.GetContextData()
	}
	return completed(parse(*b.data.Load()))
}

func (b *backend) Publish(from sdk.Context, batch jsonmodels.PublishEvent) *future.Future {
	switch {
	case b.session.Stopped():
		return completed(nil, context.Canceled)
	case b.publisher != nil:
		return b.relay(b.publisher.Publish(from, batch))
	case b.failPublish.Swap(false):
		return b.relay(completed(nil, errors.New("Publish failed")))
	}
	return b.relay(completed(nil, nil))
}

// relay runs the SDK's listeners where the session knows their cause and can recover from a panic.
func (b *backend) relay(source *future.Future) *future.Future {
	relayed, complete := future.New()
	b.session.Settle(source.Ready(), func() { complete(source.Get(context.Background())) })
	return relayed
}

func completed(value future.Value, err error) *future.Future {
	outcome, complete := future.New()
	complete(value, err)
	return outcome
}
