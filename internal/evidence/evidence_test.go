package evidence

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// wednesday is when the user speaks.
var wednesday = time.Date(2026, 5, 6, 10, 0, 0, 0, time.UTC)

// hearing takes messages, of which those that start with ">" are an agent's.
func hearing(messages ...string) *Sources {
	var log []troupe.Event
	for i, text := range messages {
		event := troupe.Event{Seq: int64(i + 1), Time: wednesday, Type: troupe.EventMessage, Message: troupe.User(text)}
		if strings.HasPrefix(text, ">") {
			event.Role = troupe.RoleAssistant
		}
		log = append(log, event)
	}
	s := &Sources{now: wednesday}
	s.read(log)
	return s
}

func parse(text string) jsonx.Value {
	value, _ := jsonx.Parse([]byte(text))
	return value
}

var form = parse(`{"properties":{"slot":{"enum":["morning","afternoon"]},"airline":{"enum":["Delta Airlines","United Airlines"]},
"sex":{"enum":["M","F"]},"note":{"generated":true},"view":{"description":"Your own view of the poem."},"drugs":{"items":{"$ref":"#/$defs/drug"}}},
"$defs":{"drug":{"required":["name"],"properties":{"risk":{"generated":true}}}}}`)

// Each line is: whether the value is kept; the field; the messages; the value; and perhaps a quote.
const cases = `
+; name; i'm ADA lovelace; "Ada Lovelace"
+; name; José O’Brien; "Jose O'Brien"
+; name; Ada | >And? | Lovelace; "Ada Lovelace"
+; name; it is spelled A-N-N-A; "Anna"
+; name; 我叫王小明。; "王小明"
+; name; ผมชื่อสมชายครับ; "สมชาย"
-; name; 我叫王小明。; "王明"
-; name; Anna; "Ann"; Anna
-; name; Ann; "Anna"; Ann
-; name; William; "Williams"; William
-; name; I'm John; "John Smith"; I'm John
-; name; I am JS; "John Smith"; JS
-; name; I don't know; "Don"
-; name; hello; "unknown"
-; name; >Are you John Smith? | yes; "John Smith"; yes
-; guest; I'm John; "john smith"; I'm John
+; phone; call 555 0134; "555-0134"
+; phone; (415) 555.0134; 4155550134
+; phone; ٥٥٥ ٠١٣٤; "555-0134"
+; phone; ５５５０１３４です; "555-0134"
+; phone; double five five, oh one three four; "555-0134"
+; phone; 555 0134 | >Area code? | 415; "415-555-0134"
-; phone; 555 0134 | 555 0134; "555-555-0134"; 555 0134
-; phone; 555 0134; "+1 555 0134"; 555 0134
-; phone; 555 0134; "0134-555"
-; phone; 555 0134; "555-0135"; 555 0134
-; phone; hello; 5550134; hello
-; phone; >Is it 555-0134? | yes; "555-0134"; yes
+; order_number; order #b-1001.; "B1001"
+; order_number; it is 12 34 56; "123456"
-; order_number; order 123; "12"; order 123
-; order_number; B1001; "1001"
-; order_number; a parcel, 1001; "A-1001"
-; order_number; my order and my money; 2; my order and my money
-; order_number; 12345678901234567891; 12345678901234567892
+; email; ada at example dot com; "ada@example.com"
+; email; Ada.L@Example.com; "ada.l@example.com"
-; email; Ada, at the example shop. Com on.; "ada@example.com"; Ada
+; address; 12 Main Street | >Town? | Leeds; "12 Main Street, Leeds"
-; address; I live in Leeds; "12 main street in Leeds"; I live in Leeds
+; guests; a table for twenty-three; 23
+; guests; two, please; "2"
+; guests; me and my wife; 2; me and my wife
+; guests; 2 adults and 1 child; 3; 2 adults and 1 child
+; guests; nous sommes quatre; 4; quatre
+; guests; >For two? | Yes please; 2
-; guests; me and my wife; 2
-; guests; hello; 2; hello
-; guests; I want a restaurant in SF; 2; a restaurant in SF
-; guests; 3 of us; 4; 3 of us
-; guests; on March 2nd at 2:30; 2
-; guests; >What is your name? | Ada Lovelace; 2; Ada Lovelace
-; guests; I take 2 drugs; 2; 2 drugs
-; guests; hi; 2; me and my wife
+; amount; $1,250.50; 1250.5
+; amount; 1.250,50 €; 1250.5
+; amount; about 5k; 5000
+; amount; 1.5 million; 1500000
+; amount; two thousand three hundred and five; 2305
+; amount; two and a half; 2.5
+; amount; it is -5; -5
+; amount; 81mg; 81
-; amount; 12.5; 12
-; amount; 1.5; 15
-; age; what is my age; 36; my age
+; born; May 3rd, 1990; "1990-05-03"
+; born; the third of May, nineteen ninety; "1990-05-03"
+; born; 3/5/90; "1990-05-03"
+; born; 1990年5月3日; "1990-05-03"
+; born; le 3 mai 1990; "1990-05-03"
+; born; 3 maja 1990; "1990-05-03"; 3 maja 1990
+; born; May 3rd | >Year? | 1990; "1990-05-03"
+; born; April 17, 1972 | Oops, I meant 1973.; "1973-04-17"
+; born; April 17, 1972 | Sorry, the 18th.; "1972-04-18"
-; born; April 17, 1972 | I moved in 1973.; "1973-04-17"
-; born; May 3rd; "1990-05-03"; May 3rd
-; born; May 3rd; "2026-05-03"; May 3rd
-; born; May 3rd, 1991; "1990-05-03"; May 3rd, 1991
-; born; in 1990; "1990-01-01"; in 1990
-; born; hello; "1990-05-03"; hello
-; born; >Were you born on 3 May 1990? | yes; "1990-05-03"; yes
+; day; tomorrow; "2026-05-07"
+; day; the day after tomorrow; "2026-05-08"
+; day; next Friday; "2026-05-15"
+; day; in two weeks; "2026-05-20"
+; day; on the 9th; "2026-05-09"
+; day; 11th of March; "March 11"
+; day; 11th of March; "2027-03-11"
+; day; mañana; "2026-05-07"; mañana
+; day; this weekend; "2026-05-09"; this weekend
+; day; >How about Friday? | Sounds good; "2026-05-08"
-; day; tomorrow; "2026-05-08"; tomorrow
-; day; next Friday; "2026-05-14"; next Friday
-; day; I want a table; "2026-05-08"; I want a table
-; day; the 9th of June; "2026-05-09"; the 9th of June
+; time; half past six pm; "18:30:00"
+; time; quarter to seven in the evening; "18:45"
+; time; ten to seven; "06:50"
+; time; 6.30 p.m.; "18:30"
+; time; six thirty; "6:30 pm"
+; time; 18h30; "18:30"
+; time; at noon; "12:00"
+; time; 12 pm; "12:00"
+; time; um halb 7; "18:30"; halb 7
+; time; tomorrow at 7pm; "2026-05-07T19:00:00Z"
-; time; tomorrow; "2026-05-07T19:00:00Z"; tomorrow
-; time; 6:30 am; "18:30"; 6:30 am
-; time; at 6:30; "06:00"
-; time; a table for 7 people; "19:00"
+; smoker; I don't smoke; false
+; smoker; >Do you smoke? | Nope.; false
+; smoker; >Do you smoke? | Yes, sadly; true
+; smoker; I go through a pack a day; true; a pack a day
+; smoker; I gave up smoking; false
+; smoker; I used to smoke; false; I used to smoke
-; smoker; I smoke; false; I smoke
+; hasInsurance; I have no insurance; false
-; hasInsurance; I have no insurance; true; I have no insurance
-; smoker; >Are you Ada? | yes; true
-; smoker; hello there; false; hello there
+; slot; Mornings are best; "morning"
+; slot; before lunch; "morning"; before lunch
+; airline; with delta; "Delta Airlines"
-; airline; any airlines; "Delta Airlines"
-; slot; the afternoon; "morning"; the afternoon
-; slot; hello; "morning"; hello
-; sex; I'm Ada; "M"
+; reason; I keep coughing; "cough"
+; reason; my head has hurt for 3 days; "Persistent headache for three days"; my head has hurt for 3 days
-; reason; my head has hurt for 3 days; "headache for four days"; my head has hurt for 3 days
-; reason; my head has hurt for 3 days; "head has hurt, seen by Dr Jones"; my head has hurt
-; reason; my head has hurt; "routine annual checkup"; my head has hurt
+; city; somewhere in SF; "San Francisco"; SF
+; city; San Fransisco; "San Francisco"; San Fransisco
-; city; somewhere in SF; "San Diego"; SF
-; country; Austria; "Australia"; Austria
+; subject; >How about rain? | ok!; "rain"
+; drugs; >Any drugs? | None; []
-; drugs; hello; []
+; note; hello; "Well done."
+; view; hello; "Well done."
`

