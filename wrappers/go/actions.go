package main

import (
	"context"
	"slices"

	"conformance/wrapper/protocol"
	"github.com/absmartly/go-sdk/sdk/future"
)

type params = protocol.Params

// customFields came with release 1.1.0.
type customFields interface {
	GetCustomFieldValueKeys() ([]string, error)
	GetCustomFieldValue(experimentName, key string) any
	GetCustomFieldValueType(experimentName, key string) string
}

// Act is the action table.
func (c *sdkContext) Act(action string, p params) (any, error) {
	switch action {
	case "setUnit":
		return nil, c.SetUnit(p.Text("unitType"), protocol.UnitID(p["uid"]))
	case "attribute":
		return nil, c.SetAttribute(p.Text("name"), p.Value("value"))
	case "override", "setOverride":
		return nil, c.SetOverride(p.Text("experimentName"), p.Int("variant"))
	case "customAssignment", "setCustomAssignment":
		return nil, c.SetCustomAssignment(p.Text("experimentName"), p.Int("variant"))
	case "setUnits":
		return nil, c.SetUnits(protocol.MapOf(p, "values", protocol.UnitID))
	case "setAttributes":
		return nil, c.SetAttributes(object(p, "values"))
	case "setOverrides":
		return nil, c.SetOverrides(protocol.MapOf(p, "values", protocol.Decode[int]))
	case "setCustomAssignments":
		return nil, c.SetCustomAssignments(protocol.MapOf(p, "values", protocol.Decode[int]))
	case "treatment":
		return c.GetTreatment(p.Text("experimentName"))
	case "peek":
		return c.PeekTreatment(p.Text("experimentName"))
	case "variableValue":
		return c.GetVariableValue(p.Text("key"), p.Value("defaultValue"))
	case "peekVariableValue":
		return c.PeekVariableValue(p.Text("key"), p.Value("defaultValue"))
	case "variableKeys":
		return sortedKeys(c.GetVariableKeys())
	case "variableKeysMap":
		return listsOfOne(c.GetVariableKeys())
	case "customFieldValue":
		return c.customFields().GetCustomFieldValue(p.Text("experimentName"), p.Text("fieldName")), nil
	case "customFieldValueType":
		return c.customFields().GetCustomFieldValueType(p.Text("experimentName"), p.Text("fieldName")), nil
	case "customFieldKeys", "globalCustomFieldKeys":
		return list(c.customFields().GetCustomFieldValueKeys())
	case "experiments":
		return list(c.GetExperiments())
	case "contextData":
		return c.GetData()
	case "ready":
		_, err := c.WaitUntilReadyAsync().Get(context.Background())
		return true, err
	case "track":
		return nil, c.Track(p.Text("goalName"), object(p, "properties"))
	case "pending":
		return c.GetPendingCount(), nil
	case "isReady":
		return c.IsReady(), nil
	case "isFailed":
		return c.IsFailed(), nil
	case "isFinalized":
		return c.IsClosed(), nil
	case "isFinalizing":
		return c.IsClosing(), nil
	case "publish":
		return nil, c.Publish()
	case "refresh":
		c.backend.serve(p["newData"])
		c.Refresh()
		return nil, nil
	case "finalize":
		c.Close()
		return nil, nil
	case "publishFail":
		return nil, c.backend.failNextPublish()
	case "getUnit", "getUnits", "getAttribute", "getAttributes", "mergeConfig", "readyError", "abort":
		return nil, protocol.Unsupported("the SDK has no method for %s", action)
	}
	return nil, protocol.UnknownAction(action)
}

// Begin uses the asynchronous forms, since the blocking ones hide errors.
func (c *sdkContext) Begin(action string, p params) (wait func() error, err error) {
	var outcome *future.Future
	switch action {
	case "publish":
		outcome, err = c.PublishAsync()
	case "refresh":
		c.backend.serve(p["newData"])
		outcome = c.RefreshAsync()
	case "finalize":
		outcome, err = c.CloseAsync()
	}
	return func() error {
		_, err := outcome.Get(context.Background())
		return err
	}, err
}

func (c *sdkContext) customFields() customFields {
	fields, found := any(c.Context).(customFields)
	if !found {
		panic(protocol.Unsupported("this release of the SDK has no custom fields"))
	}
	return fields
}

func object(p params, key string) map[string]any {
	return protocol.Optional[map[string]any](p, key, nil)
}

// list keeps a nil slice, which is Go's empty list, from being written as null.
func list(items []string, err error) (any, error) { return append([]string{}, items...), err }

func sortedKeys(experiments map[string]string, err error) (any, error) {
	keys := make([]string, 0, len(experiments))
	for key := range experiments {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys, err
}

func listsOfOne(experiments map[string]string, err error) (any, error) {
	lists := make(map[string][]string, len(experiments))
	for key, name := range experiments {
		lists[key] = []string{name}
	}
	return lists, err
}
