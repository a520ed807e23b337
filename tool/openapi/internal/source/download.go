package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/netguard"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/tool/internal/apicall"
	"github.com/troupe/troupe/tool/internal/fetch"
	"github.com/troupe/troupe/tool/openapi/internal/tree"
)

// patience is how long one load waits for news of documents that it has copies of.
const patience = time.Second

// A download fetches one address. It shares nothing that changes, so it can outlast its load.
type download struct {
	address *url.URL
	name    string
	header  http.Header
	client  *http.Client
	cache   cache
	limit   int
	// accept, if set, keeps a sign-in page or an error in JSON from replacing a good copy.
	accept func(*tree.Document) error
}

// A fetched has neither a document nor an error if the copy is current.
type fetched struct {
	document     *tree.Document
	size         int
	err, saveErr error
}

func (l *Loader) hasCopy(address *url.URL) bool { return cacheFor(l.CacheDir, address).exists() }

func (l *Loader) download(ctx context.Context, address *url.URL, accept func(*tree.Document) error) (*tree.Document, error) {
	return l.once(address.String(), func() (*tree.Document, error) {
		client, err := l.Hosts.Client()
		if err != nil {
			return nil, err
		}
		d := &download{
			address: address, name: fetch.Public(address).String(), header: apicall.NewHeader(),
			client: client, cache: cacheFor(l.CacheDir, address), limit: maxBytes - l.bytes, accept: accept,
		}
		if l.Base != nil && netguard.SameOrigin(l.Base, address) {
			maps.Copy(d.header, l.Header)
		}
		kept := d.cache.read(d.limit)
		result := l.await(ctx, d, kept)
		if result.document == nil && kept != nil && ctx.Err() == nil {
			if document, err := d.parse(kept); err == nil {
				l.warnStale(d.name, result.err)
				result = fetched{document: document, size: len(kept.body)}
			} else if result.err == nil {
				result = l.await(ctx, d, nil)
			}
		}
		if result.saveErr != nil {
			l.Warn(fault.At(d.name, 0, "no copy was kept for starting offline: %v", result.saveErr))
		}
		if l.bytes += result.size; result.document == nil && result.err == nil {
			return nil, context.Cause(ctx)
		}
		return result.document, result.err
	})
}

func (l *Loader) warnStale(name string, cause error) {
	if cause != nil && !l.warnedStale {
		l.warnedStale = true
		if placed, ok := errors.AsType[*fault.Error](cause); ok {
			cause = errors.New(placed.Message)
		}
		l.Warn(fault.At(name, 0, "an earlier copy is used: %v", cause))
	}
}

// await gives up early if there is a copy. The download then goes on until ctx or
// its time ends, so that the next load has the news even from a server that is always slow.
func (l *Loader) await(ctx context.Context, d *download, kept *savedCopy) fetched {
	slow := fetched{err: fault.At(d.name, 0, "the server did not answer within %s", patience)}
	// A part that the copy of a document never had is not worth a long wait either.
	hurry := kept != nil || l.warnedStale && d.accept == nil
	if hurry && l.rechecked >= patience {
		return slow
	}
	start, left := time.Now(), l.Timeout-l.waited
	defer func() { l.waited += time.Since(start) }()
	late := fmt.Errorf("no complete response within %s", l.Timeout)
	if left < time.Millisecond {
		return fetched{err: fault.At(d.name, 0, "cannot download it: %v", late)}
	}
	fetch := func() fetched {
		ctx, cancel := context.WithTimeoutCause(ctx, left, late)
		defer cancel()
		defer d.client.CloseIdleConnections()
		return d.fetch(ctx, kept)
	}
	if !hurry {
		return fetch()
	}
	defer func() { l.rechecked += time.Since(start) }()
	done := make(chan fetched, 1)
	go func() { done <- fetch() }()
	select {
	case result := <-done:
		return result
	case <-time.After(patience - l.rechecked):
		return slow
	}
}

func (d *download) fetch(ctx context.Context, kept *savedCopy) fetched {
	fresh, err := d.get(ctx, kept)
	if err != nil {
		return fetched{err: fault.At(d.name, 0, "cannot download it: %v", err)}
	}
	if fresh == nil {
		return fetched{}
	}
	document, err := d.parse(fresh)
	if err != nil {
		return fetched{err: err}
	}
	return fetched{document: document, size: len(fresh.body), saveErr: d.cache.write(fresh)}
}

// get returns nil if kept is current.
func (d *download) get(ctx context.Context, kept *savedCopy) (*savedCopy, error) {
	target := *d.address
	target.RawQuery = apicall.EscapeQuery(target.RawQuery)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, fetch.WithoutURL(err)
	}
	request.Header = d.header.Clone()
	if kept != nil && kept.ETag != "" {
		request.Header.Set("If-None-Match", kept.ETag)
	}
	response, err := apicall.Send(d.client, request, "")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusNotModified && kept != nil:
		return nil, nil
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return nil, fmt.Errorf("%s; headers, a token or a password are sent for it only if baseAddress is on its host", fetch.Status(response.StatusCode))
	case status/100 != 2:
		return nil, fmt.Errorf("%s; check the address", fetch.Status(response.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(d.limit)+1))
	if len(body) > d.limit {
		err = errTooLarge
	}
	return &savedCopy{Address: fetch.Public(response.Request.URL).String(), ETag: response.Header.Get("ETag"), body: body}, err
}

func (d *download) parse(c *savedCopy) (*tree.Document, error) {
	text := textfile.Decode(c.body, "")
	if text.Binary() {
		return nil, fault.At(d.name, 0, "it is not text; use the API's JSON or YAML document")
	}
	document, err := tree.Parse(d.name, text.String())
	if err != nil {
		return nil, err
	}
	if document.Address, err = url.Parse(c.Address); err == nil && d.accept != nil {
		err = d.accept(document)
	}
	return document, err
}
