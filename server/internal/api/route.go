// Package api has what all of the server's protocols share: routes, requests, responses
// and the problems that refuse a request. A protocol describes each of its operations as
// a [Route], and package router serves them.
package api

import "reflect"

// An Audience says who may use a route.
type Audience int

// The audiences.
const (
	// Callers are all who have a valid token.
	Callers Audience = iota
	Admins
	// Anyone needs no token and may use any host name, as a load balancer's check does.
	Anyone
	// Visitors are those who open the web page, which asks for a token itself.
	Visitors
)

// A Route is the one description of an operation, for the router and for the OpenAPI
// document. If its path has {id}, the caller must be able to reach that conversation.
type Route struct {
	Pattern, Summary string
	Audience         Audience
	// Query names the parameters, and the headers (which have capitals).
	Query []string
	Operation
}

// NewRoute describes an operation. query is as in [Route].
func NewRoute(pattern, summary string, audience Audience, op Operation, query ...string) Route {
	return Route{pattern, summary, audience, query, op}
}

// An Operation is the code behind a route, with the types that it reads and writes.
type Operation struct {
	Serve  func(*Request) error
	Status int
	// In and Out are the types of the JSON bodies, or nil.
	In, Out reflect.Type
	// Media lists other forms of the response.
	Media []string
	// TakesForm says that the body may also be a form with text and files.
	TakesForm bool
}

// None stands for no body.
type None struct{}

// An Object is a body that another specification describes.
type Object map[string]any

func typeOf[T any]() reflect.Type {
	if t := reflect.TypeFor[T](); t != reflect.TypeFor[None]() {
		return t
	}
	return nil
}

// Typed makes an operation that reads and writes JSON.
func Typed[In, Out any](status int, do func(*Request, In) (Out, error)) Operation {
	op := Operation{Status: status, In: typeOf[In](), Out: typeOf[Out]()}
	op.Serve = func(r *Request) error {
		var in In
		if op.In != nil {
			if err := r.Decode(&in, true); err != nil {
				return err
			}
		}
		out, err := do(r, in)
		switch {
		case err != nil:
		case op.Out == nil:
			r.Out.WriteHeader(status)
		default:
			r.Out.JSON(status, JSON, out)
		}
		return err
	}
	return op
}

// Raw makes an operation that does its own reading and writing.
func Raw[In, Out any](status int, serve func(*Request) error, media ...string) Operation {
	return Operation{serve, status, typeOf[In](), typeOf[Out](), media, false}
}
