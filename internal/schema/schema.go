// Package schema derives JSON Schemas from Go types, and checks a model's values
// against them, mending what has one meaning.
//
//	raw, err := schema.For(reflect.TypeFor[order]())
//	...
//	s, err := schema.Compile(raw)
//	...
//	args, err := s.Check([]byte(`{"Qty":"3"}`)) // {"qty":3}
//
// It reads drafts 4 to 2020-12 and OpenAPI's dialect as one language. Numbers are
// compared exactly. $dynamicRef and $recursiveRef are read as $ref.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/troupe/troupe/internal/jsonx"
)

// Limits of [Schema.Check].
const (
	maxProblems = 10 // listed in one error
	maxPasses   = 4  // of mending

	// Alternatives inside alternatives can take exponential time, so a check may
	// visit only so many subschemas.
	baseSteps    = 1 << 20
	stepsPerByte = 16
)

// A Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	root    func() (*node, error)
	foreign bool
}

// Compile reads a JSON Schema. It accepts the flaws of real schemas: a keyword
// that is unknown or cannot be used, such as a pattern that Go cannot compile or
// a reference to another document, asks nothing of a value. What is no schema at
// all is an error that names the place.
func Compile(raw json.RawMessage) (*Schema, error) {
	if _, err := compile(raw); err != nil {
		return nil, err
	}
	// Most tools of a large API are never called, so only the text is kept.
	raw = bytes.Clone(raw)
	return &Schema{root: sync.OnceValues(func() (*node, error) { return compile(raw) })}, nil
}

// Check mends value, which is strict JSON, where the schema leaves it one meaning,
// and checks the result. It returns value itself if nothing changed. A name that
// differs from a declared one only in letter case is respelled and checked, so
// encoding/json, which ignores case, reads nothing unchecked into a field. The
// error lists the problems in words for a model.
func (s *Schema) Check(value []byte) (json.RawMessage, error) {
	root, err := s.root()
	if err != nil {
		return nil, err
	}
	if len(value) > jsonx.MaxSize {
		return nil, fmt.Errorf("the JSON is larger than the limit of %d MiB", jsonx.MaxSize>>20)
	}
	v, err := jsonx.Parse(value)
	if err != nil {
		return nil, fmt.Errorf("the JSON is not valid: %w", err)
	}
	c := checker{steps: baseSteps + stepsPerByte*len(value), leniency: leniency{foreign: s.foreign}}
	c.path = c.shortPath[:0]
	given := v
	v, mended := c.settle(root, v)
	switch {
	case s.foreign && (c.steps < 0 || c.failures > 0 && c.fitsAsGiven(root, given)):
		return value, nil // the server is the judge
	case c.steps < 0:
		return nil, errors.New("the value is too deeply nested or too complex to check; send a simpler one")
	case c.failures > 0:
		return nil, c.err()
	case mended:
		return v.Append(make([]byte, 0, len(value))), nil
	}
	return value, nil
}

// ExcerptOf is troupe's keyword for a string that must be a part of the keyword's text.
// Only a local model's grammar obeys it.
const ExcerptOf = "x-excerpt-of"
