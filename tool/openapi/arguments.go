package openapi

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/tool/internal/apicall"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
)

const maxKeyLength = 64

// A binding says where the argument with a key goes.
type binding struct {
	key string
	spec.Encoding
}

// nameArguments gives each input a key that every provider accepts. Of inputs with one
// name, the path's keeps it, then the query's; the others become like body_id.
// Keys differ in more than letter case, because bind and the mending of calls ignore it.
func nameArguments(inputs []*spec.Input, path string, bound []string) []spec.Argument {
	arguments := make([]spec.Argument, len(inputs))
	order := make([]*spec.Argument, len(inputs))
	for i, input := range inputs {
		arguments[i], order[i] = spec.Argument{Input: input}, &arguments[i]
	}
	places := []spec.Location{spec.InPath, spec.InQuery, spec.InField, spec.InBody, spec.InHeader, spec.InCookie}
	slices.SortStableFunc(order, func(a, b *spec.Argument) int { return slices.Index(places, a.In) - slices.Index(places, b.In) })

	taken := make(map[string]bool, len(inputs))
	claim := func(argument *spec.Argument, key string) {
		if folded := strings.ToLower(key); argument.Key == "" && !taken[folded] {
			argument.Key, taken[folded] = key, true
		}
	}
	for _, argument := range order {
		if name := boundInPath(path, argument.Name, bound); name != "" && argument.In == spec.InPath {
			claim(argument, name)
		}
		if legalKey(argument.Name) == argument.Name {
			claim(argument, argument.Name)
		}
	}
	for _, argument := range order {
		if argument.Key != "" {
			continue
		}
		claim(argument, legalKey(argument.Name))
		place := string(argument.In)
		if argument.In == spec.InField || argument.In == spec.InBody {
			place = "body"
		}
		placed := legalKey(place + "_" + legalKey(argument.Name))
		if argument.In == spec.InBody {
			placed = "request_body"
		}
		claim(argument, placed)
		for n := 2; argument.Key == ""; n++ {
			suffix := "_" + strconv.Itoa(n)
			claim(argument, placed[:min(len(placed), maxKeyLength-len(suffix))]+suffix)
		}
	}
	for i := range arguments {
		arguments[i].TellName()
	}
	return arguments
}

// legalKey turns $top into top, filter[id] into filter_id and Date< into Date_lt.
func legalKey(name string) string {
	if strings.ContainsAny(name, "<>!") {
		name = strings.NewReplacer("<=", " lte ", ">=", " gte ", "<", " lt ", ">", " gt ", "!", " not ").Replace(name)
	}
	key := strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return r > 'z' || (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') && r != '_' && r != '.' && r != '-'
	}), "_")
	return cmp.Or(key[:min(len(key), maxKeyLength)], "value")
}

// supplies reports whether an input is set by troupe or the settings, and so is not the model's.
func (op *operation) supplies(input *spec.Input) bool {
	if input.In == spec.InHeader {
		switch http.CanonicalHeaderKey(input.Name) {
		case "Accept", "Content-Type", "Authorization", "Connection": // OpenAPI says to ignore the first three
			return true
		}
		if apicall.IsAutomatic(input.Name) {
			return true
		}
	}
	return op.isSet(input.In, input.Name)
}

func (op *operation) isSet(in spec.Location, name string) bool {
	return op.isConfigured(in, name) || fills(op.credentials, in, name)
}

// isConfigured reports whether the headers or the base address's query hold a name.
func (c *caller) isConfigured(in spec.Location, name string) bool {
	switch in {
	case spec.InHeader:
		return c.Header.Values(name) != nil
	case spec.InQuery:
		query, _ := url.ParseQuery(c.Query) // what it could read will do
		return query.Has(name)
	case spec.InCookie:
		cookies, _ := http.ParseCookie(c.Header.Get("Cookie"))
		return slices.ContainsFunc(cookies, func(cookie *http.Cookie) bool { return cookie.Name == name })
	}
	return false
}
