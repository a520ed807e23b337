package version

import (
	"os"
	"reflect"
	"runtime/debug"
	"strings"
	"testing"
)

func TestVersionOfEachKindOfBuild(t *testing.T) {
	inClone := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef0123"}}
	for want, got := range map[string]Build{
		"troupe v1.2.3 (go":                          describeBuild("", &debug.BuildInfo{Main: debug.Module{Version: "v1.2.3"}}),
		"troupe v1.2.3+dirty (commit 0123456789ab, ": describeBuild("", &debug.BuildInfo{Main: debug.Module{Version: "v1.2.3+dirty"}, Settings: inClone}),
		"troupe v1.3.0 (commit 0123456789ab, ":       describeBuild("v1.3.0", &debug.BuildInfo{Main: debug.Module{Version: "(devel)"}, Settings: inClone}),
		"troupe (devel) (go":                         describeBuild("", &debug.BuildInfo{}),
	} {
		if !strings.HasPrefix(got.String(), want) {
			t.Errorf("got %q, want it to start with %q", got, want)
		}
	}
}

// The linker passes over a name that does not exist.
func TestReleasesSetTheVersion(t *testing.T) {
	config, err := os.ReadFile("../../../../.goreleaser.yaml")
	if flag := "-X " + reflect.TypeFor[Build]().PkgPath() + ".release="; err != nil || !strings.Contains(string(config), flag) {
		t.Errorf(".goreleaser.yaml lacks %q (%v)", flag, err)
	}
}
