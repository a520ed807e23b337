package main

import "testing"

func TestAFieldIsRightOnlyInWholeWordsAndOthersMustStayEmpty(t *testing.T) {
	c := testCase{
		Fields: []byte(`{"city":{},"day":{},"seats":{},"time":{},"name":{},"note":{}}`),
		Truth:  map[string][]string{"city": {"SF", "Anaheim, CA"}, "day": {"the 11th"}, "seats": {"2"}, "time": {"noon"}},
	}
	var got score
	faults := got.add(c, outcome{Form: map[string]string{"city": "anaheim", "day": "on 11th of March", "seats": "12", "name": "Zaoh"}})
	if want := (score{stated: 4, right: 2, others: 2, filled: 1}); got != want || len(faults) != 3 {
		t.Errorf("got %#v and %q", got, faults)
	}
}
