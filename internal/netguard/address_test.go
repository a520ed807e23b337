package netguard

import (
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

func TestIsPublic(t *testing.T) {
	for want, list := range map[bool]string{
		true: "11.0.0.1 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 2a00::1 ::ffff:11.0.0.1 64:ff9b::b00:1 2002:b00:1::",
		false: `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.255.0.1 169.254.0.1 172.16.0.1 172.31.255.255
			192.0.0.1 192.168.1.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fec0::1 fc00::1 fd00::1 ff02::1 2a00::1%eth0
			::ffff:127.0.0.1 ::ffff:a00:1 ::127.0.0.1 ::ffff:0:a00:1 64:ff9b::7f00:1 64:ff9b:1::b00:1 2002:c0a8:101:: 2001::1 2001:db8::1`,
	} {
		for text := range strings.FieldsSeq(list) {
			if got := isPublic(netip.MustParseAddr(text)); got != want {
				t.Errorf("isPublic(%s) = %v", text, got)
			}
		}
	}
}

func TestAllowListMatches(t *testing.T) {
	for _, test := range []struct{ entry, yes, no string }{
		{" Wiki.Test ", "http://wiki.test https://WIKI.test.:8443/a", "http://a.wiki.test http://wiki.test.evil.test http://wiki.test@evil.test http://wİki.test"},
		{"wiki.test:80", "http://wiki.test", "https://wiki.test http://wiki.test:81"},
		{"https://wiki.test/v1", "https://wiki.test:443/other", "http://wiki.test https://wiki.test:8443"},
		{"*.corp.test", "http://a.corp.test http://a.b.corp.test", "http://corp.test http://evilcorp.test http://[::1%25.corp.test]"},
		{"::1", "http://[0::1]:81", "http://[::2]"},
		{"[::1]:81", "http://[::1]:81", "http://[::1]"},
	} {
		var list allowList
		if err := list.add(test.entry); err != nil {
			t.Fatal(err)
		}
		for want, addresses := range map[bool]string{true: test.yes, false: test.no} {
			for address := range strings.FieldsSeq(addresses) {
				u, err := url.Parse(address)
				if err != nil {
					t.Fatal(err)
				}
				if got := list.trusts(u); got != want {
					t.Errorf("%q allows %s: %v", test.entry, address, got)
				}
			}
		}
	}
}

func TestBadAllowListEntriesAreRefused(t *testing.T) {
	for _, entry := range []string{"", ".", "*", "*.", ".corp.test", "a*.test", "a.test,b.test", "a b", "a.test:99999", "a.test/path", "10.0.0.0/33", "10.*", "127.1", "ftp://a.test"} {
		if _, err := NewClient(Config{AllowHosts: []string{entry}}); err == nil || !strings.Contains(err.Error(), "not a host") {
			t.Errorf("%q: got %v", entry, err)
		}
	}
}
