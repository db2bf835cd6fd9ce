package main

import (
	"encoding/json"
	"strings"
	"time"

	"conformance/wrapper/protocol"
	"github.com/absmartly/go-sdk/sdk"
	"github.com/absmartly/go-sdk/sdk/jsonmodels"
)

type sdkContext struct {
	*sdk.Context
	backend *backend
}

func create(session *protocol.Session, p params) (protocol.Context, error) {
	options, preset := p.Object("options"), p.Object("preset")
	loggers := map[string]sdk.ContextEventLogger{protocol.Optional(options, "logger", "sdk"): logger{session}}
	config := sdk.ContextConfig{
		Units_:           protocol.MapOf(p, "units", protocol.UnitID),
		Attributes_:      object(preset, "attributes"),
		Overrides_:       protocol.Optional[map[string]int](preset, "overrides", nil),
		Cassigmnents_:    protocol.Optional[map[string]int](preset, "customAssignments", nil),
		EventLogger_:     loggers["context"],
		PublishDelay_:    protocol.Optional[int64](options, "publishDelay", -1),
		RefreshInterval_: protocol.Optional[int64](options, "refreshPeriod", 0),
	}
	if isEndToEnd(p) {
		config.Attributes_ = object(p, "attributes")
	}
	backend, err := newBackend(session, p)
	if err != nil {
		return nil, err
	}
	instance := sdk.Create(sdk.ABSmartlyConfig{
		ContextDataProvider_: backend,
		ContextEventHandler_: backend,
		ContextEventLogger_:  loggers["sdk"],
	})
	if p["data"] == nil || backend.failLoad || backend.throttle > 0 {
		return backend.attach(instance.CreateContext(config)), nil
	}
	data, err := parse(p["data"])
	if err != nil {
		return nil, err
	}
	return backend.attach(instance.CreateContextWith(config, data)), nil
}

func (c *sdkContext) Locked() bool {
	if !c.ContextLock_.TryLock() {
		return true
	}
	c.ContextLock_.Unlock()
	return false
}

// StopRefreshing waits for a tick that has fired to re-arm the timer, since only then can it be stopped.
// ClearRefreshTimer during a tick makes the SDK panic in the timer's goroutine, which ends the process.
func (c *sdkContext) StopRefreshing() {
	timer := c.RefreshTimer_
	for start := time.Now(); timer != nil && !timer.Stop() && time.Since(start) < time.Second; {
		time.Sleep(time.Millisecond)
	}
}

func parse(data json.RawMessage) (jsonmodels.ContextData, error) {
	return sdk.DefaultContextDataDeserializer{}.Deserialize(data)
}

type logger struct{ session *protocol.Session }

func (l logger) HandleEvent(_ sdk.Context, kind sdk.EventType, data any) {
	name := strings.ToLower(string(kind))
	if kind == sdk.Close {
		name = "finalize"
	}
	text, err := l.serialize(data)
	if err != nil {
		panic(protocol.Fault("cannot write the %s event: %v", name, err))
	}
	l.session.Log(name, text)
}

func (l logger) serialize(data any) ([]byte, error) {
	switch data := data.(type) {
	case nil:
		return nil, nil
	case error:
		return json.Marshal(map[string]string{"message": data.Error()})
	case jsonmodels.PublishEvent:
		return sdk.DefaultContextEventSerializer{}.Serialize(data)
	case jsonmodels.ContextData:
		if !l.session.Echoes() {
			return nil, nil
		}
	}
	return json.Marshal(data) // what the SDK's serializer does to the parts of a batch
}
