package netguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A world is a made-up network. Whatever address is asked for, its dialler
// connects to the test's own loopback server and nothing else.
type world struct {
	*http.Client
	mu       sync.Mutex
	names    map[string]string
	dialled  []string
	received []*http.Request
}

const unreachable = "11.0.0.9"

func newWorld(t *testing.T, config Config) *world {
	w := &world{names: map[string]string{
		"public.test": "11.0.0.1", "sub.public.test": "11.0.0.1", "other.test": "11.0.0.2", "proxy.test": "10.0.0.8",
		"private.test": "10.0.0.1", "private6.test": "fd00::1", "mapped.test": "::ffff:10.0.0.1", "localhost": "::1 127.0.0.1",
		"nat64.test": "64:ff9b::7f00:1", "zone.test": "fe80::1%lo", "zero.test": "0.0.0.0 ::", "public6.test": "2a00::1",
		"mixed.test": "10.0.0.1 " + unreachable + " 11.0.0.3",
	}}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.received = append(w.received, r)
		if r.URL.Path == "/loop" {
			http.Redirect(out, r, "/loop", http.StatusFound)
		} else if to := r.URL.Query().Get("to"); to != "" {
			status, _ := strconv.Atoi(r.URL.Query().Get("status"))
			http.Redirect(out, r, to, cmp.Or(status, http.StatusTemporaryRedirect))
		}
	}))
	t.Cleanup(server.Close)
	config.Resolve = func(_ context.Context, host string) (addrs []netip.Addr, _ error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		for text := range strings.FieldsSeq(w.names[host]) {
			addrs = append(addrs, netip.MustParseAddr(text))
		}
		if addrs == nil {
			return nil, fmt.Errorf("no such host %s", host)
		}
		return addrs, nil
	}
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.dialled = append(w.dialled, address)
		if address == unreachable+":80" {
			return nil, errors.New("unreachable")
		}
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	if config.Proxy == nil {
		config.Proxy = http.ProxyURL(nil)
	}
	var err error
	if w.Client, err = NewClient(config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.CloseIdleConnections)
	return w
}

// send makes a request with credentials, and a body if one is given.
func (w *world) send(address, body string) error {
	request, err := http.NewRequest(http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"secret"}, "X-Key": {"secret"}, "Cookie": {"a=secret"}, "Accept": {"text/plain"}}
	response, err := w.Do(request)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	return errors.Join(err, response.Body.Close())
}

func (w *world) wantDialled(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(w.dialled, want) {
		t.Errorf("dialled %v, want %v", w.dialled, want)
	}
}

func via(from, to string) string { return from + "/?to=" + url.QueryEscape(to) }

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	for host := range strings.FieldsSeq(`127.0.0.1 127.0.0.1. 0.0.0.0 10.0.0.1:8080 100.64.0.1 169.254.0.1 localhost private.test private6.test
		mapped.test public.test@10.0.0.1 [::1] [::] [::ffff:127.0.0.1] [::ffff:7f00:1] [fe80::1%25lo] [64:ff9b::a00:1] [2002:7f00:1::]
		nat64.test zone.test zero.test [fd00::1]:8080 [::127.0.0.1] [0:0:0:0:0:FFFF:A00:1] 2130706433. 017700000001 127.000.000.001 10.1:80
		2130706433 0x7F000001 0177.0.0.1 127.1 0 0x7f.0.0.0x1 １２７.０.０.１ 127。0。0。1`) {
		t.Run(host, func(t *testing.T) {
			w := newWorld(t, Config{})
			for _, address := range []string{"http://" + host, "https://" + host, via("http://public.test", "http://"+host)} {
				if err := w.send(address, ""); !errors.Is(err, ErrBlocked) {
					t.Errorf("%s: got %v, want ErrBlocked", address, err)
				}
			}
			w.wantDialled(t, "11.0.0.1:80")
		})
	}
}

func TestEveryKindOfRedirectIsCheckedAtEveryHop(t *testing.T) {
	for _, status := range []int{301, 302, 303, 307, 308} {
		for _, to := range []string{"http://private.test", "//10.0.0.1", "HTTP://[::1]/"} {
			w := newWorld(t, Config{})
			suffix := "&status=" + strconv.Itoa(status)
			if err := w.send(via("http://public.test", via("http://other.test", to)+suffix)+suffix, ""); !errors.Is(err, ErrBlocked) {
				t.Errorf("%d to %s: got %v, want ErrBlocked", status, to, err)
			}
			w.wantDialled(t, "11.0.0.1:80", "11.0.0.2:80")
		}
	}
}

