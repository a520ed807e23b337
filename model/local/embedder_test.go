package local

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

// The numbers are the first of each vector from Xenova/all-MiniLM-L6-v2 under ONNX Runtime.
func TestTheDefaultEmbedderAgreesWithItsReference(t *testing.T) {
	e := NewEmbedder("")
	defer e.Close()
	if downloads, err := e.Check(); (err != nil || len(downloads) > 0) && os.Getenv("CI") != "true" {
		t.Skip("it needs downloads; set CI=true to make them")
	}
	cases := []struct {
		text string
		want []float64
	}{
		{"Where is my order?", []float64{-0.001, -0.028, 0.073, 0.048, 0.006, 0.024}},
		{"Cafe\u0301 crème", []float64{0.003, -0.059, 0.012, 0.027, 0.004, 0.039}},
		{"我的订单在哪里", []float64{0.019, 0.066, 0.102, 0.027, 0.003, -0.017}},
		{"내 주문은 어디에 있나요", []float64{-0.018, 0.134, 0.100, -0.018, 0.037, -0.033}},
		{"", []float64{-0.119, 0.048, -0.003, -0.011, 0.052, 0.010}},
		{strings.Repeat("a fox. ", 100) + strings.Repeat("Taxes are due. ", 3000), []float64{-0.031, -0.054, -0.014, 0.035, -0.107, -0.015}},
		{strings.Repeat("x", 300) + " hi", []float64{-0.079, 0.029, 0.083, 0.015, -0.033, -0.032}},
	}
	var texts []string
	for _, c := range cases {
		texts = append(texts, c.text)
	}
	vectors, err := e.Embed(t.Context(), troupe.QueryText, texts)
	must(t, err)
	for i, c := range cases {
		for j, want := range c.want {
			if math.Abs(float64(vectors[i][j])-want) > 0.008 {
				t.Errorf("%.20q gives %v, want %v", c.text, vectors[i][:len(c.want)], c.want)
				break
			}
		}
	}
	wantLine(t, open(t, defaultEmbedder).Start(t.Context()), "an embedding model")
}
