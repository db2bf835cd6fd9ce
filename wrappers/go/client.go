package main

import (
	"cmp"
	"net/url"
	"os"
	"time"

	"conformance/wrapper/protocol"
	"github.com/absmartly/go-sdk/sdk"
)

var sharedHTTP = newHTTP(nil)

func isEndToEnd(p params) bool { return protocol.Optional(p, "mode", "") == "e2e" }

// newClient returns the SDK's client for a creation request, if it names a server, and whether batches go there too.
func newClient(p params) (client sdk.ClientI, publishes bool, err error) {
	var config sdk.ClientConfig
	transport, publishes := sharedHTTP, true
	switch {
	case isEndToEnd(p):
		config = sdk.ClientConfig{
			Endpoint_:    os.Getenv("ABSMARTLY_E2E_ENDPOINT"),
			ApiKey_:      os.Getenv("ABSMARTLY_E2E_API_KEY"),
			Application_: cmp.Or(os.Getenv("ABSMARTLY_E2E_APPLICATION"), "e2e-tests"),
			Environment_: cmp.Or(os.Getenv("ABSMARTLY_E2E_ENVIRONMENT"), "production"),
		}
		if config.Endpoint_ == "" || config.ApiKey_ == "" {
			return nil, false, protocol.Unsupported("e2e mode needs ABSMARTLY_E2E_ENDPOINT and ABSMARTLY_E2E_API_KEY")
		}
	case p.Has("client"):
		settings := p.Object("client")
		if settings.Has("agent") || settings.Has("applicationVersion") {
			return nil, false, protocol.Unsupported("the SDK's client takes no agent or applicationVersion")
		}
		config = sdk.ClientConfig{
			Endpoint_:    protocol.Optional(settings, "endpoint", ""),
			ApiKey_:      protocol.Optional(settings, "apiKey", ""),
			Application_: protocol.Optional(settings, "application", ""),
			Environment_: protocol.Optional(settings, "environment", ""),
		}
		// Not shared: net/http repeats a GET that is dropped on a reused connection, so other contexts would
		// change the number of requests that this one makes.
		transport = newHTTP(settings)
	case p.Has("endpoint"):
		config = sdk.ClientConfig{Endpoint_: p.Text("endpoint"), ApiKey_: "none", Application_: "conformance", Environment_: "test"}
		publishes = false
	default:
		return nil, false, nil
	}
	if _, err := url.Parse(config.Endpoint_); err != nil {
		return nil, false, protocol.Unsupported("the SDK would end the process, by a panic in a goroutine of its own: %v", err)
	}
	return sdk.CreateClient(config, transport), publishes, nil
}

func newHTTP(settings params) sdk.HTTPClient {
	config := sdk.CreateDefaultHttpClientConfig()
	config.MaxRetries_ = protocol.Optional(settings, "retries", config.MaxRetries_)
	if settings.Has("timeout") {
		config.ConnectionRequestTimeout_ = time.Duration(settings.Int("timeout")) * time.Millisecond
	}
	client := sdk.CreateDefaultHttpClient()
	client.DefaultHttpClientConfig(config)
	return client
}