func TestWhatIsSupported(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		c := append(strings.Split(strings.TrimSpace(line), "; "), "")
		_, err := hearing(strings.Split(c[2], " | ")...).Check(Claim{Name: c[1], Value: parse(c[3]), Schema: form, Quote: c[4]})
		if (err == nil) != (c[0] == "+") || parse(c[3]).Kind == jsonx.Absent {
			t.Errorf("%s got %v", line, err)
		}
	}
}

func TestListsAreCheckedLeafByLeaf(t *testing.T) {
	got, err := hearing("Also aspirin, and the zinc is 5 mg.").Check(Claim{
		Name: "drugs", Schema: form, Kept: parse(`[{"name":"iron","mg":9},{"name":"vitamin Z"}]`),
		Value: parse(`[{"name":"iron","mg":9},{"name":"vitamin Z","mg":5},{"name":"aspirin","mg":81,"risk":"low"},{"name":"statin","mg":5}]`),
	})
	const want = `[{"name":"iron","mg":9},{"name":"vitamin Z","mg":5},{"name":"aspirin","risk":"low"}]`
	if got.String() != want || err == nil || err.Error() != `the user has not said 81 for mg, nor "statin" for name` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOnlyStateThatNoModelChoseIsASource(t *testing.T) {
	s := &Sources{now: wednesday}
	s.read([]troupe.Event{
		{Seq: 1, Type: troupe.EventState, State: troupe.State{"user_name": "Ada"}},
		{Seq: 2, Type: troupe.EventToolStart, Message: troupe.Message{Agent: "a"}, State: troupe.State{"friend": "Ben"}, Meta: troupe.Meta{Untrusted: true}},
		{Seq: 3, Type: troupe.EventSummary, Message: troupe.Message{Agent: "a", Text: "Cy"}},
	})
	if got := s.Given(parse(`{"a":"Ada","b":"Ben","c":"Cy"}`), jsonx.Value{}).String(); got != `{"a":"Ada"}` {
		t.Error(got)
	}
}

// TestPublicForms tries each true value, and the same field's value in the next case that has another.
func TestPublicForms(t *testing.T) {
	file, err := os.Open("../../../shared/data/accuracy/forms.jsonl")
	if err != nil {
		t.Skip("no shared data")
	}
	defer file.Close()
	type sample struct {
		Fields jsonx.Value
		Says   []string
		Truth  map[string][]string
	}
	var all []sample
	for decoder := json.NewDecoder(file); decoder.More(); {
		var c sample
		if err := decoder.Decode(&c); err != nil {
			t.Fatal(err)
		}
		all = append(all, c)
	}
	type tally struct{ all, bare, quoted int }
	var own, foreign tally
	for i, c := range all {
		try := func(count *tally, name, value string) {
			passes := func(quote string) bool {
				schema := jsonx.NewObject(jsonx.Member{Name: "properties", Value: c.Fields})
				_, err := hearing(c.Says...).Check(Claim{Name: name, Value: jsonx.NewString(value), Schema: schema, Quote: quote})
				return err == nil
			}
			if count.all++; passes("") {
				count.bare++
			}
			if passes(c.Says[0]) || passes(c.Says[1]) {
				count.quoted++
			}
		}
		for name := range c.Fields.All() {
			if c.Truth[name] != nil {
				try(&own, name, c.Truth[name][0])
			}
			for j := 1; j < len(all); j++ {
				if other := all[(i+j)%len(all)].Truth[name]; other != nil && (c.Truth[name] == nil || other[0] != c.Truth[name][0]) {
					try(&foreign, name, other[0])
					break
				}
			}
		}
	}
	t.Logf("true values: %+v; values of other cases: %+v", own, foreign)
	if own.bare*100 < own.all*90 || own.quoted*100 < own.all*98 || foreign.bare*100 > foreign.all*5 {
		t.Error("too many true values fail, or too many others pass")
	}
}

func FuzzCheck(f *testing.F) {
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		c := append(strings.Split(strings.TrimSpace(line), "; "), "")
		f.Add(c[1], c[2], c[3], c[4])
	}
	f.Fuzz(func(t *testing.T, name, said, value, quote string) {
		s := hearing(strings.Split(said, " | ")...)
		c := Claim{Name: name, Value: parse(value), Schema: form, Quote: quote}
		if kept, err := s.Check(c); err == nil && !jsonx.Equal(kept, c.Value) {
			t.Errorf("%s became %s without an error", c.Value, kept)
		}
		s.Withdraws(c)
		Mentions(said, c)
		digits := joined(split(said)) + joined(spoken(split(said)))
		if _, err := s.Check(Claim{Name: "phone", Value: jsonx.NewString("555-0137"), Quote: quote}); err == nil && !strings.Contains(digits, "7") {
			t.Error("a phone number came from nowhere")
		}
	})
}
