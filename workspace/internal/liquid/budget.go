package liquid

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// Limits of one rendering. They count work and not time, so that a template
// never fails because the machine is busy.
const (
	maxSteps  = 200_000
	maxOutput = 1 << 20
	maxWork   = 64 << 20
	maxRange  = 10_000
)

// A rendering is the state of one call of [Template.Render].
type rendering struct {
	now      time.Time
	counters map[string]int
	// find gives linked templates, and open holds those that are being rendered.
	find func(Link) *Template
	open []*Template

	line, steps, output, work int
	// err is the first error of a filter or limit, before the engine rewords it.
	err error
}

func (r *rendering) fail(err error) error {
	r.err = cmp.Or(r.err, err)
	return err
}

func (r *rendering) failure(fallback error) *Error {
	message, _, _ := strings.Cut(cmp.Or(r.err, fallback).Error(), "\n")
	return &Error{r.line, fmt.Sprintf("%.300s", message)}
}

func (r *rendering) step(line int) error {
	r.line = line
	if r.steps++; r.steps > maxSteps {
		return r.fail(fmt.Errorf("the template takes more than %d steps; shorten its loops", maxSteps))
	}
	return nil
}

func (r *rendering) print(value any) error {
	if r.output += size(value); r.output > maxOutput {
		return r.fail(fmt.Errorf("the template writes more than %d KiB; shorten its loops or values", maxOutput>>10))
	}
	return nil
}

func (r *rendering) charge(bytes int64) error {
	if bytes > int64(maxWork-r.work) {
		return r.fail(fmt.Errorf("the template's filters handle more than %d MiB; shorten its loops or values", maxWork>>20))
	}
	r.work += int(bytes)
	return nil
}

// size estimates the bytes that a value prints as.
func size(value any) int {
	const perItem = 8
	total := 0
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Slice:
		for i := range v.Len() {
			total += perItem + size(v.Index(i).Interface())
		}
	case reflect.Map:
		for key, item := range v.Seq2() {
			total += perItem + size(key.Interface()) + size(item.Interface())
		}
	case reflect.Invalid:
	default:
		return perItem
	}
	return total
}

// growth foresees the filters whose result can be far larger than their input.
func growth(filter string, args []any) int64 {
	switch {
	case filter == "replace" && len(args) > 2:
		return int64(strings.Count(text(args[0]), text(args[1]))) * int64(len(text(args[2])))
	case filter == "join" && len(args) > 1:
		return int64(len(list(args[0]))) * int64(len(text(args[1])))
	}
	return 0
}
