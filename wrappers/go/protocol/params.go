package protocol

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// Params is a JSON object. Its readers panic with Unsupported on a value that their Go type cannot hold.
type Params map[string]json.RawMessage

// Has says whether the key is there and not null.
func (p Params) Has(key string) bool { return !isNull(p[key]) }

// Text reads a string.
func (p Params) Text(key string) string { return Decode[string](p[key]) }

// Int reads a whole number.
func (p Params) Int(key string) int { return Decode[int](p[key]) }

// Value reads any JSON value.
func (p Params) Value(key string) any { return Optional[any](p, key, nil) }

// Object reads a nested object, which is empty when it is left out.
func (p Params) Object(key string) Params { return Optional[Params](p, key, nil) }

// Optional reads a key that may be null or left out.
func Optional[T any](p Params, key string, fallback T) T {
	if !p.Has(key) {
		return fallback
	}
	return Decode[T](p[key])
}

// MapOf reads each value of a nested object.
func MapOf[T any](p Params, key string, read func(json.RawMessage) T) map[string]T {
	values := map[string]T{}
	for name, raw := range p.Object(key) {
		values[name] = read(raw)
	}
	return values
}

// Decode reads a value that is not null.
func Decode[T any](raw json.RawMessage) (value T) {
	if isNull(raw) {
		panic(Unsupported("the SDK takes a %T here, not null", value))
	}
	if json.Unmarshal(raw, &value) != nil {
		panic(Unsupported("the SDK takes a %T here, not %.80s", value, raw))
	}
	return value
}

// UnitID reads a string, or a number as its decimal text.
func UnitID(raw json.RawMessage) string {
	if len(raw) == 0 || (raw[0] != '-' && (raw[0] < '0' || raw[0] > '9')) {
		return Decode[string](raw)
	}
	if bytes.ContainsAny(raw, "eE") {
		return strconv.FormatFloat(Decode[float64](raw), 'f', -1, 64)
	}
	return string(raw)
}

func isNull(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }
