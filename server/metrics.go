package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics have no label whose values a caller or a model can choose.
type metrics struct {
	handler         http.Handler
	requests, turns *prometheus.HistogramVec
	tokens, calls   *prometheus.CounterVec
	streams         prometheus.Gauge
}

func newMetrics(running, waiting func() int) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "troupe_turns_running", Help: "Turns that this node has in hand."},
		func() float64 { return float64(running()) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "troupe_waiting_for_memory", Help: "Large requests and turns that wait for their share of maxBufferMB."},
		func() float64 { return float64(waiting()) })
	return &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "troupe_http_request_seconds", Help: "Time until a response ended.",
		}, []string{"route", "status"}),
		turns: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "troupe_turn_seconds", Help: "Time that turns ran on this node, by how they ended.",
			Buckets: prometheus.ExponentialBuckets(0.05, 2, 14),
		}, []string{"agent", "status"}),
		tokens: add.NewCounterVec(prometheus.CounterOpts{
			Name: "troupe_tokens_total", Help: "Tokens, as models reported them.",
		}, []string{"agent", "direction"}),
		calls: add.NewCounterVec(prometheus.CounterOpts{
			Name: "troupe_tool_calls_total", Help: "Tool calls that were settled.",
		}, []string{"agent", "outcome"}),
		streams: add.NewGauge(prometheus.GaugeOpts{Name: "troupe_streams_open", Help: "Event streams that are open."}),
	}
}
