package main

import (
	"conformance/wrapper/protocol"
	"github.com/absmartly/go-sdk/sdk"
)

// The SDK has base64 only fused with MD5, and no helpers that test a value's type.
var diagnostics = map[string]func(params) any{
	"hashUnit": func(p params) any {
		return string(convert[byte](sdk.HashUnit(protocol.UnitID(p["value"]))))
	},
	"utf8Bytes": func(p params) any {
		text := p.Text("value")
		buffer := make([]int8, 2*len(text))
		return convert[int](convert[byte](buffer[:sdk.EncodeUTF8(buffer, 0, text)]))
	},
	"murmur3": func(p params) any {
		return uint32(sdk.Digest(convert[int8]([]byte(p.Text("value"))), protocol.Optional(p, "seed", 0)))
	},
}

// convert is needed because the SDK's bytes are signed.
func convert[To, From byte | int8 | int](values []From) []To {
	converted := make([]To, len(values))
	for index, value := range values {
		converted[index] = To(value)
	}
	return converted
}
