package zone

import (
	"strings"
	"testing"
)

func TestOnlyZonesLoad(t *testing.T) {
	for _, name := range []string{"UTC", " Asia/Calcutta ", "America/Argentina/Buenos_Aires", "Etc/GMT+5", "America/Port-au-Prince", "EST5EDT", "utc"} {
		if _, err := Load(name); err != nil {
			t.Error(err)
		}
	}
	for line := range strings.Lines(windowsNames) {
		if name, _, ok := strings.Cut(line, "\t"); ok {
			if _, err := Load(name); err != nil {
				t.Error(err)
			}
		}
	}
	for _, name := range []string{"", "Local", "localtime", "Asia", "Asia/../UTC", "/UTC", "Asia//Tokyo", "Etc/Unknown", "UTC\nX", strings.Repeat("A", 999)} {
		if found, err := Load(name); err == nil {
			t.Errorf("%q is %v", name, found)
		}
	}
}