func TestPublicAddressesAreDialledInEverySpelling(t *testing.T) {
	for host, want := range map[string]string{
		"11.0.0.1:81": "11.0.0.1:81", "[::ffff:b00:1]": "11.0.0.1:80", "[2A00:0::1]": "[2a00::1]:80", "public6.test": "[2a00::1]:80",
	} {
		w := newWorld(t, Config{})
		if err := w.send("http://"+host, ""); err != nil {
			t.Errorf("%s: %v", host, err)
		}
		w.wantDialled(t, want)
	}
}

func TestOnlyANamesPublicAddressesAreTried(t *testing.T) {
	w := newWorld(t, Config{})
	if err := w.send("http://mixed.test", ""); err != nil {
		t.Fatal(err)
	}
	w.wantDialled(t, unreachable+":80", "11.0.0.3:80")
}

func TestANameThatTurnsPrivateIsBlocked(t *testing.T) {
	w := newWorld(t, Config{})
	if err := w.send("http://public.test", ""); err != nil {
		t.Fatal(err)
	}
	w.CloseIdleConnections()
	w.names["public.test"] = "127.0.0.1"
	if err := w.send("http://public.test", ""); !errors.Is(err, ErrBlocked) {
		t.Errorf("got %v, want ErrBlocked", err)
	}
	w.wantDialled(t, "11.0.0.1:80")
}

func TestAllowingAHostAllowsNoOther(t *testing.T) {
	for _, entry := range []string{"private.test", "private.test:80", "http://private.test/v1", "10.0.0.1", "10.0.0.0/24"} {
		w := newWorld(t, Config{AllowHosts: []string{entry}})
		if err := w.send(via("http://private.test", "http://10.0.1.1"), ""); !errors.Is(err, ErrBlocked) {
			t.Errorf("%s: got %v, want ErrBlocked", entry, err)
		}
		w.wantDialled(t, "10.0.0.1:80")
	}
}

func TestOnlyAllowedHostsUseTheProxy(t *testing.T) {
	w := newWorld(t, Config{AllowHosts: []string{"other.test"}, Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy.test:3128"})})
	for _, address := range []string{"http://private.test", "http://proxy.test:3128", via("http://other.test", "http://private.test")} {
		if err := w.send(address, ""); !errors.Is(err, ErrBlocked) {
			t.Errorf("%s: got %v, want ErrBlocked", address, err)
		}
	}
	if err := w.send("http://public.test", ""); err != nil {
		t.Fatal(err)
	}
	w.wantDialled(t, "10.0.0.8:3128", "11.0.0.1:80")
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	for to, kept := range map[string]bool{
		"/next": true, "http://public.test:80/next": true,
		"http://other.test": false, "http://sub.public.test": false, "http://public.test:81": false,
		via("http://other.test", "http://public.test/back"): false,
	} {
		w := newWorld(t, Config{})
		if err := w.send(via("http://public.test", to)+"&key=secret", ""); err != nil {
			t.Fatal(err)
		}
		last := w.received[len(w.received)-1].Header
		if kept && last.Get("X-Key") != "secret" || !kept && strings.Contains(fmt.Sprint(last), "secret") || last.Get("Accept") == "" {
			t.Errorf("%s received %v", to, last)
		}
		if err := w.send(via("http://public.test", to), "secret"); (err == nil) != kept {
			t.Errorf("redirecting a body to %s: %v", to, err)
		}
	}
}

func TestRedirectsAreLimited(t *testing.T) {
	w := newWorld(t, Config{})
	if err := w.send("http://public.test/loop", ""); err == nil || len(w.received) != maxRedirects+1 {
		t.Errorf("got %v after %d requests", err, len(w.received))
	}
	if err := w.send(via("http://public.test", "ftp://public.test"), ""); err == nil || !strings.Contains(err.Error(), "scheme") {
		t.Errorf("a redirect to another scheme: %v", err)
	}
}
