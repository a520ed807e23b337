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

var beside = parse(`{"full_name":"Anna Berg 王小明"}`)

var form = parse(`{"properties":{"full_name":{},"slot":{"enum":["morning","afternoon"]},"airline":{"enum":["Delta Airlines","United Airlines"]},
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
+; name; I'm Ada Lovelace; "Lovelace, Ada"
+; name; It's under Smith's name; "Smith"
+; name; 我叫张三; "张三"
+; name; Ana dos Santos; "Ana dos Santos"
+; name; Santos | >First? | Ana; "Ana Santos"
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
+; phone; 电话13800138000; "13800138000"
+; phone; 电话是一三八零零一三八零零零; "13800138000"; 一三八零零一三八零零零
+; phone; +49 (0)30 1234567; "+49 30 1234567"
+; phone; Ada, 36, 555 0134; "555-0134"
+; phone; my number is 555-0134 2 people; "555-0134"
+; phone; +1 415 555 0134; "415-555-0134"
+; phone; +1-415-555-0134; "415-555-0134"
-; phone; 415-555-0134; "555-0134"
-; phone; I am 36, zip 94110; "36 94110"
-; phone; I am 555 years old, zip 0134; "555-0134"
-; phone; order 555, ref 0134; "555, 0134"
-; phone; order 555, ref 0134; "(555) 0134"
-; phone; order 555, ref 0134; "555. 0134"
-; phone; 415 555 0134; "555 0134"
+; phone; Ada,36,555-0134; "555-0134"
+; phone; +353 87 123 4567; "87 123 4567"
+; phone; 06.12.34.56.78; "0612345678"
+; phone; 555 0134 | Sorry, the area code is 415; "415-555-0134"
+; order_number; order #b-1001.; "B1001"
+; order_number; it is 12 34 56; "123456"
-; order_number; order 123; "12"; order 123
-; order_number; B1001; "1001"
-; order_number; a parcel, 1001; "A-1001"
-; order_number; my order and my money; 2; my order and my money
-; order_number; 12345678901234567891; 12345678901234567892
+; order_number; order ORD-48213; "48213"
+; order_number; 订单号A12345没到; "A12345"
+; order_number; orders 1001,1002; "1002"
+; order_number; no.48213; "48213"
-; order_number; call 415-555-0134; "0134"
-; order_number; call 415-555-0134; "555"
-; order_number; call 415 555 0134; "5550"
-; order_number; call 415 555 0134; "415555"
-; order_number; I paid $1,250.50; "125050"
-; order_number; I paid $12.34; "1234"
-; order_number; at 12:30; "1230"
-; order_number; on 2026-05-03; "2026"
-; order_number; I ordered 12, 34 came; "1234"
-; order_number; I have 12. 345 are left; "12345"
-; order_number; room 123 | >And? | 456 dollars; "123456"
-; order_number; my zip is 94110 | >And? | I paid 250; "94110250"
-; order_number; Where is my order?; "order"
-; order_number; Where is my order?; "my order"
-; order_number; I don't have the number, it is unknown; "unknown"
-; order_number; I bought a bike for 1001 dollars; "A 1001"
-; order_number; order 1001; "ORDER-1001-A"
-; order_number; card 1234 5678 9012; "1234-5678"
-; order_number; order 48213-7765; "7765"
+; order_number; It is QXJRTP; "QXJRTP"
+; email; ada at example dot com; "ada@example.com"
+; email; Ada.L@Example.com; "ada.l@example.com"
-; email; Ada, at the example shop. Com on.; "ada@example.com"; Ada
-; email; ada@example.com; "ada@example.co"
-; email; ada@example.co.uk; "ada@example.co"
-; email; ada.lovelace@example.com; "lovelace@example.com"
-; email; ada.lovelace@example.com; "adalovelace@example.com"
-; email; adalovelace@example.com; "ada.lovelace@example.com"
-; email; ada_l@example.com; "ada.l@example.com"
-; email; I'm Ada Lovelace at example.com; "ada.lovelace@example.com"
+; email; 邮箱是wang@example.cn。; "wang@example.cn"
+; email; ada dot l at example dot com; "ada.l@example.com"
+; email; ada arroba example punto com; "ada@example.com"; ada arroba example punto com
+; email; <ada+x@example.com>.; "ada+x@example.com"
+; email; ada (at) example (dot) com; "ada@example.com"
+; email; ada @ example.com; "ada@example.com"
+; email; one.two@example.com; "one.two@example.com"
+; email; Mail:ada@example.com, thanks; "ada@example.com"
+; email; o'brien-x@mail.example.co.uk; "o'brien-x@mail.example.co.uk"
+; address; 12 Main Street | >Town? | Leeds; "12 Main Street, Leeds"
-; address; I live in Leeds; "12 main street in Leeds"; I live in Leeds
+; address; 12 Baker St, London NW1 6XE; "12 Baker Street, London NW1 6XE"
+; address; 12 Baker Street apt 4, Springfield IL 62704; "12 Baker Street, Apt. 4, Springfield, IL 62704"
+; address; 12 Baker Street apartment 4; "12 Baker St, Apt 4"
+; address; Hauptstr. 5, 10115 Berlin; "Hauptstraße 5, 10115 Berlin"
+; address; Hauptstraße 5 in Berlin, PLZ 10115; "Hauptstraße 5, 10115 Berlin"
+; address; 我住在北京市朝阳区建国路88号; "北京市朝阳区建国路88号"
+; address; 我在北京市 | >地址？ | 朝阳区建国路88号; "北京市朝阳区建国路88号"
+; address; Calle Mayor 5, 3º B, Madrid; "Calle Mayor 5, 3º B, Madrid"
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
+; guests; 我们三个人; 3
+; guests; 两位; 2
+; guests; wir sind zwei; 2
+; guests; somos cuatro; 4
+; guests; wir sind zu zweit; 2; zu zweit
+; guests; x2; 2
-; guests; Ich heiße Anna; 4; Ich heiße Anna
-; guests; 我叫王小明; 4; 我叫王小明
-; guests; somos cuatro; 5; somos cuatro
-; guests; 我们三个人; 5; 我们三个人
-; guests; me and my wife; 7; me and my wife
-; guests; on May 3; 3
-; guests; at 7 pm; 7
-; guests; on 3 May; 3
-; guests; 5月3日; 3
-; guests; on May 3rd; 3; May 3rd
+; guests; for 4 May 3; 4
+; guests; the 3rd of June 4 people; 4
+; guests; wir sind 2 am Freitag; 2
+; guests; 2 on May 3; 2
-; guests; no, 4 not 3; 3
+; guests; no, 4 not 3; 4
+; guests; jest nas czworo; 4; jest nas czworo
+; guests; meine Frau und ich; 2; meine Frau und ich
+; guests; me, my wife and our three kids; 5; me, my wife and our three kids
+; guests; my wife and I; 2; my wife and I
+; guests; we are a couple; 2; a couple
+; guests; 两个大人一个小孩; 3; 两个大人一个小孩
+; guests; 2 adults, 1 child; 3; 2 adults, 1 child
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
+; amount; 45.000 €; 45000
+; amount; 45 000 euros; 45000
+; amount; 1 250,50 €; 1250.5
+; amount; ₹1,20,000; 120000
+; amount; USD1200; 1200
+; amount; R$50; 50
+; amount; 85-90k; 90000
+; amount; 50-60; 50
+; amount; $85k; "$85,000"
+; amount; $85k; "85000"
+; amount; 85000 dollars; "$85,000"
+; amount; 85000 dollars; "85,000 USD"
+; amount; fifty bucks; "$50"
+; amount; $12.50; "12.5"
+; amount; 预算两万; 20000; 两万
+; amount; 预算3万元; 30000
+; amount; 五千块; 5000
+; amount; dos mil euros; 2000; dos mil
+; amount; 45 mil euros; 45000; 45 mil
+; amount; half a million; 500000; half a million
-; amount; $12.50; 1250
-; amount; Ich brauche ein Zimmer; 250; Ich brauche ein Zimmer
+; amount; 两千五; 2500
+; amount; 一百零五; 105
+; amount; 十二万; 120000
-; amount; It is A-77; 77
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
+; day; May 3-7; "2026-05-07"
+; day; May 3 to 7; "2026-05-07"
+; day; from the 3rd to the 7th of June; "2026-06-03"
+; day; 3-7 June; "2026-06-03"
+; day; vom 3. bis 7. Juni; "2026-06-03"
+; day; del 3 al 7 de junio; "2026-06-03"
+; day; 6月3日到7日; "2026-06-07"
+; day; 六月三号; "2026-06-03"
+; day; 6月3号; "2026-06-03"
+; day; 明天; "2026-05-07"
+; day; morgen; "2026-05-07"
+; day; mañana; "2026-05-07"
+; day; am Freitag; "2026-05-08"
+; day; 下周五; "2026-05-15"; 下周五
+; day; 03.06.2026; "2026-06-03"
+; day; am 3.6.; "2026-06-03"
+; day; June 3rd for 2 nights; "2026-06-05"; June 3rd for 2 nights
+; day; June 3rd | >Nights? | 2 nights; "2026-06-05"; 2 nights
+; day; June 3rd; "June 3, 2026"
+; day; June 3rd 2026; "Jun 3, 2026"
+; day; June 3, 10:30; "2026-06-03"
+; day; June 3 1400; "2026-06-03"
+; day; end of the month; "2026-05-31"; end of the month
+; day; June 3rd | no, the 4th; "2026-06-04"
+; day; June 3rd | make it the 4th; "2026-06-04"
+; day; September 3rd | make it the 4th; "2026-09-04"; the 4th
+; day; 3-Jun-2026; "2026-06-03"
+; day; 03JUN26; "2026-06-03"
-; day; Ich brauche ein Zimmer; "2026-06-03"; Ich brauche ein Zimmer
-; day; 我想订一个房间; "2026-06-03"; 我想订一个房间
-; day; mañana; "2026-06-03"; mañana
-; day; next week; "2026-11-03"; next week
-; day; I want this table; "2026-06-03"; I want this table
-; day; next Friday; "2026-08-07"; next Friday
+; day; May 3-7; "May 3"
-; day; Guten Morgen; "2026-05-07"
+; day; pasado mañana; "2026-05-08"
+; day; mañana por la mañana; "2026-05-07"
+; day; jutro; "2026-05-07"; jutro
+; day; this Saturday; "2026-05-09"
+; day; this Easter; "2027-03-28"; this Easter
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
+; time; 晚上七点; "19:00"
+; time; 下午3点半; "15:30"
+; time; 19 Uhr; "19:00"
+; time; a las 8 de la tarde; "20:00"
+; time; 7ish; "19:00"
+; time; 2-4pm; "14:00"
+; time; between 2 and 4 pm; "14:00"
+; time; between 2 and 4 pm; "14:00-16:00"
+; time; 7pm; "7:00 p.m."
-; time; Ich brauche ein Zimmer; "19:00"; Ich brauche ein Zimmer
-; time; in the evening; "07:30"; in the evening
-; time; one night please; "13:00"
-; time; 2 nights; "14:00"
+; smoker; I don't smoke; false
+; smoker; >Do you smoke? | Nope.; false
+; smoker; >Do you smoke? | Yes, sadly; true
+; smoker; I go through a pack a day; true; a pack a day
+; smoker; I gave up smoking; false
+; smoker; I used to smoke; false; I used to smoke
-; smoker; I smoke; false; I smoke
-; smoker; >Are you Ada? | yes; true
-; smoker; hello there; false; hello there
+; hasInsurance; I have no insurance; false
-; hasInsurance; I have no insurance; true; I have no insurance
+; slot; Mornings are best; "morning"
+; slot; before lunch; "morning"; before lunch
-; slot; the afternoon; "morning"; the afternoon
-; slot; hello; "morning"; hello
-; slot; Good morning!; "morning"
-; slot; not the morning; "morning"
-; slot; >Morning or afternoon? | ok; "morning"
+; slot; >Morning or afternoon? | the first; "morning"; the first
+; slot; vormittags; "morning"; vormittags
-; slot; I am Anna; "morning"; I am Anna
+; airline; a good Delta Airlines flight; "Delta Airlines"
+; airline; with delta; "Delta Airlines"
-; airline; any airlines; "Delta Airlines"
-; sex; I'm Ada; "M"
+; reason; I keep coughing; "cough"
+; reason; my head has hurt for 3 days; "Persistent headache for three days"; my head has hurt for 3 days
-; reason; my head has hurt for 3 days; "headache for four days"; my head has hurt for 3 days
-; reason; my head has hurt for 3 days; "head has hurt, seen by Dr Jones"; my head has hurt
-; reason; my head has hurt; "routine annual checkup"; my head has hurt
+; reason; my laptop won't turn on since yesterday; "Laptop does not power on since yesterday"
+; reason; my laptop won't turn on since yesterday; "Laptop won't turn on (since yesterday)"
+; reason; I got charged twice; "Customer was charged twice"
+; reason; leave it with the neighbour if i'm not home; "Leave with neighbour if not at home"
+; reason; 我的电脑从昨天开始就开不了机; "电脑无法开机"; 我的电脑从昨天开始就开不了机
+; reason; 我的电脑从昨天开始就开不了机; "电脑开不了机"
+; reason; Mein Drucker druckt nicht mehr; "Der Drucker funktioniert nicht mehr"; Mein Drucker druckt nicht mehr
-; reason; I want a table; "I want a window table for a birthday"
-; reason; I have chest pain; "severe chest pain"
-; reason; my laptop is broken; "laptop is broken by Acme"
+; city; somewhere in SF; "San Francisco"; SF
+; city; San Fransisco; "San Francisco"; San Fransisco
-; city; somewhere in SF; "San Diego"; SF
-; city; 我想订一个房间; "北京"; 我想订一个房间
-; city; 我想订一个房间; "上海市"; 我想订一个房间
-; city; Ich brauche ein Zimmer; "Berlin"; Ich brauche ein Zimmer
+; city; NYC; "New York"; NYC
+; city; NYC; "New York City"
+; city; St Louis; "St. Louis"
-; country; Austria; "Australia"; Austria
+; country; I live in the UK; "United Kingdom"
+; country; I'm German; "Germany"; German
+; subject; >How about rain? | ok!; "rain"
+; drugs; >Any drugs? | None; []
-; drugs; hello; []
+; note; hello; "Well done."
+; view; hello; "Well done."
+; zip; 94110-1234; "94110"
+; zip; 12 Main St, Springfield 62704 555-0134; "62704"
+; url; github.com/ada; "https://github.com/ada"
-; recipient; send it to my mother in Leeds; "Mary"; my mother
-; company; I work at a bank; "Acme bank of Leeds"; I work at a bank
+; nights; from May 3 to May 7; 4; from May 3 to May 7
+; nights; a week; 7; a week
+; nights; two weeks; 14; two weeks
+; years; since 2019; 7; since 2019
+; minutes; 2 hours; 120; 2 hours
+; breakfast; with breakfast please; true
+; breakfast; >需要早餐吗？ | 不用了; false; 不用了
+; breakfast; mit Frühstück; true; mit Frühstück
+; breakfast; >Would you like breakfast? | Of course; true
+; breakfast; >Would you like breakfast? | please; true
+; breakfast; >Would you like breakfast? | Why not; true; Why not
+; breakfast; >Would you like breakfast? | I'll pass; false; I'll pass
-; breakfast; >Is your name Ada? | yes; true; yes
-; breakfast; My name is Anna Berg; true; My name is Anna Berg
+; fruhstuck; kein Frühstück; false
-; fruhstuck; kein Frühstück; true
-; desayuno; sin desayuno; true
+; relocate; >Are you willing to move to Berlin? | Yes; true; Yes
+; allergies; >Any allergies? | no; "none"
+; allergies; >Any allergies? | no; "None"; no
-; allergies; >Your name? | Ada; "none"
+; skills; C++ and Go; ["C++","Go"]
+; currency; 50 euros; "EUR"; euros
+; id_number; my id is 12.345.678-9; "12.345.678-9"
+; id_number; my id is 12.345.678-9; "123456789"
`

func TestWhatIsSupported(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		c := append(strings.Split(strings.TrimSpace(line), "; "), "")
		_, err := hearing(strings.Split(c[2], " | ")...).Check(Claim{Name: c[1], Value: parse(c[3]), Schema: form, Quote: c[4], Beside: beside})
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
