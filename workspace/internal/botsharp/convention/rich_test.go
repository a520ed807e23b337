package convention

import (
	"testing"

	"github.com/troupe/troupe/internal/menutext"
)

var richSamples = map[string]string{
	`{"rich_type":"quick_reply","text":"Size?","quick_replies":[{"content_type":"text","title":"Small","payload":"S"},"Large",{"payload":7},]}`:              "Size?\n\n- Small (reply \"S\")\n- Large\n- 7",
	"```json\n" + `{"RichType":"button_template","Text":"a, ]","Buttons":[{"type":"web_url","Title":"Map","Url":"https://example.com"},],}` + "\n```":        "a, ]\n\n- Map: https://example.com",
	`{"rich_type":"button_template","buttons":[{"type":"phone_number","title":"Call","payload":"+1555","post_action_disclaimer":"Fees apply"}]}`:             "Fees apply\n- Call: tel:+1555",
	`{"rich_type":"multi-select_template","template_type":"multi-select","text":"Top?","options":[{"title":"Ham"}],"is_horizontal":true}`:                    "Top?\n\nChoose any of these:\n- Ham",
	`{"text":"Hi","rich_content":{"recipient":{"id":"1"},"fill_postback":true,"message":{"rich_type":"quick_reply","text":"Hi","quick_replies":["Yes"]}}}`:   "Hi\n\n- Yes",
	`{"recipient":{"id":"1"},"message":{"rich_type":"text","text":"Only words"}}`:                                                                            "Only words",
	`[{"text":"One"},{"rich_type":"quick_reply","text":"Two","quick_replies":["A"]}]`:                                                                        "One\n\nTwo\n\n- A",
	`{"rich_type":"coupon_template","title":"10% off","coupon_code":"TEN","coupon_url":"https://example.com/c"}`:                                             "10% off\ncoupon_code: TEN\n- Open: https://example.com/c",
	`{"rich_type":"program_code","text":"print(1)","language":"python"}`:                                                                                     "````python\nprint(1)\n````",
	`{"rich_type":"our_own","text":"Order","lines":[{"n":1}]}`:                                                                                               "Order\n\nlines: [{\"n\":1}]",
	`{"rich_type":"generic_template","elements":[{"title":"Ham","subtitle":"Hot","price":3.5,"image_url":"https://example.com/i","buttons":["Buy"]},"Veg"]}`: "Ham\nHot\nprice: 3.5\n- Buy\n- Picture: https://example.com/i\n\nVeg",
}

func TestEveryKindOfRichContentIsRead(t *testing.T) {
	for source, want := range richSamples {
		if m, ok := Rich(source); !ok || menutext.Of(&m) != want {
			t.Errorf("%s: got %q, %v; want %q", source, menutext.Of(&m), ok, want)
		}
	}
	for _, source := range []string{`{"text":"data","buttons":["a"]}`, `[{"text":"a"}]`, `{"rich_type":"text","text":"a"} is the form`, `Use {"rich_type":"text"}`, `{"rich_type":"te`} {
		if m, ok := Rich(source); ok {
			t.Errorf("%s was read as %v", source, m)
		}
	}
}

func FuzzRichContentIsHeldBackFromItsStart(f *testing.F) {
	for source := range richSamples {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		m, ok := Rich(source)
		if len(m.Parts) > maxMenus {
			t.Errorf("there are %d parts", len(m.Parts))
		}
		for i := 0; ok && i < min(len(source), 50); i++ {
			if !MayBeRich(source[:i]) {
				t.Fatalf("%q would be shown", source[:i])
			}
		}
	})
}
