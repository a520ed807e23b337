package evidence

import (
	"strconv"
	"strings"
)

// glossary gives the word that the rules know for a German, Spanish, French or Chinese one, or for an abbreviation.
var glossary = func() map[string]string {
	all := map[string]string{}
	for group := range strings.SplitSeq(`one eins uno, two zwei zweit dos deux, three drei dritt tres trois, four vier viert cuatro quatre,
		five funf cinco cinq, six sechs seis, seven sieben siete, eight acht ocho huit, nine neun nueve neuf, ten zehn diez dix, eleven elf onze,
		twelve zwolf doce douze, twenty zwanzig veinte vingt, hundred hundert cien, thousand tausend mil mille,
		monday montag lunes lundi 周一 星期一, tuesday dienstag martes mardi 周二 星期二, wednesday mittwoch miercoles mercredi 周三 星期三,
		thursday donnerstag jueves jeudi 周四 星期四, friday freitag viernes vendredi 周五 星期五, saturday samstag sabado samedi 周六 星期六,
		sunday sonntag dimanche domingo 周日 星期日 星期天, today heute hoy aujourd 今天 今晚, tomorrow morgen manana demain 明天 明晚,
		overmorrow ubermorgen 后天, yesterday gestern ayer 昨天, nights nacht nachte noche noches nuit nuits, weeks woche wochen semana semanas semaine semaines,
		days tage tagen dias jours, weekend wochenende 周末, dot punkt punto, at arroba, eur euro euros, usd dollar dollars,
		street st, road rd, avenue ave, boulevard blvd, lane ln, apartment apt, suite ste`, ",") {
		words := strings.Fields(group)
		for _, other := range words[1:] {
			all[other] = words[0]
		}
	}
	return all
}()

// translated returns words as the glossary has them, and Chinese numerals as digits.
func translated(words []word) []word {
	out := make([]word, 0, len(words))
	for i := 0; i < len(words); {
		w, length := words[i], 1
		for w.unspaced && length < 3 && i+length < len(words) && glossary[joined(words[i:i+length])] == "" {
			length++
		}
		isMorning := glossary[w.text] == "tomorrow" && beforeMorning[at(words, i-1).text]
		if known := glossary[joined(words[i:i+length])]; known != "" && w.gap != glued && !isMorning {
			w.text = known
		} else if digits, n := chineseNumber(words[i:]); n > 0 {
			w.text, w.digits, w.spelled, w.unspaced, length = digits, true, true, false, n
		} else {
			w.text, length = strings.Replace(w.text, "strasse", "str", 1), 1
		}
		out, i = append(out, w), i+length
	}
	return out
}

var (
	beforeMorning = set("guten am heute la esta")
	chineseDigits = positions("零 〇, 一 幺, 二 两, 三, 四, 五, 六, 七, 八, 九")
	chineseScales = map[string]int{"十": 10, "百": 100, "千": 1e3, "万": 1e4}
)

// chineseNumber reads the numeral that words start with: an amount, or a row of digits.
func chineseNumber(words []word) (digits string, length int) {
	const longest = 20
	total, digit, scale := 0, 0, 0
	for _, w := range words[:min(len(words), longest)] {
		switch next := chineseScales[w.text]; {
		case length > 0 && w.gap != '_':
		case chineseDigits[w.text] > 0:
			digit = chineseDigits[w.text] - 1
			if digits, length = digits+strconv.Itoa(digit), length+1; digit == 0 && scale > 0 {
				scale = 10
			}
			continue
		case next == 1e4 && length > 0 && total < next:
			total, digit, scale, length = (total+digit)*next, 0, next, length+1
			continue
		case next == 10, next > 0 && digit > 0:
			total, digit, scale, length = total+max(digit, 1)*next, 0, next, length+1
			continue
		}
		break
	}
	if scale > 0 { // a last digit counts in the next lower scale: 两千五 is 2,500
		digits = strconv.Itoa(total + digit*scale/10)
	}
	return digits, length
}
