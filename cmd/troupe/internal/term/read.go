package term

import (
	"bytes"
	"context"
)

// Await returns what read returns, or the cause of ctx if that ends first. A read
// of stdin cannot be cancelled, so it is then left to end with the process.
func Await(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// wholeLines splits a pipe into blocks of the lines that have arrived, to be decoded
// together. UTF-16 has line ends wider than a byte, so such input is one block.
func wholeLines(data []byte, atEOF bool) (advance int, block []byte, err error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	switch {
	case atEOF:
		end = len(data)
	case bytes.IndexByte(data, 0) >= 0, bytes.HasPrefix(data, []byte("\xff\xfe")):
		end = 0
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}
