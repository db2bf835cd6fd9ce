// The wrapper of ABsmartly's Go SDK.
package main

import (
	"log"
	"runtime/debug"
	"strings"

	"conformance/wrapper/protocol"
	"github.com/absmartly/go-sdk/sdk"
)

func main() {
	// Parsing payloads makes much garbage beside a tiny live heap, so by default the collector would never rest.
	debug.SetGCPercent(800)
	_, hasCustomFields := any(&sdk.Context{}).(customFields)
	log.Fatal(protocol.Serve(protocol.SDK{
		Name:    "go",
		Version: sdkVersion(),
		Capabilities: map[string]any{
			"bulkSetters": true, "variableKeysMap": true, "isFinalizing": true, "publishFail": true,
			"diagnostics": true, "murmur3": true, "globalCustomFieldKeys": hasCustomFields,
			"collector": true, "clientRetries": true, "clientTimeout": true,
			"timers": true, "dataRefresh": true, "asyncCreation": true,
			"contextData": true, "ready": true, "loggerChoice": true, "preset": true,
		},
		Diagnostics: diagnostics,
		Create:      create,
		Assigner:    assigner,
	}))
}

// sdkVersion is nil for a module folder, which records none.
func sdkVersion() *string {
	if build, found := debug.ReadBuildInfo(); found {
		for _, module := range build.Deps {
			if module.Path == "github.com/absmartly/go-sdk" && module.Replace == nil {
				version := strings.TrimPrefix(module.Version, "v")
				return &version
			}
		}
	}
	return nil
}
