package main

import (
	"conformance/wrapper/protocol"
	"github.com/absmartly/go-sdk/sdk"
)

func assigner(p params) (func(uid string) ([]int, error), error) {
	unitType, experiments := p.Text("unitType"), protocol.Decode[[]string](p["experiments"])
	data, err := parse(p["data"])
	instance := sdk.Create(sdk.ABSmartlyConfig{})
	return func(uid string) (variants []int, err error) {
		unit := instance.CreateContextWith(sdk.ContextConfig{Units_: map[string]string{unitType: uid}, PublishDelay_: -1}, data)
		variants = make([]int, len(experiments))
		for index, name := range experiments {
			if variants[index], err = unit.PeekTreatment(name); err != nil {
				return nil, err
			}
		}
		return variants, nil
	}, err
}
