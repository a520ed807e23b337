package wire

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
)

// A Negotiation posts a request, and posts it again in another form for as long
// as a refusal suggests one. Q is a set of bits, each a way to change the request.
type Negotiation[Q ~uint32] struct {
	Quirks Q
	Encode func(dst []byte, quirks Q) []byte
	// Suggest returns the quirks that may meet a refusal. The lowest one that
	// changes the request is adopted.
	Suggest func(*Fault) Q
	// Accepted is told the quirks of each request that the server accepts.
	Accepted func(Q)

	adopted map[Q]string
}

// Exchange decodes the reply to the form that was accepted, or returns the last refusal.
func (n *Negotiation[Q]) Exchange(ctx context.Context, client *Client, reply Decoder) error {
	stream, err := n.post(ctx, client)
	if err != nil {
		return err
	}
	defer stream.Close()
	n.Accepted(n.Quirks)
	return stream.Decode(reply)
}

func (n *Negotiation[Q]) post(ctx context.Context, client *Client) (*Stream, error) {
	for {
		body := NewBody()
		body.Bytes = n.Encode(body.Bytes, n.Quirks)
		stream, err := client.Post(ctx, body)
		fault, _ := errors.AsType[*Fault](err)
		if fault == nil || fault.Status != http.StatusBadRequest || fault.Cause != nil || !n.adopt(fault) {
			return stream, err
		}
	}
}

func (n *Negotiation[Q]) adopt(fault *Fault) bool {
	quirk := Amendment(n.Quirks, n.Suggest(fault), n.Encode)
	if quirk == 0 {
		return false
	}
	if n.adopted == nil {
		n.adopted = map[Q]string{}
	}
	n.Quirks, n.adopted[quirk] = n.Quirks|quirk, fault.Message
	return true
}

// Amendment returns the lowest of the suggested quirks that changes the request, or 0.
func Amendment[Q ~uint32 | ~uint64](known, suggested Q, encode func(dst []byte, quirks Q) []byte) Q {
	if suggested &^= known; suggested == 0 {
		return 0
	}
	for refused := encode(nil, known); suggested != 0; suggested &= suggested - 1 {
		if quirk := suggested & -suggested; !bytes.Equal(refused, encode(nil, known|quirk)) {
			return quirk
		}
	}
	return 0
}

// Refusal returns the server's words that led to the last of these quirks, or "".
func (n *Negotiation[Q]) Refusal(quirks Q) (message string) {
	if n.adopted == nil {
		return ""
	}
	for _, quirk := range slices.Sorted(maps.Keys(n.adopted)) {
		if quirk&quirks != 0 {
			message = n.adopted[quirk]
		}
	}
	return message
}
