package troupe

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/troupe/troupe/internal/jsonx"
)

// plainEvent has Event's fields without its methods.
type plainEvent Event

// MarshalJSON writes the one shape that the store, the CLI and the server use.
func (e Event) MarshalJSON() ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode((*plainEvent)(&e)); err != nil {
		return nil, err
	}
	buffer.Truncate(buffer.Len() - len("}\n"))
	// These fields mean something even when they are zero.
	if e.Type == EventToolResult && e.Text == "" {
		buffer.WriteString(`,"text":""`)
	}
	if e.Type == EventToolResult && !e.Error {
		buffer.WriteString(`,"error":false`)
	}
	if e.Type == EventDecision && !e.Approve {
		buffer.WriteString(`,"approve":false`)
	}
	return appendData(buffer.Bytes(), e.Data)
}

// UnmarshalJSON reads an event. For a type that is not this package's, it keeps
// the fields that Event lacks in Data.
func (e *Event) UnmarshalJSON(data []byte) error {
	*e = Event{}
	if err := json.Unmarshal(data, (*plainEvent)(e)); err != nil {
		return err
	}
	if e.Type.builtIn() {
		return nil
	}
	var err error
	e.Data, err = extractData(data)
	return err
}

// eventFields holds the JSON names of Event's own fields.
var eventFields = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Event]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" && !isMeta(field) {
			names[name] = true
		}
	}
	return names
})

func isMeta(field reflect.StructField) bool {
	return len(field.Index) > 1 && reflect.TypeFor[Event]().Field(field.Index[0]).Type == reflect.TypeFor[Meta]()
}

// isEventField ignores case because encoding/json does.
func isEventField(name string) bool { return eventFields()[strings.ToLower(strings.ToUpper(name))] }

// appendData closes an event's JSON, after adding the members of data to it.
func appendData(open []byte, data json.RawMessage) ([]byte, error) {
	if len(data) == 0 {
		return append(open, '}'), nil
	}
	err := eachMember(data, func(name string, value json.RawMessage) error {
		if isEventField(name) {
			return fmt.Errorf("the field %q of an event's Data is one of Event's own; rename it", name)
		}
		open = appendMember(append(open, ','), name, value)
		return nil
	})
	return append(open, '}'), err
}

// extractData returns the members of an event's JSON that Event has no field for.
func extractData(event []byte) (json.RawMessage, error) {
	var data []byte
	err := eachMember(event, func(name string, value json.RawMessage) error {
		if !isEventField(name) {
			data = appendMember(append(data, ','), name, value)
		}
		return nil
	})
	if err != nil || data == nil {
		return nil, err
	}
	data[0] = '{'
	return append(data, '}'), nil
}

func appendMember(dst []byte, name string, value json.RawMessage) []byte {
	return append(append(jsonx.AppendString(dst, name), ':'), value...)
}

// eachMember visits a JSON object's members in order.
func eachMember(object []byte, visit func(name string, value json.RawMessage) error) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, object); err != nil {
		return err
	}
	decoder := json.NewDecoder(&compact)
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return errors.New("not a JSON object")
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		name, _ := key.(string)
		if err := visit(name, value); err != nil {
			return err
		}
	}
	return nil
}
