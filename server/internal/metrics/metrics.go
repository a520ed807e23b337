// Package metrics has the server's Prometheus metrics.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// A Set is one server's metrics. None has a label whose values a caller or a model can choose.
type Set struct {
	Handler         http.Handler
	Requests, Turns *prometheus.HistogramVec
	Tokens, Calls   *prometheus.CounterVec
	Streams         prometheus.Gauge
}

// New takes functions that count the running turns, and the work that waits for memory.
func New(running, waiting func() int) *Set {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "troupe_turns_running", Help: "Turns that this node has in hand."},
		func() float64 { return float64(running()) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "troupe_waiting_for_memory", Help: "Large requests and turns that wait for their share of maxBufferMB."},
		func() float64 { return float64(waiting()) })
	return &Set{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		Requests: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "troupe_http_request_seconds", Help: "Time until a response ended.",
		}, []string{"route", "status"}),
		Turns: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "troupe_turn_seconds", Help: "Time that turns ran on this node, by how they ended.",
			Buckets: prometheus.ExponentialBuckets(0.05, 2, 14),
		}, []string{"agent", "status"}),
		Tokens: add.NewCounterVec(prometheus.CounterOpts{
			Name: "troupe_tokens_total", Help: "Tokens, as models reported them.",
		}, []string{"agent", "direction"}),
		Calls: add.NewCounterVec(prometheus.CounterOpts{
			Name: "troupe_tool_calls_total", Help: "Tool calls that were settled.",
		}, []string{"agent", "outcome"}),
		Streams: add.NewGauge(prometheus.GaugeOpts{Name: "troupe_streams_open", Help: "Event streams that are open."}),
	}
}
