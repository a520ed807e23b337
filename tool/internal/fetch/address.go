package fetch

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

const maxURLBytes = 16 << 10

// IsWeb reports whether u is a full HTTP or HTTPS address.
func IsWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// CheckLength refuses an address that is too long for servers to read.
func CheckLength(address string) error {
	if len(address) > maxURLBytes {
		return fmt.Errorf("the URL is longer than the limit of %d bytes", maxURLBytes)
	}
	return nil
}

// Public returns u without the parts that may hold a secret.
func Public(u *url.URL) *url.URL {
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
}

// WithoutURL removes the URL, which may hold a key, from an error of net/http or net/url.
func WithoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// Below returns a service's endpoint, whether base is the server or the endpoint itself.
func Below(base *url.URL, path string) *url.URL {
	endpoint := *base
	endpoint.Path, endpoint.RawPath = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/"+path)+"/"+path, ""
	return &endpoint
}
