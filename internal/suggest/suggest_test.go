package suggest

import (
	"strings"
	"testing"
)

func TestClosest(t *testing.T) {
	known := []string{"calculator", "city", "cities", "id", "get_weather", "ping_Send", "web", "天气预报"}
	for name, want := range map[string]string{
		"calculater": "calculator", "citty": "city", "ctiy": "city", "citie": "cities",
		"ID": "id", "getWeather": "get_weather", "wbe": "web", "天气予报": "天气预报",
		"Send": "ping_Send", "functions.get_weather": "get_weather", "calc": "calculator",
		"": "", "__": "", "ip": "", "web": "", "country": "", "set_volume": "",
		strings.Repeat("city", 100): "",
	} {
		if got := Closest(name, known); got != want {
			t.Errorf("Closest(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestHint(t *testing.T) {
	if got := Hint("citty", []string{"city"}); got != ` (did you mean "city"?)` {
		t.Errorf("near name: %q", got)
	}
	if got := Hint("zone", []string{"city"}); got != "" {
		t.Errorf("far name: %q", got)
	}
}
